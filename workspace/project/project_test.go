package project

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/security/proc"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestInstructionsComeOnceFromTheTopDown(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"outside.md":                           "Outside.",
		"repo/AGENTS.md":                       "Use tabs. See @docs/style.md, @../outside.md and @.git/config. Ask @alice or a@docs/mail.md.\n`@docs/code.md`\n```\n@docs/code.md\n```\n",
		"repo/CLAUDE.md":                       "@AGENTS.md\n@private.md @docs",
		"repo/GEMINI.md":                       "\xef\xbb\xbf@AGENTS.md\r\n@private.md @docs\r\n",
		"repo/.git/config":                     "Git's.",
		"repo/private.md":                      "Private.",
		"repo/docs/style.md":                   `Style. @../AGENTS.md @with\ space.md#part`,
		"repo/docs/with space.md":              "Spaced.",
		"repo/docs/code.md":                    "Code.",
		"repo/docs/mail.md":                    "Mail.",
		"repo/.github/copilot-instructions.md": "\xff\xfeH\x00i\x00",
		"repo/api/AGENTS.md":                   "API.",
		"repo/api/CLAUDE.md":                   "a\x00b",
		"repo/api/deeper/AGENTS.md":            "Deeper.",
		"repo/.claude/CLAUDE.md":               "@rules.md",
		"repo/api/.claude/CLAUDE.md":           "@rules.md",
		"repo/api/.claude/rules.md":            "Rules.",
		"repo/web/AGENTS.md":                   "Web.",
	})
	top := filepath.Join(dir, "repo")
	_ = os.Symlink(filepath.Join(dir, "outside.md"), filepath.Join(top, "api", "GEMINI.md")) // where the system has links
	texts, unread := Instructions(top, filepath.Join(top, "api"), func(path string) bool { return filepath.Base(path) != "private.md" })
	var got []string
	for _, text := range texts {
		got = append(got, text.Path+": "+strings.Fields(text.Body)[0])
	}
	want := []string{
		"../AGENTS.md: Use", "../docs/style.md: Style.", "../docs/with space.md: Spaced.", "../CLAUDE.md: @AGENTS.md",
		"../.claude/CLAUDE.md: @rules.md", "../.github/copilot-instructions.md: Hi", "AGENTS.md: API.", ".claude/rules.md: Rules.",
	}
	if !slices.Equal(got, want) || !strings.Contains(fmt.Sprint(unread), "api/CLAUDE.md: it is not text") {
		t.Errorf("got  %q\nwant %q\nunread: %v", got, want, unread)
	}
}

func TestHistoryAndBase(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := folderWith(t, nil)
	environ := []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	git := func(args ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		command.Dir, command.Env = dir, environ
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	wantBase := func(want string) {
		t.Helper()
		if got, err := Base(t.Context(), dir, environ); got != want || err != nil {
			t.Errorf("Base = %q, %v; want %q", got, err, want)
		}
	}
	git("init", "-q", "-b", "master")
	wantBase("uncommitted")
	git("commit", "--allow-empty", "-m", "First")
	wantBase("uncommitted")
	git("update-ref", "refs/remotes/origin/master", "HEAD")
	git("commit", "--allow-empty", "-m", "Not pushed")
	wantBase("origin/master")
	git("checkout", "-q", "-b", "feature")
	git("commit", "--allow-empty", "-m", "Third\n\nBecause.")
	wantBase("master")
	git("update-ref", "refs/remotes/origin/release", "HEAD")
	git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release")
	wantBase("origin/release")

	for _, diff := range []string{"master", "master..", "master...feature"} {
		h := ReadHistory(t.Context(), dir, diff, environ)
		if h.Branch != "feature" || !slices.Equal(h.Subjects, []string{"Third", "Not pushed", "First"}) || !slices.Equal(h.Messages, []string{"Third\n\nBecause.\n"}) {
			t.Errorf("for %s, the history is %q", diff, h)
		}
	}
}
