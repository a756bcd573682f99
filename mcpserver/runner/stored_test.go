package runner

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/history"
)

// A tree is the files of a folder, by their paths with slashes.
type tree map[string]string

func readTree(t testing.TB, dir string) tree {
	files := make(tree)
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	}))
	return files
}

// fill makes dir hold these files and no others.
func (files tree) fill(t testing.TB, dir string) {
	was := readTree(t, dir)
	for path := range was {
		if _, stays := files[path]; !stays {
			must(t, os.Remove(filepath.Join(dir, path)))
		}
	}
	for path, text := range files {
		if was[path] != text {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755))
			must(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o644))
		}
	}
}

func (files tree) want(t testing.TB, dir string) {
	t.Helper()
	if got := readTree(t, dir); !maps.Equal(got, files) {
		t.Fatalf("the folder has %q, want %q", got, files)
	}
}

// Each run in the sample turned this folder into that one. Its title says how it was left.
var (
	sampleBefore = tree{"modified.txt": "one\ntwo\nthree\n", "deleted.txt": "deleted\n", "kept.txt": "kept\n"}
	sampleAfter  = tree{"modified.txt": "one\nagent\nthree\n", "new/added.txt": "added\n", "kept.txt": "kept\n"}
)

// openSample returns a manager on the runs that were stored in format 1, and the
// id of the one whose title starts so.
func openSample(t *testing.T, opts Options, title string) (*Manager, string) {
	if title == "killed" && runtime.GOOS == "windows" {
		t.Skip("the sample's snapshot has mode bits, and Windows has none")
	}
	folder, _ := json.Marshal(strings.ReplaceAll(opts.WorkDir, `\`, `\\`))
	sample := readTree(t, "testdata/format1")
	for path, text := range sample {
		sample[path] = strings.ReplaceAll(text, `"/project"`, string(folder))
	}
	must(t, os.MkdirAll(opts.StateDir, 0o700))
	sample.fill(t, opts.StateDir)
	m := newManager(t, opts)
	runs := m.Recent(len(sample))
	id := runs[slices.IndexFunc(runs, func(run Run) bool { return strings.HasPrefix(run.Title, title) })].ID
	must(t, os.WriteFile(filepath.Join(opts.StateDir, "runs", id, "lock"), nil, 0o600))
	return m, id
}

func TestChangesStoredInFormat1StillApplyAndUndo(t *testing.T) {
	for title, state := range map[string]string{"proposed": "proposed", "applied": "applied", "undone": "undone", "edit": "applied", "killed": "applied"} {
		t.Run(title, func(t *testing.T) {
			opts := options(t)
			map[bool]tree{false: sampleBefore, true: sampleAfter}[state == "applied"].fill(t, opts.WorkDir)
			m, id := openSample(t, opts, title)
			run, diff, err := m.Diff(t.Context(), id, "")
			must(t, err)
			wantChanges(t, run, state, "deleted: deleted.txt (+0 -1)", "modified: modified.txt (+1 -1)", "added: new/added.txt (+1 -0)")
			wantText(t, diff, "-two\n+agent\n")
			for range 2 {
				_, err = m.Undo(t.Context(), id, Person)
				must(t, err)
				sampleBefore.want(t, opts.WorkDir)
				_, err = m.Apply(t.Context(), id, Person)
				must(t, err)
				sampleAfter.want(t, opts.WorkDir)
			}
		})
	}
}

func TestUndoingAnOldKilledEditSparesLaterWork(t *testing.T) {
	opts := options(t)
	sampleAfter.fill(t, opts.WorkDir)
	m, id := openSample(t, opts, "killed")
	must(t, os.Chtimes(filepath.Join(opts.StateDir, "runs", id, "lock"), time.Time{}, time.Now().Add(-time.Hour)))
	run, err := m.Undo(t.Context(), id, Person)
	must(t, err)
	sampleAfter.want(t, opts.WorkDir)
	wantText(t, fmt.Sprint(run.Changes), "after the run had stopped")
	_, err = m.Undo(t.Context(), id, Person, "modified.txt", "deleted.txt", "new/added.txt")
	must(t, err)
	sampleBefore.want(t, opts.WorkDir)
}

// passTime makes each stored run older, and prunes with no room to spare.
func passTime(t testing.TB, m *Manager, opts Options, passed time.Duration) {
	m.tasks.Wait() // clearing away a copy makes its run's folder new
	for _, id := range m.history.Store.IDs() {
		folder := filepath.Join(opts.StateDir, "runs", id)
		info, err := os.Stat(folder)
		must(t, err)
		must(t, os.Chtimes(folder, time.Time{}, info.ModTime().Add(-passed)))
	}
	must(t, m.history.Prune(t.Context(), 0))
}

func TestTheTimeToUndoCountsFromTheApply(t *testing.T) {
	opts := options(t)
	m := scripted(t, opts, writes)
	id := finish(t, m, Request{Task: "a", Access: "propose"}).ID
	m.Close() // so that it is not tidying
	for _, move := range []func(context.Context, string, Asker, ...string) (Run, error){m.Apply, m.Undo, m.Apply} {
		passTime(t, m, opts, history.MaxAge-time.Hour)
		_, err := move(t.Context(), id, Person)
		must(t, err)
	}
	passTime(t, m, opts, history.MaxAge+time.Hour)
	if left := m.history.Store.IDs(); left != nil {
		t.Errorf("%v are left", left)
	}
}

// A randomLife is a folder in which a user and agents work at random. Each line that
// the user writes is unique, and the user never removes one.
type randomLife struct {
	*testing.T
	*rand.Rand
	opts Options
	m    *Manager
	now  time.Duration
	last int // numbers the lines

	losses map[string]loss // the user's lines that are not in the folder
}

// A loss is the apply or undo that took a line away.
type loss struct {
	id, path string
	undone   bool
	after    tree
	at       time.Duration
}

func (l *randomLife) pick(list []string) string { return list[l.IntN(len(list))] }

func (l *randomLife) anyPath() string {
	return l.pick([]string{"a", "b", "src/c", "src/d", "src/deep/e", "f.log"})
}

func (l *randomLife) addLine(files tree, who string) {
	path := l.anyPath()
	lines := slices.Collect(strings.Lines(files[path]))
	l.last++
	files[path] = strings.Join(slices.Insert(lines, l.IntN(len(lines)+1), fmt.Sprintf("%s %d\n", who, l.last)), "")
}

func (l *randomLife) userWrites() {
	files := readTree(l, l.opts.WorkDir)
	l.addLine(files, "user")
	files.fill(l, l.opts.WorkDir)
}

// agent works in its copy, while the user may go on saving.
func (l *randomLife) agent(_ context.Context, job *backend.Job, _ backend.Sink) error {
	files := readTree(l, job.Workdir)
	for range 1 + l.IntN(3) {
		path := l.anyPath()
		text, exists := files[path]
		switch _, rest, _ := strings.Cut(text, "\n"); l.IntN(4) {
		case 0:
			delete(files, path)
		case 1:
			if delete(files, path); exists {
				files[l.anyPath()] = text
			}
		case 2:
			files[path] = rest + "agent\n"
		default:
			l.addLine(files, "agent")
		}
	}
	files.fill(l, job.Workdir)
	if l.IntN(2) == 0 {
		l.userWrites()
	}
	return nil
}

// userLines returns the file that each of the user's lines is in.
func userLines(files tree) map[string]string {
	lines := make(map[string]string)
	for path, text := range files {
		for line := range strings.Lines(text) {
			if strings.HasPrefix(line, "user") {
				lines[line] = path
			}
		}
	}
	return lines
}

// move applies or undoes some or all of a run's changes, and notes what that took away.
func (l *randomLife) move(run Run, undo bool) {
	var paths []string
	for _, c := range run.Changes {
		if l.IntN(2) == 0 {
			paths = append(paths, c.Path)
		}
	}
	before := readTree(l, l.opts.WorkDir)
	if err := l.try(run.ID, undo, paths...); err != nil {
		wantError(l, err, "nothing was changed")
		before.want(l, l.opts.WorkDir)
	}
	after := readTree(l, l.opts.WorkDir)
	kept := userLines(after)
	for line, path := range userLines(before) {
		if kept[line] == "" {
			l.losses[line] = loss{run.ID, path, undo, after, l.now}
		}
	}
	maps.DeleteFunc(l.losses, func(line string, _ loss) bool { return kept[line] != "" })
}

func (l *randomLife) try(id string, undo bool, paths ...string) (err error) {
	if undo {
		_, err = l.m.Undo(l.Context(), id, Person, paths...)
	} else {
		_, err = l.m.Apply(l.Context(), id, Person, paths...)
	}
	return err
}

func (l *randomLife) step() {
	runs := slices.DeleteFunc(l.m.Recent(4), func(run Run) bool { return len(run.Changes) == 0 })
	switch action := l.IntN(10); {
	case action < 2 || len(runs) == 0:
		before := userLines(readTree(l, l.opts.WorkDir))
		m := scripted(l, l.opts, l.agent)
		finish(l, m, Request{Access: "propose"})
		m.Close()
		kept := userLines(readTree(l, l.opts.WorkDir))
		for line := range before {
			if kept[line] == "" {
				l.Fatalf("a proposal removed %q", line)
			}
		}
	case action < 4:
		l.userWrites()
	case action < 9:
		l.move(runs[l.IntN(len(runs))], action >= 7)
	default:
		passed := time.Duration(1+l.IntN(4)) * 7 * 24 * time.Hour
		l.now += passed
		passTime(l, l.m, l.opts, passed)
	}
}

func TestNoLineOfTheUsersIsLostWithinThirtyDays(t *testing.T) {
	t.Parallel()
	recovered, afterPruning := 0, 0
	for seed := range uint64(8) {
		opts := options(t)
		l := &randomLife{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), opts: opts, m: newManager(t, opts), losses: make(map[string]loss)}
		for range 12 {
			l.userWrites()
		}
		for range 30 {
			l.step()
		}
		// From the folder as a move left it, the opposite move brings each line back.
		for line, loss := range l.losses {
			if l.now-loss.at >= history.MaxAge {
				continue
			}
			loss.after.fill(t, opts.WorkDir)
			if err := l.try(loss.id, !loss.undone, loss.path); err != nil || userLines(readTree(t, opts.WorkDir))[line] == "" {
				t.Fatalf("seed %d: %q, lost by %+v, cannot be brought back: %v", seed, line, loss, err)
			}
			must(t, l.try(loss.id, loss.undone, loss.path))
			if recovered++; l.now > loss.at {
				afterPruning++
			}
		}
	}
	if t.Logf("%d lines brought back, %d of them after pruning", recovered, afterPruning); afterPruning == 0 {
		t.Error("too few cases")
	}
}

func TestAKilledRunsChangesAreListedBeforeTheyAreCollected(t *testing.T) {
	opts := options(t)
	sampleAfter.fill(t, opts.WorkDir)
	m, id := openSample(t, opts, "killed")
	before := readTree(t, opts.StateDir)
	run, err := m.Get(id)
	must(t, err)
	wantChanges(t, run, "applied", "deleted: deleted.txt (+0 -1)", "modified: modified.txt (+1 -1)", "added: new/added.txt (+1 -0)")
	before.want(t, opts.StateDir)
}
