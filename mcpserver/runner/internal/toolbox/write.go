package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"roster/mcpserver/internal/params"
	"roster/security"
	"roster/workspace/atomicfile"
	"roster/workspace/protected"
)

const byteOrderMark = "\ufeff"

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

var writeFileTool = builtIn[writeInput]("write_file", writesFiles,
	"Create a text file in the working folder, or replace one that you have read whole. To change a part, use edit_file.")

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
	content := withoutPageMarks(in.Content, f.text)
	if f.exists {
		if err := b.checkReplaceable(f); err != nil {
			return "", err
		}
		content = f.withLineEnds(content)
		if strings.HasPrefix(f.text, byteOrderMark) {
			content = byteOrderMark + strings.TrimPrefix(content, byteOrderMark)
		}
	}
	if err := b.save(ctx, f, content, true); err != nil {
		return "", err
	}
	return b.clean(fmt.Sprintf("Wrote %d bytes to %s.", len(content), f.name)), nil
}

// checkReplaceable refuses to replace a file that holds anything the model has not seen.
func (b *Box) checkReplaceable(f textFile) error {
	switch {
	case b.hasSeen(f):
		return nil
	case f.hidesValues:
		return errOverRedacted
	case !utf8.ValidString(f.text):
		return fmt.Errorf("%s is not UTF-8, and replacing it would change its encoding; use edit_file", f.name)
	case f.shown != plain(f.text):
		return fmt.Errorf("%s has control or invisible characters that read_file cannot show, and replacing it would lose them; use edit_file", f.name)
	}
	return fmt.Errorf("you have not read all of %s as it is now, and replacing it would lose the rest; read every part of it first, or use edit_file", f.name)
}

// save replaces the file in one step, so that a crash or a full disk leaves it as it
// was. seen says that the model knows all of content.
func (b *Box) save(ctx context.Context, f textFile, content string, seen bool) error {
	if len(content) > maxFileBytes {
		return fmt.Errorf("%s would be over the limit of %d MiB", f.name, maxFileBytes>>20)
	}
	if strings.Contains(content, security.Redacted) {
		b.marked.Store(true)
	}
	return b.change(ctx, func(root *os.Root) error {
		if err := makeFolderFor(root, f.rel); err != nil {
			return err
		}
		draft, err := atomicfile.Prepare(root, f.rel, 0o666, atomicfile.Bytes([]byte(content)))
		if err != nil {
			return err
		}
		if err = draft.Commit(); err == nil && seen {
			b.seen[f.rel] = digest(content)
		}
		return err
	})
}

// change commits a step that writes in the working folder.
func (b *Box) change(ctx context.Context, step func(*os.Root) error) error {
	root, err := os.OpenRoot(b.root.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	return b.commit(ctx, func() error { return step(root) })
}

func makeFolderFor(root *os.Root, file string) error {
	if err := root.MkdirAll(path.Dir(file), 0o777); err != nil {
		return fmt.Errorf("the folder for %s cannot be made: %w", file, errors.Unwrap(err))
	}
	return nil
}

// redactionWarning tells the model, while it can still mend them, of the changes
// that will never be applied.
func (b *Box) redactionWarning(ctx context.Context) string {
	if b.opts.Redacted == nil {
		return ""
	}
	files, _ := b.opts.Redacted(ctx) // the check is made again before anything is applied
	if len(files) == 0 {
		return ""
	}
	b.marked.Store(true)
	return "\n" + b.remarkOn("These files now hold the text "+security.Redacted+" in place of a real value that you were not shown, "+
		"so their changes will never be applied. Put the original back and edit around the value, or move its whole file with move_file", files)
}

var errOverRedacted = errors.New(security.Redacted + " stands for a value that you were not shown, and this would destroy that value; " +
	"use edit_file on the text around it, one change at a time")

// A textFile is a file about to be changed or created.
type textFile struct {
	place
	exists      bool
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
	if err := b.checkWritable(p, new(protected.Checker)); err != nil {
		return textFile{}, err
	}
	data, info, err := b.root.AppendFile(nil, p.rel, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return textFile{place: p}, nil
	case err != nil:
		return textFile{}, err
	case b.checkReadable(p) != nil: // whether a change works would tell what the file holds
		return textFile{}, b.checkReadable(p)
	case info.Mode().Perm()&0o200 == 0: // a rename would not mind, but the owner does
		return textFile{}, fmt.Errorf("%w: %s is read-only", ErrDenied, p.name)
	case slices.Contains(data, 0):
		return textFile{}, fmt.Errorf("%s is binary or UTF-16, and cannot be changed", p.name)
	}
	f := textFile{place: p, exists: true, text: string(data), shown: b.show(p.rel, string(data))}
	if err := ctx.Err(); err != nil {
		return textFile{}, err
	}
	// Redact alone would miss a secret that has a hidden character in it.
	f.redacted = b.opts.Filter.RedactLines(p.rel, f.text)
	f.hidesValues = f.redacted != f.text || strings.Count(f.shown, security.Redacted) > strings.Count(f.text, security.Redacted)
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
