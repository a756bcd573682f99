package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/mcpserver/review/report"
	"roster/mcpserver/runner"
	"roster/security"
	"roster/workspace"
)

const (
	maxReports     = 30 // of one member
	maxTitleBytes  = 200
	maxDetailBytes = 2000
	maxInputBytes  = 64 << 10
	maxFileBytes   = 16 << 20
)

type reportInput struct {
	path, quote, severity, title, detail string
	line                                 int
}

func (in *reportInput) params() []params.Param {
	return []params.Param{
		{Name: "path", Value: &in.path, Kind: params.Path, Required: true, Description: "The file, relative to the working folder"},
		{Name: "quote", Value: &in.quote, Kind: params.Text, Max: maxInputBytes, Required: true, Description: "The faulty line or lines, exactly as they are in the file, or as the change removed them"},
		{Name: "severity", Value: &in.severity, Choices: report.Severities, Required: true, Description: "critical: loses data or opens a hole; high: fails in ordinary use; medium: fails in a rare case; low: the rest"},
		{Name: "title", Value: &in.title, Kind: params.Text, Max: maxInputBytes, Required: true, Description: "The fault, in one line"},
		{Name: "detail", Value: &in.detail, Kind: params.Text, Max: maxInputBytes, Description: "When it goes wrong and how to mend it, in a few sentences"},
		{Name: "line", Value: &in.line, Description: "Only to choose among equal quotes"},
	}
}

func (p *Panel) reportTool(m *member) runner.Tool {
	return runner.NewTool("report_finding", "Report one fault that the change brings in. The quote must really be in the code.", (*reportInput).params,
		func(_ context.Context, in *reportInput, badCall error) (string, error) {
			f, err := report.Finding{}, badCall
			if err == nil {
				f, err = p.finding(m, in)
			}
			p.update(func() {
				if err == nil && m.Reported == maxReports {
					err = fmt.Errorf("you have reported %d faults, which is the most; name any other in your answer", maxReports)
				}
				if err != nil {
					m.refused[in.title] = true
					return
				}
				// A correction has the title of what was refused, or else follows a call that had none.
				delete(m.refused, in.title)
				delete(m.refused, "")
				if p.ledger.add(f) {
					m.Reported++
				}
			})
			return "Recorded, at " + f.Place() + ".", err
		})
}

// finding ties a report to the frozen code.
func (p *Panel) finding(m *member, in *reportInput) (report.Finding, error) {
	name := p.relative(in.path)
	file := p.fileAt(name)
	excerpts := slices.Clone(file.removed)
	data, err := p.frozen.ReadFile(file.path, maxFileBytes)
	switch {
	case !m.seat.MayRead(file.path):
		return report.Finding{}, fmt.Errorf("your own rules do not let you read %s", name)
	case err == nil:
		raw := string(workspace.DecodeText(data))
		whole := excerpt{first: 1, raw: linesOf(raw), lines: linesOf(p.team.Filter().RedactLines(file.path, raw))}
		excerpts = slices.Insert(excerpts, 0, whole)
	case excerpts == nil && errors.Is(err, fs.ErrNotExist):
		return report.Finding{}, fmt.Errorf("there is no file %s, so nothing was recorded; give its path from the working folder", name)
	case excerpts == nil:
		return report.Finding{}, err
	}
	f := report.Finding{
		Severity: in.severity, Path: p.team.Filter().Clean(file.path), FoundBy: []string{m.Label()}, Check: report.Unchecked,
		Title: security.Shorten(p.clean(in.title), maxTitleBytes), Detail: p.excerptOf(in.detail, maxDetailBytes),
	}
	err = locate(&f, in.quote, in.line, excerpts, file.added)
	f.Code = p.team.Filter().Clean(f.Code)
	return f, err
}

func linesOf(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// relative returns a path as a model may give it, from the working folder.
func (p *Panel) relative(name string) string {
	for _, folder := range []string{p.frozen.Dir(), p.team.Workdir()} {
		if inside, ok := workspace.Within(folder, name); ok && filepath.IsAbs(name) {
			name = inside
		}
	}
	return path.Clean(filepath.ToSlash(name))
}

// fileAt returns the change to the file that a model names, which is empty if it has none.
func (p *Panel) fileAt(name string) *fileDiff {
	for _, prefix := range []string{"", "a/", "b/"} {
		for _, file := range p.files {
			if name == prefix+file.path {
				return file
			}
		}
		if _, err := p.frozen.Stat(name); err == nil {
			return &fileDiff{path: name}
		}
	}
	if i := slices.IndexFunc(p.files, func(file *fileDiff) bool { return file.oldPath == name }); i >= 0 {
		return p.files[i]
	}
	return &fileDiff{path: name}
}

type diffInput struct {
	path string
	from int
}

func (in *diffInput) params() []params.Param {
	return []params.Param{
		{Name: "path", Value: &in.path, Kind: params.Path, Description: "Start at this file's change"},
		{Name: "from", Value: &in.from, Description: "Start at this byte, as an earlier result says"},
	}
}

func (p *Panel) diffTool(m *member, pageBytes func() int) runner.Tool {
	const remarkBytes = 200
	return runner.NewTool(runner.DiffTool, "Read the change's diff. With no arguments, it gives the next part that you have not seen.", (*diffInput).params,
		func(_ context.Context, in *diffInput, badCall error) (string, error) {
			text := p.team.Diff().Text
			p.mu.Lock()
			defer p.mu.Unlock()
			start := cmp.Or(in.from, m.seen().firstGap(0))
			if in.path != "" && in.from == 0 {
				file := p.fileAt(p.relative(in.path))
				if start = file.start; file.end == 0 {
					badCall = fmt.Errorf("the diff has no change to %s", in.path)
				}
			}
			if badCall != nil {
				return "", badCall
			}
			if start < 0 || start >= len(text) {
				return "There is no more of the diff.", nil
			}
			page := text[start:min(start+pageBytes()-remarkBytes, len(text))]
			if lastBreak := strings.LastIndexByte(page, '\n'); lastBreak >= 0 {
				page = page[:lastBreak+1]
			}
			end := start + len(page)
			m.read = append(m.read, span{start, end})
			if page = strings.ToValidUTF8(page, ""); end == len(text) {
				return page + "[The diff ends here.]", nil
			}
			return fmt.Sprintf("%s[%d more bytes. Call %s with from %d.]", page, len(text)-end, runner.DiffTool, end), nil
		})
}

type judgeInput struct {
	id, of          int
	verdict, reason string
}

func (in *judgeInput) params() []params.Param {
	return []params.Param{
		{Name: "id", Value: &in.id, Required: true, Description: "The finding's number"},
		{Name: "verdict", Value: &in.verdict, Choices: []string{report.Confirmed, report.Rejected, duplicate}, Required: true, Description: "What the code shows"},
		{Name: "of", Value: &in.of, Description: "For a duplicate, the finding that it repeats"},
		{Name: "reason", Value: &in.reason, Kind: params.Text, Max: maxInputBytes, Description: "Why, in a sentence"},
	}
}

func (p *Panel) judgeTool() runner.Tool {
	const maxReasonBytes = 600
	return runner.NewTool("judge_finding", "Give your verdict on one finding.", (*judgeInput).params,
		func(_ context.Context, in *judgeInput, err error) (string, error) {
			if err == nil {
				p.update(func() {
					err = p.ledger.judge(in.id, verdict{in.verdict, p.excerptOf(in.reason, maxReasonBytes), in.of})
				})
			}
			return "Recorded.", err
		})
}

// clean filters a model's words. Where they are all markup, as in a finding about a tag, that stays.
func (p *Panel) clean(text string) string {
	filter := p.team.Filter()
	return cmp.Or(strings.TrimSpace(filter.CleanOutput(text)), strings.TrimSpace(filter.Clean(text)))
}

// excerptOf cleans text, and shortens it to about limit bytes with its lines kept.
func (p *Panel) excerptOf(text string, limit int) string {
	if text = p.clean(text); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}
