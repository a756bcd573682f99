package endpoint

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// habitsFolder, in the state folder, has a file for each model whose habit is known.
const habitsFolder = "habits"

// A habit is how a model's turns begin. Some chat templates open the reasoning in
// the prompt, so that a turn shows itself to be reasoning only where that ends.
type habit string

const (
	habitUnknown  habit = ""
	habitPlain    habit = "plain"    // its text can be shown as it comes
	habitUnmarked habit = "unmarked" // it ends reasoning that it did not open
)

// after returns what is known once a turn has ended. Only a whole answer shows a
// model to be plain: one that reasons may skip that before a call.
func (h habit) after(unmarkedReasoning, answered bool) habit {
	switch {
	case unmarkedReasoning:
		return habitUnmarked
	case answered && h == habitUnknown:
		return habitPlain
	}
	return h
}

// A habitFile keeps one model's habit between runs. It is only a cache: without
// it, turns are held. The empty name keeps nothing.
type habitFile string

// habitFileOf returns the file for the model that identity describes.
func habitFileOf(stateDir string, identity ...string) habitFile {
	if stateDir == "" {
		return ""
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", identity))
	return habitFile(filepath.Join(stateDir, habitsFolder, fmt.Sprintf("%x", digest[:16])))
}

func (f habitFile) read() habit {
	data, _ := os.ReadFile(string(f))
	if h := habit(data); h == habitPlain || h == habitUnmarked {
		return h
	}
	return habitUnknown
}

// write lets no run that saw a plain answer undo what another has seen.
func (f habitFile) write(h habit) {
	if f != "" && f.read() != habitUnmarked && os.MkdirAll(filepath.Dir(string(f)), 0o700) == nil {
		_ = os.WriteFile(string(f), []byte(h), 0o600)
	}
}
