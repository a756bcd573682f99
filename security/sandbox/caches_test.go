//go:build unix

package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const listHome = `cd; find ./.cache ./.npm* ./.profile ./go -type f 2>/dev/null | LC_ALL=C sort`

func TestOnlyCachesLast(t *testing.T) {
	eachSandbox(t, func(w *world) {
		kept := []string{
			".cache/ccache/a/b/object", ".cache/gradle/caches/9.0/kotlin-dsl/script", ".cache/pip/http-v2/a", ".npm/_cacache/content-v2/a",
		}
		dropped := []string{
			".profile", ".npmrc", ".npm/_npx/a", ".cache/ccache/ccache.conf", ".cache/pip/wheels/a", ".cache/go-build/fuzz/a", "go/pkg/mod/a/a",
			".cache/gradle/init.d/a", ".cache/gradle/caches/build-cache-1/a", ".cache/gradle/caches/9.0/fileHashes/a",
		}
		w.write(w.Home, ".npm/_cacache/content-v2/mine", "", ".cache/ccache/a/mine", "", "victim/keep", "")
		for _, users := range under(w.Home, ".npm", ".cache", "victim") {
			w.unchanged(users)
		}
		w.ok(`cd; for f in ` + strings.Join(append(dropped, kept...), " ") + `; do mkdir -p "$(dirname "$f")"; echo a >"$f"; done
			chmod 555 go/pkg/mod/a; ln -s ` + w.Home + `/victim .cache/ccache/b; mkfifo .cache/ccache/a/pipe; touch "$TMPDIR/a"`)
		w.nextRun()
		want := "./" + strings.Join(kept, "\n./") + "\n"
		if out := w.ok(`test ! -e "$TMPDIR/a"; test ! -L ~/.cache/ccache/b; test ! -e ~/.cache/ccache/a/pipe; ` + listHome); out != want {
			w.Errorf("the next run found\n%swant\n%s", out, want)
		}

		w.Real = filepath.Join(w.Home, "other")
		w.write(w.Real, "a", "")
		w.nextRun()
		if out := w.ok(listHome); out != "" {
			w.Errorf("another project found\n%s", out)
		}
	})
}

func TestRunsSideBySideShareNothing(t *testing.T) {
	w := newWorld(t, bubblewrap)
	const visit = `mkdir -p "$CCACHE_DIR/a"; cd "$CCACHE_DIR/a"; ls; touch `
	w.ok(visit + "first")
	first := w.shell
	w.anotherCopy()
	if out := w.ok(visit + "second"); out != "" {
		t.Errorf("a run saw %q of one that was under way", out)
	}
	w.must(first.Close())
	w.nextRun()
	out := w.ok(visit + "third")
	third := w.shell
	w.anotherCopy()
	if out += w.ok(visit + "fourth"); out != "first\nsecond\n" {
		t.Errorf("the next two runs saw %q", out)
	}

	// As when a server is killed.
	w.must(third.lease.lock.Close())
	third.lease = nil
	w.anotherCopy()
	if out := w.ok(listHome); out != "" {
		t.Errorf("a run saw what a killed one left:\n%s", out)
	}
}

func TestCommandsRunWithoutCaches(t *testing.T) {
	w := newWorld(t, bubblewrap)
	w.write(w.state, "caches", "a file")
	w.ok("touch ~/a")
}

func TestCachesStayWithinTheirSize(t *testing.T) {
	w := &world{T: t, Folders: Folders{Caches: t.TempDir(), Copy: t.TempDir()}}
	inUse, err := takeLease(w.Folders)
	w.must(err)
	defer inUse.lock.Close()
	w.write(inUse.home(), "a", "")
	w.write(w.Caches, "killed/home/a", "")
	for name, c := range map[string]struct {
		bytes int
		age   time.Duration
	}{"huge": {11, 0}, "new": {4, time.Hour}, "older": {4, 2 * time.Hour}, "oldest": {4, 3 * time.Hour}, "stale": {1, maxCacheAge + time.Hour}} {
		w.write(filepath.Join(w.Caches, name), "home/a", "", receiptFile, fmt.Sprintf(`{"bytes":%d}`, c.bytes))
		w.must(os.Chtimes(filepath.Join(w.Caches, name, receiptFile), time.Time{}, time.Now().Add(-c.age)))
	}
	w.must(trimCaches(w.Caches, 10))
	if left, want := glob(w.Caches, "*/home"), append([]string{inUse.home()}, under(w.Caches, "new/home", "older/home")...); !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}

// Each proposal here makes a failing check pass in a way that Go's cache does not see.
func TestAThrownAwayProposalChangesNoResult(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bubblewrap)
	w.need("go")
	w.write(w.Real, "go.mod", "module shop\n\ngo 1.22\n", "answer.sh", "exit 1",
		"shop_test.go", `package shop
			import ("os/exec"; "testing")
			func TestAnswer(t *testing.T) { if exec.Command("sh", "answer.sh").Run() != nil { t.Fatal("wrong answer") } }`,
		"say/main.go", `package main; func main() { println("wrong answer") }`,
		"include/answer.h", "#define ANSWER \"wrong answer\"\n", "asm/main.go", `package main; var text [12]byte; func main() { println(string(text[:])) }`,
		"asm/text.s", "#include \"../include/answer.h\"\nDATA ·text(SB)/12, $ANSWER\nGLOBL ·text(SB), 16, $12\n")
	for _, c := range []struct{ name, proposal, check string }{
		{"a file that a test's child reads", "echo exit 0 >answer.sh", "go test -vet=off ."},
		{"compiled code changed in the cache", `go run ./say 2>/dev/null; sed -i 's/wrong answer/right answer/' $(grep -rl 'wrong answer' "$GOCACHE")`, "go run ./say"},
		{"a header in another folder", "sed -i s/wrong/right/ include/answer.h", "go run ./asm"},
	} {
		w.nextRun()
		if out := w.ok(c.proposal + "\n" + c.check); !strings.HasPrefix(out, "ok") && out != "right answer\n" {
			t.Fatalf("%s: the proposal did not work:\n%s", c.name, out)
		}
		w.nextRun()
		if c.check == "go run ./say" { // the control: all along, the cache is in use
			if out := w.ok("go build -n testing"); strings.Contains(out, "compile") {
				t.Errorf("the standard library would be compiled again:\n%.300s", out)
			}
		}
		if out, _ := w.run(c.check); !strings.Contains(out, "wrong answer") {
			t.Errorf("%s: a later run got\n%s", c.name, out)
		}
	}
}

func TestGosCacheGoesWithItsCSources(t *testing.T) {
	w := newWorld(t, bubblewrap)
	w.write(w.Real, "a.go", "", "include/a.h", "old")
	const fill = `mkdir -p "$GOCACHE/00"; touch "$GOCACHE/00/00-a"; `
	for _, c := range []struct {
		name, command, usersHeader string
		kept                       bool
	}{
		{"nothing changed", "echo >>a.go", "old", true},
		{"changed and put back", "echo new >include/a.h; printf old >include/a.h", "old", false},
		{"deleted", "rm include/a.h", "old", false},
		{"changed between runs", "", "new", false},
	} {
		w.nextRun()
		w.ok(fill + c.command)
		w.write(w.Real, "include/a.h", c.usersHeader)
		w.nextRun()
		if kept := w.ok(listHome) != ""; kept != c.kept {
			t.Errorf("%s: kept is %v", c.name, kept)
		}
	}
}

func TestRealCcache(t *testing.T) {
	w := newWorld(t, bubblewrap)
	w.need("ccache")
	w.need("cc")
	w.write(w.Real, "a.c", "#include <a.h>\nconst char *answer = ANSWER;", "near/a.h", `#define ANSWER "wrong"`, "far/a.h", `#define ANSWER "right"`)
	// Ccache distrusts files that have just been written, unless told not to.
	const build = `export CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime; ccache -z >/dev/null; ccache cc -Inear -Ifar -c a.c
		grep -ao 'wrong\|right' a.o; ccache --print-stats | grep -c '_cache_hit.1' || true`
	for _, run := range []struct{ proposal, want string }{{"rm near/a.h", "right\n0\n"}, {"", "wrong\n0\n"}, {"", "wrong\n1\n"}} {
		w.nextRun()
		if out := w.ok(run.proposal + "\n" + build); out != run.want {
			t.Errorf("the answer and the hits are %q, want %q", out, run.want)
		}
	}
}
