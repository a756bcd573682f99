package e2e

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	json "github.com/goccy/go-json"
)

const (
	soakCalls   = 100_000
	soakWorkers = 64
	soakAgents  = 200
)

// soakCall returns request n, and a test of its reply. A tenth are malformed.
// A nil test means that the request has no id to reply to.
func soakCall(n int) (line string, right func(wireReply) bool) {
	agent := fmt.Sprintf("agent-%d", n/10%soakAgents)
	holds := func(text string) func(wireReply) bool {
		return func(r wireReply) bool { return r.Result != nil && bytes.Contains(r.Result.Structured, []byte(text)) }
	}
	switch {
	case n%40 == 0:
		return toolCallLine(n, "get_agent", `{"id":`), nil
	case n%40 == 10:
		return toolCallLine(n, "get_agent", `{"id":"../x"}`), func(r wireReply) bool { return r.Result != nil && r.Result.IsError }
	case n%40 == 20:
		return toolCallLine(n, "search_agents", fmt.Sprintf(`{"bad%d":1}`, n)), holds(fmt.Sprintf("bad%d", n))
	case n%40 == 30:
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"no/such"}`, n), func(r wireReply) bool { return r.Error != nil && r.Error.Code == -32601 }
	case n%1000 == 1:
		return toolCallLine(n, "run_agent", `{"id":"`+agent+`","task":"succeed"}`), holds(`"status":"completed"`)
	case n%1000 == 2:
		return toolCallLine(n, "run_agent", `{"id":"`+agent+`","task":"fail"}`), holds(`"status":"failed"`)
	case n%1000 == 3:
		return toolCallLine(n, "run_agent", `{"id":"`+agent+`","task":"overrun"}`), holds(`"status":"timed_out"`)
	case n%10 < 6:
		return toolCallLine(n, "search_agents", `{"query":"`+agent+`"}`), holds(`"results":[{"id":"` + agent + `"`)
	case n%10 < 9:
		return toolCallLine(n, "get_agent", `{"id":"`+agent+`"}`), holds("The prompt of " + agent + ".")
	}
	return toolCallLine(n, "list_catalog", "{}"), holds(`"skill_count":0`)
}

// soak drives one server and matches replies with requests.
type soak struct {
	*wire
	waiting    sync.Map // request id to chan wireReply
	unparsable chan struct{}
	cancelled  atomic.Int64
}

func (s *soak) route() {
	for {
		reply, err := s.read()
		if err != nil {
			return
		}
		if reply.ID == nil && reply.Error != nil && reply.Error.Code == -32700 {
			s.unparsable <- struct{}{}
		} else if reply.ID == nil {
			s.t.Errorf("a reply has no id: %+v", reply)
		} else if waiter, ok := s.waiting.LoadAndDelete(*reply.ID); ok {
			waiter.(chan wireReply) <- reply
		} else {
			s.t.Errorf("request %d was answered twice", *reply.ID)
		}
	}
}

func (s *soak) exchange(id int, line string, right func(wireReply) bool) {
	replies, unparsable := make(chan wireReply, 1), s.unparsable
	if right != nil {
		unparsable = nil
		s.waiting.Store(id, replies)
	}
	s.write(line)
	select {
	case <-unparsable:
	case reply := <-replies:
		if !right(reply) {
			s.t.Errorf("%s got %+v, %+v", line, reply.Result, reply.Error)
		}
	case <-time.After(patience):
		s.t.Errorf("%s got no reply", line)
	}
}

// startAndCancel cancels a run that ignores SIGTERM. On a busy machine its time
// limit may come first.
func (s *soak) startAndCancel(n int) {
	var got run
	hasStatus := func(statuses ...string) func(wireReply) bool {
		return func(r wireReply) bool {
			return r.Result != nil && json.Unmarshal(r.Result.Structured, &got) == nil && slices.Contains(statuses, got.Status)
		}
	}
	s.exchange(n, toolCallLine(n, "run_agent", `{"id":"agent-0","task":"stubborn","wait_seconds":1}`), hasStatus("running", "timed_out"))
	s.exchange(-n, toolCallLine(-n, "cancel_run", `{"run_id":"`+got.ID+`"}`), hasStatus("cancelled", "timed_out"))
	if got.Status == "cancelled" {
		s.cancelled.Add(1)
	}
}

func (s *soak) drive(from, to int) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range soakWorkers {
		workers.Go(func() {
			for n := from + int(next.Add(1)) - 1; n < to && !s.t.Failed(); n = from + int(next.Add(1)) - 1 {
				if n%1000 == 4 {
					s.startAndCancel(n)
				} else {
					line, right := soakCall(n)
					s.exchange(n, line, right)
				}
			}
		})
	}
	workers.Wait()
}

func TestSoak(t *testing.T) {
	onlyInFull(t)
	t.Parallel()
	s := newSandbox(t)
	writeAgent := func(name string) {
		s.write("agents/"+name+".md", fmt.Sprintf("---\nname: %s\ndescription: Is %[1]s, as of %v.\n---\nThe prompt of %[1]s.", name, time.Now()))
	}
	for i := range soakAgents {
		writeAgent(fmt.Sprint("agent-", i))
	}
	flags, started := s.stubbornRunner()
	config := s.write("config.toml", "catalogs = ['agents']\n[limits]\nmax_runs = 64\nruns_per_minute = 10000\nrun_timeout = '5s'")
	server := &soak{wire: s.startWire(t, append(flags, "--config", config, "--log-level", "info")...), unparsable: make(chan struct{}, soakWorkers)}
	go server.route()

	stop := make(chan struct{})
	var editing sync.WaitGroup
	editing.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(500 * time.Millisecond):
				writeAgent("changing")
			}
		}
	})
	server.drive(0, soakCalls/5)
	warmMemory, warmFiles := server.status("VmRSS"), server.descriptors()
	server.drive(soakCalls/5, soakCalls)
	close(stop)
	editing.Wait()

	waitFor(t, patience, "the descriptors are level", func() bool { return server.descriptors() <= warmFiles })
	memory, files := server.status("VmRSS"), server.descriptors()
	if memory > 2*warmMemory {
		t.Errorf("memory grew from %d KiB to %d", warmMemory, memory)
	}
	if !allEnded(started()) || len(server.unparsable) > 0 {
		t.Errorf("a run's process is left, or %d parse errors are unaccounted for", len(server.unparsable))
	}
	if left, _ := filepath.Glob(filepath.Join(s.root, "tmp", "*")); len(left) > 0 || server.cancelled.Load() == 0 {
		t.Errorf("the temporary files %q are left, or no run was cancelled", left)
	}

	// On SIGQUIT the Go runtime lists every goroutine, its own among them.
	if err := server.cmd.Process.Signal(syscall.SIGQUIT); err != nil {
		t.Fatal(err)
	}
	_ = server.cmd.Wait()
	log := server.log.String()
	ours, reloads := strings.Count(log, "\ncreated by roster/"), strings.Count(log, "catalog loaded")-1
	if ours == 0 || ours > 8 || reloads == 0 {
		t.Errorf("%d goroutines of Roster's are left after %d reloads:\n%s", ours, reloads, log)
	}
	t.Logf("after a fifth: %d KiB, %d descriptors; at the end: %d KiB, %d descriptors, %d goroutines; %d runs (%d cancelled), %d reloads",
		warmMemory, warmFiles, memory, files, ours, len(started())/2, server.cancelled.Load(), reloads)
}
