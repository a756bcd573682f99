package project

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"roster/workspace/internal/git"
)

// Checkout makes into, a copy of dir, hold the files as diff leaves them, and ignored ones.
// That changes something only for "staged" and for a range, which do not end in the
// folder as it stands. It writes only regular files, and none for which skip is true.
func Checkout(ctx context.Context, dir, diff, into string, environ []string, skip func(name string) bool) error {
	compare := []string{"diff-files"}
	if _, to, isRange := strings.Cut(diff, ".."); isRange {
		compare = []string{"diff-index", "--end-of-options", cmp.Or(strings.TrimPrefix(to, "."), "HEAD")}
	} else if diff != "staged" {
		return nil
	}
	g, err := git.In(dir, environ)
	if err != nil {
		return err
	}
	options := []string{compare[0], "-z", "--raw", "--no-abbrev", "--relative", "--no-renames", "--ignore-submodules"}
	listing, err := g.Output(ctx, append(append(options, compare[1:]...), "--")...)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer root.Close()

	// A file that was never added would hide that the change lacks it.
	untracked, err := g.Output(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(untracked, func(r rune) bool { return r == 0 }) {
		if err := root.RemoveAll(path.Clean(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}

	var names []string
	var objects bytes.Buffer
	// Each entry is ":MODE MODE OBJECT OBJECT STATUS" and a name; the first of each pair is the wanted side.
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; fields = fields[2:] {
		entry, name := strings.Fields(fields[0]), fields[1]
		if skip(name) {
			continue
		}
		if err := root.RemoveAll(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if strings.HasPrefix(entry[0], ":100") {
			names = append(names, name)
			fmt.Fprintln(&objects, entry[2])
		}
	}
	contents, fromGit := io.Pipe()
	defer contents.Close()
	go func() { fromGit.CloseWithError(g.Run(ctx, &objects, fromGit, "cat-file", "--batch=%(objectsize)")) }()
	return writeBlobs(root, names, bufio.NewReader(contents))
}

// writeBlobs reads a size, that many bytes and a line break for each name.
func writeBlobs(root *os.Root, names []string, blobs *bufio.Reader) error {
	for _, name := range names {
		var size int64
		if _, err := fmt.Fscanln(blobs, &size); err != nil {
			return fmt.Errorf("git did not give %s: %w", name, err)
		}
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		file, err := root.Create(name)
		if err != nil {
			return err
		}
		_, err = io.CopyN(file, blobs, size)
		_, lineErr := blobs.Discard(1)
		if err := cmp.Or(err, lineErr, file.Close()); err != nil {
			return fmt.Errorf("writing %s: %w", name, err)
		}
	}
	return nil
}
