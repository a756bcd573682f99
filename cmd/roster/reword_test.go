package main

import (
	"os"
	"regexp"
	"testing"
)

func TestAMessageForAPersonNamesCommands(t *testing.T) {
	for message, want := range map[string]string{
		`no run "get_run"; get_run without a run_id lists the recent ones`: `no run "get_run"; 'roster runs' lists the recent ones`,
		"continue_run: run 1 is still running; wait for it with get_run.":  "--continue: run 1 is still running; wait for it with 'roster runs show'.",
		"get_run.go and src/apply_changes have changed":                    "get_run.go and src/apply_changes have changed",
	} {
		if got := forPerson(message); got != want {
			t.Errorf("%s became %s, want %s", message, got, want)
		}
	}
}

func TestEveryToolHasACommand(t *testing.T) {
	reference, err := os.ReadFile("../../docs/tools.md")
	tools := regexp.MustCompile("(?m)^#+ `?([a-z]+_[a-z_]+)").FindAllSubmatch(reference, -1)
	if err != nil || len(tools) < 12 {
		t.Fatalf("the tool reference has %d tools: %v", len(tools), err)
	}
	for _, tool := range tools {
		if commandFor[string(tool[1])] == "" {
			t.Errorf("a message that names %s would reach a terminal as it is", tool[1])
		}
	}
}
