package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"roster/mcpserver/service"
)

func (a *app) searchCommand() *cobra.Command {
	var arguments service.SearchRequest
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
			find := (*service.Service).SearchAgents
			if skills {
				find = (*service.Service).SearchSkills
			}
			if skills && arguments.Role != "" {
				return usagef("--role filters agents, and cannot go with --skills")
			}
			if command.Flags().Changed("limit") && arguments.Limit == 0 {
				return usagef("limit must be a whole number from 1 to 50, not 0")
			}
			arguments.Query, arguments.ForPerson = strings.Join(words, " "), !asJSON
			result, err := query(a, func(svc *service.Service) (service.SearchResult, error) { return find(svc, arguments) })
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(result)
			}
			return a.printResults(result)
		},
	}
	set := command.Flags()
	set.BoolVar(&skills, "skills", false, "search skills, not agents")
	set.StringVar(&arguments.Provider, "provider", "", "only this provider, plugin or category")
	set.StringVar(&arguments.Harness, "harness", "", "only those written for this host")
	set.StringVar(&arguments.Source, "source", "", "only this source, such as project or user")
	set.StringVar(&arguments.Role, "role", "", "only agents of this role")
	set.IntVar(&arguments.Limit, "limit", 0, "how many results, at most 50 (default 5, or 10 with no words)")
	set.IntVar(&arguments.Offset, "offset", 0, "how many results to skip")
	set.BoolVar(&asJSON, "json", false, "print the tool's structured result")
	return command
}

// printResults prints the hits, and on stderr what is not a hit.
func (a *app) printResults(result service.SearchResult) error {
	aside := a.styleFor(a.stderr)
	say := func(paint func(string) string, text string) {
		for _, line := range wrap(text, aside.columns) {
			fmt.Fprintln(a.stderr, paint(line))
		}
	}
	if result.Total == 0 {
		fmt.Fprintln(a.stderr, "Nothing matches.")
	}
	if result.InDoubt() {
		say(aside.yellow, result.Hint)
	}
	say(aside.dim, result.AboutWords())
	for _, line := range hitLines(result.Results, a.styleFor(a.stdout)) {
		if _, err := fmt.Fprintln(a.stdout, line); err != nil {
			return err
		}
	}
	if next := result.NextOffset; next != nil {
		say(aside.dim, fmt.Sprintf("%d more; see them with --offset %d.", result.Total-*next, *next))
	}
	if !result.InDoubt() {
		say(aside.dim, result.Hint)
	}
	return nil
}

// hitLines aligns ids, providers and summaries. Where the terminal is too narrow
// for that, each hit takes two lines. An id is never cut: it has to be typed.
func hitLines(hits []service.Hit, style style) (lines []string) {
	const gap, minSummaryColumns = "  ", 30
	idColumns, providerColumns := 0, 0
	for _, hit := range hits {
		idColumns, providerColumns = max(idColumns, cells(hit.ID)), max(providerColumns, cells(hit.Provider))
	}
	summaryColumns := style.columns - idColumns - providerColumns - 2*len(gap)
	for _, hit := range hits {
		summary := summaryOf(hit, style)
		if style.columns > 0 && summaryColumns < minSummaryColumns {
			for _, part := range wrap(hit.ID, style.columns) {
				lines = append(lines, style.mark(part, hit.Matched))
			}
			if cells(hit.ID+gap+hit.Provider) <= style.columns {
				lines[len(lines)-1] += gap + style.dim(hit.Provider)
			}
			lines = append(lines, style.mark(fit(gap+gap+summary, style.columns), hit.Matched))
			continue
		}
		if style.columns > 0 {
			summary = fit(summary, summaryColumns)
		}
		lines = append(lines, style.mark(hit.ID, hit.Matched)+padding(hit.ID, idColumns)+gap+
			style.dim(hit.Provider)+padding(hit.Provider, providerColumns)+gap+style.mark(summary, hit.Matched))
	}
	return lines
}

func summaryOf(hit service.Hit, style style) string {
	summary := hit.Summary
	if hit.Guarded {
		summary = "[guarded] " + summary
	}
	if others := len(hit.Variants) + hit.MoreVariants; others > 0 {
		summary = fmt.Sprintf("[+%d alike] %s", others, summary)
	}
	if !style.color && len(hit.Matched) > 0 { // brackets stand in for bold
		summary = "[" + strings.Join(hit.Matched, " ") + "] " + summary
	}
	return summary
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
