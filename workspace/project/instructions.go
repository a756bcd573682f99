// Package project reads what a project tells those who work in it: its
// instruction files, and its recent history.
//
// All of it is other people's raw text. The caller cleans it, and it grants nothing.
package project

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"roster/workspace"
)

const (
	maxFileBytes   = 1 << 20
	maxImportDepth = 5 // as in Claude Code and Gemini CLI
	maxTexts       = 100
)

// instructionFiles are the names under which coding assistants look for a folder's rules.
var instructionFiles = []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"}

// A Text is one instruction file, or one that such a file imports.
type Text struct {
	Path string // from the working folder, with slashes
	Body string
}

// Top returns the nearest folder, from dir upwards, that has a .git, or "".
func Top(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// Instructions returns the instruction files of each folder from top down to
// workdir, each followed by the files that it imports with "@path". Equal texts
// come once. It reads nothing outside top, and only files for whose absolute path,
// before and after links, mayRead is true. Unread are the instruction files that
// exist and could not be read.
func Instructions(top, workdir string, mayRead func(path string) bool) (texts []Text, unread []error) {
	below, inside := workspace.Within(top, workdir)
	root, err := workspace.Open(top)
	if err != nil {
		return nil, []error{err}
	}
	defer root.Close()
	if !inside {
		return nil, nil
	}
	r := reader{root: root, workdir: workdir, mayRead: mayRead, visited: map[string]bool{}}
	folders := []string{"."}
	for folder := filepath.ToSlash(below); folder != "."; folder = path.Dir(folder) {
		folders = slices.Insert(folders, 1, folder)
	}
	for _, folder := range folders {
		for _, name := range instructionFiles {
			if err := r.add(path.Join(folder, name), 0); err != nil {
				unread = append(unread, err)
			}
		}
	}
	return r.texts, unread
}

type reader struct {
	root    *workspace.Root
	workdir string
	mayRead func(string) bool
	visited map[string]bool
	texts   []Text
}

// add reads a file and its imports. A file that is absent or not allowed is passed over.
func (r *reader) add(name string, depth int) error {
	named := filepath.Join(r.root.Dir(), filepath.FromSlash(name))
	real, _ := filepath.EvalSymlinks(named)
	fromTop, inside := workspace.Within(r.root.Dir(), real)
	fromTop = filepath.ToSlash(fromTop)
	if real == "" || !inside || !r.mayRead(named) || !r.mayRead(real) || r.visited[real] || len(r.visited) == maxTexts ||
		slices.ContainsFunc(strings.Split(fromTop, "/"), workspace.IsVersionControl) {
		return nil
	}
	data, err := r.root.ReadFile(fromTop, maxFileBytes)
	if err != nil {
		return err
	}
	body := strings.TrimSpace(strings.ReplaceAll(string(workspace.DecodeText(data)), "\r\n", "\n"))
	if strings.ContainsRune(body, 0) {
		return &fs.PathError{Op: "read", Path: name, Err: errors.New("it is not text")}
	}
	r.visited[real] = true
	// An equal text in another folder still imports other files.
	if body != "" && !slices.ContainsFunc(r.texts, func(t Text) bool { return t.Body == body }) {
		shown, _ := filepath.Rel(r.workdir, real) // both are below the top
		r.texts = append(r.texts, Text{filepath.ToSlash(shown), body})
	}
	if depth < maxImportDepth {
		for _, imported := range imports(body) {
			if filepath.IsAbs(imported) {
				imported, _ = filepath.Rel(filepath.Dir(real), imported)
			}
			_ = r.add(path.Join(path.Dir(fromTop), filepath.ToSlash(imported)), depth+1) // "@name" need not mean a file
		}
	}
	return nil
}

// importPattern matches Markdown code, which imports nothing, or else an import.
var importPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)```.*?```|~~~.*?~~~|`[^`\n]*`|(?:^|[\\s(])@((?:\\\\ |[^\\s`])+)")
})

func imports(body string) (names []string) {
	for _, match := range importPattern().FindAllStringSubmatch(body, -1) {
		name, _, _ := strings.Cut(strings.ReplaceAll(match[1], `\ `, " "), "#")
		if name = strings.TrimRight(name, ".,;:!?)"); name != "" && utf8.ValidString(name) {
			names = append(names, name)
		}
	}
	return names
}
