package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"roster/cmd/roster/internal/hosts"
	"roster/mcpserver/runner"
)

// hostFindings checks every host's registration.
func (a *app) hostFindings(ctx context.Context) []finding {
	var findings []finding
	var absent []string
	for _, host := range hosts.All() {
		path, err := a.hostFile(host, "")
		if err != nil {
			return []finding{{level: levelFail, text: err.Error()}}
		}
		entry, err := host.Read(path)
		switch {
		case err != nil:
			findings = append(findings, finding{levelFail, host.Title + ": " + err.Error(), "correct the file, or restore a backup of it"})
		case entry == nil || entry.Remote:
			absent = append(absent, host.Name)
		default:
			for _, f := range a.registrationFindings(ctx, host, entry) {
				f.text = host.Title + ": " + f.text
				findings = append(findings, f)
			}
			findings[len(findings)-1].text += "\nregistered in " + path
		}
		findings = append(findings, a.hookFindings(host, path)...)
	}
	if len(absent) > 0 {
		findings = append(findings, finding{
			level: levelNote,
			text:  "not registered with " + strings.Join(absent, ", ") + "\n'roster install HOST' registers it",
		})
	}
	return findings
}

// hookFindings fails a prompt hook that cannot start, which troubles every prompt
// even where the server's entry is gone.
func (a *app) hookFindings(host hosts.Host, serverFile string) (findings []finding) {
	if !host.HasHook() {
		return nil
	}
	path := host.HookFile(a.system(), serverFile)
	for _, program := range host.HookPrograms(path) {
		if _, found := lookPathIn(a.getenv("PATH"), program); !found {
			findings = append(findings, finding{
				levelFail, fmt.Sprintf("%s: the prompt hook in %s cannot find the program %q", host.Title, path, program),
				fmt.Sprintf("run 'roster install %s' again, with --suggest to keep the hook", host.Name),
			})
		}
	}
	return findings
}

// entryFindings are the faults that show in an entry without starting it.
func entryFindings(host hosts.Host, entry *hosts.Registration) []finding {
	var findings []finding
	if entry.Warning != "" {
		findings = append(findings, finding{levelWarn, entry.Warning, "take them out"})
	}
	if entry.Disabled {
		findings = append(findings, finding{levelWarn, "Roster's entry is switched off", "switch it on in " + host.Title})
	}
	return findings
}

// withheldFindings warns of the variables of this shell that entry may need and does not get.
func (a *app) withheldFindings(host hosts.Host, entry *hosts.Registration, runs runner.Options) []finding {
	names := host.Withheld(entry, a.neededVariables(runs))
	if len(names) == 0 {
		return nil
	}
	fix := "log the coding CLI in with its own command, give --api-key-file, or set the variable under env in Roster's entry"
	if host.CanForward {
		fix = fmt.Sprintf("run 'roster install %s' again", host.Name)
	}
	return []finding{{levelWarn, "the host does not pass on " + strings.Join(names, ", ") + ", so Roster may miss a login, or agents and skills", fix}}
}

// registrationFindings starts entry as its host would. It returns what is
// wrong, if anything, and last how the start went.
func (a *app) registrationFindings(ctx context.Context, host hosts.Host, entry *hosts.Registration) []finding {
	findings := entryFindings(host, entry)
	if reference := host.Variable(entry.Launch); reference != "" {
		return append(findings, finding{level: levelNote, text: "not started, since only the host can expand " + reference})
	}
	reinstall := fmt.Sprintf("run 'roster install %s' again, with the flags that you want", host.Name)
	environ := host.Environ(entry, a.environ)
	server := &app{environ: environ, stdout: io.Discard, stderr: io.Discard}
	program, found := lookPathIn(server.getenv("PATH"), entry.Command)
	if !found {
		return append(findings, finding{levelFail, fmt.Sprintf("the host cannot find the program %q", entry.Command), reinstall})
	}

	report, started := serverFinding(ctx, hosts.Launch{Command: program, Args: entry.Args}, environ)
	if started.level == levelFail {
		started.fix = "correct what it reports, or " + reinstall
		return append(findings, started)
	}
	if report.version != version {
		findings = append(findings, finding{levelWarn, fmt.Sprintf("%s is version %s, and this binary is %s", program, report.version, version), reinstall})
	}
	checks := sourceFindings(report.sources, report.problems)
	if s, ok := server.settingsFor(entry.Args); ok {
		checks = slices.Concat(checks, a.withheldFindings(host, entry, s.runs), hostedRunnerFindings(ctx, host, s.runs, environ))
	} else {
		findings = append(findings, finding{level: levelNote, text: "its runners were not checked, since another program starts it"})
	}
	checks = slices.DeleteFunc(checks, func(f finding) bool { return f.level < levelWarn })
	return append(slices.Concat(findings, checks), started)
}

// hostedRunnerFindings is runnerFindings for a server that host starts.
func hostedRunnerFindings(ctx context.Context, host hosts.Host, options runner.Options, environ []string) []finding {
	findings := runnerFindings(ctx, options, environ)
	if host.NoProject && len(options.Runners) > 0 && len(options.Workdirs) == 0 {
		findings = append(findings, finding{
			levelWarn, "no working folder, so each run gets an empty one instead of your project",
			"name your project with --workdir, or with workdirs in the configuration",
		})
	}
	return findings
}

// settingsFor returns the settings of a server that was given args. It
// reports false if they are not Roster's own.
func (a *app) settingsFor(args []string) (settings, bool) {
	command, flags, err := a.rootCommand().Find(args)
	if err != nil || command.ParseFlags(flags) != nil {
		return settings{}, false
	}
	s, err := a.settings()
	return s, err == nil
}

// lookPathIn is exec.LookPath for a process with another PATH and no known
// working directory.
func lookPathIn(pathList, program string) (string, bool) {
	candidates := []string{program}
	if filepath.Base(program) == program {
		for _, folder := range filepath.SplitList(pathList) {
			candidates = append(candidates, filepath.Join(folder, program))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(candidate) {
			return path, true
		}
	}
	return "", false
}
