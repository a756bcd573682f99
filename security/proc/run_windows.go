package proc

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Supervise does nothing on Windows, where the system ends a job object's
// processes when the server's handle to it closes.
func Supervise() {}

// run starts the program suspended, so that it is in the job object before it
// can start anything.
func run(ctx context.Context, spec Spec) error {
	cmd, err := windowsCommand(ctx, spec)
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", spec.Path, err)
	}
	job, err := newJob()
	if err != nil {
		return fmt.Errorf("cannot make a job object for %s: %w", spec.Path, err)
	}
	defer windows.CloseHandle(job) //nolint:errcheck // nothing can be done about it
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start %s: %w", spec.Path, err)
	}
	process, err := enter(job, uint32(cmd.Process.Pid))
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return fmt.Errorf("cannot put %s in a job object: %w", spec.Path, err)
	}

	// Wait also waits for the pipes, which leftover children hold open.
	swept := make(chan struct{})
	go func() {
		defer close(swept)
		_, _ = windows.WaitForSingleObject(process, windows.INFINITE)
		endJob(job)
		_ = windows.CloseHandle(process)
	}()
	err = cmd.Wait()
	<-swept
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Code: exit.ExitCode()}
	}
	return err
}

// endJob ends a job's processes and waits for that, since until they are gone
// their files and folders cannot be deleted.
func endJob(job windows.Handle) {
	_ = windows.TerminateJobObject(job, 1) // closing the job would end them too
	// JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, which package windows lacks.
	var accounts struct {
		_      [4]int64  // times
		_      [2]uint32 // page faults, and processes ever started
		active uint32
		_      uint32 // processes ended by a limit
	}
	var pinner runtime.Pinner // its address is passed as a number
	defer pinner.Unpin()
	pinner.Pin(&accounts)
	for start := time.Now(); time.Since(start) < abandonAfter; time.Sleep(time.Millisecond) {
		err := windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation,
			uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
		if err != nil || accounts.active == 0 {
			return
		}
	}
}

func windowsCommand(ctx context.Context, spec Spec) (*exec.Cmd, error) {
	attributes := &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	path := spec.Path
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".cmd" || ext == ".bat" {
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return nil, err
		}
		if attributes.CmdLine, err = batchCommandLine(path, spec.Args); err != nil {
			return nil, err
		}
		path = filepath.Join(system, "cmd.exe")
		// Otherwise a shim's "node" could be a node.cmd in the working folder.
		spec.Env = append(spec.Env, "NoDefaultCurrentDirectoryInExePath=1")
	}
	cmd := spec.command(ctx, path, spec.Args...)
	cmd.SysProcAttr = attributes
	return cmd, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pinner runtime.Pinner // its address is passed as a number
	defer pinner.Unpin()
	pinner.Pin(&limits)
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

// enter puts a suspended process in job, resumes it and returns a handle to it.
func enter(job windows.Handle, pid uint32) (windows.Handle, error) {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.SYNCHRONIZE, false, pid)
	if err != nil {
		return 0, err
	}
	if err = windows.AssignProcessToJobObject(job, process); err == nil {
		err = resume(pid)
	}
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(process))
	}
	return process, nil
}

// resume starts the only thread of a new process. Package os does not keep
// that thread's handle, so it has to be looked up.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(threads) //nolint:errcheck // nothing can be done about it
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(threads, &entry); err == nil; err = windows.Thread32Next(threads, &entry) {
		if entry.OwnerProcessID != pid {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err != nil {
			return err
		}
		_, err = windows.ResumeThread(thread)
		return errors.Join(err, windows.CloseHandle(thread))
	}
	return err
}
