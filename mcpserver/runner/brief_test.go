package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/brief"
)

func withSkills() Agent {
	agent := reviewer
	agent.Prompt = "Review with care.\n<example>Quote the line.</example>\n"
	agent.SecurityNotes = "Never print " + token + "."
	read := func(file string) (string, error) {
		if file == "logo.png" {
			return "", errors.New("it is binary")
		}
		return "text of " + file + " " + token, nil
	}
	agent.Skills = []Skill{
		{ID: "huge", Summary: "Too long.", Text: strings.Repeat("long ", 20_000), Inline: true, Files: []string{"SKILL.md"}},
		{ID: "team:sql", Summary: "Queries.", Text: "Read the plan.", Inline: true, Files: []string{"SKILL.md", "logo.png", "refs/joins.md"}, Read: read},
		{ID: "sibling", Summary: "From the same plugin.", Files: []string{"SKILL.md"}, Read: read},
	}
	return agent
}

func TestHandoff(t *testing.T) {
	opts := options(t)
	m := newManager(t, opts)
	run, err := m.Get(start(t, m, Request{Agent: withSkills(), Task: "Check this query."}))
	must(t, err)
	want := `Nothing was run. This is a handoff: it is not the agent's answer, but its brief. Carry out the task at the end yourself, as the specialist described here. Today is ` + run.Started.Local().Format(time.DateOnly) + `.

# Agent: Reviewer

Review with care.
<example>Quote the line.</example>

# Security notes

Never print [REDACTED].

# Skills

Where your instructions name a skill, or a file of one, they mean these. To read a skill that is not included here, call get_skill with its id. For one of its other files, pass file too. To run its scripts, use the folder that get_skill gives.

## Skill: huge (not included)
Too long.

## Skill: team:sql
Other files: logo.png, refs/joins.md

Read the plan.

## Skill: sibling (not included)
From the same plugin.

# Task

Check this query.
`
	if run.Status != Handoff || run.Output != want {
		t.Errorf("run is %s with output:\n%s", run.Status, run.Output)
	}
	wantText(t, notes(run), "no runner is configured")
	wantRun(t, wait(t, newManager(t, opts), run.ID), Handoff, want)
}

func TestHandoffIsOnePageWhereThePromptAllows(t *testing.T) {
	m := newManager(t, options(t))
	task := strings.Repeat("a pasted log\n", 5000)
	run := finish(t, m, Request{Agent: withSkills(), Task: task})
	if chars(run.Output) > brief.PageChars {
		t.Errorf("a long task made the handoff %d characters", chars(run.Output))
	}
	wantText(t, run.Output, "Read the plan.", "The task that you passed")

	long := Agent{ID: "long", Prompt: strings.Repeat("word ", brief.PageChars) + "end", ReadOnly: true}
	wantText(t, finish(t, m, Request{Agent: long, Task: "Short."}).Output, long.Prompt, "Short.", "change no files")

	text, err := m.Brief(withSkills(), task)
	must(t, err)
	wantText(t, text, task, "Nothing has been run", "get_skill")
}

func TestProgramCanReadSkillFiles(t *testing.T) {
	agent := withSkills()
	agent.Skills[1].Files = append(agent.Skills[1].Files, "../../escaped")
	var temp string
	m := scripted(t, options(t), func(_ context.Context, job *backend.Job, _ backend.Sink) error {
		temp = job.TempDir
		folder := filepath.Join(job.SkillsDir, "team%3Asql")
		wantText(t, job.Brief, "Read the plan.", "Folder: "+folder+"\nOther files: refs/joins.md\n", "huge (not included)")
		wantNoText(t, job.Brief+allFiles(t, temp), token, "get_skill", "escaped")
		for file, want := range map[string]string{
			"team%3Asql/refs/joins.md": "text of refs/joins.md [REDACTED]",
			"sibling/SKILL.md":         "text of SKILL.md [REDACTED]",
			"huge/SKILL.md":            agent.Skills[0].Text,
		} {
			if got, err := os.ReadFile(filepath.Join(job.SkillsDir, file)); string(got) != want {
				t.Errorf("%s holds %.40q, %v", file, got, err)
			}
		}
		return nil
	})
	wantText(t, notes(finish(t, m, Request{Agent: agent})), "not given to the agent: 2", "logo.png of team:sql: it is binary")
	if _, err := os.Stat(temp); temp == "" || err == nil {
		t.Errorf("the temporary folder %q was not removed", temp)
	}
}
