package main

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"roster/cmd/roster/internal/hosts"
	"roster/mcpserver/runner"
)

// An earlierFlag is a flag of a registration that is about to be replaced.
type earlierFlag struct{ name, value string }

type earlierFlags []earlierFlag

func (flags earlierFlags) String() string {
	var words []string
	for _, flag := range flags {
		if words = append(words, "--"+flag.name); flag.value != "true" {
			words = append(words, flag.value)
		}
	}
	return displayWords(words)
}

// keepEarlier sets in the command's flags those of the earlier registration
// that it does not replace, and returns them. A person is asked first, unless
// all that they wanted was to add or remove the hook.
func (in *installation) keepEarlier(typed *pflag.FlagSet) (earlierFlags, error) {
	entry, err := in.host.Read(in.path)
	if err != nil || entry == nil || entry.Remote {
		return nil, err
	}
	kept := in.unreplaced(entry.Launch, typed)
	if in.host.HasHook() && !typed.Changed("suggest") && len(in.host.HookPrograms(in.host.HookFile(in.system(), in.path), entry.Command)) > 0 {
		kept = append(kept, earlierFlag{"suggest", "true"})
	}
	if hookOnly := typed.Changed("suggest") && typed.NFlag() == 1; in.guide != nil && len(kept) > 0 && !hookOnly {
		in.guide.explain("Roster is registered with " + in.host.Title + " with these flags:\n  " + kept.String())
		if keep, err := in.guide.confirm("Keep them?"); !keep {
			return nil, err
		}
	}
	for _, flag := range kept {
		if err := typed.Set(flag.name, flag.value); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// unreplaced returns the flags of earlier that typed neither repeats nor outdates.
func (a *app) unreplaced(earlier hosts.Launch, typed *pflag.FlagSet) (kept earlierFlags) {
	server := &app{environ: a.environ, stdout: io.Discard, stderr: io.Discard}
	command, args, err := server.rootCommand().Find(earlier.Args)
	if err != nil || command.ParseFlags(args) != nil {
		return nil // another program starts Roster, with arguments of its own
	}
	outdated := outdatedFlags(server.flags, a.flags, typed.Changed)
	command.Flags().Visit(func(flag *pflag.Flag) {
		if typed.Changed(flag.Name) || slices.Contains(outdated, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			kept = append(kept, earlierFlag{flag.Name, value})
		}
	})
	return kept
}

// outdatedFlags names the flags of was that make no sense beside those of now.
// Above all, a key never passes to another runner or address.
func outdatedFlags(was, now flags, typed func(name string) bool) (names []string) {
	otherRunner := typed("runner") && !strings.EqualFold(now.runner, was.runner)
	if otherRunner {
		names = append(names, "model", "base-url")
	}
	if otherRunner && cmp.Or(now.runner, "handoff") == "handoff" {
		names = append(names, "allow-edit", "allow-commands")
	}
	if otherRunner && !runner.HasProgram(strings.ToLower(now.runner)) { // only a coding CLI has web tools
		names = append(names, "allow-web")
	}
	if otherRunner || typed("base-url") && now.baseURL != was.baseURL || typed("api-key-env") || typed("api-key-file") {
		names = append(names, "api-key-env", "api-key-file")
	}
	if _, err := os.Stat(was.runnerCommand); otherRunner || err != nil && runner.HasProgram(was.runner) { // it is then looked for anew
		names = append(names, "runner-command")
	}
	return names
}
