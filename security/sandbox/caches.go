package sandbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/gofrs/flock"
)

// Builds are warm because the commands' home folder outlives its Shell, emptied
// of all but keptCaches. A Shell has such a folder to itself, so Shells side by
// side see nothing of each other, and a project has as many as it has needed at once:
//
//	Folders.Caches/PROJECT-N.lock       held while the folder is in use
//	Folders.Caches/PROJECT-N/home       the home folder
//	Folders.Caches/PROJECT-N/kept.json  written last; without it, nothing there is used
const (
	maxCacheBytes = 4 << 30 // of all projects together
	maxCacheAge   = 30 * 24 * time.Hour

	receiptFile = "kept.json"
)

// keptCaches are patterns for what stays in the home folder. Each is keyed by
// the content that went into it. That leaves out every tool's settings; pip's
// built wheels, which are keyed by address; Gradle's file hashes, which go by
// dates; and its task results, which can depend on files that no key covers.
var keptCaches = []string{
	goCache + "/??/*-[ad]", goCache + "/trim.txt",
	".cache/ccache/?",
	".cache/pip/http*",
	".npm/_cacache/content-*", ".npm/_cacache/index-*",
	gradleHome + "/caches/jars-*", gradleHome + "/caches/transforms-*", gradleHome + "/caches/journal-*",
	gradleHome + "/caches/*/generated-gradle-jars", gradleHome + "/caches/*/transforms", gradleHome + "/caches/*/scripts",
	gradleHome + "/caches/*/*-dsl", gradleHome + "/caches/*/dependencies-accessors",
}

// cacheEnvironment puts the caches in the same places on every system.
func cacheEnvironment(home string) []string {
	return []string{
		"GOCACHE=" + filepath.Join(home, goCache),
		"CCACHE_DIR=" + filepath.Join(home, ".cache/ccache"),
		"CCACHE_NODIRECT=1", // its direct mode misses a header that is back in front of another
		"PIP_CACHE_DIR=" + filepath.Join(home, ".cache/pip"),
	}
}

// A receipt says that a home folder holds only what may be kept.
type receipt struct {
	Bytes int64 `json:"bytes"`
	// CSources is the digest of those that Go's cache was built from.
	CSources string `json:"c_sources"`
}

// A lease is one Shell's use of a lasting home folder.
type lease struct {
	dir   string
	lock  *flock.Flock
	began time.Time
	c     cSources // as they were when it began
}

// takeLease returns the first of the project's folders that is free.
func takeLease(f Folders) (*lease, error) {
	if err := os.MkdirAll(f.Caches, 0o700); err != nil {
		return nil, err
	}
	caches, err := filepath.EvalSymlinks(f.Caches)
	if err != nil {
		return nil, err
	}
	project := sha256.Sum256([]byte(f.Real))
	for n := 1; ; n++ {
		l := &lease{dir: filepath.Join(caches, fmt.Sprintf("%x-%d", project[:8], n))}
		l.lock = flock.New(l.dir + ".lock")
		if free, err := l.lock.TryLock(); err != nil {
			return nil, err
		} else if !free {
			continue
		}
		if err := l.begin(f); err != nil {
			return nil, errors.Join(err, l.lock.Close())
		}
		return l, nil
	}
}

func (l *lease) home() string { return filepath.Join(l.dir, "home") }

// begin removes the receipt, and whatever it does not vouch for.
func (l *lease) begin(f Folders) error {
	l.began, l.c = time.Now(), findCSources(f)
	kept, ok := readReceipt(l.dir)
	if !ok {
		return removeTree(l.dir)
	}
	if err := os.Remove(filepath.Join(l.dir, receiptFile)); err != nil || kept.CSources == l.c.digest {
		return err
	}
	return removeTree(filepath.Join(l.home(), goCache))
}

// end leaves only caches in home, frees the folder, and makes room.
func (l *lease) end(home *os.Root, f Folders) error {
	now := findCSources(f)
	goIsSound := now.digest == l.c.digest && now.newest.Before(l.began)
	size, err := sift(home, func(name string, info fs.FileInfo) bool {
		return !strings.HasPrefix(name, goCache+"/") || goIsSound && keepsGoEntry(home, name, info, l.began, f)
	})
	if err == nil {
		content, _ := json.Marshal(receipt{size, l.c.digest}) // it has nothing that can fail
		err = os.WriteFile(filepath.Join(l.dir, receiptFile), content, 0o600)
	}
	return errors.Join(err, l.lock.Close(), trimCaches(filepath.Dir(l.dir), maxCacheBytes))
}

func readReceipt(dir string) (kept receipt, ok bool) {
	content, err := os.ReadFile(filepath.Join(dir, receiptFile))
	ok = err == nil && json.Unmarshal(content, &kept) == nil
	return kept, ok
}

// sift removes all from home but the plain files of keptCaches that keep
// accepts, and returns their size.
func sift(home *os.Root, keep func(name string, info fs.FileInfo) bool) (size int64, err error) {
	err = fs.WalkDir(home.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		within, above := placeAmong(keptCaches, name)
		switch {
		case info.IsDir() && (within || above):
			return home.Chmod(name, 0o700)
		case info.Mode().IsRegular() && within && keep(name, info):
			size += info.Size()
			return nil
		case info.IsDir():
			return cmp.Or(removeTree(filepath.Join(home.Name(), name)), fs.SkipDir)
		}
		return home.Remove(name)
	})
	return size, err
}

// placeAmong reports whether name is at or below a match of a pattern, and
// whether it is on the way to one.
func placeAmong(patterns []string, name string) (within, above bool) {
	steps := strings.Split(name, "/")
	for _, pattern := range patterns {
		wanted := strings.Split(pattern, "/")
		n := min(len(steps), len(wanted))
		if ok, _ := path.Match(path.Join(wanted[:n]...), path.Join(steps[:n]...)); ok { // the patterns are valid
			within, above = within || n == len(wanted), above || n < len(wanted)
		}
	}
	return within, above
}

// trimCaches removes the folders that are not in use and are unsound, too old,
// or beyond limit bytes when counted from the last one used. Lock files stay:
// removing one would let two Shells hold it.
func trimCaches(caches string, limit int64) error {
	homes := glob(caches, "*/home")
	used := make(map[string]time.Time)
	for _, home := range homes {
		if info, err := os.Stat(filepath.Join(filepath.Dir(home), receiptFile)); err == nil {
			used[home] = info.ModTime()
		}
	}
	slices.SortFunc(homes, func(a, b string) int { return used[b].Compare(used[a]) })
	var errs []error
	for _, home := range homes {
		dir := filepath.Dir(home)
		if kept, ok := readReceipt(dir); ok && kept.Bytes <= limit && time.Since(used[home]) < maxCacheAge {
			limit -= kept.Bytes
			continue
		}
		lock := flock.New(dir + ".lock")
		if free, _ := lock.TryLock(); free { // one in use is counted when it is freed
			errs = append(errs, os.RemoveAll(filepath.Join(dir, receiptFile)), removeTree(dir), lock.Close())
		}
	}
	return errors.Join(errs...)
}

// removeTree removes dir even if commands left read-only folders in it, as Go does.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // what this misses fails below
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
