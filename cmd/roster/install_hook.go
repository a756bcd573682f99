package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"roster/cmd/roster/internal/hosts"
)

func (a *app) system() hosts.System {
	home, _ := os.UserHomeDir() // hostFile has reported its lack
	return hosts.System{OS: runtime.GOOS, Home: home, Getenv: a.getenv}
}

// hookFor returns the prompt hook that searches what the server would.
func (a *app) hookFor(host hosts.Host, server hosts.Launch) (hosts.Launch, error) {
	if !host.HasHook() {
		return hosts.Launch{}, usagef("%s has no hook that can add to a prompt, so --suggest is for claude-code, codex and gemini", host.Title)
	}
	hook := hosts.Launch{Command: server.Command, Args: []string{suggestName}}
	for i, arg := range server.Args {
		if arg == "--host-folders" {
			hook.Args = append(hook.Args, arg)
		} else if slices.Contains([]string{"--catalog", "--config", "--state-dir"}, arg) && i+1 < len(server.Args) {
			hook.Args = append(hook.Args, arg, server.Args[i+1])
		}
	}
	return host.Hook(a.system(), hook)
}

func (a *app) printHook(host hosts.Host, serverFile string, hook hosts.Launch) error {
	snippet, err := host.HookSnippet(hook)
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stderr, a.clean("To merge into "+host.HookFile(a.system(), serverFile)+":"))
	_, err = fmt.Fprint(a.stdout, snippet)
	return err
}

// setHook makes hook the prompt hook that goes with a change to the server's
// entry, or takes it out if hook is empty.
func (a *app) setHook(host hosts.Host, serverFile string, hook hosts.Launch, server hosts.Change) error {
	if !host.HasHook() {
		return nil
	}
	var binaries []string
	for _, entry := range []*hosts.Registration{server.Previous, server.Current} {
		if entry != nil {
			binaries = append(binaries, entry.Command)
		}
	}
	path := host.HookFile(a.system(), serverFile)
	change, err := host.SetHook(path, hook, binaries...)
	switch {
	case err != nil:
		return fmt.Errorf("the prompt hook was not changed: %w", err)
	case hook.Command == "" && !change.Written:
		return nil
	case hook.Command == "":
		a.sayf("Removed the prompt hook, which --suggest adds.")
	case change.Written:
		a.sayf("Registered the prompt hook.%s", host.HookAdvice)
	default:
		a.sayf("The prompt hook is already registered.")
	}
	a.describeChange(path, change)
	return nil
}
