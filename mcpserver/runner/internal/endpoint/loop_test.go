package endpoint_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"roster/mcpserver/runner"
)

const dummyKey = "walnut-harbor-violet-7"

func TestToolLoop(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		run := f.run(read,
			reply{reasoning: "Pondering.", text: "Let me look.", calls: []call{
				{"functions.read_file<|channel|>commentary", `{"path":"note.txt"}`}, {"read_skill_file", `{"skill":"locks"}`}}},
			reply{calls: []call{{"list_dir", ""}, {"read_file", `{"path":`}}},
			done)
		wantRun(t, run, runner.Completed, "Let me look.\n\nDone.", "read_file ok", "read_skill_file ok", "list_dir ok", "read_file failed")
		if want := (runner.Usage{InputTokens: 33, OutputTokens: 21}); run.Usage != want || len(run.Notes) > 0 {
			t.Errorf("usage is %+v and notes are %q, want %+v and none", run.Usage, run.Notes, want)
		}
		has(t, f.sent()[0], "You review gates.", "Look around.", `"grep"`)
		lacks(t, f.sent()[0], `"write_file"`, "Try the latch.")
		has(t, f.lastSent(), noteText, "Try the latch.", "not one complete JSON object", "Pondering.")
		lacks(t, []any{f.stored(), f.lastSent()}, "channel")
	})
}

func TestFailuresKeepTheOutput(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.config.APIKeyFile = f.write("key", dummyKey+"\r\n")
		for _, tt := range []struct {
			reply       reply
			more, cause string
		}{
			{reply{status: 401, text: "no such key as " + dummyKey}, "", "was refused; check the runner's api_key_env or api_key_file (HTTP 401: no such key as [REDACTED])"},
			{reply{status: 404, text: `{"error":"model 'm' not found"}`}, "", "model is unknown"},
			{reply{text: "Half", then: "data: {\"error\":{\"message\":\"Out of memory\"}}\n\n"}, "\n\nHalf", "Out of memory"},
			{reply{text: "Half", calls: readNote.calls, then: "\n"}, "\n\nHalf", "stream stopped"},
			{reply{text: "Half" + taggedRead, then: "\n"}, "\n\nHalf", "stream stopped"},
			{reply{reasoning: "Endless.", cutOff: true}, "", "token limit"},
		} {
			run := f.run(read, reply{text: "So far.", calls: readNote.calls}, tt.reply)
			wantRun(t, run, runner.Failed, "So far."+tt.more, "read_file ok")
			has(t, run.Error, tt.cause)
			if !slices.Equal(f.keys, []string{dummyKey, dummyKey}) {
				t.Errorf("%s: the requests had the keys %q, want two with ours", tt.cause, f.keys)
			}
		}
		lacks(t, f.stored(), dummyKey)
	})
}

func TestRetryRepeatsNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		run := f.run(read, reply{text: "One.", calls: readNote.calls}, reply{status: 429}, done)
		wantRun(t, run, runner.Completed, "One.\n\nDone.", "read_file ok")
		has(t, run.Notes, "sent again")
	})
}

func TestVendorKeyStaysHome(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.options.Environ = []string{"OPENAI_API_KEY=" + dummyKey, "ANTHROPIC_API_KEY=" + dummyKey}
		f.write("work/note.txt", "key: "+dummyKey)
		wantRun(t, f.run(read, readNote, done), runner.Completed, "Done.", "read_file ok")
		has(t, f.lastSent(), "key: [REDACTED]")
		lacks(t, []any{f.keys, f.sent()}, dummyKey)
	})
}

func TestLimits(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		missing := reply{calls: []call{{"read_file", `{"path":"new.txt"}`}}}
		run := f.run(read, missing, readNote, missing)
		wantRun(t, run, runner.Failed, "", "read_file failed", "read_file ok", "read_file failed", "read_file failed")
		has(t, run.Error, "same failing call", "new.txt")

		run = f.run(read, reply{calls: slices.Repeat(missing.calls, 3)}, done)
		wantRun(t, run, runner.Completed, "Done.", slices.Repeat([]string{"read_file failed"}, 3)...)

		// After a write, what failed before is worth trying again.
		write := reply{calls: []call{{"write_file", `{"path":"other.txt","content":""}`}}}
		run = f.run(edit, missing, missing, write, missing, done)
		wantRun(t, run, runner.Completed, "Done.", "read_file failed", "read_file failed", "write_file ok", "read_file failed")

		run = f.run(read, reply{calls: slices.Repeat(readNote.calls, 40)}, done)
		wantRun(t, run, runner.Completed, "Done.", slices.Repeat([]string{"read_file ok"}, 32)...)
		has(t, f.lastSent(), "Only the first 32")

		run = f.run(read, reply{text: "It is", cutOff: true})
		wantRun(t, run, runner.Completed, "It is")
		has(t, run.Notes, "cut off")

		has(t, f.run(read, readNote, reply{}).Notes, "stopped after its tool calls")

		f.config.MaxTurns = 2
		run = f.run(read, readNote)
		wantRun(t, run, runner.Failed, "", "read_file ok", "read_file ok")
		has(t, run.Error, "after 2 turns", "max_turns")
		wantRun(t, f.run(runner.Request{ContinueRun: run.ID}, done), runner.Completed, "Done.")
		has(t, f.lastSent(), noteText)
	})
}

func TestRepeatedCall(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		const told = "You made this call before"
		run := f.run(read, readNote)
		wantRun(t, run, runner.Failed, "", slices.Repeat([]string{"read_file ok"}, 4)...)
		has(t, run.Error, "kept repeating", "note.txt")
		lacks(t, f.sent()[1], told)
		has(t, f.sent()[2], told)

		write := reply{calls: []call{{"write_file", `{"path":"new.txt","content":"x"}`}}}
		has(t, f.run(edit, write).Error, "kept repeating")

		// Looking again after each change is work, even if nothing new is seen.
		var replies []reply
		for i := range 5 {
			replies = append(replies, reply{calls: []call{{"write_file", fmt.Sprintf(`{"path":"%d.txt","content":"x"}`, i)}}}, readNote)
		}
		if run = f.run(edit, append(replies, done)...); run.Status != runner.Completed {
			t.Errorf("the run is %+v", run)
		}
	})
}

func TestRostersOwnFiles(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.options.Workdirs = []string{f.home}
		f.options.ConfigPath = f.write("own.toml", "private setting")
		f.config.APIKeyFile = f.write("key", dummyKey)
		f.options.CatalogLock = f.write("catalogs.lock", "private pins")
		f.write("state/catalogs/commits/a.md", "private prompt")
		f.write("state/runs/other/output.txt", "private output")
		var calls []call
		for _, path := range []string{"own.toml", "key", "catalogs.lock", "state/runs/other/output.txt"} {
			calls = append(calls, call{"read_file", fmt.Sprintf(`{"path":%q}`, path)}, call{"write_file", fmt.Sprintf(`{"path":%q,"content":""}`, path)})
		}
		calls = append(calls, call{"grep", `{"pattern":"p.ivate"}`})
		run := f.run(runner.Request{Access: "edit", Workdir: f.home}, reply{calls: calls}, done)
		wantRun(t, run, runner.Completed, "Done.", append(slices.Repeat([]string{"read_file failed", "write_file failed"}, 4), "grep ok")...)
		has(t, run.Notes, "was denied")
		lacks(t, f.lastSent(), "private setting", "private pins", "private prompt", "private output")

		// Choosing a part of the state folder to work in opens nothing.
		for _, part := range []string{"state/runs", "state/catalogs"} {
			run = f.run(runner.Request{Workdir: filepath.Join(f.home, part)}, reply{calls: []call{{"list_dir", ""}}}, done)
			wantRun(t, run, runner.Completed, "Done.", "list_dir failed")
		}
	})
}

// With no folder allowed, a run works in one of its own, inside the state folder.
func TestRunsOwnFolder(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture) {
		f.options.WorkDir = f.home
		run := f.run(edit, reply{calls: []call{{"write_file", `{"path":"draft","content":"x"}`}, {"list_dir", `{"path":".."}`}}}, done)
		wantRun(t, run, runner.Completed, "Done.", "write_file ok", "list_dir failed")
	})
}
