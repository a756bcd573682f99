package e2e

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const stubbornRun = `{"id":"code-reviewer","task":"stubborn"}`

func TestEveryWayOfLeavingEndsTheChildren(t *testing.T) {
	t.Parallel()
	stall := func(w *wire) { // far more than a pipe holds, and never read
		for id := range 500 {
			w.write(toolCallLine(id+2, "get_agent", `{"id":"code-reviewer"}`))
		}
	}
	signal := func(w *wire, sig syscall.Signal) {
		if err := w.cmd.Process.Signal(sig); err != nil {
			w.t.Error(err)
		}
	}
	for name, leave := range map[string]func(*wire){
		"end of input":        func(w *wire) { w.in.Close() },
		"SIGTERM":             func(w *wire) { signal(w, syscall.SIGTERM) },
		"SIGHUP":              func(w *wire) { signal(w, syscall.SIGHUP) },
		"closed stdout":       func(w *wire) { w.out.Close(); w.write(toolCallLine(2, "list_catalog", "{}")) },
		"unread, then end":    func(w *wire) { stall(w); w.in.Close() },
		"unread, then signal": func(w *wire) { stall(w); signal(w, syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			flags, started := s.stubbornRunner()
			w := s.startWire(t, flags...)
			w.write(toolCallLine(1, "run_agent", stubbornRun))
			waitFor(t, patience, "the runner has started", func() bool { return len(started()) == 2 })
			leave(w)
			if err := w.cmd.Wait(); err != nil {
				t.Errorf("the server ended with %v:\n%s", err, &w.log)
			}
			if !allEnded(started()) {
				t.Error("a process outlived the server")
			}
		})
	}
}

func TestAHugeLineIsRefusedWithoutBeingHeld(t *testing.T) {
	w := newSandbox(t).startWire(t)
	reply := w.exchange(toolCallLine(7, "search_agents", `{"query":"`+strings.Repeat("x", 64<<20)+`"}`))
	if reply.Error == nil || reply.ID == nil || *reply.ID != 7 || !strings.Contains(reply.Error.Message, "4 MiB") {
		t.Errorf("the reply is %+v", reply)
	}
	if reply := w.exchange(toolCallLine(8, "list_catalog", "{}")); reply.Result == nil {
		t.Errorf("afterwards the reply is %+v", reply)
	}
	if peak := w.status("VmHWM") >> 10; peak >= 64 {
		t.Errorf("the server grew to %d MiB, enough to hold the line", peak)
	}
}

func TestKillingTheServerLosesNoRunAndLeavesNoProcess(t *testing.T) {
	s := newSandbox(t)
	flags, started := s.stubbornRunner()
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		w := s.startWire(t, flags...)
		w.write(toolCallLine(1, "run_agent", stubbornRun))
		w.write(toolCallLine(2, "run_agent", `{"id":"code-reviewer","task":"succeed"}`))
		time.Sleep(time.Duration(random.ExpFloat64() * float64(150*time.Millisecond)))
		if err := w.cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
	}
	waitFor(t, 5*time.Second, "the children have ended", func() bool { return allEnded(started()) })

	// A folder without a record is a run that never began. The count below
	// shows that every program that started has one.
	stored, err := filepath.Glob(filepath.Join(s.home, ".local/state/roster/runs/*/run.json"))
	if err != nil {
		t.Fatal(err)
	}
	c, statuses := s.serve(), map[string]int{}
	for _, record := range stored {
		id := filepath.Base(filepath.Dir(record))
		var got run
		c.call("get_run", args{"run_id": id, "wait_seconds": 0}, &got)
		if statuses[got.Status]++; got.Status != "interrupted" && got.Status != "completed" {
			t.Errorf("run %s reads %+v", id, got)
		}
	}
	if statuses["interrupted"] == 0 || len(stored) < len(started())/2 {
		t.Errorf("%d programs started, and the stored runs are %v", len(started())/2, statuses)
	}
	t.Logf("stored runs: %v", statuses)
}
