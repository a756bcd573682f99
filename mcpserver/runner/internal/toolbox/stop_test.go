package toolbox

import (
	"context"
	"errors"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// waitForCalls fails if a call that was stopped is still at work long after.
func waitForCalls(t *testing.T) {
	t.Helper()
	stacks := make([]byte, 1<<20)
	for start := time.Now(); strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "runUntilStopped"); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatal("a stopped call is still running")
		}
	}
}

func TestSlowSearchStops(t *testing.T) {
	const statement = "var a=function(e,t){return e+t};"
	f := newFixture(t, files{
		"bundle.js": strings.Repeat(statement, 7_600_000/len(statement)),
		"lines.js":  strings.Repeat(strings.Repeat(statement, 20)+"\n", 2000),
	})
	// Left alone, each of these takes minutes.
	for path, pattern := range map[string]string{"bundle.js": `.{900}.{900}apiEndpoint`, "lines.js": strings.Repeat(`.{0,900}e`, 50) + "!"} {
		ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
		if r := f.Run(ctx, "grep", encode(grepInput{Pattern: pattern, Path: path})); !errors.Is(r.Err, context.DeadlineExceeded) {
			t.Errorf("%s gave %q", path, r.Text)
		}
		cancel()
		waitForCalls(t)
	}

	// This one is quick, since its optional ends are left out.
	const context500 = `.{0,500}apiEndpoint.{0,500}`
	if m, err := compileMatcher(context500); err != nil || m.steps > 20 {
		t.Errorf("%s has %d steps, %v", context500, m.steps, err)
	}
	f = newFixture(t, files{"a": strings.Repeat(statement, 9000) + "apiEndpoint=1"})
	if r := f.call("grep", "pattern", context500); !strings.Contains(r.Text, "};apiEndpoint=1") {
		t.Errorf("got %q", r.Text)
	}
	f.refused("too large", "grep", "pattern", strings.Repeat(`.{1,1000}`, 400))
}

// The skill's reader stands for any step that cannot be interrupted.
func TestBlockedCallStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	f := newFixture(t, files{"a": "old"}, func(o *Options) {
		o.Skills = []Skill{{ID: "slow", Files: []string{"SKILL.md"}, Read: func(string) (string, error) {
			cancel()
			<-release
			return "", nil
		}}}
	})
	for _, c := range [][2]string{
		{"read_skill_file", `{"skill":"slow"}`},
		{"write_file", `{"path":"new/b","content":"new"}`},
		{"edit_file", `{"path":"a","old_text":"old","new_text":"new"}`},
		{"list_dir", ""},
	} {
		if r := f.Run(ctx, c[0], c[1]); !errors.Is(r.Err, context.Canceled) || r.Wrote {
			t.Errorf("%s gave %+v", c[0], r)
		}
	}
	close(release)
	waitForCalls(t)
	f.want("a", "list_dir")
	f.want("1│old", "read_file", "path", "a")
}

func TestPanicReachesTheCaller(t *testing.T) {
	f := newFixture(t, nil, func(o *Options) {
		o.Skills = []Skill{{ID: "s", Files: []string{"SKILL.md"}, Read: func(string) (string, error) { panic("fault") }}}
	})
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	f.call("read_skill_file", "skill", "s")
}

func TestMatcherAgreesWithRegexp(t *testing.T) {
	atoms := rapid.SampledFrom([]string{"a", "b", "B", ".", ".*", "a*", "b?", "a{0,2}", "(a|b)*", "^", "$", `\b`, "|", "(?i)", "(?:^)?", "[^a]+"})
	rapid.Check(t, func(t *rapid.T) {
		expr := strings.Join(rapid.SliceOfN(atoms, 0, 5).Draw(t, "atoms"), "")
		m, err := compileMatcher(expr)
		if err != nil {
			t.Fatal(err)
		}
		line := rapid.StringOfN(rapid.RuneFrom([]rune("abB é")), 0, 6, -1).Draw(t, "line")
		want := regexp.MustCompile(expr).MatchString(line)
		for _, m.steps = range []int{1, maxBlindWork} { // with and without the reader
			if got := m.find(context.Background(), line) >= 0; got != want {
				t.Fatalf("%q in %q: got %t", expr, line, got)
			}
		}
	})
}
