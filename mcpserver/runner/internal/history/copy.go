package history

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"roster/mcpserver/runner/internal/store"
	"roster/workspace/changes"
)

// BeginCopy makes the copy of folder in which a stored run works. It holds what
// the run earlier, if not empty, left waiting. [History.Finish] must follow.
func (h *History) BeginCopy(ctx context.Context, id, folder, earlier string, mode changes.Mode) (*changes.Site, error) {
	record, _, err := h.Store.Load(id)
	if err != nil {
		return nil, errors.New("the state folder cannot be written; `roster doctor` says why")
	}
	options := changes.Options{Mode: mode, Folder: folder}
	options.LeaveUndone = record.Access != AccessPropose // an edit would apply them again unasked
	options.Dir, _ = h.Store.ChangesFolder(id)           // the run was just loaded
	// Coding CLIs tie a session to its folder, so a conversation's copies share one path.
	options.Copy = filepath.Join(h.Store.CopyFolder(record.First), filepath.Base(folder))
	if _, err := os.Stat(options.Copy); err == nil { // a run of this conversation has not cleared it away
		for _, other := range h.Store.IDs() {
			if other >= record.First && h.Store.Idle(other) {
				_ = h.Finish(ctx, other) // Begin says if the copy is still in use
			}
		}
	}
	if options.Earlier, err = h.Collect(ctx, earlier); err != nil {
		return nil, err
	}
	return h.Sets.Begin(ctx, options)
}

// Settle rolls back an apply that a killed process left half made in folder.
func (h *History) Settle(ctx context.Context, folder string) error {
	if h.Sets.Dir == "" {
		return nil
	}
	return h.Sets.Recover(ctx, folder)
}

// Collect returns the changes of a run whose agent has stopped, and stores them
// first if nobody has. It returns nil for a run that had no copy.
func (h *History) Collect(ctx context.Context, id string) (*changes.Set, error) {
	dir, ok := h.setFolder(id)
	if !ok {
		return nil, nil
	}
	return h.Sets.Collect(ctx, dir)
}

// Finish collects a run's changes, and deletes its copy.
func (h *History) Finish(ctx context.Context, id string) error {
	dir, ok := h.setFolder(id)
	if !ok {
		return nil
	}
	return h.Sets.Finish(ctx, dir)
}

// changesState returns the state of a run's stored changes, or "" if it has none.
func (h *History) changesState(id string) (changes.State, error) {
	dir, ok := h.setFolder(id)
	if !ok {
		return "", nil
	}
	return changes.StateOf(dir)
}

// setFolder returns the folder of a run's changes, unless it had no copy.
func (h *History) setFolder(id string) (dir string, ok bool) {
	dir, err := h.Store.ChangesFolder(id)
	if err == nil {
		_, err = os.Stat(dir)
	}
	return dir, !errors.Is(err, store.ErrNotFound) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}
