// Package habit remembers, between runs, how a model's turns begin.
//
// Some chat templates open the reasoning in the prompt, so that a turn shows itself
// to be reasoning only where that ends. Such a model's turns must be held.
package habit

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Folder, in the state folder, has a file for each model whose habit is known.
const Folder = "habits"

// A Habit is what a model has shown so far.
type Habit string

// The habits.
const (
	Unknown  Habit = ""
	Plain    Habit = "plain"    // its text can be shown as it comes
	Unmarked Habit = "unmarked" // it ends reasoning that it did not open
)

// After returns what is known once a turn has ended. Only a whole answer shows a
// model to be plain: one that reasons may skip that before a call.
func (h Habit) After(unmarkedReasoning, answered bool) Habit {
	switch {
	case unmarkedReasoning:
		return Unmarked
	case answered && h == Unknown:
		return Plain
	}
	return h
}

// A File keeps one model's habit. It is only a cache, so it reports no failure.
// The empty name keeps nothing.
type File string

// FileOf returns the file for the model that identity describes.
func FileOf(stateDir string, identity ...string) File {
	if stateDir == "" {
		return ""
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", identity))
	return File(filepath.Join(stateDir, Folder, fmt.Sprintf("%x", digest[:16])))
}

// Read returns Unknown for a file that is missing or damaged.
func (f File) Read() Habit {
	data, _ := os.ReadFile(string(f))
	if h := Habit(data); h == Plain || h == Unmarked {
		return h
	}
	return Unknown
}

// Write lets no run that saw a plain answer undo what another has seen.
func (f File) Write(h Habit) {
	if f != "" && f.Read() != Unmarked && os.MkdirAll(filepath.Dir(string(f)), 0o700) == nil {
		_ = os.WriteFile(string(f), []byte(h), 0o600)
	}
}
