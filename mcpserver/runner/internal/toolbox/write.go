package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"roster/mcpserver/internal/params"
	"roster/security"
)

const byteOrderMark = "\ufeff"

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

var writeFileTool = builtIn[writeInput]("write_file", writesFiles,
	"Create a text file in the working folder, or replace all of one. To change a part, use edit_file.")

func (in *writeInput) params() []params.Param {
	return []params.Param{
		pathParam(&in.Path),
		{Name: "content", Value: &in.Content, Kind: params.Verbatim, Required: true, Description: "The file's whole text"},
	}
}

func (in *writeInput) subject() string { return in.Path }

func (in *writeInput) run(ctx context.Context, b *Box) (string, error) {
	if strings.HasSuffix(in.Path, "/") { // a file in its place could not be removed again
		return "", fmt.Errorf("%s names a folder; write a file in it, and the folder is made too", in.Path)
	}
	f, err := b.openForChange(ctx, in.Path)
	if err != nil {
		return "", err
	}
	content, marked := in.Content, strings.Contains(in.Content, security.Redacted)
	if f.exists {
		if marked && f.hidesValues {
			return "", errOverRedacted
		}
		if !utf8.ValidString(f.text) {
			return "", fmt.Errorf("%s is not UTF-8, and replacing it would change its encoding; use edit_file", f.name)
		}
		content = f.withLineEnds(content)
		if strings.HasPrefix(f.text, byteOrderMark) {
			content = byteOrderMark + strings.TrimPrefix(content, byteOrderMark)
		}
	}
	if !b.isAsSeen(f) {
		return "", fmt.Errorf("%s %w", f.name, errChanged)
	}
	if err := b.save(ctx, f, content); err != nil {
		return "", err
	}
	done := fmt.Sprintf("Wrote %d bytes to %s.", len(content), f.name)
	if marked {
		done += " It holds the text " + security.Redacted + ", not any value that this stood for."
	}
	return b.clean(done), nil
}

var errOverRedacted = errors.New(security.Redacted + " stands for a value that you were not shown, and writing it would destroy that value; " +
	"use edit_file on the text around it, one change at a time")

// A textFile is a file about to be changed or created.
type textFile struct {
	place
	exists      bool
	mode        fs.FileMode
	modified    time.Time
	text        string // as it is on disk
	shown       string // as read_file gives it
	redacted    string // text with only its secrets replaced
	hidesValues bool   // the model is shown it with something redacted
}

func (b *Box) openForChange(ctx context.Context, name string) (textFile, error) {
	p, err := b.locate(name)
	if err != nil {
		return textFile{}, err
	}
	if err := b.checkWritable(p); err != nil {
		return textFile{}, err
	}
	data, info, err := b.root.AppendFile(nil, p.rel, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return textFile{place: p}, nil
	case err != nil:
		return textFile{}, err
	case info.Mode().Perm()&0o200 == 0: // a rename would not mind, but the owner does
		return textFile{}, fmt.Errorf("%w: %s is read-only", ErrDenied, p.name)
	case slices.Contains(data, 0):
		return textFile{}, fmt.Errorf("%s is binary or UTF-16, and cannot be changed", p.name)
	}
	f := textFile{place: p, exists: true, mode: info.Mode().Perm(), modified: info.ModTime(), text: string(data), shown: b.show(data)}
	if err := ctx.Err(); err != nil {
		return textFile{}, err
	}
	// Redact alone would miss a secret that has a hidden character in it.
	f.redacted = b.opts.Filter.Redact(f.text)
	f.hidesValues = f.redacted != f.text || strings.Count(f.shown, security.Redacted) > strings.Count(f.text, security.Redacted)
	if f.hidesValues && strings.TrimSpace(f.shown) == security.Redacted {
		// Whoever it belongs to, another runner for one, has no other copy.
		return textFile{}, fmt.Errorf("%w: %s holds nothing but a key", ErrDenied, p.name)
	}
	return f, ctx.Err()
}

// withLineEnds gives text the line ends that most of the file has.
func (f textFile) withLineEnds(text string) string {
	lines := strings.Count(f.text, "\n")
	if lines == 0 {
		return text
	}
	if text = toLF(text); 2*strings.Count(f.text, "\r\n") > lines {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func toLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }
