package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"roster/cmd/roster/internal/hosts"
)

// An installation is one call of roster install.
type installation struct {
	*app
	printOnly, remove, suggest bool

	host  hosts.Host
	path  string // of the host's file
	again string // the command that changes this entry, less its flags
	guide *guide // nil if nothing is to be asked
}

func (a *app) installCommand() *cobra.Command {
	in := &installation{app: a}
	var file string
	command := &cobra.Command{
		Use:   "install [HOST]",
		Short: "Register Roster with an MCP host",
		Long: `Register Roster with one of these hosts:

  ` + strings.Join(hosts.Names(), ", ") + `

On a terminal it offers the hosts and coding CLIs that it finds, and asks for a
folder if the host has no project.

The host will start this binary with the flags given here, every path made
absolute, except a folder that starts with one of the host's own variables.
The rest of its file stays as it is, and the old file is backed up. Run it
again to add or change flags. Earlier ones stay, unless given anew:
--allow-edit=false and --workdir= turn one off, and --remove forgets them all.`,
		Example: `  roster install
  roster install claude-desktop --runner claude --workdir ~/src/shop
  roster install vscode --file .vscode/mcp.json
  roster install claude-code --suggest
  roster install codex --print
  roster install cursor --remove`,
		ValidArgs: hosts.Names(),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if in.printOnly && in.remove {
				return usagef("--print and --remove cannot be used together")
			}
			if !in.printOnly && !in.remove {
				in.guide = a.newGuide()
			}
			if in.host, err = in.namedHost(args); err != nil {
				return err
			}
			if in.again = "roster install " + in.host.Name; file != "" {
				in.again += " " + displayWords([]string{"--file", file})
			}
			switch in.path, err = a.hostFile(in.host, file); {
			case err != nil:
				return err
			case in.remove:
				return a.unregister(in.host, in.path)
			case in.printOnly:
				return in.print()
			}
			return in.register(command.Context(), command.Flags())
		},
	}
	command.Flags().BoolVar(&in.printOnly, "print", false, "print an entry with these flags, and change nothing")
	command.Flags().BoolVar(&in.remove, "remove", false, "take Roster and its hook out of the host's files")
	command.Flags().BoolVar(&in.suggest, "suggest", false, "also add a hook that suggests agents for each prompt")
	command.Flags().StringVar(&file, "file", "", "edit `FILE`, such as a project's, in place of the user's own")
	return command
}

// namedHost returns the host that args name, or that the user then picks.
func (in *installation) namedHost(args []string) (hosts.Host, error) {
	names := strings.Join(hosts.Names(), ", ")
	if len(args) == 0 && in.guide != nil {
		name, err := in.guide.chooseHost()
		if err != nil {
			return hosts.Host{}, err
		}
		args = []string{name}
	}
	if len(args) != 1 {
		var found []string
		for _, host := range in.foundHosts() {
			found = append(found, host.Name)
		}
		return hosts.Host{}, usagef("name one host: %s. Found here: %s", names, cmp.Or(strings.Join(found, ", "), "none"))
	}
	host, ok := hosts.Find(args[0])
	if !ok {
		return host, usagef("no host %q; the hosts are %s. For another, adapt what 'roster install cursor --print' shows", args[0], names)
	}
	return host, nil
}

// hostFile returns chosen as an absolute path, or else the host's file for this user.
func (a *app) hostFile(host hosts.Host, chosen string) (string, error) {
	home, homeErr := os.UserHomeDir()
	cwd, _ := os.Getwd() // needed only for a relative path
	if chosen == "" {
		if homeErr != nil {
			return "", fmt.Errorf("cannot tell where %s keeps its settings: %w", host.Title, homeErr)
		}
		chosen = host.File(a.system())
	}
	return pathResolver{base: cwd, home: home}.absolute(chosen), nil
}

// A hostEntry is what the flags ask to have in a host's files.
type hostEntry struct {
	settings settings
	server   hosts.Launch
	hook     hosts.Launch // empty without --suggest
}

func (in *installation) entry() (entry hostEntry, err error) {
	if entry.settings, err = in.settings(); err != nil {
		return entry, err
	}
	forHost := in.hostPaths(in.host, &entry.settings)
	if entry.server, err = in.lastingLaunch(entry.settings); err != nil {
		return entry, err
	}
	entry.server.ForHost = forHost
	if in.host.CanForward {
		entry.server.Forward = in.host.Withheld(nil, in.neededVariables(entry.settings.runs))
	}
	if in.suggest {
		entry.hook, err = in.hookFor(in.host, entry.server)
	}
	return entry, err
}

func (in *installation) print() error {
	entry, err := in.entry()
	if err != nil {
		return err
	}
	snippet, err := in.host.Snippet(entry.server)
	if err != nil {
		return err
	}
	fmt.Fprintln(in.stderr, in.clean("To merge into "+in.path+":"))
	if _, err = fmt.Fprint(in.stdout, snippet); err != nil || !in.suggest {
		return err
	}
	return in.printHook(in.host, in.path, entry.hook)
}

func (in *installation) register(ctx context.Context, typed *pflag.FlagSet) error {
	kept, err := in.keepEarlier(typed)
	if err != nil {
		return err
	}
	entry, err := in.entry()
	if err != nil && len(kept) > 0 {
		return fmt.Errorf("%w\nThe earlier flags count too: %s. '%s --remove' drops them", err, kept, in.again)
	}
	if err == nil && in.guide != nil {
		if err = in.guide.complete(in.host, entry.settings); err == nil {
			entry, err = in.entry()
		}
	}
	if err != nil {
		return err
	}

	change, err := in.host.Install(in.path, entry.server)
	if err != nil {
		return err
	}
	switch {
	case !change.Written:
		in.sayf("Roster is already registered with %s.", in.host.Title)
	case change.Previous != nil:
		in.sayf("Updated Roster's registration with %s.", in.host.Title)
	default:
		in.sayf("Registered Roster with %s.", in.host.Title)
	}
	in.describeChange(in.path, change)
	if len(kept) > 0 && change.Written {
		in.sayf("  kept     %s", kept)
	}
	if err := in.setHook(in.host, in.path, entry.hook, change); err != nil {
		return err
	}
	in.summarize(entry.settings.runs)
	in.warn(ctx, entry.settings, change.Current)
	return nil
}

// warn prints what doctor would find wrong with a registration, short of starting it.
func (in *installation) warn(ctx context.Context, s settings, entry *hosts.Registration) {
	if i := slices.Index(entry.Args, "--runner-command"); i >= 0 { // which the host's PATH need not have
		chosen := s.runs.Runners[s.runs.DefaultRunner]
		chosen.Command = entry.Args[i+1 : i+2]
		s.runs.Runners[s.runs.DefaultRunner] = chosen
	}
	for _, f := range slices.Concat(entryFindings(in.host, entry), in.withheldFindings(in.host, entry, s.runs), runnerFindings(ctx, s.runs, in.host.Environ(entry, in.environ)), unservedFindings(s)) {
		if f.level >= levelWarn {
			fmt.Fprintln(in.stderr, in.styleFor(in.stderr).yellow("warning:"), in.clean(f.text+f.fixLine("  ")))
		}
	}
}

// hostPaths puts back in s, as they were typed, the catalog and working folders
// that start with a variable of the host's, and returns them.
func (a *app) hostPaths(host hosts.Host, s *settings) []string {
	var kept []string
	keep := func(typed, resolved []string) {
		for i, path := range slices.DeleteFunc(slices.Clone(typed), func(path string) bool { return path == "" }) {
			if host.StartsWithVariable(path) {
				resolved[i], kept = path, append(kept, path)
			}
		}
	}
	keep(a.flags.catalogs, s.catalog.Catalogs)
	keep(a.flags.workdirs, s.runs.Workdirs)
	return kept
}

// lastingLaunch is the launch for s, once it is known that it will start.
func (a *app) lastingLaunch(s settings) (hosts.Launch, error) {
	if _, err := a.open(s); err != nil {
		return hosts.Launch{}, err
	}
	if err := errors.Join(a.refuseSecrets(), missingFolders("catalog", s.catalog.Catalogs), missingFolders("working", s.runs.Workdirs)); err != nil {
		return hosts.Launch{}, err
	}
	launch, err := a.launch(s)
	if err == nil && isGoRunBinary(launch.Command) {
		err = errors.New("this binary was made by 'go run' and will be deleted; run 'go install ./cmd/roster', then use that one")
	}
	return launch, err
}

func (a *app) unregister(host hosts.Host, path string) error {
	change, err := host.Remove(path)
	if err != nil {
		return err
	}
	if change.Written {
		a.sayf("Removed Roster from %s.", host.Title)
	} else {
		a.sayf("Roster is not registered with %s.", host.Title)
	}
	a.describeChange(path, change)
	return a.setHook(host, path, hosts.Launch{}, change)
}

func (a *app) describeChange(path string, change hosts.Change) {
	a.sayf("  file     %s", path)
	if change.Current != nil {
		a.sayf("  command  %s", commandLine(change.Current.Launch))
	}
	if change.Written && change.Previous != nil {
		a.sayf("  was      %s", commandLine(change.Previous.Launch))
	}
	if change.Backup != "" {
		a.sayf("  backup   %s", change.Backup)
	}
}

// sayf prints a line of output, cleaned.
func (a *app) sayf(format string, args ...any) {
	fmt.Fprintln(a.stdout, a.clean(fmt.Sprintf(format, args...)))
}

func commandLine(launch hosts.Launch) string {
	return displayWords(append([]string{launch.Command}, launch.Args...))
}

// displayWords joins words for a person to read, quoting those that would run together.
func displayWords(words []string) string {
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}
