package cli

import (
	"slices"
	"strings"
	"testing"
)

func TestUnmarkedReasoningOfAnotherProvidersModel(t *testing.T) {
	forEachCLI(t, func(t *testing.T, f *fixture) {
		if !clis[f.name].kind.ownProvider {
			f.config.BaseURL = "http://127.0.0.1:8080"
		}
		s := recorded(t, f.name, "text")
		s.Stdout = strings.ReplaceAll(s.Stdout, "mock.", "mock.</think>Done.")
		if r := f.run(s); r.err != nil || !slices.Equal(r.turns, []string{"Done."}) {
			t.Errorf("turns = %q, error = %v; want only the answer", r.turns, r.err)
		}
	})
}
