//go:build unix && !linux

package proc

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// adopt returns the attributes for the program. Orphans cannot be adopted here.
func adopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
