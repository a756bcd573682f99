package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-json"
	"github.com/spf13/cobra"

	"roster/mcpserver"
)

type searchArguments struct {
	Query    string `json:"query"`
	Provider string `json:"provider,omitempty"`
	Harness  string `json:"harness,omitempty"`
	Role     string `json:"role,omitempty"`
	Limit    int    `json:"limit"`
	Offset   int    `json:"offset"`
}

type searchResult struct {
	Total   int `json:"total"`
	Results []struct {
		ID       string   `json:"id"`
		Summary  string   `json:"summary"`
		Provider string   `json:"provider"`
		Guarded  bool     `json:"guarded"`
		Matched  []string `json:"matched"`
	} `json:"results"`
	NextOffset int    `json:"next_offset"`
	Hint       string `json:"hint"`
}

func (a *app) searchCommand() *cobra.Command {
	var arguments searchArguments
	var skills, asJSON bool
	command := &cobra.Command{
		Use:   "search WORDS...",
		Short: "Find agents or skills, best first",
		Long:  "Find agents or skills, best first. With no words, list what the filters leave.",
		Example: `  roster search our postgres queries got slow
  roster search --skills write a migration
  roster search --provider aws --limit 50 --json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, words []string) error {
			tool := "search_agents"
			if skills {
				tool = "search_skills"
			}
			if skills && arguments.Role != "" {
				return usagef("--role filters agents, and cannot go with --skills")
			}
			arguments.Query = strings.Join(words, " ")
			server, runs, err := a.openDefault()
			if err != nil {
				return err
			}
			defer runs.Close()
			var result searchResult
			_, structured, err := a.call(command.Context(), server, tool, arguments, &result)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(structured)
			}
			return a.printResults(result)
		},
	}
	set := command.Flags()
	set.BoolVar(&skills, "skills", false, "search skills, not agents")
	set.StringVar(&arguments.Provider, "provider", "", "only this provider, plugin or category")
	set.StringVar(&arguments.Harness, "harness", "", "only those written for this host")
	set.StringVar(&arguments.Role, "role", "", "only agents of this role")
	set.IntVar(&arguments.Limit, "limit", 10, "how many results, at most 50")
	set.IntVar(&arguments.Offset, "offset", 0, "how many results to skip")
	set.BoolVar(&asJSON, "json", false, "print the tool's structured result")
	return command
}

// call runs one of the server's tools and decodes its structured result.
func (a *app) call(ctx context.Context, server *mcpserver.Server, tool string, arguments, result any) (text string, structured json.RawMessage, err error) {
	defer a.showStatus(loading).end()
	if text, structured, err = server.Call(ctx, tool, arguments); err != nil {
		return "", nil, err
	}
	return text, structured, json.Unmarshal(structured, result)
}

func (a *app) printJSON(encoded json.RawMessage) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, encoded, "", "  "); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, indented.String())
	return err
}

// printResults prints one aligned line a result, and what is not a result on stderr.
func (a *app) printResults(result searchResult) error {
	const gap, minSummaryColumns = "  ", 24
	style := a.styleFor(a.stdout)
	idColumns, providerColumns := 0, 0
	for _, hit := range result.Results {
		idColumns, providerColumns = max(idColumns, cells(hit.ID)), max(providerColumns, cells(hit.Provider))
	}
	for _, hit := range result.Results {
		summary := hit.Summary
		if hit.Guarded {
			summary = "[guarded] " + summary
		}
		if !style.color && len(hit.Matched) > 0 { // brackets stand in for bold
			summary = "[" + strings.Join(hit.Matched, " ") + "] " + summary
		}
		if style.columns > 0 {
			summary = fit(summary, max(style.columns-idColumns-providerColumns-2*len(gap), minSummaryColumns))
		}
		line := style.mark(hit.ID, hit.Matched) + padding(hit.ID, idColumns) + gap +
			style.dim(hit.Provider) + padding(hit.Provider, providerColumns) + gap + style.mark(summary, hit.Matched)
		if _, err := fmt.Fprintln(a.stdout, line); err != nil {
			return err
		}
	}
	aside := a.styleFor(a.stderr)
	if result.Total == 0 {
		fmt.Fprintln(a.stderr, "Nothing matches.")
	}
	if result.NextOffset > 0 {
		fmt.Fprintln(a.stderr, aside.dim(fmt.Sprintf("%d more; see them with --offset %d.", result.Total-result.NextOffset, result.NextOffset)))
	}
	if result.Hint != "" {
		fmt.Fprintln(a.stderr, aside.dim(result.Hint))
	}
	return nil
}

// mark makes bold each word of text that is, or begins with, a matched word.
func (s style) mark(text string, matched []string) string {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '+' && r != '#' }
	var marked strings.Builder
	for word := range strings.FieldsFuncSeq(text, isBreak) {
		before, after, _ := strings.Cut(text, word)
		text = after
		if slices.ContainsFunc(matched, func(m string) bool { return strings.HasPrefix(strings.ToLower(word), strings.ToLower(m)) }) {
			word = s.bold(word)
		}
		marked.WriteString(before + word)
	}
	return marked.String() + text
}
