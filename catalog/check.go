package catalog

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
	"roster/catalog/internal/vfa"
	"roster/security"
	"roster/workspace"
	"roster/workspace/parallel"
)

// A Report is the outcome of [Store.Check].
type Report struct {
	// Problems are those of loading and the linter's own, by source and then by
	// file, after those of [Store.Unmatched].
	Problems []Problem
	// These count files: all that are served, and all others that a manifest lists.
	Verified, Modified, Unlisted int
	Aggregates                   []Aggregate
}

// An Aggregate says whether a manifest's checksum of one of its own lists is right.
type Aggregate struct {
	Source string `json:"source"`
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
}

// Check reads every file, and reports all that a catalog's author should fix:
// besides the problems of loading, unknown fields, dangling and shadowed ids,
// hidden characters, secrets, modified files and skills that cannot be exported.
// Whatever [Store.Trust] holds against an agent is a modified file or a skipped one here.
func (s *Store) Check(f *security.Filter) (report Report) {
	c := &checker{Pool: parallel.NewPool(), filter: f, logs: map[*origin]*problem.Log{}, trusted: map[sourceFile]bool{}}
	defer c.Stop()
	for _, o := range s.origins {
		c.logs[o] = &problem.Log{Name: o.Name, Remarks: slices.Concat(o.Problems, o.Remarks)}
		for _, file := range o.Promptless { // one that cannot be read was reported in loading
			_ = file.At.Read(scan.MaxFileBytes, func(data []byte, _ fs.FileInfo) error {
				c.lint(o, file.Path, "", file.Format, workspace.DecodeText(data))
				return nil
			})
		}
	}
	for _, e := range slices.Concat(s.agents.entries(), s.skills.entries(), s.rules.entries(), s.references.entries()) {
		c.Do(func() { c.entry(e) })
	}
	c.Wait() // an entry's file may also be one of a skill's, and is checked only once
	for _, skill := range s.Skills() {
		c.Do(func() { c.skill(skill) })
	}
	for _, agent := range s.Agents() {
		for _, file := range s.trustedFiles(agent) {
			c.trusted[file.sourceFile] = true
		}
	}
	c.Wait()
	report.Problems = slices.Clone(s.unmatched)
	for _, o := range s.origins {
		report.Aggregates = append(report.Aggregates, c.manifests(o)...)
		c.Wait()
		for _, p := range problem.Sorted(c.logs[o].Remarks) {
			p.Skipped = p.Skipped || c.trusted[sourceFile{o, p.File}] && o.vfa.Unreadable[p.File] != nil
			report.Problems = append(report.Problems, Problem(p))
		}
	}
	counts := map[any]int{}
	for _, integrity := range c.files.Range {
		counts[integrity]++
	}
	report.Verified, report.Modified, report.Unlisted = counts[Verified], counts[Modified], counts[Unlisted]
	return report
}

type checker struct {
	*parallel.Pool
	filter  *security.Filter
	logs    map[*origin]*problem.Log
	trusted map[sourceFile]bool // some agent's verdict depends on it
	files   sync.Map            // the Integrity of each sourceFile that has been checked
}

// file checks a file's integrity and then gives its text to lint, if that is not
// nil, unless it has been checked already. It returns any error in reading it.
func (c *checker) file(f sourceFile, entry string, at scan.Location, limit int64, lint func(text []byte)) error {
	if _, repeated := c.files.LoadOrStore(f, nil); repeated {
		return nil
	}
	integrity, err := f.origin.verify(f.path, at)
	if integrity == Modified && err == nil {
		c.logs[f.origin].Remark(f.path, entry, problem.New("modified: it does not match its checksum in the manifest",
			"restore the file, or generate the manifests again if the change is yours"))
	}
	if err == nil && lint != nil {
		err = at.Read(limit, func(data []byte, _ fs.FileInfo) error {
			lint(workspace.DecodeText(data))
			return nil
		})
	}
	if err == nil || integrity != Unlisted {
		c.files.Store(f, integrity)
	}
	return err
}

// knownByPlace are the secrets that only their surroundings show, and so in a
// catalog are nearly all examples. The others have a token's own shape.
var knownByPlace = []string{
	"labeled secret", "authorization header", "password in a URL", "password in a command", "password in a .netrc file", "secret in XML", "session cookie",
}

// inspect reports secrets, hidden characters and controls. entry is "" for a file that is no prompt.
func (c *checker) inspect(f sourceFile, entry string, text []byte) {
	if format.IsBinary(f.path, text) {
		return
	}
	for _, finding := range c.filter.Inspect(string(text)) {
		found := problem.At(finding.Line, finding.Detail, "remove it; it is not served as written")
		if finding.Kind == security.FindingSecret {
			found.Cause = "what looks like a secret (" + finding.Detail + ")"
			found.Fix = "replace it with a placeholder such as <your-token>, and revoke it if it is real; it is served as " + security.Redacted
		}
		if slices.Contains(knownByPlace, finding.Detail) {
			found.Minor = "passwords that may be examples"
		} else if finding.Kind == security.FindingControl && entry == "" {
			found.Minor = "control characters outside prompts"
		}
		c.logs[f.origin].Remark(f.path, entry, found)
	}
}

func (c *checker) entry(e *Entry) {
	log, f := c.logs[e.origin], sourceFile{e.origin, e.Path}
	if e.format == format.Text { // the prompt is in a file of its own
		if f.path = e.file.Name; e.file.Tree != e.origin.Root {
			f.path = e.file.OnDisk()
		}
	}
	err := c.file(f, e.ID, e.file, scan.MaxFileBytes, func(text []byte) {
		if !e.format.Private {
			c.inspect(f, e.ID, text)
		}
		c.lint(e.origin, e.Path, e.ID, e.format, text)
	})
	if err != nil {
		log.Remark(f.path, e.ID, err)
	}
}

func (c *checker) lint(o *origin, path, entry string, f *format.Format, text []byte) {
	if f.Lint == nil {
		return
	}
	if f.ParseAll != nil { // the file is not this entry's alone
		entry = ""
	}
	for _, found := range f.Lint(text, o.kind == kindVFA) {
		c.logs[o].Remark(path, entry, found)
	}
}

func (c *checker) skill(s *Skill) {
	served, refused, _ := s.files() // Export reports the error
	for _, file := range slices.Concat(served, refused) {
		f := sourceFile{s.origin, s.pathOf(file.name)}
		if file.err == nil && path.Base(file.name) != format.SkillFile { // which is checked as an entry
			file.err = c.file(f, "", file.at, maxExportBytes, func(text []byte) { c.inspect(f, "", text) })
		}
		if file.err != nil {
			c.logs[s.origin].Remark(f.path, "", file.err)
		}
	}
	if _, err := s.Export(c.filter); err != nil {
		c.logs[s.origin].Remark(s.Path, s.ID, problem.Prefix("the Skills extension cannot serve it: ", err))
	}
}

// manifests checks a VFA catalog's indexes, its aggregates, and the listed
// files that belong to no entry.
func (c *checker) manifests(o *origin) (aggregates []Aggregate) {
	if len(o.vfa.Manifests) == 0 {
		return nil
	}
	missing := func(name string) bool {
		_, err := o.at(name).Stat()
		return errors.Is(err, fs.ErrNotExist)
	}
	if missing(vfa.AssetManifest) {
		c.logs[o].Remark(vfa.AssetManifest, "", problem.New("it is missing, so a modified agent cannot be told from an unchanged one", "restore the manifest, or generate it"))
	}
	for _, name := range []string{vfa.AgentIndex, vfa.SkillIndex, vfa.RuleIndex, vfa.ReferenceIndex, vfa.RoleIndex} {
		if f := (sourceFile{o, name}); !missing(name) { // one that cannot be read was reported in loading
			_ = c.file(f, "", o.at(name), vfa.MaxIndexBytes, func(text []byte) { c.inspect(f, "", text) })
		}
	}
	for _, m := range o.vfa.Manifests {
		for _, a := range m.Aggregates {
			if aggregates = append(aggregates, Aggregate{o.Name, a.Name, a.OK}); !a.OK {
				c.logs[o].Remark(m.Name, "", problem.New("the aggregate checksum of "+a.Name+" does not match its list", "restore the manifest, or generate it again"))
			}
		}
		for _, listed := range m.Files {
			c.Do(func() {
				// The npm package leaves out whole trees, but nothing that an agent or a skill needs.
				if f := (sourceFile{o, listed.Path}); m.Name == vfa.SkillManifest || c.trusted[f] || !missing(f.path) {
					if err := c.file(f, "", o.at(f.path), 0, nil); err != nil {
						c.logs[o].Remark(f.path, "", err)
					}
				}
			})
		}
	}
	return aggregates
}
