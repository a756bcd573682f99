package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"roster/mcpserver/internal/params"
	"roster/workspace"
	"roster/workspace/protected"
)

var moveFileTool = builtIn[moveInput]("move_file", arrangesFile, "Move or rename a file or a folder in the working folder.")

type moveInput struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (in *moveInput) params() []params.Param {
	return []params.Param{
		{Name: "from", Value: &in.From, Kind: params.Path, Required: true, Description: "Its path, relative to the working folder"},
		{Name: "to", Value: &in.To, Kind: params.Path, Required: true, Description: "Its new path, which must not exist yet"},
	}
}

func (in *moveInput) subject() string { return in.From + " to " + in.To }

func (in *moveInput) run(ctx context.Context, b *Box) (string, error) {
	from, info, err := b.locateEntry(in.From)
	if err != nil {
		return "", err
	}
	target := in.To
	if strings.HasSuffix(target, "/") && !info.IsDir() {
		target += path.Base(from.rel)
	}
	to, existing, err := b.locateEntry(target)
	switch {
	case err == nil && (from.rel == to.rel || !strings.EqualFold(from.rel, to.rel) || !os.SameFile(info, existing)): // or only the case changes
		return "", fmt.Errorf("%s exists; give the whole new path, or delete what is there first", to.name)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case strings.HasPrefix(to.rel, from.rel+"/"):
		return "", fmt.Errorf("%s cannot be moved into itself", from.name)
	}
	if err := b.checkMove(ctx, from, to); err != nil {
		return "", err
	}
	return b.clean(fmt.Sprintf("Moved %s to %s.", from.name, to.name)), b.change(ctx, func(root *os.Root) error {
		if err := makeFolderFor(root, to.rel); err != nil {
			return err
		}
		err := root.Rename(from.rel, to.rel)
		if seen, ok := b.seen[from.rel]; ok && err == nil {
			b.seen[to.rel] = seen
		}
		return err
	})
}

// checkMove asks about each file that would move. One that the agent may not read
// stays where it is, since it could be read under its new name.
func (b *Box) checkMove(ctx context.Context, from, to place) error {
	owners, private := new(protected.Checker), b.private()
	return filepath.WalkDir(from.abs, func(abs string, entry fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil || entry.IsDir() {
			return err
		}
		below, _ := workspace.Within(from.abs, abs)
		old, now := from.join(below), to.join(below)
		if private.holds(old.abs) || private.holds(now.abs) {
			return errPrivate(old.name)
		}
		if err := b.checkReadable(old); err != nil {
			return err
		}
		if err := b.checkWritable(old, owners); err != nil {
			return err
		}
		return b.checkWritable(now, owners)
	})
}

var deleteFileTool = builtIn[deleteInput]("delete_file", arrangesFile, "Delete one file in the working folder.")

type deleteInput struct {
	Path string `json:"path"`
}

func (in *deleteInput) params() []params.Param { return []params.Param{pathParam(&in.Path)} }

func (in *deleteInput) subject() string { return in.Path }

func (in *deleteInput) run(ctx context.Context, b *Box) (string, error) {
	p, info, err := b.locateEntry(in.Path)
	if err != nil {
		return "", err
	}
	if err := b.checkWritable(p, new(protected.Checker)); err != nil {
		return "", err
	}
	err = b.change(ctx, func(root *os.Root) error { return root.Remove(p.rel) })
	if err != nil && info.IsDir() {
		return "", fmt.Errorf("%s is a folder; delete each file in it", p.name)
	}
	return b.clean(fmt.Sprintf("Deleted %s.", p.name)), err
}

// locateEntry is locate for a file that is moved or deleted, where a link stands for
// itself and not for what it leads to. The place is valid even if nothing is there.
func (b *Box) locateEntry(name string) (place, fs.FileInfo, error) {
	name = filepath.Clean(name)
	folder, err := b.locate(filepath.Dir(name))
	if base := filepath.Base(name); err != nil || base == "." || !filepath.IsLocal(base) {
		if _, err = b.locate(name); err == nil {
			err = errors.New("name something in the working folder, and not that folder itself")
		}
		return place{}, nil, err
	}
	p := folder.join(filepath.Base(name))
	if b.private().holds(p.abs) {
		return place{}, nil, errPrivate(p.name)
	}
	info, err := os.Lstat(p.abs)
	return p, info, err
}
