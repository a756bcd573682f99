package changes

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"roster/workspace/internal/git"
)

// Bounds on the versions that come with a patch.
const (
	maxBlobBytes  = 1 << 20
	maxBlobsInAll = 32 << 20
)

// A Blob is one whole version of a file.
type Blob struct {
	Path    string
	Content []byte
}

// readBlobs returns the versions that git's raw listing names, of those files whose lines changed.
func readBlobs(ctx context.Context, g *git.Git, listing string, changed []Change) ([]Blob, error) {
	shown := make(map[string]bool)
	for _, c := range changed {
		shown[c.Path] = !c.Binary && c.Added+c.Removed > 0
	}
	var ids, paths []string
	// An entry is ":MODE MODE ID ID STATUS" and a path, or two for a rename.
	for fields := strings.Split(listing, "\x00"); len(fields) > 2 && strings.HasPrefix(fields[0], ":"); {
		entry, names := strings.Fields(fields[0][1:]), fields[1:2]
		if strings.HasPrefix(entry[4], "R") {
			names = fields[1:3]
		}
		last := names[len(names)-1]
		for side, path := range []string{names[0], last} {
			if id := entry[2+side]; shown[last] && strings.HasPrefix(entry[side], "100") && strings.Trim(id, "0") != "" {
				ids, paths = append(ids, id), append(paths, path)
			}
		}
		fields = fields[1+len(names):]
	}
	if len(ids) == 0 {
		return nil, nil
	}

	var answer, wanted bytes.Buffer
	if err := g.Run(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), &answer, "cat-file", "--batch-check=%(objectsize)"); err != nil {
		return nil, err
	}
	var blobs []Blob
	room := maxBlobsInAll
	for i, line := range strings.SplitN(answer.String(), "\n", len(ids)) {
		if size, err := strconv.Atoi(strings.TrimSpace(line)); err == nil && size <= min(room, maxBlobBytes) {
			room -= size
			fmt.Fprintln(&wanted, ids[i])
			blobs = append(blobs, Blob{paths[i], make([]byte, size)})
		}
	}
	answer.Reset()
	if err := g.Run(ctx, &wanted, &answer, "cat-file", "--batch=%(objectname)"); err != nil {
		return nil, err
	}
	for _, blob := range blobs { // each is a line with its id, its content, and a line end
		_, _ = answer.ReadString('\n')
		copy(blob.Content, answer.Next(len(blob.Content)+1))
	}
	return blobs, nil
}
