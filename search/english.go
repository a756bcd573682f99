package search

import (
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
