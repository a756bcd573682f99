package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"roster/mcpserver/service"
	"roster/workspace/remote"
)

// A planner makes the plan of one catalog command, from its argument or "".
type planner func(ctx context.Context, catalogs service.Catalogs, argument string) (*service.CatalogPlan, error)

func (a *app) catalogCommand() *cobra.Command {
	var yes bool
	var request service.AddRequest
	changing := func(use, short string, args cobra.PositionalArgs, plan planner) *cobra.Command {
		command := &cobra.Command{Use: use, Short: short, Args: withUsage(args), RunE: func(command *cobra.Command, args []string) error {
			return a.changeCatalogs(command.Context(), plan, strings.Join(args, ""), yes)
		}}
		command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
		return command
	}

	add := changing("add URL|OWNER/REPO", "Add a repository's agents and skills", cobra.ExactArgs(1),
		func(ctx context.Context, catalogs service.Catalogs, address string) (*service.CatalogPlan, error) {
			request.Address = address
			return catalogs.Add(ctx, request)
		})
	add.Example = `  roster catalog add wshobson/agents
  roster catalog add https://github.com/wshobson/agents/tree/main/plugins/python-development
  roster catalog add git@git.example.com:team/agents.git --ref v2 --name team
  roster catalog add acme/agents --only 'python-*' --only deployer --guard deployer`
	add.Flags().StringVar(&request.Name, "name", "", "the catalog's `NAME`; by default its owner and repository")
	add.Flags().StringVar(&request.Ref, "ref", "", "the branch, tag or commit `REF` to follow; by default the default branch")
	add.Flags().StringVar(&request.Path, "path", "", "take only this `FOLDER` of the repository")
	add.Flags().StringArrayVar(&request.Only, "only", nil, "serve only the entries whose ids match `PATTERN`, and those agents' skills; repeatable")
	add.Flags().StringArrayVar(&request.Guard, "guard", nil, "run the agents whose ids match `PATTERN` only once a person agrees; repeatable")

	update := changing("update [NAME]", "Show what has changed upstream, and ask before taking it", cobra.MaximumNArgs(1),
		func(ctx context.Context, catalogs service.Catalogs, name string) (*service.CatalogPlan, error) {
			return catalogs.Update(ctx, name)
		})
	remove := changing("remove NAME", "Remove a catalog", cobra.ExactArgs(1),
		func(ctx context.Context, catalogs service.Catalogs, name string) (*service.CatalogPlan, error) {
			return catalogs.Remove(ctx, name)
		})
	update.ValidArgsFunction, remove.ValidArgsFunction = a.completeCatalog, a.completeCatalog
	sync := changing("sync [FILE]", "Install exactly what a lock file names; by default your own", cobra.MaximumNArgs(1),
		func(ctx context.Context, catalogs service.Catalogs, file string) (*service.CatalogPlan, error) {
			return catalogs.Sync(ctx, cmp.Or(file, catalogs.Store.LockFile))
		})

	list := func(*cobra.Command, []string) error { return a.listCatalogs() }
	command := &cobra.Command{
		Use:   "catalog add|list|update|remove|sync",
		Short: "Add catalogs from git, and keep them up to date",
		Long: `Add catalogs from git. Each is pinned to a commit in catalogs.lock, beside the
configuration file, and changes only when you update it. A running server
follows. Without a terminal and without --yes, update and sync only show.`,
		Example: `  roster catalog add wshobson/agents
  roster catalog update
  roster catalog sync team/catalogs.lock`,
		Args: withUsage(cobra.NoArgs),
		RunE: list,
	}
	command.AddCommand(add, update, remove, sync,
		&cobra.Command{Use: "list", Short: "List the added catalogs", Args: withUsage(cobra.NoArgs), RunE: list})
	return command
}

func (a *app) catalogs() (service.Catalogs, settings, error) {
	s, err := a.settings()
	if err == nil {
		_, err = a.open(s) // for the filter, which then knows the runners' keys
	}
	return service.Catalogs{Store: s.added, Options: s.catalog}, s, err
}

func (a *app) changeCatalogs(ctx context.Context, makePlan planner, argument string, yes bool) error {
	catalogs, s, err := a.catalogs()
	if err != nil {
		return err
	}
	var doing atomic.Value
	catalogs.Progress = func(text string) { doing.Store(a.clean(text) + "…") }
	catalogs.Progress("Loading the catalog")
	ctx, stop := untilSignal(ctx)
	status := a.showStatus(func() string { return doing.Load().(string) })
	plan, err := makePlan(ctx, catalogs, argument)
	status.end()
	stop() // so that Ctrl-C ends the question too
	if err != nil {
		return err
	}
	defer plan.Close()

	if _, err := fmt.Fprint(a.stdout, a.clean(plan.Preview)); err != nil {
		return err
	}
	for _, note := range plan.Notes {
		a.note(a.clean(note))
	}
	a.noteUnserved(s)
	var ask func(string) bool
	if isTerminal(a.stdin) && isTerminal(a.stderr) {
		ask = a.ask
	}
	outcome, err := plan.Apply(yes, ask)
	if err == nil {
		a.sayf("%s", strings.TrimSpace(outcome))
	}
	return errors.Join(err, plan.Failed)
}

func (a *app) listCatalogs() error {
	catalogs, s, err := a.catalogs()
	if err != nil {
		return err
	}
	added, err := catalogs.List()
	if err != nil {
		return err
	}
	if len(added) == 0 {
		fmt.Fprintln(a.stderr, "No catalog has been added. Try: roster catalog add wshobson/agents")
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, c := range added {
		counts := countOf(c.Agents, "agent") + ", " + countOf(c.Skills, "skill")
		if !c.Installed() {
			counts = "not installed: run 'roster catalog sync'"
		} else if !c.Intact() {
			counts += "; its files may be damaged: run 'roster catalog sync'"
		}
		fmt.Fprint(table, a.clean(c.Name+"\t"+counts+"\t"+service.Pinned(c.Pin)+"\n"))
	}
	err = table.Flush()
	fmt.Fprintln(a.stderr, a.clean("Pinned in "+s.added.LockFile))
	a.noteUnserved(s)
	return err
}

func (a *app) completeCatalog(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if s, err := a.settings(); err == nil && len(args) == 0 {
		pins, _ := remote.ReadLock(s.added.LockFile) // without it there is nothing to offer
		for _, pin := range pins {
			names = append(names, a.clean(pin.Name))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
