package sandbox

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Most of Go's build cache is keyed by content. This file finds the rest, which
// could carry a change from one copy into the results of another.

const goCache = ".cache/go-build"

// fileTimeSlack allows for a file system whose clock is coarse.
const fileTimeSlack = 2 * time.Second

// keepsGoEntry judges a file of Go's cache. Files older than since were judged
// before. Go takes an action whose output is missing for one that was never run.
func keepsGoEntry(home *os.Root, name string, info fs.FileInfo, since time.Time, f Folders) bool {
	if strings.Contains(name, "-d/") { // a linked program, whose C libraries are in no key
		return false
	}
	digest, isOutput := strings.CutSuffix(path.Base(name), "-d")
	if !isOutput || info.ModTime().Before(since.Add(-fileTimeSlack)) {
		return true
	}
	if info.Size() > maxGoEntryBytes {
		return false
	}
	content, err := home.ReadFile(name)
	if err != nil || fmt.Sprintf("%x", sha256.Sum256(content)) != digest { // Go itself checks only the size
		return false
	}
	if bytes.HasPrefix(content, []byte("go index")) { // a folder's imports, which go by file dates
		return !bytes.Contains(content, []byte(f.Real)) && !bytes.Contains(content, []byte(f.Copy))
	}
	// A test's result goes by file dates too, and ignores what its child processes read.
	lastLine := content[bytes.LastIndexByte(bytes.TrimSuffix(content, []byte("\n")), '\n')+1:]
	return !bytes.HasPrefix(lastLine, []byte("ok  \t"))
}

// maxGoEntryBytes bounds the memory for checking one compiled package.
const maxGoEntryBytes = 512 << 20

// cSources describes the C sources in a copy that has Go code. A package's key
// covers only those in its own folder, though it can include any.
type cSources struct {
	digest string    // of their names and content, outside the Shared places
	newest time.Time // when one was last written
}

var cExtensions = []string{".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".def"}

func findCSources(f Folders) cSources {
	var (
		found cSources
		names []string
		hasGo bool
	)
	files := os.DirFS(f.Copy)
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // no build reads what this cannot
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // as above
		}
		shared := func(dir string) bool { return inside(filepath.Join(f.Copy, dir), filepath.Join(f.Copy, name)) }
		hasGo = hasGo || path.Ext(name) == ".go"
		if !slices.Contains(cExtensions, path.Ext(name)) {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(found.newest) {
			found.newest = info.ModTime()
		}
		if !slices.ContainsFunc(f.Shared, shared) {
			names = append(names, name)
		}
		return nil
	})
	if !hasGo || names == nil {
		return found
	}
	hash := sha256.New()
	for _, name := range names {
		if file, err := files.Open(name); err == nil {
			size, _ := io.Copy(hash, file)
			fmt.Fprintf(hash, "\x00%s\x00%d\x00", name, size)
			file.Close()
		}
	}
	found.digest = fmt.Sprintf("%x", hash.Sum(nil))
	return found
}
