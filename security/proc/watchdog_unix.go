//go:build unix

package proc

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/goccy/go-json"
)

const (
	// watchdogFlag is spelled as a flag so that an executable which forgot to
	// call Supervise rejects it, instead of starting as usual.
	watchdogFlag = "--run-watchdog"

	// The server holds the other end of the lifeline and never writes to it.
	// Whether it closes that end or dies, the watchdog reads end of file.
	lifelineFD = 3
	reportFD   = 4

	// grace is how long processes get to act on SIGTERM, and then to die of
	// SIGKILL. Twice this is within the five seconds that the docs promise.
	grace     = 2 * time.Second
	pollEvery = 10 * time.Millisecond
)

// A report is what the watchdog knows. It sends one when the program has
// started, and another when everything has ended.
type report struct {
	StartError string
	PID        int
	Ended      bool
	Status     syscall.WaitStatus
}

// Supervise returns at once, unless Run started this process as a watchdog.
// Then it does that work and exits. It must be the first call in main, and in
// the TestMain of any test that reaches Run.
func Supervise() {
	if len(os.Args) < 3 || os.Args[1] != watchdogFlag {
		return
	}
	watch(os.Args[2:])
	// Unlike os.Exit, this skips the race detector's one-second farewell.
	syscall.Exit(0)
}

// watch runs argv until it exits or the lifeline breaks, then ends all that is
// left of it.
func watch(argv []string) {
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(reportFD)
	reports := json.NewEncoder(os.NewFile(reportFD, "reports"))
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	runtime.LockOSThread() // Linux ties the parent-death signal to the thread
	child, err := os.StartProcess(argv[0], argv, &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		Sys:   adopt(),
	})
	if err != nil {
		_ = reports.Encode(report{StartError: startError(argv[0], err)})
		return
	}
	// A report fails only if the server is gone, which the lifeline shows too.
	_ = reports.Encode(report{PID: child.Pid})

	abandoned := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
		close(abandoned)
	}()
	t := &tree{leader: child.Pid, exited: make(chan struct{}), childless: make(chan struct{})}
	go t.reap()
	select {
	case <-t.exited:
	case <-abandoned:
	case <-signals:
	}
	t.end()
	if closed(t.exited) {
		_ = reports.Encode(report{PID: child.Pid, Ended: true, Status: t.status})
	}
}

func startError(path string, err error) string {
	if _, statErr := os.Stat(path); statErr == nil && errors.Is(err, fs.ErrNotExist) {
		return "the interpreter on its #! line does not exist"
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return err.Error()
}

// A tree is the program, which leads a process group, and all that it started.
type tree struct {
	leader    int
	status    syscall.WaitStatus // the leader's, once exited is closed
	exited    chan struct{}
	childless chan struct{} // closed when the watchdog has no child left
	strays    []int         // those last seen outside the leader's group
}

// reap collects the leader and every orphan that the watchdog adopts.
func (t *tree) reap() {
	defer close(t.childless)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
		if pid == t.leader && !closed(t.exited) {
			t.status = status
			close(t.exited)
		}
	}
}

// end asks the tree to stop, and then makes it.
func (t *tree) end() {
	if runtime.GOOS != "linux" { // having no children does not show that all are gone
		t.strays = descendantsOutside(t.leader, processes(), nil)
	}
	if closed(t.exited) && t.goneWithin(pollEvery) {
		return
	}
	t.signal(syscall.SIGTERM)
	if t.goneWithin(grace) {
		return
	}
	// One round is not enough: a process may fork while the round is made.
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); {
		t.signal(syscall.SIGKILL)
		if t.goneWithin(pollEvery) {
			return
		}
	}
}

// signal sends sig once to each process. Errors mean that it has ended already.
func (t *tree) signal(sig syscall.Signal) {
	t.strays = descendantsOutside(t.leader, processes(), t.strays)
	_ = syscall.Kill(-t.leader, sig)
	for _, pid := range t.strays {
		_ = syscall.Kill(pid, sig)
	}
}

func (t *tree) goneWithin(limit time.Duration) bool {
	timeout := time.After(limit)
	select {
	case <-t.childless:
	case <-timeout:
		return false
	}
	// Where orphans cannot be adopted, they outlast our children.
	exists := func(pid int) bool { return syscall.Kill(pid, 0) == nil }
	for exists(-t.leader) || slices.ContainsFunc(t.strays, exists) {
		select {
		case <-time.After(pollEvery):
		case <-timeout:
			return false
		}
	}
	return true
}

type process struct{ pid, parent, group int }

// descendantsOutside lists those of all that descend from this process and are
// not in group. The known ones count whoever their parent has become.
func descendantsOutside(group int, all []process, known []int) (outside []int) {
	self := os.Getpid()
	children := make(map[int][]process)
	for _, p := range all {
		if slices.Contains(known, p.pid) {
			p.parent = self
		}
		children[p.parent] = append(children[p.parent], p)
	}
	for queue := []int{self}; len(queue) > 0; queue = queue[1:] {
		for _, child := range children[queue[0]] {
			queue = append(queue, child.pid)
			if child.group != group {
				outside = append(outside, child.pid)
			}
		}
		delete(children, queue[0]) // the list is not a snapshot, so it may hold a cycle
	}
	return outside
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
