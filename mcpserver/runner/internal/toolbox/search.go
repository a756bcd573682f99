package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/workspace"
)

const (
	maxListEntries = 10000
	maxMatchBytes  = 300 // of one matching line
)

// A walker goes through a folder in order. It follows no link, and skips what is private
// or closed to the agent. It enters history and dependencies only when it starts there.
type walker struct {
	box     *Box
	private privateSet
	visit   func(rel string, info fs.FileInfo) error // an error ends the walk and is returned
	closed  []string                                 // folders that could not be opened
}

// walk goes down to depth levels or, if depth is negative, all of them.
func (w *walker) walk(ctx context.Context, dir string, depth int) error {
	entries, err := w.box.root.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		rel := path.Join(dir, e.Name())
		info, err := e.Info()
		if errors.Is(err, fs.ErrPermission) { // the folder may be listed but not entered
			return &fs.PathError{Op: "open", Path: dir, Err: fs.ErrPermission}
		}
		if err != nil || w.private.has(info) {
			continue
		}
		// A rule such as docs/** allows what is in a folder, and not the folder's own name.
		if rules := w.box.opts.Paths; rules.MayRead(rel) || e.IsDir() && rules.MayRead(rel+"/any") {
			if err := w.visit(rel, info); err != nil {
				return err
			}
		}
		if !e.IsDir() || depth == 1 || workspace.IsVersionControl(e.Name()) || workspace.IsDependencyFolder(e.Name()) {
			continue
		}
		err = w.walk(ctx, rel, depth-1)
		if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
			w.closed = append(w.closed, rel)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// remarkOn names the first of some paths, in a line of a result. With none it is empty.
func (b *Box) remarkOn(what string, paths []string) string {
	const named = 10
	if len(paths) == 0 {
		return ""
	}
	list := strings.Join(paths[:min(len(paths), named)], ", ")
	if len(paths) > named {
		list += fmt.Sprintf(" and %d more", len(paths)-named)
	}
	return fmt.Sprintf("[%s: %s.]\n", what, b.clean(list))
}

const closedFolders = "Folders that could not be opened"

type listInput struct {
	Path   string `json:"path,omitempty"`
	Depth  int    `json:"depth,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

var listDirTool = builtIn[listInput]("list_dir", readsFiles,
	"List a folder in the working folder, one path a line. Folders end in a slash.")

func (in *listInput) params() []params.Param {
	return []params.Param{
		{Name: "path", Value: &in.Path, Kind: params.Path, Description: "The folder; the working folder if left out"},
		{Name: "depth", Value: &in.Depth, Description: "How many levels to list; 1 if left out"},
		offsetParam(&in.Offset),
	}
}

func (in *listInput) subject() string { return in.Path }

func (in *listInput) run(ctx context.Context, b *Box) (string, error) {
	p, err := b.locate(in.Path)
	if err != nil {
		return "", err
	}
	var lines []string
	w := walker{box: b, private: b.private(), visit: func(rel string, info fs.FileInfo) error {
		if len(lines) == maxListEntries {
			lines = append(lines, "[The list stops here. List a folder further down.]")
			return fs.SkipAll
		}
		if info.IsDir() {
			rel += "/"
		}
		lines = append(lines, b.clean(rel))
		return nil
	}}
	if err := w.walk(ctx, p.rel, max(in.Depth, 1)); err != nil && !errors.Is(err, fs.SkipAll) {
		return "", err
	}
	text, _, err := b.page(strings.Join(lines, "\n"), window{line: in.Offset})
	if err == nil && len(w.closed) > 0 {
		text += "\n" + b.remarkOn(closedFolders, w.closed)
	}
	return text, err
}

type grepInput struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path,omitempty"`
	Glob       string `json:"glob,omitempty"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
}

var grepTool = builtIn[grepInput]("grep", readsFiles,
	"Find the lines that match a regular expression in the working folder's text files. Each is shown as path:line:text.")

func (in *grepInput) params() []params.Param {
	return []params.Param{
		{Name: "pattern", Value: &in.Pattern, Kind: params.Verbatim, Required: true, Description: "A regular expression, in RE2 syntax"},
		{Name: "path", Value: &in.Path, Kind: params.Path, Description: "The file or folder to search; the working folder if left out"},
		{Name: "glob", Value: &in.Glob, Kind: params.Path, Description: "Search only the files that match, such as *.go or src/**/*.{js,ts}"},
		{Name: "ignore_case", Value: &in.IgnoreCase, Description: "Match letters in either case"},
	}
}

func (in *grepInput) subject() string { return in.Pattern + " " + in.Path }

func (in *grepInput) run(ctx context.Context, b *Box) (string, error) {
	if in.IgnoreCase {
		in.Pattern = "(?i)" + in.Pattern
	}
	pattern, err := compileMatcher(in.Pattern)
	if err != nil {
		return "", err
	}
	glob, err := compileGlob(in.Glob)
	if err != nil {
		return "", fmt.Errorf("the glob %q is malformed", in.Glob)
	}
	p, err := b.locate(in.Path)
	if err != nil {
		return "", err
	}
	start, err := b.root.Stat(p.rel)
	if err != nil {
		return "", err
	}

	var out strings.Builder
	search := func(rel string) error {
		_, text, err := b.readText(rel)
		if err != nil {
			return err
		}
		return b.appendMatches(ctx, &out, pattern, b.clean(rel), text)
	}
	var skipped []string
	w := walker{box: b, private: b.private(), visit: func(rel string, info fs.FileInfo) error {
		if !info.Mode().IsRegular() || !glob.MatchString(rel) {
			return nil
		}
		err := search(rel)
		if errors.Is(err, fs.SkipAll) || ctx.Err() != nil {
			return err
		}
		if err != nil && !errors.Is(err, errBinary) {
			skipped = append(skipped, rel)
		}
		return nil
	}}
	if start.IsDir() {
		err = w.walk(ctx, p.rel, -1)
	} else if err = b.checkReadable(p); err == nil {
		err = search(p.rel)
	}
	switch {
	case errors.Is(err, fs.SkipAll):
		out.WriteString("[There are more matches. Narrow the pattern, the path or the glob.]\n")
	case err != nil:
		return "", err
	case out.Len() == 0:
		out.WriteString("[No matches.]\n")
	}
	out.WriteString(b.remarkOn(fmt.Sprintf("Files not searched, being unreadable or over %d MiB", maxFileBytes>>20), skipped))
	return out.String() + b.remarkOn(closedFolders, w.closed), nil
}

// appendMatches returns fs.SkipAll when out is full.
func (b *Box) appendMatches(ctx context.Context, out *strings.Builder, pattern matcher, name, text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSuffix(line, "\n")
		at := pattern.find(ctx, line)
		if err := ctx.Err(); err != nil {
			return err
		}
		if at < 0 {
			continue
		}
		if len(line) > maxMatchBytes { // show the match, wherever in the line it is
			start := runeStart(line, max(at-maxMatchBytes/3, 0))
			line = fmt.Sprintf("%s [from column %d of a line of %d bytes]", line[start:runeStart(line, start+maxMatchBytes)], start+1, len(line))
		}
		match := fmt.Sprintf("%s:%d:%s\n", name, number, line)
		if out.Len() > 0 && out.Len()+len(match) > b.PageBytes() {
			return fs.SkipAll
		}
		out.WriteString(match)
	}
	return nil
}
