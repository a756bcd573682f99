package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"roster/security"
	"roster/workspace"
)

// Read returns the entry's body as it is on disk now: sanitized, not redacted,
// and without front matter.
func (e *Entry) Read() (Content, error) {
	if e.origin == nil {
		return Content{}, fmt.Errorf("%s was not loaded from a file", e.ID)
	}
	var content Content
	var invalid error
	err := e.file.with(maxFileBytes, func(data []byte, _ fs.FileInfo) {
		content.Integrity = e.origin.integrity(e.Path, data)
		content.Text, invalid = e.format.prompt(decodeText(data), e.Name)
	})
	if err = errors.Join(err, invalid); err != nil {
		return Content{}, unreadable(e.Path, err)
	}
	content.Text = security.Sanitize(content.Text)
	return content, nil
}

// A readError names a file as its catalog does, and keeps the cause for errors.Is.
type readError struct {
	name string
	err  error
}

func unreadable(name string, err error) error { return &readError{name, err} }

func (e *readError) Error() string {
	return fmt.Sprintf("cannot read %q: %s", e.name, explain(e.err).cause)
}

func (e *readError) Unwrap() error { return e.err }

// Files lists the skill's files by their slash paths, sorted. Its main file is
// listed as SKILL.md, however it is spelled on disk. Dot-files are left out,
// and so is anything that ReadFile would refuse to open.
func (s *Skill) Files() ([]string, error) {
	files, _, err := s.files()
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.name
	}
	return names, err
}

type supportFile struct {
	name string
	at   location
	err  error // why it is not served
}

func (s *Skill) files() (served, refused []supportFile, err error) {
	if s.origin == nil {
		return nil, nil, fmt.Errorf("%s was not loaded from a file", s.ID)
	}
	visited := map[location]bool{}
	var visit func(dir location, prefix string) error
	visit = func(dir location, prefix string) error {
		if visited[dir] || strings.Count(prefix, "/") > maxDepth {
			return nil
		}
		visited[dir] = true
		entries, err := dir.tree.ReadDir(dir.name)
		for _, entry := range entries {
			name := entry.Name()
			if isDotted(name) || name == "node_modules" || name == "__pycache__" || strings.EqualFold(prefix+name, skillFile) {
				continue
			}
			file, mode := supportFile{name: prefix + name, at: dir.join(name)}, entry.Type()
			if isLink(entry) {
				file.at, mode, file.err = s.follow(file.at)
			}
			switch {
			case file.err != nil:
			case security.StripEscapes(name) != name || strings.ContainsAny(name, "\t\n"):
				file.err = workspace.ErrBadName
			case mode.IsDir():
				if _, encloses := workspace.Within(file.at.onDisk(), dir.onDisk()); encloses {
					file.err = workspace.ErrLinkLoop
				} else {
					file.err = visit(file.at, file.name+"/")
				}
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
	served = append(served, supportFile{name: skillFile, at: s.file})
	slices.SortFunc(served, func(a, b supportFile) int { return strings.Compare(a.name, b.name) })
	return served, refused, nil
}

// follow resolves any links in at. They may end in a source, in the skill's own
// tree, or beside the real SKILL.md if that is a link too.
func (s *Skill) follow(at location) (location, fs.FileMode, error) {
	target, info, err := at.resolve()
	if err != nil {
		if _, confined := at.tree.Stat(at.name); confined != nil {
			err = confined // it does not tell what exists outside
		}
		return at, 0, err
	}
	trees := append([]*tree{s.folder.tree}, s.origin.reach...)
	if strings.EqualFold(s.file.name, skillFile) {
		trees = append(trees, s.file.tree)
	}
	at, err = confine(target, info, trees...)
	return at, info.Mode(), err
}

// ReadFile returns one of the skill's text files, whole and sanitized. The error
// says if it is missing, binary, too large, a dot-file or outside the skill.
func (s *Skill) ReadFile(name string) (Content, error) {
	file, err := s.locate(name)
	if err != nil {
		return Content{}, unreadable(name, err)
	}
	var content Content
	var binary bool
	err = file.at.with(maxFileBytes, func(data []byte, _ fs.FileInfo) {
		text := decodeText(data)
		if binary = isBinary(file.name, text); !binary {
			content = Content{security.Sanitize(string(text)), s.origin.integrity(s.pathOf(file.name), data)}
		}
	})
	if binary {
		err = &fault{cause: "it is a binary file, not text"}
	}
	if err != nil {
		return Content{}, unreadable(name, err)
	}
	return content, nil
}

func (s *Skill) locate(name string) (file supportFile, err error) {
	file.name = path.Clean(name)
	switch {
	case s.origin == nil:
		return file, fs.ErrNotExist
	case !utf8.ValidString(name) || strings.ContainsAny(name, "\x00\\") || file.name == ".":
		return file, workspace.ErrBadName
	case !fs.ValidPath(file.name) || slices.Contains(strings.Split(name, "/"), ".."):
		return file, &fault{cause: "the path leads outside the skill's folder"}
	case strings.Contains("/"+file.name, "/."):
		return file, &fault{cause: "dot-files are never served"}
	case strings.EqualFold(file.name, skillFile):
		return supportFile{name: skillFile, at: s.file}, nil
	}
	if file.at = s.folder.join(file.name); file.at.tree.dir != "" {
		file.at, _, err = s.follow(file.at)
	}
	return file, err
}

// pathOf returns the source-relative path of one of the skill's files.
func (s *Skill) pathOf(name string) string {
	if name == skillFile {
		return s.Path
	}
	return path.Join(path.Dir(s.Path), name)
}

// isBinary takes text in an old encoding for text, so that it is filtered as such.
func isBinary(name string, data []byte) bool {
	if formatOf(name) == formatMarkdown {
		return false
	}
	return bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) && slices.ContainsFunc(data, func(c byte) bool { return c < '\t' })
}
