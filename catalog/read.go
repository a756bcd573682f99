package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/security"
	"roster/workspace"
)

// Read returns the entry's body as it is on disk now: sanitized, not redacted,
// and without front matter.
func (e *Entry) Read() (Content, error) {
	if e.origin == nil {
		return Content{}, fmt.Errorf("%s was not loaded from a file", e.ID)
	}
	content, err := e.origin.content(e.Path, e.file, func(text []byte) (string, error) { return e.format.Prompt(text, e.Name) })
	return content, unreadable(e.Path, err)
}

// content reads the file with this source-relative name, and serves what pick takes from it.
func (o *origin) content(name string, at scan.Location, pick func(text []byte) (string, error)) (c Content, err error) {
	err = at.Read(scan.MaxFileBytes, func(data []byte, _ fs.FileInfo) error {
		text, err := pick(workspace.DecodeText(data))
		if err == nil {
			c.Text = security.Sanitize(text)
			c.Integrity, err = o.integrity(name, bytes.NewReader(data))
		}
		return err
	})
	return c, err
}

// unreadable names a file as its catalog does. It returns nil for nil.
func unreadable(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read %q: %w", name, problem.From(err))
}

// Files lists the skill's files by their slash paths, sorted, and reads none. Its
// main file is listed as SKILL.md, however it is spelled on disk. Dot-files are
// left out, and so is anything that ReadFile would refuse to open.
func (s *Skill) Files() (names []string, err error) {
	files, _, err := s.files()
	for _, file := range files {
		names = append(names, file.name)
	}
	return names, err
}

type skillFile struct {
	name string
	at   scan.Location
	err  error // why it is not served
}

func (s *Skill) files() (served, refused []skillFile, err error) {
	if s.origin == nil {
		return nil, nil, fmt.Errorf("%s was not loaded from a file", s.ID)
	}
	visited := map[scan.Location]bool{}
	var visit func(dir scan.Location, prefix string) error
	visit = func(dir scan.Location, prefix string) error {
		if visited[dir] || strings.Count(prefix, "/") > scan.MaxDepth {
			return nil
		}
		visited[dir] = true
		entries, err := dir.List()
		for _, entry := range entries {
			name := entry.Name()
			if scan.IsHidden(name) || workspace.IsDependencyFolder(name) || strings.EqualFold(prefix+name, format.SkillFile) {
				continue
			}
			file, mode := skillFile{name: prefix + name, at: dir.Join(name)}, entry.Type()
			if scan.IsLink(entry) {
				file.at, mode, file.err = s.follow(file.at)
			}
			switch {
			case file.err != nil:
			case security.StripEscapes(name) != name || strings.ContainsAny(name, "\t\n"):
				file.err = workspace.ErrBadName
			case mode.IsDir() && scan.IsLink(entry) && dir.IsWithin(file.at.OnDisk()):
				file.err = workspace.ErrLinkLoop
			case mode.IsDir():
				file.err = visit(file.at, file.name+"/")
			case mode.IsRegular():
				served = append(served, file)
			default:
				file.err = workspace.ErrNotRegular
			}
			if file.err != nil {
				refused = append(refused, file)
			}
		}
		return err
	}
	if err := visit(s.folder, ""); err != nil {
		return nil, nil, unreadable(path.Dir(s.Path), err)
	}
	served = append(served, skillFile{name: format.SkillFile, at: s.file})
	slices.SortFunc(served, func(a, b skillFile) int { return strings.Compare(a.name, b.name) })
	return served, refused, nil
}

// follow resolves any links in at. They may end in a source, in the skill's own
// tree, or beside the real SKILL.md if that is a link too.
func (s *Skill) follow(at scan.Location) (scan.Location, fs.FileMode, error) {
	own := []*scan.Tree{s.folder.Tree}
	if strings.EqualFold(s.file.Name, format.SkillFile) {
		own = append(own, s.file.Tree)
	}
	to, info, err := s.origin.Follow(at.OnDisk(), own...)
	if info == nil {
		_, confined := at.Stat() // its error does not tell what exists outside
		return at, 0, cmp.Or(confined, err)
	}
	return to, info.Mode(), err
}

// ReadFile returns one of the skill's text files, whole and sanitized. The error
// says if it is missing, binary, too large, a dot-file or outside the skill.
func (s *Skill) ReadFile(name string) (content Content, err error) {
	file := s.locate(name)
	if err = file.err; err == nil {
		content, err = s.origin.content(s.pathOf(file.name), file.at, func(text []byte) (string, error) {
			if format.IsBinary(file.name, text) {
				return "", errors.New("it is a binary file, not text")
			}
			return string(text), nil
		})
	}
	return content, unreadable(name, err)
}

func (s *Skill) locate(name string) skillFile {
	file := skillFile{name: path.Clean(name)}
	switch file.at = s.folder.Join(file.name); {
	case s.origin == nil:
		file.err = fs.ErrNotExist
	case !utf8.ValidString(name) || strings.ContainsAny(name, "\x00\\") || file.name == ".":
		file.err = workspace.ErrBadName
	case !fs.ValidPath(file.name) || slices.Contains(strings.Split(name, "/"), ".."):
		file.err = errors.New("the path leads outside the skill's folder")
	case strings.Contains("/"+file.name, "/."):
		file.err = errors.New("dot-files are never served")
	case strings.EqualFold(file.name, format.SkillFile):
		file.name, file.at = format.SkillFile, s.file
	case s.origin.kind != kindStarter:
		file.at, _, file.err = s.follow(file.at)
	}
	return file
}

// pathOf returns the source-relative path of one of the skill's files.
func (s *Skill) pathOf(name string) string {
	if name == format.SkillFile {
		return s.Path
	}
	return path.Join(path.Dir(s.Path), name)
}
