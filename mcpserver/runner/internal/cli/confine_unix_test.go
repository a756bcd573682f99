//go:build unix

package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the snapshots in testdata/launches")

// TestLaunchSnapshots pins all that confines a CLI: its arguments, its
// environment and the files written for it. The user in testdata/users has
// allowed everything, and none of that may show in a launch. Review a changed
// snapshot as a change to a guard, and run cmd/roster/e2e on it.
func TestLaunchSnapshots(t *testing.T) {
	for _, access := range []string{"read", "edit", "read-commands", "edit-commands", "edit-web-limits"} {
		t.Run(access, func(t *testing.T) {
			forEachCLI(t, func(t *testing.T, f *fixture) {
				s := f.loosen(f.name)
				f.job.Edit = strings.HasPrefix(access, "edit")
				if strings.HasSuffix(access, "commands") {
					f.tools.Shell = func(context.Context, string, io.Writer) (int, error) { return 0, nil }
				}
				if strings.HasSuffix(access, "web-limits") { // as for an agent with path rules
					f.job.Web, f.job.MaxTurns, f.tools.OwnFileTools = true, 3, false
				}
				f.job.SkillsDir = filepath.Join(f.dir, "skills")
				got := f.describe(f.run(s))

				path := filepath.Join("testdata", "launches", f.name+"-"+access+".txtar")
				if *update {
					must(0, os.WriteFile(path, got, 0o600))
				}
				if changes := diff.Diff(path, must(os.ReadFile(path)), "this launch", got); changes != nil {
					t.Errorf("the launch has changed; if that is meant, run with -update\n%s", changes)
				}
			})
		})
	}
}

// loosen gives the fixture the variables and files of a user in testdata/users,
// and returns the script of that user's CLI.
func (f *fixture) loosen(user string) script {
	s := recorded(f.t, f.name, "text")
	for _, file := range must(txtar.ParseFile(filepath.Join("testdata", "users", user+".txtar"))).Files {
		switch text := string(file.Data); file.Name {
		case "variables":
			f.setenv(strings.Fields(text)...)
		case "debug config":
			s.Config = text
		default:
			f.write(file.Name, text)
		}
	}
	return s
}

// describe returns a run's launches and private files as an archive, with
// placeholders for what differs from one run to the next.
func (f *fixture) describe(r *result) []byte {
	var text strings.Builder
	section := func(name string, lines ...string) {
		fmt.Fprintf(&text, "-- %s --\n%s\n", name, strings.TrimSpace(strings.Join(lines, "\n")))
	}
	start := func(name string, l launch) {
		section(name+": arguments", strings.ReplaceAll(strings.Join(l.Args, " "), " -", "\n-"))
		section(name+": variables", slices.DeleteFunc(slices.Sorted(slices.Values(l.Env)), testVariable.MatchString)...)
	}
	if data, err := os.ReadFile(filepath.Join(f.dir, "query")); err == nil {
		query, _ := decode[launch](data)
		start("query", query)
	}
	start("run", r.launch)
	section("run: input", r.Stdin)
	must(0, fs.WalkDir(os.DirFS(f.job.TempDir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && name != "usage.json" { // which the CLI writes
			section("$PRIVATE/"+name, f.private(name))
		}
		return err
	}))
	stable := strings.NewReplacer(must(os.Executable()), "$ROSTER", f.job.TempDir, "$PRIVATE", f.dir, "/$TEST", f.dir[1:], "$TEST").Replace(text.String())
	return []byte(randomName.ReplaceAllString(stable, "$1$2$$RANDOM"))
}

var (
	testVariable = regexp.MustCompile(`^(GORACE|GOCOVERDIR|PATH|__CF_USER_TEXT_ENCODING)=`)
	randomName   = regexp.MustCompile(`(roster-)[a-z2-7]{26}|(--session-id=)\S+`)
)
