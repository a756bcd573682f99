package search

import (
	"cmp"
	"math"
	"slices"
)

// A Reading is what a phrasebook takes a request to ask for. The zero value has
// no opinion.
type Reading struct {
	book    *Phrasebook
	guesses []guess // likeliest first
	idle    float64 // the belief that it needs no specialist
}

// WithoutJobs keeps only the belief that the request needs no specialist.
func (r Reading) WithoutJobs() Reading { return Reading{idle: r.idle} }

// A guess is a job, and the belief that it was meant. A reading's beliefs add up
// to 1 at most.
type guess struct {
	job    *job
	belief float64
}

// A calibration turns the jobs' likenesses to a request into beliefs. There is
// none up to doubtful, and from certain the jobs share all of it. A job that is
// less alike by spread gets about a third as much.
type calibration struct{ doubtful, certain, spread float64 }

const (
	maxGuesses = 3
	// minBelief is what the likeliest job needs for the reading to be used, and shown.
	minBelief = 0.1
	// nearestPhrases is how many of a job's phrases stand for it by meaning.
	nearestPhrases = 3

	// No phrase covers much of a request of several sentences. From the weight of
	// about six words, its likenesses are raised by this power of its weight.
	usualWeight, lengthPower = 25, 0.3
)

// Read finds the jobs that a request is most like. closeness, if not nil, is
// how near the i-th phrase is to it in meaning, as in a [Query].
func (b *Phrasebook) Read(request string, closeness func(i int) float32) Reading {
	likeness := b.likenessByWords(request)
	if closeness == nil {
		return b.believe(likeness, calibration{doubtful: 0.15, certain: 0.45, spread: 0.04})
	}
	for j := range b.jobs {
		likeness[j] = (likeness[j] + b.jobs[j].closeness(closeness)) / 2
	}
	return b.believe(likeness, calibration{doubtful: 0.2, certain: 0.5, spread: 0.03})
}

// likenessByWords returns, for each job, the mean of two measures from 0 to 1: how
// much of the request its phrases have between them, and the cosine of the nearest.
func (b *Phrasebook) likenessByWords(request string) []float64 {
	var features []feature
	eachFeature(request, featureOfWord, func(f feature) { features = append(features, f) })
	slices.Sort(features)

	covered, products := make([]float64, len(b.jobs)), make([]float32, len(b.phrases))
	var sum, squares float64
	for _, f := range slices.Compact(features) {
		uses := b.usesOf(f)
		if len(uses) == 0 && f.isPair() { // most pairs are new, but a new word tells of another subject
			continue
		}
		weight := b.weightOf(f, uses)
		sum, squares = sum+weight, squares+weight*weight
		for len(uses) > 0 {
			j, mentions := b.phrases[uses[0].phrase()].job, 0.0
			for ; len(uses) > 0 && uses[0].phrase() < b.jobs[j].end; uses = uses[1:] {
				products[uses[0].phrase()] += float32(weight * weight)
				mentions++
			}
			covered[j] += weight * mentions / (mentions + 1)
		}
	}

	likeness, forLength := make([]float64, len(b.jobs)), math.Pow(max(1, sum/usualWeight), lengthPower)
	for j, job := range b.jobs {
		if covered[j] == 0 {
			continue
		}
		var nearest float32
		for i := job.first; i < job.end; i++ {
			if products[i] > 0 {
				nearest = max(nearest, products[i]/b.phrases[i].length)
			}
		}
		likeness[j] = forLength * (covered[j]/sum + float64(nearest)/math.Sqrt(squares)) / 2
	}
	return likeness
}

// closeness is the mean of that of the job's nearest phrases.
func (j *job) closeness(ofPhrase func(i int) float32) float64 {
	var nearest [nearestPhrases]float32 // in rising order
	for i := j.first; i < j.end; i++ {
		if c := ofPhrase(i); c > nearest[0] {
			nearest[0] = min(c, 1)
			slices.Sort(nearest[:])
		}
	}
	var sum float32
	for _, c := range nearest {
		sum += c
	}
	return float64(sum) / nearestPhrases
}

func (b *Phrasebook) believe(likeness []float64, c calibration) Reading {
	best := slices.Max(likeness)
	trust := min((best-c.doubtful)/(c.certain-c.doubtful), 1)
	if trust <= 0 {
		return Reading{}
	}
	odds, total := make([]float64, len(likeness)), 0.0
	for j, like := range likeness {
		odds[j] = math.Exp((like - best) / c.spread)
		total += odds[j]
	}
	r := Reading{book: b}
	for j := range b.jobs {
		const longShot = 0.05
		if belief := trust * odds[j] / total; b.jobs[j].title == nobody {
			r.idle += belief
		} else if odds[j] > longShot {
			r.guesses = append(r.guesses, guess{&b.jobs[j], belief})
		}
	}
	slices.SortStableFunc(r.guesses, func(a, b guess) int { return cmp.Compare(b.belief, a.belief) })
	if r.guesses = r.guesses[:min(len(r.guesses), maxGuesses)]; len(r.guesses) > 0 && r.guesses[0].belief < max(minBelief, r.idle) {
		r.guesses = nil
	}
	return r
}
