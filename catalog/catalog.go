// Package catalog loads agents and skills from VFA catalogs, cloned
// collections, plugins and the folders of coding hosts.
//
// A [Store] is one immutable snapshot. Loading never fails: a bad file or entry
// becomes a [Problem], and the rest is served. Only metadata is kept in memory;
// [Entry.Read] goes to the disk. Text is sanitized here but not redacted, which
// is left to the place where it leaves the process. Nothing that a file
// declares, such as a hook or an MCP server, is ever acted on.
package catalog

import (
	"slices"
	"strconv"
	"strings"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/tidy"
	"roster/security/permit"
)

// An Entry is what agents, skills and documents have in common.
type Entry struct {
	ID            string
	Name          string
	Summary       string // for showing: one line, without examples
	Description   string // for searching: the whole text
	Provider      string
	Source        string
	Path          string // of its file, relative to the source, with slashes
	Lifecycle     string
	SecurityNotes string
	Harnesses     []string
	Keywords      []string
	OfficialDocs  []string
	PersonOnly    bool // only a person may start it, so it is never suggested; such an agent is guarded

	origin *origin
	file   scan.Location
	format *format.Format
}

// Qualified returns the id in a form that starts with the source's name. It
// goes on meaning this entry when a source of higher precedence is added.
func (e *Entry) Qualified() string {
	if strings.Contains(e.ID, ":") {
		return e.ID
	}
	return e.Source + ":" + e.ID
}

// localID is the id without its qualifiers.
func (e *Entry) localID() string { return e.ID[strings.LastIndexByte(e.ID, ':')+1:] }

func (e *Entry) entry() *Entry { return e }

// An Agent is a specialist's prompt.
type Agent struct {
	Entry
	Roles    []string
	Guarded  bool   // by its catalog or the operator: a person must agree to each run
	ReadOnly bool   // its definition allows no writing
	NoShell  bool   // its definition allows no shell; a narrowed one, such as Bash(git log:*), is still a shell
	Router   bool   // a maestro: it hands tasks to other agents
	Model    string // as written, in its own host's vocabulary
	// Tools are those that its file names, as written. They are nil if it has no
	// list, and so may use any, and empty if its list is.
	Tools  []string
	Limits permit.Limits // its file's path rules and turn limit, and the tools that it may be lent

	ignored  tidy.Names
	links    []SkillLink       // all but those through plugins
	unlinked []format.SkillRef // the skills that it names and that were not found
	plugins  []*scan.Plugin
}

// Asks says what the agent's Tools name: a shell or another way to run commands,
// a tool that edits files, those for the web, and the others, such as MCP servers and
// sub-agents. Tools for reading, searching and bookkeeping are not among those,
// and "*" names nothing. NoShell and ReadOnly may deny what is named.
func (a *Agent) Asks() (shell, write bool, web, others []string) { return format.Asks(a.Tools) }

// Ignored returns what the agent's file declares and Roster does not use, such as
// hooks or a temperature: a key as written, or a key with the part that is unused.
func (a *Agent) Ignored() []string { return a.ignored.List() }

// A Skill is a folder of instructions and supporting files.
type Skill struct {
	Entry

	folder  scan.Location
	usedBy  []*Agent // all but those through plugins
	plugins []*scan.Plugin
}

// Link says why a skill belongs to an agent.
type Link string

// The kinds of Link, strongest first. A skill linked in several ways has the strongest.
const (
	LinkDeclared   Link = "declared"   // the agent lists it
	LinkRequired   Link = "required"   // the agent's prompt gives its path
	LinkConvention Link = "convention" // its id is the agent's, less "-agent"
	LinkPlugin     Link = "plugin"     // they come in the same plugin
)

// A SkillLink is one of an agent's skills.
type SkillLink struct {
	Skill *Skill
	Link  Link
}

// A Role bundles the agents and skills for a job. The lists are sorted ids, all
// of which resolve.
type Role struct {
	ID, Label, Description string
	Agents, Skills         []string

	source string
}

// A Document is a rule or an MCP reference.
type Document struct {
	Entry
	Details []Detail
}

// A Detail is a named fact about a Document, such as its vendor.
type Detail struct{ Name, Value string }

// A Count is the number of entries with one provider or harness.
type Count struct {
	Name           string
	Agents, Skills int
}

// A Source is a place that entries came from. An entry found in several is
// counted in the first.
type Source struct {
	Name           string
	Kind           string // vfa, folder, host or starter
	Dir            string
	Agents, Skills int
}

const (
	kindVFA     = "vfa"
	kindFolder  = "folder"
	kindHost    = "host"
	kindStarter = "starter"
)

// Content is text read from disk.
type Content struct {
	Text      string
	Integrity Integrity // of the very bytes that Text came from
}

// Integrity compares a file with the manifests of its VFA catalog.
type Integrity string

// The results of the comparison.
const (
	Verified Integrity = "verified" // equal, but perhaps for its line ends
	Modified Integrity = "modified"
	Unlisted Integrity = "unlisted" // no manifest covers it
)

// A Problem is something wrong with a source, a file or an entry. It has the
// fields Source, File, Line, Entry, Cause, Mend (how to fix it), Skipped, and
// Minor, which names the kind of a problem that is seldom worth fixing.
type Problem problem.Problem

// String returns the problem on one line.
func (p Problem) String() string {
	if p.Line > 0 {
		p.File += ":" + strconv.Itoa(p.Line)
	}
	text := strings.Join(slices.DeleteFunc([]string{p.Source, p.File, p.Entry, p.Cause}, func(part string) bool { return part == "" }), ": ")
	if p.Mend != "" {
		text += " (mend: " + p.Mend + ")"
	}
	return text
}
