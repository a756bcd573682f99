package toolbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"roster/mcpserver/internal/params"
	"roster/workspace"
)

const (
	maxFileBytes = 8 << 20
)

var errBinary = errors.New("is not a text file")

type readInput struct {
	Column int    `json:"column,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Path   string `json:"path"`
}

func pathParam(path *string) params.Param {
	return params.Param{Name: "path", Value: path, Kind: params.Path, Required: true, Description: "The file, relative to the working folder"}
}

func offsetParam(offset *int) params.Param {
	return params.Param{Name: "offset", Value: offset, Description: "The first line to show, counting from 1"}
}

func columnParam(column *int) params.Param {
	return params.Param{Name: "column", Value: column, Description: "For a very long line, the byte of it to start at"}
}

var readFileTool = builtIn[readInput]("read_file", readsFiles,
	"Read a text file in the working folder. A long file comes in parts. Secrets show as [REDACTED].")

func (in *readInput) params() []params.Param {
	return []params.Param{
		pathParam(&in.Path),
		offsetParam(&in.Offset),
		{Name: "limit", Value: &in.Limit, Description: "The most lines to show"},
		columnParam(&in.Column),
	}
}

func (in *readInput) subject() string { return in.Path }

func (in *readInput) run(ctx context.Context, b *Box) (string, error) {
	p, err := b.locate(in.Path)
	if err != nil {
		return "", err
	}
	text, err := b.visibleText(p.rel)
	if errors.Is(err, fs.ErrNotExist) {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.seen, p.rel) // the model now knows that it is gone
	}
	if err != nil {
		return "", err
	}
	part, err := b.page(text, in.Offset, in.Column, in.Limit)
	if err != nil {
		return "", err
	}
	seen := digest(text)
	return part, b.commit(ctx, func() error {
		b.seen[p.rel] = seen
		return nil
	})
}

// visibleText returns a file as the model may see it. It is cleaned whole, so
// that neither a page nor a search can take a secret apart.
func (b *Box) visibleText(rel string) (string, error) {
	data, err := b.root.ReadFile(rel, maxFileBytes)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(workspace.DecodeText(data), 0) >= 0 {
		return "", fmt.Errorf("%s %w", rel, errBinary)
	}
	return b.show(data), nil
}

func (b *Box) show(data []byte) string {
	return b.clean(string(workspace.DecodeText(data)))
}

// page returns up to limit lines of text, from a line and a byte of it that both
// count from 1. It gives as much as fits in a result, and says how to get the rest.
func (b *Box) page(text string, offset, column, limit int) (string, error) {
	if text == "" {
		return "[Empty.]", nil
	}
	first := max(offset, 1)
	var out strings.Builder
	total, last := 0, first-1
	for line := range strings.Lines(text) {
		total++
		if total != last+1 || limit > 0 && total-first >= limit {
			continue
		}
		if total == first {
			if column > len(line) {
				return "", fmt.Errorf("column %d is past the end of line %d, which has %d bytes", column, first, len(line))
			}
			start := runeStart(line, max(column, 1)-1)
			if end := runeStart(line, start+b.PageBytes()); end < len(line) {
				return fmt.Sprintf("%s\n[Line %d has %d more bytes. For more, call again with offset %[2]d and column %[4]d.]", line[start:end], first, len(line)-end, end+1), nil
			}
			line = line[start:]
		} else if out.Len()+len(line) > b.PageBytes() {
			continue
		}
		out.WriteString(line)
		last = total
	}
	if first > total {
		return "", fmt.Errorf("offset %d is past the last line, %d", first, total)
	}
	if last < total {
		fmt.Fprintf(&out, "\n[Lines %d-%d of %d. For more, call again with offset %d.]", first, last, total, last+1)
	}
	return out.String(), nil
}

// runeStart returns the start of the character at byte i of s, or the end of s.
func runeStart(s string, i int) int {
	for i > 0 && i < len(s) && !utf8.RuneStart(s[i]) {
		i--
	}
	return min(i, len(s))
}

// A Skill is one of the run's skills.
type Skill struct {
	ID    string
	Text  string   // the body of its SKILL.md
	Files []string // slash paths
	Read  func(file string) (string, error)
}

type skillInput struct {
	Skill  string `json:"skill"`
	File   string `json:"file,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Column int    `json:"column,omitempty"`
}

var readSkillFileTool = builtIn[skillInput]("read_skill_file", readsFiles,
	"Read one of your skills, or another file that belongs to it.")

func (in *skillInput) params() []params.Param {
	return []params.Param{
		{Name: "skill", Value: &in.Skill, Required: true, Description: "The skill's id"},
		{Name: "file", Value: &in.File, Kind: params.Path, Description: "A file in the skill's folder; SKILL.md if left out"},
		offsetParam(&in.Offset),
		columnParam(&in.Column),
	}
}

func (in *skillInput) subject() string { return in.Skill + " " + in.File }

func (in *skillInput) run(_ context.Context, b *Box) (string, error) {
	var ids []string
	for _, skill := range b.opts.Skills {
		if strings.EqualFold(skill.ID, in.Skill) {
			text, err := skillText(skill, in.File)
			if err != nil {
				return "", err
			}
			return b.page(b.clean(text), in.Offset, in.Column, 0)
		}
		ids = append(ids, skill.ID)
	}
	if len(ids) == 0 {
		return "", errors.New("you have no skills")
	}
	return "", fmt.Errorf("%q is not one of your skills, which are %s", in.Skill, strings.Join(ids, ", "))
}

// skillText reads only the files that the skill lists.
func skillText(skill Skill, file string) (string, error) {
	const main = "SKILL.md"
	file = path.Clean(cmp.Or(file, main))
	if file == main && skill.Text != "" {
		return skill.Text, nil
	}
	if skill.Read == nil || !slices.Contains(skill.Files, file) {
		return "", fmt.Errorf("the skill %s has no file %q; its files are %s", skill.ID, file, strings.Join(skill.Files, ", "))
	}
	return skill.Read(file)
}
