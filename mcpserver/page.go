package mcpserver

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-json"

	"roster/mcpserver/internal/render"
	"roster/security"
)

// pageChars keeps a result, which holds its page twice, under the 50,000
// characters past which hosts refuse it or move it to a file.
const pageChars = 24_000

// page is a part of a long text. Offsets count characters of the cleaned text.
type page struct {
	text string
	end  int  // the offset after text
	more bool // whether the text goes on past end
}

// pageOf returns the page of text, which is already clean, that starts at offset.
func pageOf(text string, offset int) (page, error) {
	start, skipped := advance(text, offset)
	if skipped < offset {
		return page{}, fmt.Errorf("offset %d is past the end of the text, which has %d characters", offset, skipped)
	}
	rest := text[start:]
	size, _ := advance(rest, pageChars)
	if size < len(rest) {
		size = breakPoint(rest[:size])
	}
	return page{text: rest[:size], end: offset + utf8.RuneCountInString(rest[:size]), more: size < len(rest)}, nil
}

// next is the value of a result's next_offset: nil on the last page.
func (p page) next() *int {
	if !p.more {
		return nil
	}
	return &p.end
}

// breakPoint returns where to end a full page: after a line or else a word in
// its last eighth. A page is filtered again on its way out, and half a word can
// look like a secret where the whole word does not.
func breakPoint(full string) int {
	earliest := len(full) - len(full)/8
	for _, separator := range []byte("\n ") {
		if i := strings.LastIndexByte(full[earliest:], separator); i >= 0 {
			return earliest + i + 1
		}
	}
	return len(full)
}

// advance returns the size in bytes of text's first n characters, and their
// number, which is less than n if text is shorter.
func advance(text string, n int) (size, count int) {
	for i := range text {
		if count == n {
			return i, count
		}
		count++
	}
	return len(text), count
}

// listPage returns the items from offset on that fit in a page, at least one,
// and the offset of the rest, if any remain. what names the list in an error.
func listPage[T any](items []T, offset int, what string) (part []T, next *int, err error) {
	if offset > len(items) {
		return nil, nil, fmt.Errorf("offset %d is past the end of %s, which has %s", offset, what, render.Count(len(items), "item"))
	}
	for end, size := offset, 0; end < len(items); end++ {
		encoded, err := json.Marshal(items[end])
		if err != nil {
			return nil, nil, err
		}
		if size += len(encoded); size > pageChars && end > offset {
			return items[offset:end], &end, nil
		}
	}
	return items[offset:], nil, nil
}

// maxFieldBytes bounds each text or list that stands beside a full page. The
// entry's resource has them whole.
const maxFieldBytes = 8000

// bounded returns text as it is, or shortened if it passes maxFieldBytes.
func (s *Server) bounded(text string) string {
	if len(text) <= maxFieldBytes {
		return text
	}
	return security.Shorten(s.filter.Clean(text), maxFieldBytes)
}

// boundedList returns as much of a field's list as fits in maxFieldBytes. If
// that is not all, it adds to hint that whole has the rest.
func boundedList[T any](list []T, field, whole string, hint *string) []T {
	size := 0
	for i, item := range list {
		encoded, _ := json.Marshal(item) // strings and numbers always encode
		if size += len(encoded) + len(","); size > maxFieldBytes {
			*hint = strings.TrimSpace(fmt.Sprintf("%s %s has only the first %d of %d; %s lists them all.", *hint, field, i, len(list), whole))
			return list[:i]
		}
	}
	return list
}

// continuation says how to get the next page, if there is one.
func continuation(tool string, next *int) string {
	if next == nil {
		return ""
	}
	return fmt.Sprintf("\nMore follows: call %s again with offset %d (next_offset).\n", tool, *next)
}
