package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	offlineMark    = "ROSTER_E2E_OFFLINE"
	exitNoLoopback = 77 // the namespace was made, but is of no use
)

// rerunOffline runs this test binary again in a network namespace that holds
// only loopback, and returns its exit code. It returns false when the caller
// should run the tests itself: it is that second process, or the system allows
// no such namespace.
func rerunOffline() (code int, ran bool) {
	if os.Getenv(offlineMark) != "" {
		if err := raiseLoopback(); err != nil {
			fmt.Fprintln(os.Stderr, "e2e: bringing loopback up:", err)
			return exitNoLoopback, true
		}
		return 0, false
	}

	// Tests build roster, and cannot fetch its modules once they are offline.
	if out, err := exec.Command("go", "-C", repoRoot, "mod", "download").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "e2e: go mod download: %v\n%s", err, out)
		return 1, true
	}

	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), offlineMark+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	runtime.LockOSThread() // Pdeathsig follows the thread, not the process
	defer runtime.UnlockOSThread()
	err := cmd.Run()
	if err == nil {
		return 0, true
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != exitNoLoopback {
		return max(exit.ExitCode(), 1), true
	}
	fmt.Fprintln(os.Stderr, "e2e: running without a network namespace:", err)
	return 0, false
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}
