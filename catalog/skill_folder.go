package catalog

import (
	"bytes"
	"io/fs"

	"roster/catalog/internal/format"
	"roster/workspace"
)

// maxRawBytes allows for a skill's fonts, templates and data files.
const maxRawBytes = 32 << 20

// A RawFile is one of a skill's files as it is on disk, not sanitized.
type RawFile struct {
	Data       []byte
	Binary     bool
	Executable bool
	Integrity  Integrity
}

// ReadRaw is ReadFile for a copy that programs will use: it takes binary files too.
func (s *Skill) ReadRaw(name string) (raw RawFile, err error) {
	file := s.locate(name)
	if err = file.err; err == nil {
		err = file.at.Read(maxRawBytes, func(data []byte, info fs.FileInfo) (err error) {
			raw = RawFile{Data: bytes.Clone(data), Binary: format.IsBinary(file.name, workspace.DecodeText(data)), Executable: info.Mode()&0o100 != 0}
			raw.Integrity, err = s.origin.integrity(s.pathOf(file.name), bytes.NewReader(data))
			return err
		})
	}
	return raw, unreadable(name, err)
}

// Folder returns the skill's folder on disk, or "" for a skill that is built in.
func (s *Skill) Folder() string {
	if s.origin == nil || s.folder.Tree.Root == nil {
		return ""
	}
	return s.folder.OnDisk()
}
