package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	json "github.com/goccy/go-json"
)

// A wire is a server process with nothing between the test and its pipes.
type wire struct {
	t       *testing.T
	cmd     *exec.Cmd
	in, out *os.File
	lines   *bufio.Reader
	log     bytes.Buffer // safe to read once the process has been waited for
	writing sync.Mutex
}

type wireReply struct {
	ID     *int `json:"id"`
	Result *struct {
		IsError    bool            `json:"isError"`
		Structured json.RawMessage `json:"structuredContent"`
	} `json:"result"`
	Error *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

func (s *sandbox) startWire(t *testing.T, flags ...string) *wire {
	t.Helper()
	w := &wire{t: t, cmd: s.command(rosterBinary(t), flags...)}
	serverIn, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	out, serverOut, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	w.in, w.out, w.lines = in, out, bufio.NewReader(out)
	w.cmd.Stdin, w.cmd.Stdout, w.cmd.Stderr = serverIn, serverOut, &w.log
	if err := w.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	serverIn.Close()
	serverOut.Close()
	t.Cleanup(func() {
		in.Close()
		out.Close()
		_ = w.cmd.Wait() // the test may have waited already
	})
	return w
}

func (w *wire) write(line string) {
	w.writing.Lock()
	defer w.writing.Unlock()
	if _, err := w.in.WriteString(line + "\n"); err != nil {
		w.t.Error(err)
	}
}

func toolCallLine(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

func (w *wire) read() (reply wireReply, err error) {
	line, err := w.lines.ReadBytes('\n')
	if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal(line, &reply)
}

// exchange writes a line and reads one reply.
func (w *wire) exchange(line string) wireReply {
	w.t.Helper()
	w.write(line)
	reply, err := w.read()
	if err != nil {
		w.t.Fatal(err)
	}
	return reply
}

// status returns a number from /proc/PID/status, such as VmRSS in KiB.
func (w *wire) status(field string) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(text), field+":")
	var value int
	if _, err := fmt.Sscan(rest, &value); err != nil {
		w.t.Fatalf("reading %s: %v", field, err)
	}
	return value
}

// descriptors counts the open files of the server.
func (w *wire) descriptors() int {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", w.cmd.Process.Pid))
	if err != nil {
		w.t.Fatal(err)
	}
	return len(open)
}

// stubbornRunner returns flags for a runner that ignores SIGTERM, leaves a
// sleeper behind, and then does as its task says. started lists the ids of its
// processes.
func (s *sandbox) stubbornRunner() (flags []string, started func() []int) {
	pids := filepath.Join(s.root, "pids")
	program := s.write("runner", `#!/bin/sh
task=$(tail -n 1)
[ "$task" = stubborn ] && trap '' TERM
sleep 600 >/dev/null 2>&1 &
echo $$ $! >>`+pids+`
echo started
case $task in
succeed) ;;
fail) exit 1 ;;
*) while :; do echo tick; sleep 0.1; done ;;
esac
`)
	return []string{"--runner", "command", "--runner-command", program}, func() (ids []int) {
		text, _ := os.ReadFile(pids)
		for field := range strings.FieldsSeq(string(text)) {
			id, _ := strconv.Atoi(field)
			ids = append(ids, id)
		}
		return ids
	}
}

// allEnded reports whether none of the processes is left, but as a zombie.
func allEnded(pids []int) bool {
	for _, pid := range pids {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil && !bytes.Contains(stat, []byte(") Z ")) {
			return false
		}
	}
	return true
}
