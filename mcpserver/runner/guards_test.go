package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"roster/mcpserver/runner/internal/backend"
)

func TestAConversationDoesNotMoveToAnotherKindOfRunner(t *testing.T) {
	m := scripted(t, options(t), func(_ context.Context, _ *backend.Job, sink backend.Sink) error {
		sink.Save([]byte(`{}`))
		return nil
	})
	first := finish(t, m, Request{})
	m.rules.Configured["test"].Kind = "other"
	wantRefusal(t, m, Request{ContinueRun: first.ID}, "no longer configured")
}

// rotating is a back end that says its key, which a test can replace.
type rotating struct {
	script
	key *string
}

func (r rotating) Secrets() []string { return []string{*r.key} }

func TestAKeyThatChangedSinceTheStartIsRedacted(t *testing.T) {
	key := "first-private-value"
	m := scripted(t, options(t), nil)
	m.rules.Configured["test"].Backend = rotating{says("It is second-private-value."), &key}
	m.Filter()
	key = "second-private-value"
	wantRun(t, finish(t, m, Request{}), Completed, "It is [REDACTED].")
}

func TestAmongSeveralFoldersAnEditMustNameOne(t *testing.T) {
	opts := options(t)
	a, b := tempDir(t), tempDir(t)
	opts.Workdirs = []string{a, b}
	m := scripted(t, opts, says("Done."))
	wantRefusal(t, m, Request{Access: "edit"}, a, b, "workdir")
	if run := finish(t, m, Request{}); run.Workdir != a || run.Access != "read" || !strings.Contains(notes(run), "the first of: "+a+", "+b) {
		t.Errorf("a run that names no folder is %+v", run)
	}
	if run := finish(t, m, Request{Access: "edit", Workdir: b}); run.Workdir != b || run.Access != "edit" || len(run.Notes) > 0 {
		t.Errorf("a run that names its folder is %+v", run)
	}
}

func TestASettingWithNoEffectIsNamedAndItsKeyRedacted(t *testing.T) {
	opts := options(t)
	keyFile := filepath.Join(opts.HomeDir, "key")
	must(t, os.WriteFile(keyFile, []byte("unused-private-value\n"), 0o600))
	opts.Runners = map[string]Config{
		"mine":  {Kind: "command", Command: []string{"x"}, APIKeyFile: keyFile},
		"local": {Kind: "openai", BaseURL: "http://127.0.0.1/v1", PassEnv: []string{"A"}},
		"sound": {Kind: "claude", Model: "opus", PassEnv: []string{"A"}},
	}
	m := newManager(t, opts)
	want := []string{"runner local: pass_env has no effect on the kind openai", "runner mine: api_key_file has no effect on the kind command"}
	if got := m.Warnings(); !slices.Equal(got, want) {
		t.Errorf("the warnings are %q", got)
	}
	wantNoText(t, m.Filter().Clean("unused-private-value"), "private")
}

func TestCancelAndCloseDoNotWaitForEver(t *testing.T) {
	opts := options(t)
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		m := scripted(t, opts, func(context.Context, *backend.Job, backend.Sink) error { <-stuck; return nil })
		id := start(t, m, Request{})
		run, err := scripted(t, opts, nil).Cancel(t.Context(), id) // as another server would
		must(t, err)
		wantRun(t, run, Running, "")
		wantText(t, notes(run), "told to stop")
		m.Close()
		close(stuck)
		wantRun(t, wait(t, m, id), Cancelled, "")
	})
}
