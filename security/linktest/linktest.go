// Package linktest makes symbolic links for tests.
package linktest

import (
	"os"
	"runtime"
)

// T is a test, or one case of a property test.
type T interface {
	Helper()
	Skip(args ...any)
	Fatal(args ...any)
}

// Make makes link lead to target. It skips the test on a Windows that makes no
// links: one whose user lacks the right, or Wine, which only reports success.
func Make(t T, target, link string) {
	t.Helper()
	err := os.Symlink(target, link)
	if err == nil {
		_, err = os.Lstat(link)
	}
	if err != nil && runtime.GOOS == "windows" && !os.IsExist(err) {
		t.Skip("this system makes no symbolic links")
	} else if err != nil {
		t.Fatal(err)
	}
}
