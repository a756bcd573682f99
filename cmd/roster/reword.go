package main

import (
	"cmp"
	"regexp"
)

// commandFor gives what a person types in place of each tool, and of each
// argument whose flag has another name.
var commandFor = map[string]string{
	"search_agents":            "'roster search'",
	"search_skills":            "'roster search --skills'",
	"get_agent":                "'roster show'",
	"skills_for_agent":         "'roster show'",
	"get_skill":                "'roster show --skill'",
	"list_catalog":             "'roster doctor'",
	"run_agent":                "'roster run'",
	"continue_run":             "--continue",
	"review_changes":           "'roster review'",
	"get_run":                  "'roster runs show'",
	"get_run without a run_id": "'roster runs'",
	"cancel_run":               "'roster runs cancel'",
	"get_changes":              "'roster runs diff'",
	"apply_changes":            "'roster runs apply'",
	"undo_changes":             "'roster runs undo'",
}

// forPerson rewords an error or a note that was written for a model, which has
// tools where a person has commands. What is quoted or is part of a path stays.
func forPerson(message string) string {
	word := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|get_run without a run_id|[\w/\\-]+(?:\.+[\w/\\-]+)*`)
	return word.ReplaceAllStringFunc(message, func(found string) string { return cmp.Or(commandFor[found], found) })
}
