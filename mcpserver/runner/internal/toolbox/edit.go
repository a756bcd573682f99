package toolbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/security"
)

type editInput struct {
	Path    string `json:"path"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
}

var editFileTool = builtIn[editInput]("edit_file", writesFiles,
	"Replace one piece of a text file in the working folder. Read the file first.")

func (in *editInput) params() []params.Param {
	return []params.Param{
		pathParam(&in.Path),
		{Name: "old_text", Value: &in.OldText, Kind: params.Verbatim, Required: true, Description: "The text to replace, exactly as it is in the file and without line numbers, with enough around it to occur only once"},
		{Name: "new_text", Value: &in.NewText, Kind: params.Verbatim, Required: true, Description: "The text to put in its place"},
	}
}

func (in *editInput) subject() string { return in.Path }

// run finds old_text in the redacted text, so that success or failure tells
// nothing about a secret, and then changes the same place in the real text.
func (in *editInput) run(ctx context.Context, b *Box) (string, error) {
	f, err := b.openForChange(ctx, in.Path)
	if err != nil {
		return "", err
	}
	if !f.exists {
		return "", fmt.Errorf("%s does not exist; create it with write_file", f.name)
	}
	redacted := f.redacted
	shown := toLF(redacted)
	old, replacement := withoutPageMarks(toLF(in.OldText), shown), withoutPageMarks(toLF(in.NewText), shown)
	if !strings.Contains(shown, old) && strings.Contains(f.shown, old) {
		return "", errors.New("in the file, old_text has a control, invisible or non-UTF-8 character that read_file cannot show; replace a shorter piece")
	}
	c, err := findChange(shown, old, replacement)
	if err != nil {
		return "", err
	}
	if strings.Contains(c.text, security.Redacted) && f.hidesValues {
		return "", errOverRedacted
	}
	start := realOffset(f.text, redacted, offsetWithCR(redacted, c.start))
	end := realOffset(f.text, redacted, offsetWithCR(redacted, c.end))
	if start < 0 || end < start {
		return "", errOverRedacted
	}
	edited := f.text[:start] + f.withLineEnds(c.text) + f.text[end:]

	// A value is often known for a secret only by the name before it. The edit
	// must show nothing that the model could not have worked out for itself.
	expected := shown[:c.start] + c.text + shown[c.end:]
	if f.hidesValues && b.show(f.rel, edited) != b.show(f.rel, expected) {
		return "", fmt.Errorf("this edit would reveal or damage a value shown as %s; leave it and the name before it as they are", security.Redacted)
	}
	if err := b.save(ctx, f, edited, b.hasSeen(f)); err != nil {
		return "", err
	}
	return b.clean(fmt.Sprintf("Edited %s.", f.name)), nil
}

// A change puts text in place of the bytes from start to end.
type change struct {
	start, end int
	text       string
}

// findChange returns the least change to text that turns old into replacement.
// What the two share at their ends is left alone: a redacted value quoted as
// context keeps its real value, and mixed line ends stay as they were.
func findChange(text, old, replacement string) (change, error) {
	if !strings.Contains(text, old) {
		var err error
		if old, replacement, err = respace(text, old, replacement); err != nil {
			return change{}, err
		}
	}
	start := strings.Index(text, old)
	switch {
	case old == "":
		return change{}, errors.New("old_text is empty; quote the text to replace, or use write_file")
	case old == replacement:
		return change{}, errors.New("old_text and new_text are the same")
	case strings.Contains(text[start+1:], old):
		return change{}, errRepeated
	}
	c := change{start, start + len(old), replacement}
	// A marker is shared whole or not at all.
	for c.start < c.end {
		unit := text[c.start : c.start+1]
		if strings.HasPrefix(text[c.start:c.end], security.Redacted) {
			unit = security.Redacted
		}
		rest, shared := strings.CutPrefix(c.text, unit)
		if !shared {
			break
		}
		c.start, c.text = c.start+len(unit), rest
	}
	for c.start < c.end {
		unit := text[c.end-1 : c.end]
		if strings.HasSuffix(text[c.start:c.end], security.Redacted) {
			unit = security.Redacted
		}
		rest, shared := strings.CutSuffix(c.text, unit)
		if !shared {
			break
		}
		c.end, c.text = c.end-len(unit), rest
	}
	return c, nil
}

// offsetWithCR turns an offset in toLF(text) into one in text.
func offsetWithCR(text string, offset int) int {
	i := 0
	for range offset {
		if strings.HasPrefix(text[i:], "\r\n") {
			i++
		}
		i++
	}
	return i
}

// realOffset turns an offset in redacted into one in the text from which it was
// made. It returns -1 for an offset inside a marker that hides something.
func realOffset(text, redacted string, offset int) int {
	inText, inRedacted := 0, 0
	pieces := strings.Split(redacted, security.Redacted)
	for i, piece := range pieces {
		if i > 0 {
			switch {
			case strings.HasPrefix(text[inText:], security.Redacted+piece): // the file has the marker itself
				piece = security.Redacted + piece
			case offset < inRedacted+len(security.Redacted):
				return -1
			default:
				// The hidden value ends where the text after its marker begins.
				hidden := strings.Index(text[inText:], piece)
				if i == len(pieces)-1 {
					hidden = len(text) - len(piece) - inText
				}
				if hidden < 0 {
					return -1
				}
				inText, inRedacted = inText+hidden, inRedacted+len(security.Redacted)
			}
		}
		if offset <= inRedacted+len(piece) {
			return inText + offset - inRedacted
		}
		inText, inRedacted = inText+len(piece), inRedacted+len(piece)
	}
	return -1
}
