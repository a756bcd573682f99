package e2e

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"roster/cmd/roster/e2e/internal/model"
)

// unpackForWindows unpacks the archive that ROSTER_TEST_ARCHIVE names into a
// folder with a space in its name, and returns a user who has it there.
func unpackForWindows(t *testing.T) (s *sandbox, roster string) {
	archive, err := zip.OpenReader(fileUnder(t, "ROSTER_TEST_ARCHIVE", "."))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	s = newSandbox(t)
	folder, system := filepath.Join(s.home, "My Programs"), os.Getenv("SystemRoot")
	err = os.CopyFS(folder, archive)
	found, _ := filepath.Glob(filepath.Join(folder, "*", "roster.exe"))
	if err != nil || len(found) != 1 {
		t.Fatalf("the archive holds %q: %v", found, err)
	}
	s.env = []string{
		"USERPROFILE=" + s.home, "APPDATA=" + filepath.Join(s.home, `AppData\Roaming`), "LOCALAPPDATA=" + filepath.Join(s.home, `AppData\Local`),
		"TEMP=" + filepath.Join(s.root, "tmp"), "TMP=" + filepath.Join(s.root, "tmp"), "SystemRoot=" + system, "PATH=" + filepath.Join(system, "System32"),
	}
	s.write("my agents/index-tuner.md", indexAgent)
	return s, found[0]
}

// installAndConnect registers Roster with Claude Desktop, and starts the entry as that does.
func installAndConnect(s *sandbox, roster string, flags ...string) *client {
	s.run(roster, append([]string{"install", "claude-desktop", "--catalog", `..\my agents`, "--workdir", "."}, flags...)...)
	config, err := os.ReadFile(filepath.Join(s.home, `AppData\Roaming\Claude\claude_desktop_config.json`))
	if err != nil {
		s.t.Fatal(err)
	}
	entry := decodeJSON[struct{ MCPServers map[string]launch }](s.t.(*testing.T), string(config)).MCPServers["roster"]
	cmd := s.command(entry.Command, entry.Args...)
	cmd.Dir = filepath.Join(os.Getenv("SystemRoot"), "System32")
	return connect(s.t, cmd, nil, nil)
}

func TestWindowsProposeApplyAndUndo(t *testing.T) {
	s, roster := unpackForWindows(t)
	schema := s.write("work/db/schema.sql", "-- orders\r\n-- no index\r\n")
	wantSchema := func(when, want string) {
		t.Helper()
		if got, err := os.ReadFile(schema); string(got) != want {
			t.Fatalf("%s the file holds %q, %v", when, got, err)
		}
	}
	api := model.Start(t, model.Use("read_file", model.Args{"path": `db\schema.sql`}),
		model.Use("edit_file", model.Args{"path": "db/schema.sql", "old_text": "no index", "new_text": "an index"}), model.Say("Added."))
	c := installAndConnect(s, roster, "--runner", "openai", "--model", "m", "--base-url", api.URL+"/v1", "--allow-edit")
	s.run(roster, "doctor")

	ran := findReadRun(c, args{"access": "propose"})
	if ran.Status != "completed" || len(ran.Changes) != 1 || ran.Changes[0].Path != "db/schema.sql" {
		t.Fatalf("the run was %+v", ran)
	}
	wantSchema("after the proposal", "-- orders\r\n-- no index\r\n")
	if result := c.call("apply_changes", args{"run_id": ran.ID}, nil); result.IsError {
		t.Fatal(resultText(result))
	}
	wantSchema("after apply", "-- orders\r\n-- an index\r\n")
	c.Close()

	// An earlier release, started by Claude Desktop from the Store, kept its state here.
	former := filepath.Join(s.home, `AppData\Local\Packages\Claude_x1\LocalCache\Local\roster`)
	if err := errors.Join(os.MkdirAll(filepath.Dir(former), 0o700), os.Rename(filepath.Join(s.home, `.local\state\roster`), former)); err != nil {
		t.Fatal(err)
	}
	s.run(roster, "runs", "undo", "last")
	wantSchema("after undo", "-- orders\r\n-- no index\r\n")
	if _, err := os.Stat(former); err == nil {
		t.Error("the former state folder is still there")
	}
}

func TestWindowsLetsAServedFolderBeDeletedAndReplaced(t *testing.T) {
	s, roster := unpackForWindows(t)
	c := installAndConnect(s, roster)
	findReadRun(c, args{})
	if err := os.RemoveAll(filepath.Join(s.root, "my agents")); err != nil {
		t.Fatal(err)
	}
	s.write("my agents/view-tuner.md", strings.ReplaceAll(indexAgent, "index-tuner", "view-tuner"))
	waitFor(t, patience, "the new folder's agent", func() bool { return !c.call("get_agent", args{"id": "view-tuner"}, nil).IsError })
}

// TestAsARunner is the runner of the next test: it starts a child, and both stay.
func TestAsARunner(t *testing.T) {
	switch flag.Arg(0) {
	case "":
		return
	case "parent":
		child := exec.Command(os.Args[0], os.Args[1], "child")
		if err := errors.Join(child.Start(), os.WriteFile(flag.Arg(1), fmt.Appendln(nil, os.Getpid(), child.Process.Pid), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	time.Sleep(time.Hour)
}

func TestWindowsCancelEndsTheWholeTree(t *testing.T) {
	s, roster := unpackForWindows(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	pidFile := filepath.Join(s.root, "pids")
	s.write("home/AppData/Roaming/roster/config.toml",
		fmt.Sprintf("[runners.tree]\nkind = 'command'\ncommand = [%q, '-test.run=TestAsARunner', 'parent', %q]\n", self, pidFile))
	c := installAndConnect(s, roster)
	var started run
	c.call("run_agent", args{"id": "index-tuner", "task": "Wait", "wait_seconds": 0}, &started)

	var pids [2]uint32
	waitFor(t, patience, "the runner and its child", func() bool {
		text, _ := os.ReadFile(pidFile)
		_, err := fmt.Sscanln(string(text), &pids[0], &pids[1])
		return err == nil
	})
	var processes []windows.Handle
	for _, pid := range pids {
		process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, pid)
		if err != nil {
			t.Fatal(err)
		}
		defer windows.CloseHandle(process) //nolint:errcheck // the test is over
		processes = append(processes, process)
	}

	s.run(roster, "runs", "cancel", started.ID) // from a terminal, while the server goes on
	if state, err := windows.WaitForMultipleObjects(processes, true, uint32(patience.Milliseconds())); state != windows.WAIT_OBJECT_0 {
		t.Errorf("a process of the run is still there: %v", err)
	}
	var ended run
	if c.call("get_run", args{"run_id": started.ID}, &ended); ended.Status != "cancelled" {
		t.Errorf("the run is %+v", ended)
	}
}
