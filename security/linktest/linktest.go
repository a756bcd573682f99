// Package linktest makes symbolic links for tests.
package linktest

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// T is a test, or one case of a property test.
type T interface {
	Helper()
	Skip(args ...any)
	Fatal(args ...any)
}

// Work reports whether this system makes links. Windows does only for a user who
// has the right, and Wine reports success without making one.
var Work = sync.OnceValue(func() bool {
	if runtime.GOOS != "windows" {
		return true
	}
	link := filepath.Join(os.TempDir(), "link-"+rand.Text())
	return os.Symlink("nowhere", link) == nil && os.Remove(link) == nil
})

// Need skips the test where links do not work.
func Need(t T) {
	t.Helper()
	if !Work() {
		t.Skip("this system makes no symbolic links")
	}
}

// Make makes link lead to target, or skips the test as Need does.
func Make(t T, target, link string) {
	t.Helper()
	Need(t)
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
}
