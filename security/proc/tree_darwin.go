package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// processes lists every process. An orphan goes to launchd, so one that is still
// in the watchdog's session is listed as the watchdog's child.
func processes() (all []process) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // without it, the process group still holds
	self := os.Getpid()
	for _, entry := range table {
		p := process{pid: int(entry.Proc.P_pid), parent: int(entry.Eproc.Ppid), group: int(entry.Eproc.Pgid)}
		if p.pid == self || p.pid == 0 { // to getsid, 0 is the caller
			continue
		}
		if session, err := unix.Getsid(p.pid); err == nil && session == self {
			p.parent = self
		}
		all = append(all, p)
	}
	return all
}
