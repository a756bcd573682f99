package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable names this program in a way that still works after an upgrade has
// replaced or removed its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// adopt makes this process the parent of its descendants' orphans, so that a
// daemon cannot leave the tree, and returns the attributes for the program.
func adopt() *syscall.SysProcAttr {
	// If the kernel refuses, the process group still holds.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// processes lists every process.
func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue // it has just ended
		}
		// The line is "pid (name) state parent group ...", with any bytes in the name.
		var state string
		p := process{pid: pid}
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group); err == nil {
			all = append(all, p)
		}
	}
	return all
}
