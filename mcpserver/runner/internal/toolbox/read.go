package toolbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"roster/mcpserver/internal/params"
	"roster/security"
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
	"Read a text file in the working folder. Each line starts with its number and "+numberBar+", which are not in the file. A long file comes in parts. Secrets show as [REDACTED].")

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
	if skill, ok := b.skillAt(in.Path); ok {
		return (&skillInput{skill.ID, in.Path, in.Offset, in.Column}).run(ctx, b)
	}
	p, err := b.locate(in.Path)
	if err != nil {
		return "", err
	}
	if err := b.checkReadable(p); err != nil {
		return "", err
	}
	text, shown, err := b.readText(p.rel)
	if err != nil {
		return "", err
	}
	page, part, err := b.page(shown, window{line: in.Offset, column: in.Column, lines: in.Limit, numbered: true})
	if err != nil || shown != plain(text) {
		return page, err
	}
	return page, b.commit(ctx, func() error {
		b.noteRead(p.rel, shown, part)
		return nil
	})
}

// readText returns a file, and what the model may see of it.
func (b *Box) readText(rel string) (text, shown string, err error) {
	data, err := b.root.ReadFile(rel, maxFileBytes)
	if err != nil {
		return "", "", err
	}
	if bytes.IndexByte(workspace.DecodeText(data), 0) >= 0 {
		return "", "", fmt.Errorf("%s %w", rel, errBinary)
	}
	return string(data), b.show(rel, string(data)), nil
}

// show cleans a file whole, so that neither a page nor a search can take a secret
// apart. Every line keeps its number.
func (b *Box) show(rel, text string) string {
	return b.clean(b.opts.Filter.RedactLines(rel, security.StripEscapes(string(workspace.DecodeText([]byte(text))))))
}
