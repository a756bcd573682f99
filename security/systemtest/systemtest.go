// Package systemtest lets a test skip what a system, above all Wine, cannot do.
package systemtest

import (
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// T is a test, or one case of a property test.
type T interface {
	Helper()
	Skip(args ...any)
	Fatal(args ...any)
}

// HasLinks reports whether this system makes links. Windows does only for a user who
// has the right, and Wine reports success without making one.
var HasLinks = sync.OnceValue(func() bool {
	if runtime.GOOS != "windows" {
		return true
	}
	link := filepath.Join(os.TempDir(), "link-"+rand.Text())
	return os.Symlink("nowhere", link) == nil && os.Remove(link) == nil
})

// NeedLinks skips the test where links do not work.
func NeedLinks(t T) {
	t.Helper()
	if !HasLinks() {
		t.Skip("this system makes no symbolic links")
	}
}

// Link makes link lead to target, or skips the test as NeedLinks does.
func Link(t T, target, link string) {
	t.Helper()
	NeedLinks(t)
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
}

// NeedSockets skips the test where there are no Unix sockets. Windows has them, and Wine does not.
func NeedSockets(t T) {
	t.Helper()
	const unsupportedFamily = syscall.Errno(10047) // WSAEAFNOSUPPORT
	if _, err := net.Dial("unix", filepath.Join(os.TempDir(), rand.Text())); errors.Is(err, unsupportedFamily) {
		t.Skip("this system has no Unix sockets")
	}
}
