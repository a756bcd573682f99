//go:build unix

package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roster/search"
	"roster/search/meaning/meaningtest"
)

// inHome returns a function that runs roster in one home folder, and returns
// all that it printed.
func inHome(t *testing.T, env ...string) func(wantExit int, args ...string) string {
	env = append(env, "HOME="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	return func(wantExit int, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "roster", args...) // testscript put it on PATH
		cmd.Env = env
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != wantExit {
			t.Fatalf("roster %v: %s\n%s", args, cmd.ProcessState, output)
		}
		return string(output)
	}
}

func TestAModelIsGotUsedAndRemoved(t *testing.T) {
	hub := meaningtest.NewHub(t)
	hub.Publish("acme/tiny", meaningtest.Model(1))
	roster := inHome(t, "HF_ENDPOINT="+hub.URL)
	allNew := fmt.Sprintf("Embedded %d new texts", 2*29+search.NewPhrasebook().Len())
	for _, step := range []struct {
		exit       int
		args, want string
	}{
		{0, "model status", "No model is installed"},
		{0, "search xylophones", "'roster model get' adds search by meaning"},
		{1, "model get acme/missing", "acme/missing"},
		{1, "model get " + t.TempDir(), "it holds no model"},
		{0, "model get acme/tiny", allNew},
		{0, "search --json terraform", `"mode": "meaning"`},
		{0, "search --skills --json terraform", `"mode": "meaning"`},
		{0, "model get", "Embedded 0 new texts"},
		{0, "model status", "acme/tiny"},
		{0, "model", "29 of 29"},
		{0, "model get " + meaningtest.Model(2).Folder(t), allNew},
		{0, "model remove", "Removed"},
		{0, "search --json terraform", `"mode": "words"`},
		{0, "model remove", "No model is installed"},
		{2, "model fetch", "usage: roster model get|status|remove"},
	} {
		if shown := roster(step.exit, strings.Fields(step.args)...); !strings.Contains(shown, step.want) {
			t.Fatalf("roster %s lacks %q:\n%s", step.args, step.want, shown)
		}
	}
}

func TestASlowDownloadShowsABar(t *testing.T) {
	t.Parallel()
	hub := meaningtest.NewHub(t)
	hub.Publish("acme/tiny", meaningtest.Model(1))
	hub.AroundWeights(func(w http.ResponseWriter, r *http.Request, send http.Handler) {
		time.Sleep(2 * statusInterval)
		send.ServeHTTP(w, r)
	})
	if shown := onTerminal(t, "", "HF_ENDPOINT="+hub.URL, "model", "get", "acme/tiny"); !strings.Contains(shown, "] 0%") || !strings.Contains(shown, "Installed acme/tiny") {
		t.Errorf("it shows %q", shown)
	}
}

func TestSuggestGivesUpOnInputThatNeverEnds(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "roster", "suggest")
	cmd.Env = []string{"HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	_, err := cmd.StdinPipe()
	output, runErr := cmd.CombinedOutput()
	if err := errors.Join(err, runErr); err != nil || !strings.Contains(string(output), "gave up") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestSuggestTakesAllItsInputWhateverGoesWrong(t *testing.T) {
	t.Parallel()
	const pastAPipe = 256 << 10
	for args, size := range map[string]int{
		"suggest":                maxHookInputBytes + pastAPipe,
		"suggest --no-such-flag": pastAPipe,
		"--no-such-flag suggest": pastAPipe,
		"suggest extra":          pastAPipe,
	} {
		cmd := exec.CommandContext(t.Context(), "roster", strings.Fields(args)...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
		input := strings.NewReader(`{"prompt": "` + strings.Repeat("a", size) + `"}`)
		cmd.Stdin = input
		if output, err := cmd.Output(); err != nil || len(output) > 0 || input.Len() > 0 {
			t.Errorf("roster %s printed %q, left %d bytes unread, and ended with %v", args, output, input.Len(), err)
		}
	}
	inHome(t)(exitUsage, "serach", "suggest")
}

func TestDoctorNamesTheModel(t *testing.T) {
	state := t.TempDir()
	roster := inHome(t)
	roster(0, "model", "get", "--state-dir", state, meaningtest.Model(1).Folder(t))
	if shown := roster(0, "doctor", "--state-dir", state); !strings.Contains(shown, "29 of 29") {
		t.Errorf("with a model it shows:\n%s", shown)
	}
	if err := os.Truncate(filepath.Join(state, "model", "model.bin"), 100); err != nil {
		t.Fatal(err)
	}
	if shown := roster(0, "doctor", "--state-dir", state); !strings.Contains(shown, "warn  the model") {
		t.Errorf("with a cut-off model it shows:\n%s", shown)
	}
}
