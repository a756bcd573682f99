package workspace

import (
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"roster/security"
)

// Bounds on the search for settings files, which every run waits for.
const (
	maxSettingsFolders   = 2000
	maxSettingsFileBytes = 256 << 10
	maxSettingsInAll     = 2 << 20
)

// SettingsFiles yields the path from dir and the text of the settings files in
// dir, and then in the rest of top, which is dir or a folder above it. It does
// not matter whether git ignores them. In a large folder it yields environment
// files and then the nearest, and stops. What cannot be read is left out.
func SettingsFiles(top, dir string) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		root, err := Open(top)
		if err != nil {
			return
		}
		defer root.Close()
		own, _ := filepath.Rel(top, dir) // one holds the other
		own = filepath.ToSlash(own)
		way := []string{own}
		for folder := own; folder != "."; folder = path.Dir(folder) {
			way = append(way, path.Dir(folder))
		}
		for _, folders := range [][]string{way[:1], way[1:]} {
			room := maxSettingsInAll
			for _, file := range findSettings(root, folders, way) {
				data, err := root.ReadFile(file.inTop, int64(min(room, maxSettingsFileBytes)))
				if err != nil {
					continue
				}
				if !yield(file.fromDir, string(DecodeText(data))) {
					return
				}
				// Opening a file costs as much as reading a few hundred bytes.
				if room -= len(data) + 256; room <= 0 {
					break
				}
			}
		}
	}
}

// A settingsFile has two paths. That from the run's folder says what kind of
// file it is, so that the folder's own name, such as "messages", does not.
type settingsFile struct{ inTop, fromDir string }

// findSettings searches folders and what is below them, except the folders of
// way, which leads from the run's folder up to the root.
func findSettings(root *Root, folders, way []string) []settingsFile {
	var environments, others []settingsFile
	folders = slices.Clone(folders)
	for i := 0; i < len(folders) && i < maxSettingsFolders; i++ { // folders grows
		entries, _ := root.ReadDir(folders[i])
		fromDir, _ := filepath.Rel(way[0], folders[i]) // both are in root
		for _, entry := range entries {
			switch file := (settingsFile{path.Join(folders[i], entry.Name()), path.Join(filepath.ToSlash(fromDir), entry.Name())}); {
			case entry.IsDir():
				if !IsVersionControl(entry.Name()) && !IsDependencyFolder(entry.Name()) && !slices.Contains(way, file.inTop) {
					folders = append(folders, file.inTop)
				}
			case !security.IsSettingsFile(file.fromDir):
			case strings.Contains(entry.Name(), ".env"):
				environments = append(environments, file)
			default:
				others = append(others, file)
			}
		}
	}
	return append(environments, others...)
}
