package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster/security"
	"roster/security/proc"
)

// A mount is one thing that bubblewrap puts into an empty file system.
type mount struct {
	option string // --bind, --ro-bind, --symlink, or --tmpfs for an empty folder
	source string
	at     string
	root   *os.Root // the source, if commands can write to it
	masks  string   // the at of the mount that this one hides a part of
}

// confineWithBubblewrap keeps to old options, since distributions lag.
func confineWithBubblewrap(sh *Shell, shares []share, _ string) (proc.Spec, error) {
	args := []string{"--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"}
	hidden := append(sh.hidden(), sockets(sh.folders.Copy, sh.folders.Temp, sh.home.Name())...)
	var made []mount
	for _, m := range sh.mounts(shares, hidden) {
		var parent mount
		for _, earlier := range slices.Backward(made) {
			if m.at == earlier.at || strings.HasPrefix(m.at, earlier.at+"/") {
				parent = earlier
				break
			}
		}
		rel, _ := security.Within(parent.at, m.at)
		var err error
		switch {
		case m.at == parent.at, parent.option == "--symlink", m.masks != "" && m.masks != parent.at:
			continue // something else is there
		case parent.option == "--ro-bind" && m.masks == "" && m.root == nil:
			continue // it is there already
		case parent.root == sh.copy && m.option == "--symlink":
			continue
		case parent.root != nil && m.option == "--symlink":
			err = makeLink(parent.root, rel, m.source)
		case parent.root != nil && m.masks == "":
			// Bubblewrap would follow a link that a command left on the way.
			err = makeMountPoint(parent.root, rel, isFolder(m.source))
		}
		if err != nil {
			return proc.Spec{}, err
		}
		made = append(made, m)
		if m.option == "--tmpfs" {
			args = append(args, m.option, m.at)
		} else if m.option != "--symlink" || parent.root == nil {
			args = append(args, m.option, m.source, m.at)
		}
		if m.root == sh.copy {
			args = append(args, pins(m, hidden)...)
		}
	}
	if sh.gitIndex != "" {
		args = append(args, "--ro-bind", sh.gitIndex, sh.folders.GitIndex)
	}
	for _, m := range made {
		if m.option == "--tmpfs" {
			args = append(args, "--remount-ro", m.at)
		}
	}
	return proc.Spec{Path: sh.sandbox.path, Args: append(args, "--remount-ro", "/", "/bin/sh")}, nil
}

// pins mounts each folder above a hidden part of m on itself. A mount point
// cannot be renamed, so that part stays where the next command's mask goes.
func pins(m mount, hidden []string) []string {
	var folders, args []string
	for _, path := range hidden {
		if rel, ok := security.Within(m.source, path); ok {
			folders = append(folders, parents(rel)...)
		}
	}
	slices.Sort(folders)
	for _, dir := range slices.Compact(folders) {
		args = append(args, "--bind", filepath.Join(m.source, dir), filepath.Join(m.at, dir))
	}
	return args
}

// mounts lists the mounts, outer ones first. Of two at one path the first counts.
func (sh *Shell) mounts(shares []share, hidden []string) []mount {
	f := sh.folders
	mounts := []mount{
		{option: "--bind", source: f.Copy, at: f.Real, root: sh.copy},
		{option: "--bind", source: sh.home.Name(), at: f.Home, root: sh.home},
		{option: "--bind", source: sh.tmp.Name(), at: "/tmp", root: sh.tmp},
	}
	for _, path := range sh.reads {
		mounts = append(mounts, mount{option: "--ro-bind", source: path, at: path})
	}
	for _, s := range shares {
		mounts = append(mounts, mount{option: "--ro-bind", source: s.source, at: filepath.Join(f.Real, s.place)})
	}
	mounts = slices.DeleteFunc(mounts, func(m mount) bool { return m.root == nil && slices.Contains(hidden, m.source) })
	var masks []mount
	for _, path := range hidden {
		for _, m := range mounts {
			rel, ok := security.Within(m.source, path)
			if !ok || rel == "." {
				continue
			}
			mask := mount{option: "--ro-bind", source: os.DevNull, at: filepath.Join(m.at, rel), masks: m.at}
			if isFolder(path) {
				mask.option = "--tmpfs"
			}
			masks = append(masks, mask)
		}
	}
	mounts = append(mounts, masks...)
	mounts = append(mounts, mount{option: "--symlink", source: f.Real, at: f.Copy})
	for _, path := range slices.Sorted(maps.Keys(sh.aliases)) {
		mounts = append(mounts, mount{option: "--symlink", source: sh.aliases[path], at: path})
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(len(a.at), len(b.at)) })
	return mounts
}

// sockets lists the Unix sockets that programs have bound outside the given
// folders. A read-only mount does not stop a connection to one.
func sockets(except ...string) []string {
	table, _ := os.ReadFile("/proc/net/unix") // without /proc, bubblewrap fails anyway
	var paths []string
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			paths = append(paths, "/"+path)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(resolve(slices.Compact(paths)), func(path string) bool { return insideAny(except, path) })
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
