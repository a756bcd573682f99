package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
)

// maxListBytes bounds a list of refs or files. A few objects that refer to each
// other can stand for billions of files.
const maxListBytes = 32 << 20

type cappedBuffer struct {
	text strings.Builder
	left int
	full error
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.left -= len(p); b.left < 0 {
		return 0, b.full
	}
	return b.text.Write(p)
}

// The modes of a tree's entries.
const (
	modeFolder     = "040000"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

type treeEntry struct {
	mode, id, path string
	size           int64
}

// A tree is all that a commit holds, by paths from the repository's top.
type tree struct {
	entries    []treeEntry // each folder before its content
	byPath     map[string]treeEntry
	targets    map[string]string // of the links, by their ids
	submodules map[string]string // their addresses, by path
}

// readTree reads p's commit, or only p's folder if the whole is too much to list.
func (r *repo) readTree(ctx context.Context, p Pin) (*tree, error) {
	out := &cappedBuffer{left: maxListBytes, full: r.tooLarge()}
	list := []string{"ls-tree", "-r", "-t", "-l", "-z", p.Commit}
	err := r.git.Run(ctx, nil, out, list...)
	if out.left < 0 && p.Path != "" {
		out = &cappedBuffer{left: maxListBytes, full: r.tooLarge()}
		err = r.git.Run(ctx, nil, out, append(list, "--", ":(literal)"+p.Path)...)
	}
	if err != nil {
		return nil, err
	}
	t := &tree{byPath: map[string]treeEntry{".": {mode: modeFolder, path: "."}}, targets: map[string]string{}}
	var links []treeEntry
	for line := range strings.SplitSeq(out.text.String(), "\x00") {
		facts, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(facts); len(fields) == 4 && name != "." { // mode, kind, id, size
			size, _ := strconv.ParseInt(fields[3], 10, 64) // a folder has none
			e := treeEntry{fields[0], fields[2], name, size}
			t.entries, t.byPath[name] = append(t.entries, e), e
			if e.mode == modeLink && size <= maxTargetBytes && len(links) < r.limits.files {
				links = append(links, e)
			}
		}
	}
	t.submodules = r.submodules(ctx, p, t)
	return t, r.readBlobs(ctx, links, func(e treeEntry, content io.Reader) error {
		target, err := io.ReadAll(content)
		t.targets[e.id] = string(target)
		return err
	})
}

func (r *repo) tooLarge() error {
	return fmt.Errorf("%s is past the limit of %d MiB in %d files; choose a folder of it with --path", r.url, r.limits.bytes>>20, r.limits.files)
}

// readBlobs calls read with the content of each of the files.
func (r *repo) readBlobs(ctx context.Context, files []treeEntry, read func(treeEntry, io.Reader) error) error {
	if len(files) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, e := range files {
		ids.WriteString(e.id + "\n")
	}
	blobs, out := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		out.CloseWithError(r.git.Run(ctx, strings.NewReader(ids.String()), out, "cat-file", "--batch"))
	}()
	defer func() { blobs.Close(); <-ended }()
	in := bufio.NewReaderSize(blobs, 64<<10)
	for _, e := range files {
		if header, err := in.ReadString('\n'); header != fmt.Sprintf("%s blob %d\n", e.id, e.size) {
			return cmp.Or(err, fmt.Errorf("%s is damaged: %q is not a file", r.url, e.path))
		}
		content := &io.LimitedReader{R: in, N: e.size}
		if err := read(e, content); err != nil {
			return err
		}
		if _, err := in.Discard(int(content.N) + 1); err != nil {
			return err
		}
	}
	return nil
}

// The limits that Linux sets on links.
const (
	maxTargetBytes = 4096
	maxLinkHops    = 40
)

var (
	errNowhere = errors.New("a symbolic link that leads nowhere")
	errOutside = errors.New("a symbolic link that leads out of the repository")
	errLoop    = errors.New("a symbolic link that leads back to itself")
)

// resolve returns the file or folder that name leads to, as a checkout would have it.
func (t *tree) resolve(name string) (treeEntry, error) {
	at, ahead := t.byPath["."], strings.Split(name, "/")
	for hops := 0; len(ahead) > 0; {
		step := ahead[0]
		ahead = ahead[1:]
		if step == ".." && at.path == "." {
			return at, errOutside
		}
		next, found := t.byPath[path.Join(at.path, step)]
		switch target := t.targets[next.id]; {
		case !found || at.mode != modeFolder || next.mode == modeLink && target == "":
			return at, errNowhere
		case next.mode == modeSubmodule:
			return at, t.inSubmodule(next, path.Join(ahead...))
		case next.mode != modeLink:
			at = next
		case path.IsAbs(target):
			return at, errOutside
		case hops == maxLinkHops:
			return at, errLoop
		default:
			hops, ahead = hops+1, append(strings.Split(target, "/"), ahead...)
		}
	}
	return at, nil
}
