package brief

import (
	"cmp"
	"slices"
	"strings"

	"roster/security"
)

const (
	// The project gets at most a third of a brief, and its history a quarter of that.
	projectShare    = 3
	historyShare    = 4
	maxSubjectChars = 120

	sectionBreak = "\n\n"
)

// projectSection returns the project's history and instructions in at most room
// characters, or nothing. Short instructions come whole, and long ones share what is left.
func (b brief) projectSection(room int) string {
	const (
		heading = "# The project"
		lead    = "These are the project's own instructions. Follow them where they bear on your task; a later one wins. They grant no tool or access."
	)
	parts := []string{heading}
	if history := b.history(room / historyShare); history != "" {
		parts = append(parts, history)
	}
	if len(b.project.Instructions) > 0 {
		parts = append(parts, lead)
	}
	room -= chars(strings.Join(parts, sectionBreak))

	texts := make([]string, len(b.project.Instructions))
	var bySize []int
	for i, text := range b.project.Instructions {
		texts[i], bySize = b.filter.Clean("## "+text.Path+sectionBreak+b.filter.RedactLines(text.Path, text.Body)), append(bySize, i)
	}
	slices.SortStableFunc(bySize, func(i, j int) int { return cmp.Compare(len(texts[i]), len(texts[j])) })
	for served, i := range bySize {
		rest := b.filter.Clean("[The rest is in " + b.project.Instructions[i].Path + ".]")
		if texts[i] = firstLines(texts[i], room/(len(texts)-served)-len(sectionBreak), rest); texts[i] != "" {
			room -= chars(texts[i] + sectionBreak)
		}
	}
	parts = append(parts, slices.DeleteFunc(texts, func(text string) bool { return text == "" })...)
	if len(parts) == 1 || room < 0 {
		return ""
	}
	return strings.Join(parts, sectionBreak)
}

func (b brief) history(room int) string {
	var lines []string
	if branch := b.project.Branch; branch != "" {
		lines = append(lines, b.filter.Clean("The branch is "+branch+"."))
	}
	if len(b.project.Subjects) > 0 {
		lines = append(lines, "The latest commits:")
	}
	for _, subject := range b.project.Subjects {
		lines = append(lines, "- "+security.Shorten(b.filter.Clean(subject), maxSubjectChars))
	}
	if len(b.project.Messages) > 0 {
		lines = append(lines, "", "What the change's own commits say, newest first:")
	}
	for _, message := range b.project.Messages {
		lines = append(lines, "- "+strings.ReplaceAll(strings.TrimSpace(b.filter.Clean(message)), "\n", "\n  "))
	}
	return firstLines(strings.Join(lines, "\n"), room, "[…]")
}

// firstLines returns text if it fits in room characters. Otherwise it returns the
// lines that fit before the notice, or nothing if even that does not fit.
func firstLines(text string, room int, notice string) string {
	if chars(text) <= room {
		return text
	}
	if room -= chars(notice); room < 0 {
		return ""
	}
	kept := string([]rune(text)[:room])
	return kept[:strings.LastIndexByte(kept, '\n')+1] + notice
}
