package changes

import (
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"
)

// dependencyMarkers are files by which a folder of dependencies or caches is known under any name.
var dependencyMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg"}

func (l listing) marksDependencies() bool { return slices.ContainsFunc(dependencyMarkers, l.has) }

// A ruleFile is a .gitignore or a file of excludes. Dir is the folder that it
// governs, from the top of its repository.
type ruleFile struct{ Dir, Text string }

// rules are the ignore rules that hold in a folder. They are kept in the
// snapshot, so that later edits to a .gitignore do not change what is compared.
type rules struct {
	Outer    int        // the number of the rules that these add to, or 0
	Files    []ruleFile // weakest first
	Root     string     // the path in the working folder at which the repository is entered
	Prefix   string     // Root, from the top of the repository
	FoldCase bool

	once    sync.Once
	outer   *rules
	number  int // its place in the snapshot's list, from 1
	matcher *gitignore.Matcher
}

// inRepository returns a path in the working folder as the repository's top sees it.
func (r *rules) inRepository(path string) string {
	return strings.Trim(join(r.Prefix, strings.TrimPrefix(path[len(r.Root):], "/")), "/")
}

// ignores reports whether git would ignore path if it did not track it. Outside
// a repository r is nil, and nothing is ignored.
func (r *rules) ignores(path string, isDir bool) bool {
	if r == nil {
		return false
	}
	r.once.Do(func() {
		r.matcher = gitignore.New("")
		r.addTo(r.matcher)
	})
	return r.matcher.MatchPath(r.fold(r.inRepository(path)), isDir)
}

func (r *rules) addTo(matcher *gitignore.Matcher) {
	if r.outer != nil {
		r.outer.addTo(matcher)
	}
	for _, file := range r.Files {
		matcher.AddPatterns([]byte(r.fold(file.Text)), r.fold(file.Dir))
	}
}

func (r *rules) fold(text string) string {
	if r.FoldCase {
		return strings.ToLower(text)
	}
	return text
}
