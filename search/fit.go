package search

import "math"

// Fit says whether a document is really for what a query asks.
type Fit int

// The fits, worst first. There are three because no one threshold serves both
// a person's words and a trade's own terms.
const (
	Weak Fit = iota
	Unsure
	Good
)

func (f Fit) String() string { return [...]string{"weak", "unsure", "good"}[f] }

// A standard says how much evidence each fit needs, what fitting a job that was
// surely meant is worth, and the most strength for a job that counts. They were
// chosen on the requests for tuning in testdata/requests, against 14 agents,
// about 200 and 770.
type standard struct{ good, unsure, job, fullJob float64 }

// unaskedWordEvidence is how much more a good fit by words needs for each rare
// word of the title that was not asked for. Where a catalog lacks the trade, its
// best match is someone in another who mentions the subject in passing.
const unaskedWordEvidence = 0.4

// jobPar is the strength for a job that counts neither for a document nor
// against it. Below that, the query's own words are likely there by chance.
const jobPar = 0.4

// fitOf weighs how well a document answers the query's own words, how well it
// does the jobs that they were read as, and whether they need anyone at all.
func (x *Index) fitOf(r *ranking, doc int) Fit {
	if r.isNamed(doc) {
		return r.nameFit
	}
	// Less is asked of a few documents, the best of which is less likely to match
	// by chance: four fifths as much of 14 as of 750 or more.
	allowance := min(1, 0.67+0.05*math.Log(float64(len(x.docs))))
	evidence, needs := x.strength(r.request.parsedQuery, doc), standard{good: 0.65, unsure: 0.3, job: 0.9, fullJob: 1.3}
	if r.meaning.closeness != nil {
		closeness, _ := r.meaning.of(doc)
		evidence, needs = float64(closeness)+rareWordCloseness*evidence, standard{good: 0.55, unsure: 0.24, job: 0.8, fullJob: 1}
	} else if !r.request.isKeyword() {
		needs.good = allowance * (needs.good + unaskedWordEvidence*x.unaskedWords(r.request, &x.docs[doc]))
	}
	evidence = evidence/allowance - r.request.idle
	for _, j := range r.request.jobs {
		evidence += needs.job * j.belief * (min(needs.fullJob, x.strength(j.parsedQuery, doc)/allowance) - jobPar)
	}
	outdone := doc != r.docs[0] && x.isNarrower(r.request, doc) // a specialist, behind a better answer
	switch {
	case evidence >= needs.good && !outdone:
		return Good
	case evidence >= needs.unsure:
		return Unsure
	}
	return Weak
}

// strength sets a document's score by words against how much the query asks,
// much as a cosine does. Both grow with the rarity of its words, so one
// threshold serves a dozen documents and thousands.
func (x *Index) strength(p *parsedQuery, doc int) float64 {
	if p.demand == 0 {
		return 0
	}
	score := x.pairScore(newPairSet(p.pairs), doc)
	for _, t := range p.terms {
		score += float64(t.weight * x.segments[doc/segmentSize].impactOf(doc%segmentSize, t.term))
	}
	return score / (scoreScale * maxImpact) / p.demand
}

func subjectsOf(words []queryWord) (n int) {
	for i := range words {
		if !words[i].filler {
			n++
		}
	}
	return n
}

// demandOf returns the length of a query as a vector of its words' weights,
// unknown words included. Filler alone demands nothing.
func demandOf(words []queryWord) float64 {
	if subjectsOf(words) == 0 {
		return 0
	}
	var squares float64
	counted := make(map[string]bool, len(words))
	for i := range words {
		if w := &words[i]; !counted[w.stem] {
			counted[w.stem] = true
			squares += w.weight * w.rarity * w.weight * w.rarity
		}
	}
	if len(counted) == 1 {
		const ofOneWord = 0.57 // so that one mention in a summary is a good fit
		return ofOneWord * math.Sqrt(squares)
	}
	return math.Sqrt(squares)
}

// fitOfName is the fit of a query that is like an id or a name.
func fitOfName(p *parsedQuery, closest likeness) Fit {
	const minTellingBytes = 4 // "ok" starts an id by chance
	switch {
	case closest <= sameSlug:
		return Good
	case closest == unlike, p.demand == 0:
		return Weak
	case len(p.text) < minTellingBytes:
		return Unsure
	}
	return Good
}
