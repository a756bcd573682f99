package catalog

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/fsnotify/fsnotify"
)

// A notifier hears from the kernel that something in a set of folders changed.
// It works only on Linux, where a watch is cheap: macOS needs a descriptor for
// each file, and Windows a handle and a buffer for each folder.
type notifier struct {
	watcher *fsnotify.Watcher
	watched map[string]bool
	stale   bool // a watched folder was moved or removed, and its watches went with it
	givenUp bool
}

func (n *notifier) active() bool { return n.watcher != nil }

func (n *notifier) events() <-chan fsnotify.Event {
	if !n.active() {
		return nil
	}
	return n.watcher.Events
}

func (n *notifier) overflows() <-chan error {
	if !n.active() {
		return nil
	}
	return n.watcher.Errors
}

func (n *notifier) note(event fsnotify.Event) {
	if event.Has(fsnotify.Remove) {
		delete(n.watched, event.Name)
	}
	// Watches follow a folder that moves, so those below it now have wrong names.
	n.stale = n.stale || event.Has(fsnotify.Rename) && n.watched[event.Name]
}

// cover watches folders, and reports whether any of them was not watched before.
func (n *notifier) cover(folders []location) (added bool) {
	if n.givenUp || runtime.GOOS != "linux" {
		return false
	}
	if n.stale {
		n.close()
	}
	if !n.active() {
		watcher, err := fsnotify.NewWatcher()
		if err != nil {
			return false
		}
		n.watcher, n.watched = watcher, map[string]bool{}
	}
	budget := watchBudget()
	for _, folder := range folders {
		dir := folder.onDisk()
		if n.watched[dir] {
			continue
		}
		err := n.watcher.Add(dir)
		if err == nil {
			n.watched[dir], added = true, true
		}
		if len(n.watched) > budget || err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			n.close()
			n.givenUp = true
			return false
		}
	}
	return added
}

// watchBudget leaves half of the user's watches to editors and other programs.
func watchBudget() int {
	const oldDefault = 8192
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		limit = oldDefault
	}
	return limit / 2
}

func (n *notifier) close() {
	if n.active() {
		_ = n.watcher.Close() // nothing was written, so nothing can be lost
	}
	n.watcher, n.watched, n.stale = nil, nil, false
}
