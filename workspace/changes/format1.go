package changes

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"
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
	switch r.Format = format; {
	case old.State == Undone:
		r.TakenBack = old.Done
	case old.State == Applied && r.Move == "":
		r.Made = stepsOf(r.Changes)
	case old.State == Applied:
		r.Made = old.Done
	}
	return nil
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
