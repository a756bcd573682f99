package changes

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roster/workspace/internal/git"
)

// In format 1 a set had one state, and an agent could work in the user's folder.

const inPlace Mode = "edit"

// upgrade completes a record that was read from the file of format 1 at path.
func (r *record) upgrade(path string) error {
	var old struct {
		State   State  `json:"state"`
		Done    []step `json:"done"`
		Changes []struct {
			Held bool `json:"held"`
		} `json:"changes"`
	}
	if err := readJSON(path, &old); err != nil {
		return err
	}
	if old.State == "" && len(r.Changes) > 0 { // another process has just upgraded the file
		*r = record{}
		return readJSON(path, r)
	}
	for i := range r.Changes {
		if r.Changes[i].shown() {
			r.Changes[i].State = old.State
		}
		if old.Changes[i].Held {
			r.Changes[i].Hold = holdProtected
		}
	}
	r.Format, r.wasFormat1 = format, true
	switch {
	case old.State == Undone:
		r.TakenBack = old.Done
	case old.State == Applied && r.Move == "":
		r.Made = stepsOf(r.Changes)
	case old.State == Applied:
		r.Made = old.Done
	}
	return nil
}

// readHeld is readRecord, with the holds that format 1 did not have. Its snapshot
// is gone, so the folder as it is now says what is ignored and what is secret.
func (s Store) readHeld(ctx context.Context, dir string) (*record, error) {
	r, err := readRecord(dir)
	if err != nil || !r.wasFormat1 || len(r.Changes) == 0 {
		return r, err
	}
	vs, err := openVersions(filepath.Join(dir, versionsFile), os.O_RDONLY, nil)
	if err != nil {
		return nil, err
	}
	defer vs.Close()
	redacted := s.redacted(string(r.Folder), func(yield func(string, textPair) bool) {
		for _, c := range r.Changes {
			texts, isText, _ := vs.texts(ctx, c.From, c.To) // applying meets the damage, and reports it
			if isText && !yield(c.path(), textPair{string(texts[0]), string(texts[1])}) {
				return
			}
		}
	})
	ignored := s.ignoredAmong(ctx, r)
	for i := range r.Changes {
		switch c := &r.Changes[i]; {
		case c.Hold != "" || !c.shown():
		case slices.Contains(redacted, c.path()):
			c.Hold = holdRedacted
		case ignored[c.path()]:
			c.Hold = holdIgnored
		}
	}
	return r, context.Cause(ctx)
}

// ignoredAmong returns the changed paths that git ignores.
func (s Store) ignoredAmong(ctx context.Context, r *record) pathSet {
	var asked, answer bytes.Buffer
	for _, c := range r.Changes {
		asked.WriteString("./" + c.path() + "\x00") // a leading colon would be magic
	}
	if g, err := git.In(string(r.Folder), s.Environ); err == nil {
		_ = g.Run(ctx, &asked, &answer, "check-ignore", "-z", "--stdin") // it fails if none is, and outside a repository
	}
	ignored := make(pathSet)
	for path := range strings.SplitSeq(answer.String(), "\x00") {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored
}

// adopt fills in the record of an agent that was killed while it worked in place.
// All that differs from the snapshot counts as applied. What is newer than the
// run's last sign of life may be the user's own work.
func (c *comparison) adopt(ctx context.Context, r *record) error {
	const lingering = 5 * time.Second // how long the run's processes could outlive it
	var stopped time.Time
	if info, err := os.Stat(filepath.Join(c.dir, "..", "lock")); err == nil { // touched at each save of the run
		stopped = info.ModTime().Add(lingering)
	}
	for _, ch := range c.changes {
		if ch.shown() {
			if err := c.countLines(ctx, &ch); err != nil {
				return err
			}
			ch.State = Applied
		}
		if ch.Hold = ""; c.changedAfter(ch.path(), stopped) {
			ch.Hold = holdLater
		}
		r.Changes = append(r.Changes, ch)
	}
	r.Made = stepsOf(r.Changes)
	return nil
}

// changedAfter reports whether what is at path may have changed after t. What is
// gone is dated by the nearest folder that is left. So is what lies in a folder
// that the snapshot does not have, since a move leaves its contents' times alone.
func (c *comparison) changedAfter(path string, t time.Time) bool {
	for nearest := true; path != "" || nearest; path = parent(path) {
		info, err := c.root.Lstat(dot(path))
		if err != nil && path != "" {
			continue
		} else if err != nil {
			return true
		}
		now, was := stampOf(info), c.folders[path]
		if (nearest || was == nil || was.Inode != now.Inode) && time.Unix(0, cmp.Or(now.Changed, now.Modified)).After(t) {
			return true
		}
		nearest = false
	}
	return false
}
