package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"roster/catalog"
	"roster/cmd/roster/internal/hosts"
	"roster/mcpserver/runner"
	"roster/mcpserver/service"
	"roster/security/sandbox"
)

// A level is how a check came out. Only levelFail changes the exit code.
type level int

const (
	levelNote level = iota
	levelOK
	levelWarn
	levelFail
)

// A finding is the outcome of one check.
type finding struct {
	level level
	text  string
	fix   string // empty if there is nothing to do, or text already says what
}

func (f finding) fixLine(indent string) string {
	if f.fix == "" {
		return ""
	}
	return "\n" + indent + "mend: " + f.fix
}

// shownProblems is how many skipped entries are named; `roster check` has the rest.
const shownProblems = 3

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the sources, runners and hosts, and say how to fix them",
		Long: `Check each source and runner, then start the server as a desktop host would,
in / and with a short PATH, and search it. Do the same with the command that
each host has registered. It calls no model, and exits 1 if a check fails.`,
		Example: `  roster doctor
  roster doctor --catalog ~/src/agents --runner claude`,
		Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(command.Context())
			defer stop()
			return a.doctor(ctx)
		},
	}
}

func (a *app) doctor(ctx context.Context) error {
	failures := 0
	section := func(title string, check func() []finding) {
		status := a.showStatus(func() string { return "Checking: " + title + "…" })
		findings := check()
		status.end()
		if ctx.Err() == nil {
			failures += a.printFindings(title, findings)
		}
	}

	s, err := a.settings()
	var svc *service.Service
	if err == nil {
		svc, err = a.open(s)
	}
	if _, wrongCall := errors.AsType[usageError](err); wrongCall {
		return err
	}
	section("Configuration", func() []finding { return append(configFindings(s.runs.ConfigPath, err), a.formerStateFindings(s)...) })
	if err == nil {
		desktop := hosts.DesktopEnviron(a.environ)
		section("Sources", func() []finding {
			store := catalog.Load(s.catalog)
			findings := sourceFindings(store.Sources(), store.Problems())
			for _, p := range store.Unmatched() {
				findings = append(findings, finding{levelWarn, p.Entry + ": " + p.Cause, p.Mend})
			}
			for _, name := range service.UnknownSources(s.prefer, store.Sources()) {
				findings = append(findings, finding{levelWarn, fmt.Sprintf("prefer names %q, which is no source", name), "use the name of a source above"})
			}
			return append(findings, catalogFindings(s, store)...)
		})
		section("Search", func() []finding { return []finding{modelFinding(svc)} })
		section("Runners", func() []finding { return runnerFindings(ctx, s.runs, a.environ) })
		section("Server, started as a desktop host would", func() []finding {
			launch, err := a.launch(s)
			if err != nil {
				return []finding{{level: levelFail, text: err.Error()}}
			}
			_, started := serverFinding(ctx, launch, desktop)
			return []finding{started}
		})
	}
	section("Hosts", func() []finding { return a.hostFindings(ctx) })

	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case failures > 0:
		a.sayf("%s failed.", countOf(failures, "check"))
		return errReported
	}
	a.sayf("No check failed.")
	return nil
}

// printFindings prints a section, and returns how many of its checks failed.
func (a *app) printFindings(title string, findings []finding) (failures int) {
	const indent = "        "
	style := a.styleFor(a.stdout)
	marks := map[level]string{
		levelNote: style.dim("-   "), levelOK: "ok  ", levelWarn: style.yellow("warn"), levelFail: style.red("FAIL"),
	}
	fmt.Fprintln(a.stdout, style.bold(title))
	for _, f := range findings {
		text := strings.ReplaceAll(a.clean(f.text+f.fixLine("")), "\n", "\n"+indent)
		fmt.Fprintf(a.stdout, "  %s  %s\n", marks[f.level], text)
		if f.level == levelFail {
			failures++
		}
	}
	fmt.Fprintln(a.stdout)
	return failures
}

func configFindings(path string, err error) []finding {
	if err != nil {
		return []finding{{levelFail, err.Error(), "correct the file; the server does not start until then"}}
	}
	if _, err := os.Stat(path); err != nil {
		return []finding{{level: levelNote, text: "no file, and none is needed; it would be " + cmp.Or(path, "named by --config")}}
	}
	return []finding{{level: levelOK, text: path}}
}

// formerStateFindings names the state of an earlier release that could not be moved.
func (a *app) formerStateFindings(s settings) (findings []finding) {
	if a.stateFlag(s) != nil {
		return nil
	}
	for _, dir := range formerStateDirs(a.system()) {
		findings = append(findings, finding{
			levelWarn, fmt.Sprintf("%s still holds files that were not moved to %s", dir, s.runs.StateDir),
			"close the hosts that run Roster, and run doctor again; what stays then is no longer used",
		})
	}
	return findings
}

// sourceFindings fails a named source that could not be read. Entries skipped
// among others that load are a warning.
func sourceFindings(sources []catalog.Source, problems []catalog.Problem) []finding {
	var findings []finding
	for _, source := range sources {
		skipped := slices.DeleteFunc(slices.Clone(problems), func(p catalog.Problem) bool { return !p.Skipped || p.Source != source.Name })
		f := finding{level: levelOK, text: fmt.Sprintf("source %s (%s): %s, %s",
			source.Name, cmp.Or(source.Dir, "built in"), countOf(source.Agents, "agent"), countOf(source.Skills, "skill"))}
		for _, p := range skipped[:min(len(skipped), shownProblems)] {
			what := p.File
			if p.Entry != "" {
				what += " (" + p.Entry + ")"
			}
			f.text += fmt.Sprintf("\nskipped %s: %s\nmend: %s", what, p.Cause, p.Mend)
		}
		if len(skipped) > shownProblems {
			f.text += "\nand more, which 'roster check' lists"
		}
		empty := source.Agents+source.Skills == 0 && source.Kind != "host"
		switch {
		case empty && len(skipped) > 0:
			f.level = levelFail
		case empty:
			f.level, f.fix = levelWarn, "it adds nothing; name a folder that holds agent files or skills which no earlier source has"
		case len(skipped) > 0:
			f.level = levelWarn
		}
		findings = append(findings, f)
	}
	return findings
}

// runnerFindings checks each runner and working folder, and the state folder,
// for a server whose environment is environ.
func runnerFindings(ctx context.Context, options runner.Options, environ []string) []finding {
	options.Environ = environ
	runs, err := runner.NewManager(options)
	if err != nil {
		return []finding{{level: levelFail, text: err.Error()}}
	}
	defer runs.Close()

	var findings []finding
	for _, info := range runs.Runners() {
		detail, err := runs.Check(ctx, info.Name)
		f := finding{level: levelOK, text: fmt.Sprintf("runner %s: %s", info.Name, detail)}
		if err != nil {
			f = finding{level: levelFail, text: fmt.Sprintf("runner %s: %v", info.Name, err)}
		}
		findings = append(findings, f)
	}
	if len(findings) == 0 {
		findings = append(findings, finding{level: levelNote, text: "none, so run_agent hands the agent's brief to the assistant; --runner adds one"})
	}
	for _, name := range slices.Sorted(maps.Keys(options.Servers)) {
		detail, err := runs.CheckServer(ctx, name)
		f := finding{level: levelOK, text: fmt.Sprintf("server %s: %s", name, detail)}
		if err != nil {
			f = finding{levelFail, fmt.Sprintf("server %s: %v", name, err), fmt.Sprintf("correct [servers.%s] in the configuration", name)}
		}
		findings = append(findings, f)
	}
	findings = append(findings, sandboxFinding(ctx, environ, slices.ContainsFunc(runs.Runners(), func(r runner.Info) bool { return r.AllowCommands })))
	for _, warning := range runs.Warnings() {
		findings = append(findings, finding{levelWarn, warning, "remove it"})
	}
	if err := missingFolders("working", options.Workdirs); err != nil {
		findings = append(findings, finding{levelFail, err.Error(), "create it, or correct --workdir or workdirs"})
	}
	if err := checkWritable(options.StateDir); err != nil {
		findings = append(findings, finding{
			levelFail, fmt.Sprintf("the state folder %s cannot be used: %v", options.StateDir, err),
			"move what is in its way or make it writable, or name another with --state-dir",
		})
	}
	return findings
}

// checkWritable reports why runs could not be stored in the state folder. If it
// does not exist yet, the nearest folder above it is tried. Nothing is left behind.
func checkWritable(stateDir string) error {
	if stateDir == "" {
		return errors.New("there is no home folder to keep it in")
	}
	path := filepath.Join(stateDir, "runs")
	for filepath.Dir(path) != path {
		if _, err := os.Lstat(path); err == nil {
			break
		}
		path = filepath.Dir(path)
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file", path)
	}
	trial, err := os.MkdirTemp(path, ".doctor")
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return os.Remove(trial)
}

// sandboxFinding tries the sandbox, whose lack is a failure only where it is needed.
func sandboxFinding(ctx context.Context, environ []string, needed bool) finding {
	box, err := sandbox.Find(ctx, environ)
	switch {
	case err != nil && needed:
		return finding{level: levelFail, text: "sandbox: " + err.Error()}
	case err != nil:
		return finding{level: levelNote, text: "sandbox, which only allow_commands needs: " + err.Error()}
	case !needed:
		return finding{level: levelNote, text: "sandbox: " + box.Name() + " works; --allow-commands lets agents run commands in it"}
	}
	return finding{level: levelOK, text: strings.Join(append([]string{"sandbox: " + box.Name() + " works"}, box.Limits()...), "\n")}
}

// countOf returns "1 agent" or "2 agents".
func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
