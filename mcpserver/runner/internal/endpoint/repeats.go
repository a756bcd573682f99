package endpoint

import (
	"crypto/sha256"

	"roster/mcpserver/runner/internal/endpoint/chat"
)

// maxRepeats is how often the same call may fail, or give nothing new, and how
// many turns in a row may hold only calls that cannot run. A model that being told
// twice did not put right is not helped by a third time.
const maxRepeats = 3

// An invocation is what makes two calls the same.
type invocation struct{ name, arguments string }

func invocationOf(call chat.Call) invocation { return invocation{call.Name, call.Arguments} }

// Repeats notices a model that goes round in circles. A call counts once in a
// turn, since the model has not yet seen its result.
type repeats struct {
	results  map[invocation][sha256.Size]byte // the latest of each call, while the model has it
	stale    map[invocation]int               // since any call last gave something new
	failures map[invocation]int               // since the files last changed
	inTurn   map[invocation]bool
}

func newRepeats() repeats {
	return repeats{map[invocation][sha256.Size]byte{}, map[invocation]int{}, map[invocation]int{}, map[invocation]bool{}}
}

func (r repeats) startTurn() { clear(r.inTurn) }

func (r repeats) firstInTurn(call invocation) bool {
	first := !r.inTurn[call]
	r.inTurn[call] = true
	return first
}

// worked returns how many times call has now given a result that the model had.
func (r repeats) worked(call invocation, result string) int {
	first, digest := r.firstInTurn(call), sha256.Sum256([]byte(result))
	if r.results[call] != digest {
		r.results[call] = digest
		clear(r.stale)
	} else if first {
		r.stale[call]++
	}
	return r.stale[call]
}

// failed returns how many times call has now failed.
func (r repeats) failed(call invocation) int {
	if r.firstInTurn(call) {
		r.failures[call]++
	}
	return r.failures[call]
}

// filesChanged is for a write or a command, after which what failed may work.
func (r repeats) filesChanged() { clear(r.failures) }

// forget is for a result that the model no longer has, and may well ask for again.
func (r repeats) forget(call invocation) { delete(r.results, call) }
