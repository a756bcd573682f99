package endpoint_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner"
)

func historyFile(run runner.Run) string { return "state/runs/" + run.ID + "/resume.json" }

// The sample is what this version writes, and what every later one must read.
func TestHistoryFormat(t *testing.T) {
	sample, err := os.ReadFile("testdata/history-v1.json")
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, sample) != nil {
		t.Fatalf("the sample is unreadable: %v", err)
	}
	eachKind(t, func(t *testing.T, f *fixture) {
		first := f.run(runner.Request{Task: "Find the gate code."},
			reply{text: "Let me look.\n<function=read_file><parameter=path>note.txt</parameter><parameter=offset>1</parameter></function>\n" +
				strings.Replace(taggedRead, "note.txt", "../key", 1)},
			reply{text: "<think>Hm.</think>It is blue."})
		if got := f.read(historyFile(first)); got != compact.String() {
			t.Errorf("stored\n%s\nwant\n%s", got, &compact)
		}

		f.write(historyFile(first), string(sample))
		next := runner.Request{ContinueRun: first.ID, Task: "Are you sure?"}
		wantRun(t, f.run(next, readNote, done), runner.Completed, "Done.", "read_file ok")
		has(t, f.sent()[0], "You review gates.", "Find the gate code.", noteText, "It is blue.", "Are you sure?")

		for stored, cause := range map[string]string{
			`{"version":2,"messages":{}}`:                  "newer Roster",
			`{"session":"a"}`:                              "damaged",
			`{"version":1,"messages":[{"role":"system"}]}`: "damaged",
			`{"version":1,"messages":[{"role":"assistant","calls":[{"name":"grep"}]}]}`: "damaged",
		} {
			f.write(historyFile(first), stored)
			run := f.run(next, done)
			wantRun(t, run, runner.Failed, "")
			has(t, run.Error, cause)
		}
	})
}

func TestContinueAfterAFailure(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		first := f.run(runner.Request{Task: "First."}, reply{status: 401})
		wantRun(t, f.run(runner.Request{ContinueRun: first.ID, Task: "Second."}, done), runner.Completed, "Done.")
		has(t, f.lastSent(), `"First.\n\nSecond."`) // as one message, since many templates insist on alternating roles
	})
}

func TestFollowUpKnowsThatMarkupWasRemoved(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.write("work/note.txt", "Start.\n<think>\nThe rest.")
		run := f.run(runner.Request{Task: "<think>is all that my model prints"}, readNote, done)
		for range 2 {
			run = f.run(runner.Request{ContinueRun: run.ID, Task: "Go on."}, done)
			sent := f.lastSent()
			if strings.Count(sent, "was removed here") != 2 || strings.Index(sent, `"role":"user"`) > strings.Index(sent, `"role":"assistant"`) {
				t.Errorf("want a first message of the user's, and a remark on it and on the file: %s", sent)
			}
		}
		lacks(t, f.stored(), "think")
	})
}

func TestHistoryHasNoSecret(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.options.Environ = []string{"DB_PASSWORD=" + dummyKey}
		escaped := `\u0077` + dummyKey[1:]
		f.run(runner.Request{Task: "Find " + dummyKey}, reply{text: "It is " + dummyKey, calls: []call{
			{"grep", `{"pattern":"` + escaped + `"}`}, {dummyKey, `{"` + dummyKey + `":["` + escaped + `"]}`}}}, done)
		has(t, f.stored(), `"pattern":"[REDACTED]"`)
		lacks(t, f.stored(), dummyKey[1:])
	})
}
