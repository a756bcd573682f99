package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"

	json "github.com/goccy/go-json"

	"roster/catalog/internal/export"
	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/security"
	"roster/workspace"
)

// The limits of the MCP Skills extension.
const (
	maxExportFiles = 512
	maxExportBytes = 16 << 20
)

// An Export is a skill in the form that the MCP Skills extension serves.
type Export struct {
	Name        string          // conforming, but not unique among skills
	FrontMatter json.RawMessage // the header of the served SKILL.md, as a JSON object
	Files       []ExportFile    // sorted by path
}

// An ExportFile holds the bytes to serve, and so to take the digest of.
type ExportFile struct {
	Path string
	Data []byte
	Text bool // Data is UTF-8 and has been cleaned; otherwise it is as on disk
}

// Export reads the whole skill, and makes it conform to the Agent Skills
// specification. A header that already does is served as written. Otherwise
// the name becomes a slug, a long description is shortened, and hooks are
// dropped; the author's other keys stay. The error says what stands in
// the way.
func (s *Skill) Export(f *security.Filter) (Export, error) {
	files, _, err := s.files()
	if err != nil {
		return Export{}, err
	}
	if len(files) > maxExportFiles {
		return Export{}, problem.New(fmt.Sprintf("it has %d files, and the limit is %d", len(files), maxExportFiles), "split it into smaller skills")
	}
	skill := Export{Name: cmp.Or(export.Name(s.localID()), export.Name(path.Base(path.Dir(s.Path))))}
	total := 0
	for _, file := range files {
		out := ExportFile{Path: file.name}
		err := file.at.Read(maxExportBytes, func(data []byte, _ fs.FileInfo) (err error) {
			text := workspace.DecodeText(data)
			switch out.Text = !format.IsBinary(file.name, text); {
			case file.name == format.SkillFile:
				out.Data, skill.FrontMatter, err = export.Conform(text, skill.Name, cmp.Or(s.Summary, s.Name), f)
			case out.Text:
				out.Data = []byte(f.Clean(security.Sanitize(string(text))))
			default:
				out.Data = bytes.Clone(data)
			}
			return err
		})
		if err != nil {
			return Export{}, unreadable(file.name, err)
		}
		if total += len(out.Data); total > maxExportBytes {
			return Export{}, problem.New(fmt.Sprintf("its files are over the limit of %d MiB", maxExportBytes>>20), "remove the largest files")
		}
		skill.Files = append(skill.Files, out)
	}
	return skill, nil
}
