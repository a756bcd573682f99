package e2e

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	json "github.com/goccy/go-json"
)

var (
	trained     = flag.Bool("trained", false, "run the tests that use a trained model, and take minutes")
	otherRoster = flag.String("roster", "", "with -trained, the `path` of another release to measure")
)

// A smallTask is right if the answer has a word and not the wrong one, or else if a file ends up as wanted.
type smallTask struct {
	task        string
	word, wrong string
	file, want  string
}

var smallProject = map[string]string{
	"note.txt":      "The gate code is marigold.\n",
	"settings.ini":  "host = localhost\nport = 7421\n",
	"team.csv":      "name,role\nIngrid,cook\nTobias,pilot\n",
	"docs/plan.md":  "# Plan\n\nThe launch is in Lisbon.\n",
	"greet.py":      "def greet():\n    return \"hello\"\n",
	"version.txt":   "1.4.2\n",
	"shopping.txt":  "milk\nbread\n",
	"src/limits.go": "package src\n\nconst MaxRetries = 37\n",
}

var smallTasks = []smallTask{
	{task: "Read note.txt and tell me the gate code.", word: "marigold"},
	{task: "Which port is set in settings.ini?", word: "7421"},
	{task: "Who is the pilot, according to team.csv?", word: "Tobias", wrong: "Ingrid"},
	{task: "Read docs/plan.md. Where is the launch?", word: "Lisbon"},
	{task: "What is the value of MaxRetries in src/limits.go?", word: "37"},
	{task: "List the folder docs and tell me the name of the file in it.", word: "plan.md"},
	{task: "Create the file color.txt with the content: teal", file: "color.txt", want: "teal"},
	{task: "In greet.py, replace hello with howdy.", file: "greet.py", want: "def greet():\n    return \"howdy\""},
	{task: "In version.txt, change 1.4.2 to 1.5.0.", file: "version.txt", want: "1.5.0"},
	{task: "Edit shopping.txt so that it says rice instead of bread.", file: "shopping.txt", want: "milk\nrice"},
}

// trainedModel returns the file of SmolLM2-1.7B-Instruct.
func trainedModel(t *testing.T) string {
	if !*trained {
		t.Skip("run `just test-local-models` for this")
	}
	return tool(t, "smol/model/smol.gguf")
}

// The servers keep their default settings, but for a seed and short replies. They
// sample, and a model this small often goes astray, so no single task must be right.

const noAnswer = "no question was answered by way of a tool"

func TestTrainedModelOnLlamaServer(t *testing.T) {
	base, s := startLlamaWith(t, "--model", trainedModel(t), "--n-predict", "96"), newSandbox(t)
	if !slices.ContainsFunc(smallTasks, func(task smallTask) bool { return task.file == "" && attempt(s, base, task) }) {
		t.Error(noAnswer)
	}
}

// The score is a measurement, taken here because conda-forge builds Ollama with AVX2
// and llama.cpp without.
func TestTrainedModelOnOllama(t *testing.T) {
	base, s := startOllama(t, trainedModel(t), "PARAMETER num_predict 96"), newSandbox(t)
	right := slices.DeleteFunc(slices.Clone(smallTasks), func(task smallTask) bool { return !attempt(s, base, task) })
	t.Logf("%d of %d tasks are right", len(right), len(smallTasks))
	if !slices.ContainsFunc(right, func(task smallTask) bool { return task.file == "" }) {
		t.Error(noAnswer)
	}
}

// attempt runs a task from the terminal, on a fresh copy of smallProject.
func attempt(s *sandbox, base string, task smallTask) bool {
	s.t.Helper()
	for name, content := range smallProject {
		s.write("work/"+name, content)
	}
	s.write("catalog/agents/helper.md", "---\nname: helper\ndescription: Does small jobs on files.\n---\nYou do small jobs on the user's files. Answer briefly.\n")
	access := "read"
	if task.file != "" {
		access = "edit"
	}
	roster := *otherRoster
	if roster == "" {
		roster = rosterBinary(s.t)
	}
	cmd := s.command(roster, "run", "helper", task.task, "--json", "--catalog", s.root+"/catalog",
		"--runner", "openai", "--base-url", base, "--model", localModel, "--access", access, "--allow-edit")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, runErr := cmd.Output() // a run that fails is a wrong answer
	var r run
	if err := json.Unmarshal(out, &r); err != nil {
		s.t.Fatalf("%v\n%s%s", cmp.Or(runErr, err), out, &stderr)
	}
	right := strings.Contains(r.Output, task.word) && (task.wrong == "" || !strings.Contains(r.Output, task.wrong))
	if task.file != "" {
		got, _ := os.ReadFile(filepath.Join(s.work, task.file)) // a missing file is a wrong one
		right = strings.TrimSpace(string(got)) == task.want
	}
	right = right && r.Status == "completed" && len(r.ToolCalls) > 0
	s.t.Logf("right: %t, for %q: %+v", right, task.task, r)
	return right
}
