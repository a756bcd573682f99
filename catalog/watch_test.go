package catalog

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"roster/catalog/internal/scan"
)

// followChanges makes one change after another, and waits for each to show within limit.
func followChanges(t *testing.T, limit time.Duration, watch func(*Loader, context.Context, func(*Store))) {
	home := fileSet{".claude/agents/a.md": markdown("a")}.write(t)
	loader := NewLoader(Options{HomeDir: home, Exclude: patternsOf("starter:*")})
	loader.Load()

	ctx, cancel := context.WithCancel(t.Context())
	snapshots := make(chan *Store)
	go func() {
		defer close(snapshots)
		watch(loader, ctx, func(s *Store) { snapshots <- s })
	}()
	defer func() {
		for cancel(); <-snapshots != nil; {
		}
	}()
	await := func(want string) {
		t.Helper()
		for timeout := time.After(limit); ; {
			select {
			case s := <-snapshots:
				if idsOf(s.Agents()) == want {
					return
				}
			case <-timeout:
				t.Fatalf("the agents did not become %q", want)
			}
		}
	}

	fileSet{".claude/agents/new/b.md": markdown("b")}.writeTo(t, home)
	await("a b")
	fileSet{".claude/agents/new/b.md": markdown("changed")}.writeTo(t, home)
	await("a changed")
	must(os.Rename(filepath.Join(home, ".claude/agents/new"), filepath.Join(home, ".claude/agents/moved")))
	must(os.Remove(filepath.Join(home, ".claude/agents/a.md")))
	await("changed")
	fileSet{".claude/agents/moved/c.md": markdown("c")}.writeTo(t, home)
	await("c changed")
	fileSet{".gemini/agents/d.md": markdown("d")}.writeTo(t, home)
	await("c changed d")
}

func TestWatch(t *testing.T) {
	t.Parallel()
	followChanges(t, time.Minute, (*Loader).Watch)
}

func TestPollingShowsAChangeWithinFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		followChanges(t, 5*time.Second, func(l *Loader, ctx context.Context, changed func(*Store)) {
			l.watch(ctx, &scan.Notifier{Off: true}, changed)
		})
	})
}
