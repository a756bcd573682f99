package catalog

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roster/security/systemtest"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "256", "rapid.nofailfile": "true"} {
		must(flag.Set(name, value)) // the command line, parsed later, wins
	}
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// A fileSet maps slash paths to contents. A content of "-> target" makes a link.
type fileSet map[string]string

func (set fileSet) writeTo(t rapid.TB, dir string) string {
	must(os.MkdirAll(dir, 0o755))
	for name, text := range set {
		file := filepath.Join(dir, name)
		must(os.MkdirAll(filepath.Dir(file), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); !isLink {
			must(os.WriteFile(file, []byte(text), 0o644))
		} else {
			systemtest.Link(t, filepath.FromSlash(target), file)
		}
	}
	return dir
}

// write puts the files in a new folder, which as a source is called "mine".
func (set fileSet) write(t *testing.T) string {
	return set.writeTo(t, filepath.Join(t.TempDir(), "mine"))
}

func (set fileSet) load(t *testing.T) *Store { return loadFrom(set.write(t)) }

func loadFrom(dirs ...string) *Store { return Load(Options{Catalogs: dirs}) }

// checkOnDisk is rapid.Check, with an empty folder for each case.
func checkOnDisk(t *testing.T, property func(t *rapid.T, dir string)) {
	t.Parallel()
	top := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(top, "")
		must(err)
		property(t, dir)
	})
}

// markdown returns a file with a name, a description and any further header lines.
func markdown(name string, header ...string) string {
	lines := append([]string{"---", "name: " + name, "description: About " + name + "."}, header...)
	return strings.Join(append(lines, "---", "Body of "+name+".\n"), "\n")
}

// idsOf returns the entries' ids, apart by spaces.
func idsOf[T listed](entries []T) string {
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.entry().ID)
	}
	return strings.Join(ids, " ")
}

func equal[T comparable](t rapid.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func agentIn(t rapid.TB, s *Store, id string) *Agent {
	t.Helper()
	agent, ok := s.Agent(id)
	if !ok {
		t.Fatalf("no agent %s among %q; problems: %+v", id, idsOf(s.Agents()), s.Problems())
	}
	return agent
}

func skillIn(t rapid.TB, s *Store, id string) *Skill {
	t.Helper()
	skill, ok := s.Skill(id)
	if !ok {
		t.Fatalf("no skill %s among %q; problems: %+v", id, idsOf(s.Skills()), s.Problems())
	}
	return skill
}

func contentOf[T listed](t rapid.TB, e T) Content {
	t.Helper()
	content, err := e.entry().Read()
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// wantProblems checks that there is one problem for each of want, in order, and
// that it says how to fix it. Each is written "file:line skipped|warning: part of the cause".
func wantProblems(t rapid.TB, problems []Problem, want ...string) {
	t.Helper()
	place := func(p Problem) string {
		return fmt.Sprintf("%s:%d %s", p.File, p.Line, map[bool]string{true: "skipped", false: "warning"}[p.Skipped])
	}
	if !slices.EqualFunc(problems, want, func(p Problem, want string) bool {
		rest, ok := strings.CutPrefix(want, place(p)+": ")
		return ok && strings.Contains(p.Cause, rest) && p.Mend != ""
	}) {
		var got []string
		for _, p := range problems {
			got = append(got, place(p)+": "+p.Cause)
		}
		t.Errorf("problems:\n got %q\nwant %q", got, want)
	}
}

func wantError(t rapid.TB, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want one with %q", err, cause)
	}
}
