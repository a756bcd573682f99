package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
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

// retries reports whether in is another try at an earlier report. A model that corrects
// its quote often rewords the rest. In doubt it is not, so that a warning stays.
func (in *reportInput) retries(earlier *reportInput) bool {
	if earlier.title == "" || strings.EqualFold(in.title, earlier.title) {
		return true
	}
	return path.Base(in.path) == path.Base(earlier.path) && (alike(in.title, earlier.title) || alike(in.quote, earlier.quote))
}

// alike reports whether two texts share more than half of the words of the longer.
func alike(a, b string) bool {
	words := func(text string) []string { return slices.Compact(slices.Sorted(slices.Values(wordsOf(text)))) }
	ours, theirs := words(a), words(b)
	shared := 0
	for _, word := range ours {
		if _, found := slices.BinarySearch(theirs, word); found {
			shared++
		}
	}
	return 2*shared > max(len(ours), len(theirs))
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
				m.refused = slices.DeleteFunc(m.refused, in.retries)
				if err != nil {
					m.refused = append(m.refused, in)
					return
				}
				if p.ledger.add(f) {
					m.Reported++
				}
			})
			return "Recorded, at " + f.Place() + ".", err
		})
}

// finding ties a report to the frozen code.
func (p *Panel) finding(m *member, in *reportInput) (report.Finding, error) {
	file := p.fileAt(p.relative(in.path))
	target := p.targetOf(file.path)
	if !m.seat.MayRead(file.path) || file.end == 0 && !m.seat.MayRead(target) {
		return report.Finding{}, fmt.Errorf("your own rules do not let you read %s", file.path)
	}
	if file.end == 0 { // the change leaves it alone, so a link stands for its target
		file = p.fileAt(target)
	}
	// A link, a submodule and a vast file can be quoted only as the diff shows them.
	excerpts, lastLine := slices.Concat(file.added, file.removed), math.MaxInt
	data, err := p.frozen.ReadFile(file.path, maxFileBytes)
	switch {
	case err == nil && file.path == target:
		raw := string(workspace.DecodeText(data))
		whole := excerpt{first: 1, lines: linesOf(p.team.Filter().RedactLines(file.path, raw))}
		if m.seat.ReadsUnfiltered { // any other member could find out a secret by guessing at it
			whole.raw = linesOf(raw)
		}
		excerpts, lastLine = append([]excerpt{whole}, file.removed...), whole.last()
	case len(excerpts) == 0 && errors.Is(err, fs.ErrNotExist) && file.end == 0:
		return report.Finding{}, fmt.Errorf("there is no file %s, so nothing was recorded; give its path from the working folder", file.path)
	case len(excerpts) == 0 && err != nil && file.end == 0:
		return report.Finding{}, err
	}
	f := report.Finding{
		Severity: in.severity, Path: p.team.Filter().Clean(file.path), FoundBy: []string{m.Label()}, Check: report.Unchecked,
		Title: security.Shorten(p.clean(in.title), maxTitleBytes), Detail: p.excerptOf(in.detail, maxDetailBytes),
	}
	err = locate(&f, quoteForms(in.quote, p.team.Diff().Text[file.start:file.end]), in.line, excerpts, file.adds)
	f.Code, f.RemovedAt = p.team.Filter().Clean(f.Code), min(f.RemovedAt, lastLine)
	return f, err
}

// targetOf returns the name that a file of the frozen folder has without links,
// if that is inside the folder. Otherwise it returns name.
func (p *Panel) targetOf(name string) string {
	resolved, err := filepath.EvalSymlinks(filepath.Join(p.frozen.Dir(), name))
	if target, inside := workspace.Within(p.frozen.Dir(), resolved); err == nil && inside {
		return filepath.ToSlash(target)
	}
	return name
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
func (p *Panel) excerptOf(text string, limit int) string { return cut(p.clean(text), limit) }
