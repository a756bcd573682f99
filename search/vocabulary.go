package search

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"strings"
)

// A term is a stem's number in the vocabulary. Numbers depend on which
// goroutine met a stem first, so no order or score may depend on them.
type term = uint32

// Values of vocabularyEntry.stem that are not terms.
const (
	stopWord term = math.MaxUint32 - iota
	notAWord      // only the stem of other words
)

// A vocabulary holds the documents' folded words and their stems in one table,
// since most strings are both.
type vocabulary struct {
	table     stringTable
	entries   []vocabularyEntry
	headTerms []term // in the order of their text
}

type vocabularyEntry struct {
	stem     term   // as a word: its term
	presence uint32 // as a term: the sum of its impacts, each at most fullPresence
	headWord bool   // as a word: it occurs outside bodies
	headTerm bool   // as a term: likewise
}

func (v *vocabulary) intern(s string) uint32 {
	n, ok := v.table.find(s)
	if !ok {
		n = v.table.add(s)
		v.entries = append(v.entries, vocabularyEntry{stem: notAWord})
	}
	return n
}

// addWord records a folded word with its stem, and returns the word's number.
func (v *vocabulary) addWord(word, stem string) uint32 {
	n, t := v.intern(word), stopWord
	if stem != "" {
		t = v.intern(stem)
	}
	v.entries[n].stem = t
	return n
}

func (v *vocabulary) findWord(word string) (uint32, bool) {
	n, ok := v.table.find(word)
	return n, ok && v.entries[n].stem != notAWord
}

func (v *vocabulary) findTerm(stem string) (term, bool) {
	t, ok := v.table.find(stem)
	return t, ok && v.entries[t].presence > 0
}

// stem is the package's stem, without the work for a word that was indexed.
func (v *vocabulary) stem(word string) string {
	if n, ok := v.findWord(word); ok && v.entries[n].stem != stopWord {
		return string(v.table.at(v.entries[n].stem))
	}
	return stem(word)
}

// finish is called after the last addWord.
func (v *vocabulary) finish() {
	for t, e := range v.entries {
		if e.headTerm {
			v.headTerms = append(v.headTerms, term(t))
		}
	}
	slices.SortFunc(v.headTerms, func(a, b term) int { return bytes.Compare(v.table.at(a), v.table.at(b)) })
}

const (
	minRelativeBytes = 4 // "art" says little of "article"
	maxRelatives     = 8
)

// relatives returns the terms outside bodies that start with stem or that it
// starts with. They join what the stemmer leaves apart, such as "debug" and
// "debugger", and complete unfinished words.
func (v *vocabulary) relatives(stem string) []term {
	if len(stem) < minRelativeBytes || !isASCII(stem) {
		return nil
	}
	var found []term
	// At least half of a word must be known, or "testxyzzy" would be about tests.
	for n := max(minRelativeBytes, (len(stem)+1)/2); n < len(stem); n++ {
		if t, ok := v.findTerm(stem[:n]); ok && v.entries[t].headTerm {
			found = append(found, t)
		}
	}
	start := sort.Search(len(v.headTerms), func(i int) bool { return string(v.table.at(v.headTerms[i])) > stem })
	for _, t := range v.headTerms[start:] {
		if text := v.table.at(t); len(text) < len(stem) || string(text[:len(stem)]) != stem {
			break
		}
		found = append(found, t)
	}
	if len(found) > maxRelatives {
		slices.SortStableFunc(found, func(a, b term) int { return int(v.entries[b].presence) - int(v.entries[a].presence) })
		found = found[:maxRelatives]
	}
	return found
}

const (
	minTypoBytes        = 4  // shorter words are one edit from too many others
	minWrongLetterBytes = 5  // below this, a wrong or extra letter mostly gives another real word
	maxCorrectedBytes   = 24 // bounds the edits to try
)

// correct returns the most used word that is one edit from an unknown word, and
// its term. It fails if there is none, or if a stop word is that near.
func (v *vocabulary) correct(word string) (corrected string, t term, ok bool) {
	if len(word) < minTypoBytes || len(word) > maxCorrectedBytes || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
		return "", 0, false
	}
	var most uint32
	stop := false
	eachEdit(word, func(edit []byte) {
		n, found := v.findWord(string(edit))
		if !found {
			return
		}
		if s := v.entries[n].stem; s == stopWord {
			stop = true
		} else if v.entries[s].presence > most {
			corrected, t, most = string(edit), s, v.entries[s].presence
		}
	})
	return corrected, t, most > 0 && !stop
}

// eachEdit calls try with what word may have been before one slip of the
// finger. The slice is only valid during the call.
func eachEdit(word string, try func(edit []byte)) {
	edit := make([]byte, 0, maxCorrectedBytes+1)
	// splice returns word with word[i:j] replaced by room for n letters.
	splice := func(i, j, n int) []byte { return append(append(edit, word[:i]...)[:i+n], word[j:]...) }
	tryLetters := func(e []byte, i int) {
		for e[i] = 'a'; e[i] <= 'z'; e[i]++ {
			try(e)
		}
	}
	for i := range len(word) + 1 {
		tryLetters(splice(i, i, 1), i)
		if i+1 < len(word) {
			e := splice(i, i+2, 2)
			e[i], e[i+1] = word[i+1], word[i]
			try(e)
		}
		if i < len(word) && len(word) >= minWrongLetterBytes {
			try(splice(i, i+1, 0))
			tryLetters(splice(i, i+1, 1), i)
		}
	}
}
