//go:build unix

package workspace

import (
	"errors"
	"net"
	"syscall"
	"testing"
)

func TestPipesAndSocketsAreRefusedWithoutBlocking(t *testing.T) {
	t.Chdir(folder(t)) // a socket's path must be short
	must(syscall.Mkfifo("pipe", 0o644))
	socket, err := net.Listen("unix", "socket")
	must(err)
	defer socket.Close()

	root := open(t, ".")
	for _, name := range []string{"pipe", "socket"} {
		if _, err := root.ReadFile(name, 100); !errors.Is(err, ErrNotRegular) {
			t.Errorf("ReadFile(%s): %v", name, err)
		}
		if _, err := root.ReadDir(name); err == nil {
			t.Errorf("ReadDir(%s) succeeded", name)
		}
		if _, err := Open(name); !errors.Is(err, errNotFolder) {
			t.Errorf("Open(%s): %v", name, err)
		}
	}
}
