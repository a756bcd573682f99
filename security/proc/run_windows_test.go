package proc

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// self returns a spec that runs TestAsAProgram with args.
func self(t *testing.T, args ...string) Spec {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return Spec{Path: path, Args: append([]string{"-test.run=^TestAsAProgram$", "--"}, args...), Dir: t.TempDir(), Env: os.Environ()}
}

// TestAsAProgram is the program that the other tests run.
func TestAsAProgram(t *testing.T) {
	switch flag.Arg(0) {
	case "":
		return
	case "echo":
		fmt.Printf("%q", flag.Args()[1:])
	case "sleep":
		time.Sleep(time.Hour)
	case "detach": // and end, or stay, once told to
		spec := self(t, "sleep")
		child := exec.Command(spec.Path, spec.Args...)
		child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		fmt.Println(child.Process.Pid)
		_, _ = io.ReadAll(os.Stdin)
	}
	os.Exit(0)
}

func TestNothingOutlivesARun(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		spec := self(t, "detach")
		input, endInput, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer input.Close()
		defer endInput.Close()
		output, printed := io.Pipe()
		spec.Stdin, spec.Stdout = input, printed
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			defer printed.Close()
			ended <- Run(ctx, spec)
		}()

		var pid uint32
		if _, err := fmt.Fscanln(bufio.NewReader(output), &pid); err != nil {
			t.Fatal(err, <-ended)
		}
		child, err := windows.OpenProcess(windows.SYNCHRONIZE, false, pid)
		if err != nil {
			t.Fatal(err)
		}
		defer windows.CloseHandle(child) //nolint:errcheck // the test is over
		if cancelled {
			cancel()
		} else {
			endInput.Close()
		}
		if err := <-ended; errors.Is(err, context.Canceled) != cancelled || !cancelled && err != nil {
			t.Errorf("cancelled: %t, and the run gave %v", cancelled, err)
		}
		if state, _ := windows.WaitForSingleObject(child, 60_000); state != windows.WAIT_OBJECT_0 {
			t.Errorf("cancelled: %t, and the detached child is still there", cancelled)
		}
	}
}

func TestAShimInAFolderWithASpacePassesItsArgumentsOn(t *testing.T) {
	spec := self(t, "echo")
	shim := filepath.Join(t.TempDir(), "my tools", "cli.cmd")
	script := fmt.Sprintf("@echo off\r\n\"%s\" \"%s\" %%*\r\n", spec.Path, strings.Join(spec.Args, `" "`))
	if err := errors.Join(os.Mkdir(filepath.Dir(shim), 0o700), os.WriteFile(shim, []byte(script), 0o700)); err != nil {
		t.Fatal(err)
	}
	// There is no quote among them: Go reads a doubled one otherwise than Node and the C runtime do.
	var out strings.Builder
	spec.Path, spec.Args, spec.Stdout = shim, []string{"two words", "", "a&b|c>d", `C:\folder\`}, &out
	if err := Run(t.Context(), spec); err != nil || out.String() != fmt.Sprintf("%q", spec.Args) {
		t.Errorf("the program got %s, %v; want %q", &out, err, spec.Args)
	}
}
