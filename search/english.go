package search

import (
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// stem returns what a folded word has in common with its other forms, or ""
// for a stop word.
func stem(word string) string {
	if isStopWord(word) {
		return ""
	}
	word = spelledOut(word)
	if len(word) < 3 || !isASCII(word) {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// isStopWord reports whether word only holds an English sentence together.
func isStopWord(word string) bool {
	switch word {
	case "a", "an", "the", "this", "that", "these", "those", "some", "any", "each", "every", "all", "both",
		"either", "neither", "such", "other", "another", "own", "same", "more", "most", "much", "many", "few",
		"i", "me", "my", "mine", "myself", "we", "us", "our", "ours", "ourselves", "you", "your", "yours",
		"yourself", "he", "him", "his", "she", "her", "hers", "it", "its", "itself", "they", "them", "their",
		"theirs", "themselves", "what", "which", "who", "whom", "whose", "when", "where", "why", "how",
		"am", "is", "are", "was", "were", "be", "been", "being", "have", "has", "had", "having", "do", "does",
		"did", "doing", "can", "cannot", "could", "may", "might", "must", "shall", "should", "will", "would",
		"about", "above", "after", "against", "at", "before", "below", "between", "by", "during", "for", "from",
		"in", "into", "of", "off", "on", "onto", "out", "over", "through", "to", "under", "until", "up", "upon",
		"with", "within", "and", "as", "because", "but", "if", "nor", "or", "so", "than", "then", "though",
		"whether", "while", "again", "also", "here", "there", "just", "no", "not", "now", "only", "too", "very",
		"please",
		// What is left of a contraction on either side of its apostrophe.
		"s", "t", "d", "m", "ll", "re", "ve", "don", "doesn", "didn", "isn", "aren", "wasn", "weren", "hasn",
		"haven", "hadn", "couldn", "shouldn", "wouldn":
		return true
	}
	return false
}

// isFiller reports whether a folded word is more often part of asking for
// something than of what is asked for.
func isFiller(word string) bool {
	switch word {
	case "hello", "hi", "hey", "thanks", "thank", "appreciate", "kindly",
		"want", "wants", "wanted", "need", "needs", "needed", "like", "love", "wish", "hope", "hoping", "interested",
		"help", "helps", "assist", "assistance", "suggest", "suggestions", "recommend", "recommendations",
		"try", "trying", "tried", "know", "tell", "give", "show", "let", "get", "gets", "getting", "got",
		"make", "makes", "making", "take", "takes", "taking", "look", "looks", "looking", "find", "finding",
		"see", "seeing", "think", "thinking", "say", "says", "ask", "asking", "wonder", "wondering",
		"use", "uses", "used", "using", "provide", "include", "includes", "including", "come", "coming",
		"keep", "keeps", "put", "start", "starting", "work", "works", "working", "going", "seem", "seems",
		"able", "possible", "sure", "really", "actually", "currently", "recently", "maybe", "perhaps", "quite",
		"rather", "still", "already", "always", "never", "ever", "even", "well", "yet",
		"thing", "things", "something", "anything", "everything", "someone", "anyone", "way", "ways", "lot",
		"lots", "bit", "kind", "sort", "information", "detail", "details", "detailed",
		"good", "great", "best", "better", "nice", "new", "specific", "specifically", "particular", "various",
		"several", "different", "certain", "one", "two", "three", "first", "last", "right",
		"regarding", "related", "based", "around", "across", "along", "without", "via", "per", "etc":
		return true
	}
	return false
}

// spelledOut returns the one spelling under which a name with several is indexed.
func spelledOut(word string) string {
	switch word {
	case "c++":
		return "cpp"
	case "c#":
		return "csharp"
	case "f#":
		return "fsharp"
	case ".net":
		return "dotnet"
	case "k8s":
		return "kubernetes"
	case "postgres":
		return "postgresql"
	case "a11y":
		return "accessibility"
	case "i18n":
		return "internationalization"
	case "l10n":
		return "localization"
	}
	return word
}

// abbreviations are short forms that are too ambiguous for spelledOut, or stand
// for several words. Either form in a query also looks for the other.
const abbreviations = `ai artificial intelligence
app application
auth authentication
auth authorization
ci continuous integration
cli command line
config configuration
crypto cryptocurrency
db database
deps dependencies
dev developer
docs documentation
env environment
gcp google cloud
golang go
iac infrastructure as code
infra infrastructure
iot internet of things
js javascript
llm language model
ml machine learning
mongo mongodb
nlp natural language
pentest penetration testing
perf performance
pr pull request
prod production
py python
qa quality assurance
rag retrieval augmented
repo repository
seo search engine optimization
spec specification
sre site reliability
sso single sign
tdd test driven
tf terraform
ts typescript
ui user interface
ux user experience
vm virtual machine
vuln vulnerability`

// A rewording is another way to say a run of stems.
type rewording struct{ from, to []string }

// rewordings returns both directions of each abbreviation, by first stem.
func rewordings() map[string][]rewording {
	byFirst := map[string][]rewording{}
	for line := range strings.Lines(abbreviations) {
		var stems []string
		for word := range strings.FieldsSeq(line) {
			if s := stem(word); s != "" {
				stems = append(stems, s)
			}
		}
		short, long := stems[:1], stems[1:]
		byFirst[short[0]] = append(byFirst[short[0]], rewording{short, long})
		byFirst[long[0]] = append(byFirst[long[0]], rewording{long, short})
	}
	return byFirst
}
