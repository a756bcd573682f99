package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"roster/catalog"
)

func (a *app) showCommand() *cobra.Command {
	var skill, asJSON bool
	var file string
	command := &cobra.Command{
		Use:   "show ID",
		Short: "Print an agent or a skill, whole",
		Example: `  roster show code-reviewer
  roster show --skill review-checklist --json`,
		Args:              withUsage(cobra.ExactArgs(1)),
		ValidArgsFunction: a.completeID(&skill),
		RunE: func(command *cobra.Command, args []string) error {
			server, runs, err := a.openDefault()
			if err != nil {
				return err
			}
			defer runs.Close()
			tool, arguments := "get_agent", showArguments{ID: args[0], File: file}
			if skill || file != "" {
				tool = "get_skill"
			}
			text, structured, err := a.call(command.Context(), server, tool, arguments, new(struct{}))
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(structured)
			}
			_, err = fmt.Fprint(a.stdout, text)
			return err
		},
	}
	command.Flags().BoolVar(&skill, "skill", false, "ID is a skill's")
	command.Flags().StringVar(&file, "file", "", "print this one of the skill's files")
	command.Flags().BoolVar(&asJSON, "json", false, "print the tool's structured result")
	return command
}

type showArguments struct {
	ID   string `json:"id"`
	File string `json:"file,omitempty"`
}

// completeID completes a first argument that is an agent's id, or with *skill a skill's.
func (a *app) completeID(skill *bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		s, err := a.settings()
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		var ids []cobra.Completion
		offer := func(entry *catalog.Entry) {
			if strings.HasPrefix(entry.ID, strings.ToLower(typed)) {
				ids = append(ids, a.clean(entry.ID))
			}
		}
		if store := catalog.Load(s.catalog); *skill {
			for _, skill := range store.Skills() {
				offer(&skill.Entry)
			}
		} else {
			for _, agent := range store.Agents() {
				offer(&agent.Entry)
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}
