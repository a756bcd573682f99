package changes

import (
	"context"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/security"
)

// RedactedFiles returns the files whose changes, as they stand, would never be
// applied: the agent has written [REDACTED], and a value that it was shown in that
// way is gone. They are the files that gained the marker, and those that lost a
// value. It lists the copy's folders, and reads only the files that have changed.
func (s *Site) RedactedFiles(ctx context.Context) (_ []string, err error) {
	if s.options.Mode == Discard {
		return nil, nil
	}
	c := &comparison{search: &search{snapshot: s.snapshot}, store: s.store, folder: s.Folder}
	if c.root, err = os.OpenRoot(s.Dir); err != nil {
		return nil, err
	}
	defer c.root.Close()
	if c.pack, err = os.Open(filepath.Join(s.options.Dir, packFile)); err != nil {
		return nil, err
	}
	defer c.pack.Close()
	if err := c.run(ctx); err != nil {
		return nil, err
	}
	return s.store.redacted(s.Folder, c.texts(ctx)), context.Cause(ctx)
}

// redacted is [Site.RedactedFiles] for some changed files of folder. A marker that is
// written while every value stays is the agent's own text, and harms nothing.
func (s Store) redacted(folder string, texts iter.Seq2[string, textPair]) (paths []string) {
	gainers := gainedMarker(texts)
	if len(gainers) == 0 || s.Filter == nil {
		return nil
	}
	filter := s.Filter(folder)
	losers := make(map[string][]string) // for each value, the files that have it less often
	for path, text := range texts {
		for _, value := range filter.ForFile(path, text.before).Secrets(text.before) {
			if strings.Count(text.after, value) < strings.Count(text.before, value) {
				losers[value] = append(losers[value], path)
			}
		}
	}
	balance := make(map[string]int)
	for _, text := range texts {
		for value := range losers {
			balance[value] += strings.Count(text.after, value) - strings.Count(text.before, value)
		}
	}
	for value, files := range losers {
		// A value may move to another file, unless the marker takes its place.
		if balance[value] < 0 || slices.ContainsFunc(files, func(path string) bool { return slices.Contains(gainers, path) }) {
			paths = slices.Concat(paths, files, gainers)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// gainedMarker returns the files that have a new line with the marker in it. A
// line that only moved with its file, to a new name, is not new.
func gainedMarker(texts iter.Seq2[string, textPair]) (paths []string) {
	marked := func(text string) (lines []string) {
		for line := range strings.Lines(text) {
			if strings.Contains(line, security.Redacted) {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
		return lines
	}
	gained, holders := make(map[string]int), make(map[string][]string)
	for path, text := range texts {
		if text.before != "" && strings.Count(text.after, security.Redacted) > strings.Count(text.before, security.Redacted) {
			paths = append(paths, path)
		}
		for _, line := range marked(text.before) {
			gained[line]--
		}
		for _, line := range marked(text.after) {
			gained[line]++
			holders[line] = append(holders[line], path)
		}
	}
	for line, files := range holders {
		if gained[line] > 0 {
			paths = append(paths, files...)
		}
	}
	return paths
}

type textPair struct{ before, after string }

// texts yields both contents of each suspect. What is no file, too large or
// unreadable counts as empty.
func (c *comparison) texts(ctx context.Context) iter.Seq2[string, textPair] {
	return func(yield func(string, textPair) bool) {
		for _, it := range c.suspects {
			var before, after []byte
			if was := it.wasFile; was != nil && was.Mode.IsRegular() && was.Stamp.Size <= maxText {
				before, _ = io.ReadAll(c.original(was))
			}
			if it.now != nil && it.now.Mode.IsRegular() && it.now.Size <= maxText {
				if file, err := c.open(it.path); err == nil {
					after, _ = io.ReadAll(io.LimitReader(file, maxText))
					file.Close()
				}
			}
			if ctx.Err() != nil || !yield(it.path, textPair{string(before), string(after)}) {
				return
			}
		}
	}
}
