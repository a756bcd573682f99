package catalog

import (
	"io/fs"

	"roster/catalog/internal/scan"
	"roster/workspace/parallel"
)

// tellSkillsApart adds a skill's other files to its checksum where its SKILL.md
// is the same as another's, since only then is it worth reading them.
func tellSkillsApart(origins []*origin) {
	count := map[uint64]int{}
	for _, o := range origins {
		for _, item := range o.Items[scan.Skill] {
			count[item.Checksum]++
		}
	}
	pool := parallel.NewPool()
	defer pool.Stop()
	for _, o := range origins {
		for _, item := range o.Items[scan.Skill] {
			if count[item.Checksum] > 1 {
				pool.Do(func() {
					item.Checksum += newSkill(Entry{Path: item.Path, origin: o, file: item.File}, item).filesChecksum()
				})
			}
		}
	}
}

// filesChecksum covers the names and bytes of the files that the skill serves. One
// that is too large to serve, or cannot be read, counts by its name.
func (s *Skill) filesChecksum() (sum uint64) {
	files, _, _ := s.files()
	for _, file := range files {
		var content uint64
		_ = file.at.Read(maxExportBytes, func(data []byte, _ fs.FileInfo) error {
			content = scan.ChecksumBytes(data)
			return nil
		})
		sum += scan.Checksum([...]uint64{scan.Checksum(file.name), content})
	}
	return sum
}
