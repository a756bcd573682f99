package runner

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// processesIn lists the processes whose working directory is dir, as is that
// of a run's watchdog, its program and all that the program starts.
func processesIn(dir string) []string {
	var found []string
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == dir {
			found = append(found, filepath.Dir(link))
		}
	}
	return found
}

func countEntries(t *testing.T, dir string) int {
	entries, err := os.ReadDir(dir)
	must(t, err)
	return len(entries)
}

func eventually(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return holds()
		}
	}
	return true
}

func TestMixedRunsLeaveNothingBehind(t *testing.T) {
	opts, temp := options(t), tempDir(t)
	t.Setenv("TMPDIR", temp)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or finalizers would close leaked files
	const ready = "echo ready.; echo; echo more; "
	cases := []struct {
		script string
		want   Status
	}{
		{"cat", Completed},
		{"exit 1", Failed},
		{ready + "sleep 600", Cancelled},
		{"sleep 600", TimedOut},
		{"trap '' TERM; " + ready + "sleep 600", Cancelled},
		{"sleep 600 & setsid sleep 600 & echo left", Completed},
	}
	opts.Limits.MaxRuns = 200
	agent := Agent{ID: "a", Skills: []Skill{{ID: "s", Text: "A skill."}}}
	finish(t, shellManager(t, opts, "true"), Request{}) // the runtime opens some files once
	goroutines, descriptors := runtime.NumGoroutine(), countEntries(t, "/proc/self/fd")

	var managers []*Manager
	for _, c := range cases {
		if opts.Limits.RunTimeout = 0; c.want == TimedOut {
			opts.Limits.RunTimeout = 200 * time.Millisecond
		}
		managers = append(managers, shellManager(t, opts, c.script))
	}
	var runs sync.WaitGroup
	slots := make(chan struct{}, 32)
	for i := range 200 {
		slots <- struct{}{}
		runs.Go(func() {
			defer func() { <-slots }()
			m, c := managers[i%len(cases)], cases[i%len(cases)]
			id, err := m.Start(t.Context(), Request{Agent: agent, Task: "Go."})
			if err != nil {
				t.Error(err)
				return
			}
			run, err := m.Wait(t.Context(), id, func(string) {
				if c.want == Cancelled {
					_, _ = m.Cancel(t.Context(), id)
				}
			})
			if err != nil || run.Status != c.want {
				t.Errorf("%q is %s (%v, %s), want %s", c.script, run.Status, err, run.Error, c.want)
			}
		})
	}
	runs.Wait()

	// These hold as soon as the runs have ended, with the managers still open.
	if left := processesIn(opts.WorkDir); len(left) > 0 {
		t.Errorf("processes left: %q", left)
	}
	if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
		t.Errorf("a child is left: %d, %v", pid, err)
	}
	if n := countEntries(t, temp); n > 0 {
		t.Errorf("%d temporary folders left", n)
	}
	if !eventually(patience, func() bool {
		return runtime.NumGoroutine() <= goroutines && countEntries(t, "/proc/self/fd") <= descriptors
	}) {
		t.Errorf("goroutines went from %d to %d, descriptors from %d to %d", goroutines, runtime.NumGoroutine(), descriptors, countEntries(t, "/proc/self/fd"))
	}
}

// chatter counts aloud, deaf to SIGTERM and SIGPIPE, beside a daemon.
const chatter = `trap '' TERM PIPE; setsid sleep 600 & i=0; while [ $i -lt 5000 ]; do i=$((i+1)); echo "$i."; sleep 0.05; done`

func init() {
	// This server keeps one long run going, printing how much of it is stored,
	// and all the while starts and finishes short ones.
	standIns["server"] = func(args []string) {
		m, err := NewManager(Options{
			StateDir: args[0], Workdirs: args[1:], Environ: os.Environ(), Limits: Limits{RunsPerMinute: 100_000},
			Runners: map[string]Config{"long": shellRunner(chatter), "short": shellRunner("echo done")},
		})
		if err != nil {
			panic(err)
		}
		fmt.Println("ready")
		long, _ := m.Start(context.Background(), Request{Agent: reviewer, Task: "Go.", Runner: "long"})
		for {
			short, _ := m.Start(context.Background(), Request{Agent: reviewer, Task: "Go.", Runner: "short"})
			_, _ = m.Wait(context.Background(), short, nil)
			stored, _ := m.history.Store.Output(long, 0)
			fmt.Println(long, len(stored))
			time.Sleep(30 * time.Millisecond)
		}
	}
}

func TestKilledServerLosesNoRunAndLeavesNoProcess(t *testing.T) {
	opts, temp := options(t), tempDir(t)
	t.Setenv("TMPDIR", temp)
	random := rand.New(rand.NewPCG(1, 2))
	var kills sync.WaitGroup
	slots := make(chan struct{}, 10)
	for i := range 50 {
		// Half of the kills fall while the first run is starting.
		delay := time.Duration(random.Int64N(int64([]time.Duration{30 * time.Millisecond, 2 * time.Second}[i%2])))
		slots <- struct{}{}
		kills.Go(func() {
			defer func() { <-slots }()
			t.Run(strconv.Itoa(i), func(t *testing.T) { killServer(t, opts, delay) })
		})
	}
	kills.Wait()

	m := newManager(t, opts)
	records, _ := filepath.Glob(filepath.Join(opts.StateDir, "runs", "*", "run.json"))
	statuses := make(map[Status]int)
	for _, record := range records {
		run, err := m.Get(filepath.Base(filepath.Dir(record)))
		must(t, err)
		if statuses[run.Status]++; run.Status != Interrupted {
			wantRun(t, run, Completed, "done\n")
		}
	}
	t.Log("stored runs:", statuses)
	if statuses[Interrupted] == 0 || statuses[Completed] == 0 {
		t.Errorf("the kills did not fall among the runs: %v", statuses)
	}
	start(t, m, Request{})
	m.Close()
	if n := countEntries(t, temp); n > 0 {
		t.Errorf("%d temporary folders are left after the next run", n)
	}
}

func killServer(t *testing.T, opts Options, delay time.Duration) {
	workdir := tempDir(t)
	server := exec.Command("/proc/self/exe", "server", opts.StateDir, workdir)
	server.Env = append([]string{"TMPDIR=" + os.TempDir()}, opts.Environ...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	time.Sleep(delay)
	must(t, syscall.Kill(-server.Process.Pid, syscall.SIGKILL)) // its whole group, as some hosts do

	var id string
	var due int // the output that the server had stored
	for lines.Scan() {
		_, _ = fmt.Sscan(lines.Text(), &id, &due) // a short line is written whole
	}
	_ = server.Wait()
	time.Sleep(100 * time.Millisecond) // a watchdog that was just forked is not in workdir yet
	if !eventually(patience, func() bool { return len(processesIn(workdir)) == 0 }) {
		t.Errorf("after the kill, these are left: %q", processesIn(workdir))
	}
	if id == "" {
		return
	}
	run, err := newManager(t, opts).Get(id)
	must(t, err)
	var counted strings.Builder
	for i := 1; counted.Len() < len(run.Output); i++ {
		fmt.Fprintf(&counted, "%d.\n", i)
	}
	if run.Status != Interrupted || len(run.Output) < due || !strings.HasPrefix(counted.String(), run.Output) {
		t.Errorf("run is %s with %q; want at least %d bytes", run.Status, run.Output, due)
	}
}
