//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// A server's flags and folder are not those of the user's shell.
func TestACommandThatAUserIsGivenWorksAsItStands(t *testing.T) {
	home := t.TempDir()
	const guarded = "---\ndescription: Deploys.\nguarded: true\n---\nYou deploy.\n"
	for name, text := range map[string]string{
		"it's $mine/agents/named.md":  guarded,
		"shop/.claude/agents/own.md":  guarded + "Here.\n",
		"it's $mine/agents/marked.md": "---\ndescription: Marks.\n---\nYou mark.\n",
		"my settings/config.toml":     "guarded = ['marked']\n[runners.mine]\nkind = 'command'\ncommand = ['sh', '-c', 'echo x >new.txt; echo Done.']\n",
	} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	binary, err := exec.LookPath("roster")
	if err != nil {
		t.Fatal(err)
	}
	shop := filepath.Join(home, "shop")
	command := func(dir, program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, args...)
		// As with a host's bundle, Roster is not on the PATH.
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	// find runs an agent, and returns the groups of pattern in what was printed.
	find := func(id, pattern string) []string {
		t.Helper()
		out, _ := command(shop, binary, "run", id, "Go", "--access", "propose", "--host-folders",
			"--catalog", "../it's $mine", "--config", "../my settings/", "--state-dir", "../state").CombinedOutput()
		match := regexp.MustCompile(pattern).FindStringSubmatch(string(out))
		if match == nil {
			t.Fatalf("running %s printed no %s:\n%s", id, pattern, out)
		}
		return match[1:]
	}
	paste := func(dir, line string) {
		t.Helper()
		cmd := command(dir, "/bin/sh", "-c", line)
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		var shown strings.Builder
		_, _ = io.Copy(&shown, terminal) // it ends in an error when the command does
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, &shown)
		}
	}

	var apply string
	for _, id := range []string{"named", "own", "marked"} {
		told := find(id, "one run with `(.*)` on their terminal, in (.*), or every run")
		paste(told[1], told[0])
		apply = find(id, "make them with `(.*)`")[0]
	}
	paste(home, apply)
	if _, err := os.Stat(filepath.Join(shop, "new.txt")); err != nil {
		t.Error(err)
	}
}
