package history

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	// MaxAge is how long a run is kept.
	MaxAge = 30 * 24 * time.Hour
	// MaxBytes is the room for runs that have no changes.
	MaxBytes = 256 << 20

	tempPrefix    = "roster-run-"
	tempSeparator = "_"
)

// ShortTemp returns a temporary folder for sockets, whose paths must be short as TMPDIR need not be.
func ShortTemp() string {
	if runtime.GOOS == "windows" {
		return os.TempDir()
	}
	return "/tmp"
}

// TempPattern begins the name of each temporary folder of a run, so that one left
// by a killed server can be told from one in use.
func TempPattern(id string) string { return tempPrefix + id + tempSeparator }

// Tidy removes old runs, and the copies and temporary folders of killed ones.
func (h *History) Tidy(ctx context.Context) error {
	for _, temp := range slices.Compact([]string{os.TempDir(), ShortTemp()}) {
		entries, _ := os.ReadDir(temp) // if it cannot be read, it has nothing of ours
		for _, entry := range entries {
			rest, ours := strings.CutPrefix(entry.Name(), tempPrefix)
			if id, _, _ := strings.Cut(rest, tempSeparator); ours && h.Store.Idle(id) {
				_ = os.RemoveAll(filepath.Join(temp, entry.Name())) // or the next tidy will
			}
		}
	}
	return h.Prune(ctx, MaxBytes)
}

// Prune removes the runs that are older than MaxAge, and the oldest of those with
// no changes until they fit in maxBytes.
func (h *History) Prune(ctx context.Context, maxBytes int64) error {
	return h.Store.Prune(MaxAge, maxBytes, func(id string) bool {
		_ = h.Finish(ctx, id) // a copy that cannot be deleted now is tried again next time
		state, err := h.changesState(id)
		return err != nil || state != ""
	})
}
