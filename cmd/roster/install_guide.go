package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"roster/cmd/roster/internal/hosts"
	"roster/mcpserver/runner"
	"roster/workspace"
)

// A guide asks a person at a terminal for what an installation lacks.
type guide struct {
	*app
	answers *bufio.Reader
}

// newGuide returns nil where nobody could answer.
func (a *app) newGuide() *guide {
	if !isTerminal(a.stdin) || !isTerminal(a.stderr) {
		return nil
	}
	return &guide{a, bufio.NewReader(a.stdin)}
}

var errNoAnswer = errors.New("no answer was given, so nothing was changed")

// askUntil repeats a question until accept takes the answer. An empty answer is usual.
func (g *guide) askUntil(question, usual string, accept func(answer string) error) error {
	if usual != "" {
		question += " [" + usual + "]"
	}
	for {
		fmt.Fprint(g.stderr, g.styleFor(g.stderr).bold(g.clean(question)), " ")
		answer, err := g.answers.ReadString('\n')
		if err != nil {
			fmt.Fprintln(g.stderr)
			return errNoAnswer
		}
		if answer = strings.TrimSpace(answer); answer == "" {
			answer = usual
		}
		if err = accept(answer); err == nil {
			fmt.Fprintln(g.stderr)
			return nil
		}
		g.explain(err.Error())
	}
}

func (g *guide) explain(text string) { fmt.Fprintln(g.stderr, g.clean(text)) }

// An option is one answer to a choice. It is picked by its number or its name.
type option struct{ name, about string }

// choose returns the name of the option picked. The first is the default, if there is one.
func (g *guide) choose(question string, options []option, hasDefault bool) (name string, err error) {
	for i, o := range options {
		g.explain(fmt.Sprintf("  %d  %-15s %s", i+1, o.name, o.about))
	}
	usual := ""
	if hasDefault {
		usual = options[0].name
	}
	err = g.askUntil(question, usual, func(answer string) error {
		for i, o := range options {
			if answer == strconv.Itoa(i+1) || strings.EqualFold(answer, o.name) {
				name = o.name
				return nil
			}
		}
		return errors.New("type a number or a name from the list")
	})
	return name, err
}

// confirm asks a question whose default answer is yes.
func (g *guide) confirm(question string) (yes bool, err error) {
	err = g.askUntil(question, "yes", func(answer string) error {
		answer = strings.ToLower(answer)
		if yes = strings.HasPrefix("yes", answer); !yes && !strings.HasPrefix("no", answer) {
			return errors.New("type yes or no")
		}
		return nil
	})
	return yes, err
}

// foundHosts returns the hosts that have settings here, or a program on PATH.
func (a *app) foundHosts() []hosts.Host {
	return slices.DeleteFunc(hosts.All(), func(host hosts.Host) bool {
		_, onPath := lookPathIn(a.getenv("PATH"), host.Program)
		return !onPath && !host.HasSettings(a.system())
	})
}

func (g *guide) chooseHost() (name string, err error) {
	found := g.foundHosts()
	heading, listed := "Roster found these hosts:", found
	if len(found) == 0 {
		heading, listed = "Roster found no host on this machine. It can be registered with these:", hosts.All()
	}
	g.explain(heading)
	var options []option
	for _, host := range listed {
		options = append(options, option{host.Name, host.Title})
	}
	return g.choose("Register with which?", options, len(found) > 0)
}

// foundCLIs returns the runner kinds whose program is on PATH, with that
// program. The host's own comes first, since its user is logged in to it.
func (a *app) foundCLIs(host hosts.Host) (found []option) {
	for _, kind := range runner.Kinds() {
		program, onPath := lookPathIn(a.getenv("PATH"), kind)
		switch {
		case !onPath || !runner.HasProgram(kind):
		case kind == host.Program:
			found = slices.Insert(found, 0, option{kind, program})
		default:
			found = append(found, option{kind, program})
		}
	}
	return found
}

// complete offers a runner and a folder, where the settings s have none. The
// runner goes in the configuration file, for every host and the terminal to
// share. The folder becomes a flag, since other hosts have their own.
func (g *guide) complete(host hosts.Host, s settings) error {
	cli, err := g.offerRunner(host, s)
	if err != nil {
		return err
	}
	if host.NoProject && len(s.runs.Workdirs) == 0 {
		if err := g.offerFolder(host, s.runs); err != nil {
			return err
		}
	}
	if cli == nil {
		return nil
	}
	if err := appendRunner(s.runs.ConfigPath, cli.name, lastingPath(cli.about)); err != nil {
		return fmt.Errorf("cannot add the runner to %s: %w; give --runner %s instead", s.runs.ConfigPath, err, cli.name)
	}
	g.sayf("Added the runner %s to %s.", cli.name, s.runs.ConfigPath)
	return nil
}

// offerRunner returns the coding CLI that was chosen, or nil.
func (g *guide) offerRunner(host hosts.Host, s settings) (*option, error) {
	found := g.foundCLIs(host)
	if len(s.runs.Runners) > 0 || s.runs.DefaultRunner != "" || len(found) == 0 {
		return nil, nil
	}
	g.explain("A runner lets a specialist work apart from your conversation, on your login to a coding CLI.")
	name, err := g.choose("Run specialists on which?", append(slices.Clip(found), option{"none", "your assistant follows their instructions itself"}), true)
	if i := slices.IndexFunc(found, func(o option) bool { return o.name == name }); i >= 0 {
		return &found[i], nil
	}
	return nil, err
}

func (g *guide) offerFolder(host hosts.Host, runs runner.Options) error {
	const none = "none"
	usual := none
	if open := workspace.OpenFolders(runs.WorkDir, runs.HomeDir, nil); len(open) > 0 {
		usual = open[0]
	}
	g.explain(host.Title + " has no project, so specialists see only the folder that you name here: a project, or one that holds several.")
	return g.askUntil("Which folder may they read, if any?", usual, func(answer string) error {
		if strings.EqualFold(answer, none) {
			return nil
		}
		here := pathResolver{base: runs.WorkDir, home: runs.HomeDir}
		folder := here.absolute(answer)
		if _, err := os.Stat(folder); err != nil {
			folder = here.absolute(unquotePath(answer))
		}
		err := missingFolders("working", []string{folder})
		if err == nil {
			g.flags.workdirs = []string{folder}
		}
		return err
	})
}

// unquotePath undoes what a terminal does to the name of a folder that is dragged into it.
func unquotePath(typed string) string {
	if unquoted := strings.Trim(typed, `"'`); unquoted != typed || runtime.GOOS == "windows" {
		return unquoted
	}
	return strings.ReplaceAll(typed, `\`, "")
}

// appendRunner adds a coding CLI to the end of a configuration file, which need not exist.
func appendRunner(path, kind, program string) error {
	command, err := toml.Marshal(map[string]string{"command": program})
	if err != nil {
		return err
	}
	table := fmt.Sprintf("[runners.%s]\nkind = %q\n%s", kind, kind, command)
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(old) > 0 {
		table = "\n" + table
	}
	var config configFile
	if toml.Unmarshal(workspace.DecodeText(append(old, table...)), &config) != nil || config.Runners[kind].Kind != kind {
		return errors.New("its layout or encoding cannot be added to safely")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(table)
	return errors.Join(err, file.Close())
}
