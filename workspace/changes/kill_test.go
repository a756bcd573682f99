package changes

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// childVariable holds a job for the test binary: a verb, a store and a set, one to a line.
const childVariable = "CHANGES_TEST_CHILD"

func child(job string) {
	args := strings.Split(job, "\n")
	ctx, store := context.Background(), Store{Dir: args[1]}
	fmt.Println("ready")
	set := get(store.finished(ctx, args[2]))
	switch args[0] {
	case "apply":
		must(set.Apply(ctx))
	case "undo":
		must(set.Undo(ctx))
	}
	os.Exit(0)
}

// start returns once another process is about to finish the set in dir, and then to apply or undo it.
func (f *fixture) start(verb, dir string) *exec.Cmd {
	cmd := exec.Command(get(os.Executable()))
	cmd.Env = []string{childVariable + "=" + verb + "\n" + f.store.Dir + "\n" + dir, f.store.Environ[0], "GORACE=atexit_sleep_ms=0"}
	cmd.Stderr = os.Stderr
	out := get(cmd.StdoutPipe())
	must(cmd.Start())
	get(bufio.NewReader(out).ReadString('\n'))
	return cmd
}

// killWhen kills a child as soon as the condition holds, and reports whether it was still at work.
func killWhen(cmd *exec.Cmd, condition func() bool) bool {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && !condition() {
	}
	_ = cmd.Process.Kill()
	return <-ended != nil
}

func (f *fixture) journals(suffix string) int {
	return len(get(filepath.Glob(filepath.Join(f.store.Dir, "*"+suffix))))
}

// everyKindOfStep returns a folder and a proposal for it.
func everyKindOfStep(t *testing.T) (*fixture, *Set) {
	tree, work := make(files), make(files)
	for i := range 4 {
		dir := fmt.Sprint("d", i, "/")
		for name, versions := range map[string][2]string{
			"modified": {numbered(9, nil), numbered(9, map[int]string{1: "agent"})}, "deleted": {"old", gone},
			"link": {"-> modified", "-> deleted"}, "to-link": {"old", "-> modified"}, "to-folder": {"old", gone},
			"emptied/a": {"old", gone}, "emptied": {gone, gone}, "to-file/a": {"old", gone}, "to-file": {gone, "new"},
			"to-folder/a": {gone, "new"}, "new/deep/a": {gone, "new"},
		} {
			for side, into := range []files{tree, work} {
				if versions[side] != gone || side == 1 && !strings.Contains(name, "/") {
					into[dir+name] = versions[side]
				}
			}
		}
	}
	f := newFixture(t, tree)
	must(os.Chmod(f.path("d1/emptied"), 0o710))
	put(f.folder, files{"d3/moved": "a moved file\n"})
	must(os.Link(f.path("d0/modified"), filepath.Join(f.base, "other name")))
	work["d3/moved"], work["d3/moved here"] = gone, "a moved file\n"
	set := f.propose(work)
	put(f.folder, files{"d2/modified": numbered(9, map[int]string{9: "user"})})
	return f, set
}

func TestFiftyKills(t *testing.T) {
	t.Parallel()
	f, set := everyKindOfStep(t)
	ctx := t.Context()
	images := map[State]files{Undone: image(f.folder)}
	f.apply(set)
	images[Applied] = image(f.folder)

	nextUses := []func(){
		func() { get(f.store.Collect(ctx, set.dir)) },
		func() { f.ok(f.store.Recover(ctx, f.base)) },
		func() { f.ok(f.store.Recover(ctx, f.path("d0"))) },
		func() { f.begin(Discard).finish(nil) },
	}
	random := rand.New(rand.NewPCG(1, 2))
	halfDone := map[string]int{}
	kills := 0
	for try := 0; kills < 50 || halfDone["apply"] == 0 || halfDone["undo"] == 0; try++ {
		if try == 1000 {
			t.Fatalf("only %d kills came in time, and these half-way: %v", kills, halfDone)
		}
		verb := "undo"
		if try%2 == 0 {
			f.apply(set)
		} else {
			f.undo(set)
			verb = "apply"
		}
		// The moment goes by what the child has done, and not by the clock.
		watched := f.path(fmt.Sprint("d", random.IntN(4), "/", []string{"deleted", "modified", "new", "to-file"}[random.IntN(4)]))
		look := func() (s stamp) {
			if info, err := os.Lstat(watched); err == nil {
				s = stampOf(info)
			}
			return s
		}
		was := look()
		condition := func() bool { return look() != was }
		switch try % 7 {
		case 0:
			condition = func() bool { return f.journals(stagingSuffix) > 0 }
		case 1:
			condition = func() bool { return len(get(filepath.Glob(f.path("d1/.roster-*")))) > 0 }
		case 2:
			condition = func() bool { return get(f.store.Open(t.Context(), set.dir)).State() != set.State() }
		}
		if !killWhen(f.start(verb, set.dir), condition) {
			continue
		}
		kills++
		left := image(f.folder)
		maps.DeleteFunc(left, func(path, _ string) bool { return strings.Contains(path, ".roster-") })
		if !maps.Equal(left, images[Applied]) && !maps.Equal(left, images[Undone]) {
			if halfDone[verb]++; try%3 == 0 { // kill the rolling back too
				was = look()
				killWhen(f.start("open", set.dir), func() bool { return look() != was })
			}
		}

		nextUses[kills%len(nextUses)]()
		f.is(f.folder, images[get(f.store.Open(t.Context(), set.dir)).State()])
		f.equal(f.journals(stagingSuffix)+f.journals(swappingSuffix), 0)
	}
	t.Logf("%d kills; half-way through swapping: %v", kills, halfDone)
}

func TestEditsAfterAKillSurviveTheRollBack(t *testing.T) {
	t.Parallel()
	f, set := everyKindOfStep(t)
	before := image(f.folder)
	for try := 0; ; try++ {
		f.undo(set)
		killWhen(f.start("apply", set.dir), func() bool { // without opening the file, which on Windows would hold up the child
			info, err := os.Stat(f.path("d1/modified"))
			return err == nil && info.Size() > int64(len(numbered(9, nil)))
		})
		if get(f.store.Open(t.Context(), set.dir)).State() != Applied {
			break
		} else if try == 200 {
			t.Fatal("no kill came in time")
		}
	}
	put(f.folder, files{
		"d0/modified": numbered(9, map[int]string{1: "agent", 5: "user"}),
		"d1/modified": numbered(9, map[int]string{1: "agent, and user"}),
	})
	set = get(f.store.Collect(t.Context(), set.dir))
	before["d0/modified"] = strings.Replace(before["d0/modified"], "5", "user", 1)
	before["d1/modified"] = strings.Replace(before["d1/modified"], "1", "agent, and user", 1)
	f.is(f.folder, before)
	f.contains(notes(set), "edited since: d1/modified.")
}

func TestFinishFromAnotherProcessThatIsKilled(t *testing.T) {
	t.Parallel()
	tree := make(files)
	for i := range 200 {
		tree[fmt.Sprint(i%10, "/", i)] = "old\n"
	}
	f := newFixture(t, tree)
	for _, sign := range []string{lockFile, versionsFile, recordFile} {
		r := f.begin(Propose)
		put(r.Dir, files{"1/1": "new\n"})
		killWhen(f.start("finish", r.o.Dir), func() bool {
			_, err := os.Stat(filepath.Join(r.o.Dir, sign))
			return err == nil
		})
		f.lists(r.finish(nil).Changes(), "modified 1/1 +1 -1")
		f.has(r.Dir, files{".": gone})
	}
}

func TestManyProcessesOnOneFolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"shared": numbered(20, nil)})
	all := make(map[int]string)
	var sets []*Set
	for i := range 4 {
		all[1+5*i] = fmt.Sprint("agent", i)
		sets = append(sets, f.propose(files{"shared": numbered(20, map[int]string{1 + 5*i: all[1+5*i]})}))
	}
	for _, round := range []struct{ verb, want string }{{"apply", numbered(20, all)}, {"undo", numbered(20, nil)}} {
		// They all wait for the lock, and so start together.
		unlock := get(f.store.lockFolder(t.Context(), f.folder, true))
		var children []*exec.Cmd
		for _, set := range append(sets, sets[0]) {
			children = append(children, f.start(round.verb, set.dir))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		f.fails(sets[0].Apply(ctx), "deadline")
		cancel()
		unlock()
		for _, cmd := range children {
			f.ok(cmd.Wait())
		}
		f.has(f.folder, files{"shared": round.want})
	}
}
