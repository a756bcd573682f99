package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// asUser runs git as a person would, with hooks and transports.
func asUser(t *testing.T, g *Git, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), g.path, args...)
	cmd.Dir, cmd.Env = g.dir, g.environ
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
}

func write(t *testing.T, g *Git, name, content string) {
	t.Helper()
	path := filepath.Join(g.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
}

func TestAHooksIndexCountsOnlyInItsOwnRepository(t *testing.T) {
	other, run := newRepository(t)
	write(t, other, "theirs", "1")
	run("add", "theirs")
	g, _ := newRepository(t, "GIT_INDEX_FILE="+filepath.Join(other.dir, ".git", "index"))
	if got, err := g.Output(t.Context(), "ls-files"); got != "" || err != nil {
		t.Errorf("it lists %q, %v", got, err)
	}
}

func TestAPartialCloneSaysWhatFetchesItsContent(t *testing.T) {
	source, run := newRepository(t)
	for _, content := range []string{"old\n", "new\n"} {
		write(t, source, "a", content)
		run("add", "a")
		run("commit", "-m", "a")
	}
	run("config", "uploadpack.allowFilter", "true")
	clone := *source
	clone.dir = t.TempDir()
	asUser(t, &clone, "clone", "--no-local", "--filter=blob:none", source.dir, ".")

	diff := []string{"diff-tree", "--patch", "HEAD~", "HEAD"}
	if _, err := clone.Output(t.Context(), diff...); !errors.Is(err, ErrPartialClone) {
		t.Errorf("got %v", err)
	}
	asUser(t, &clone, slices.Concat([]string{"diff"}, diff[2:])...)
	if _, err := clone.Output(t.Context(), diff...); err != nil {
		t.Errorf("after the advice was followed: %v", err)
	}
}
