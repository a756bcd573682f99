package workspace

import (
	"iter"
	"path"
	"strings"

	"roster/security"
)

// Bounds on the search for settings files, which every run waits for.
const (
	maxSettingsFolders   = 2000
	maxSettingsFileBytes = 256 << 10
	maxSettingsInAll     = 2 << 20
)

// SettingsFiles yields the path and the text of the settings files in dir,
// whether or not git ignores them. In a large folder it yields environment files
// and then those nearest the top, and stops. What cannot be read is left out.
func SettingsFiles(dir string) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		root, err := Open(dir)
		if err != nil {
			return
		}
		defer root.Close()
		room := maxSettingsInAll
		for _, name := range settingsNames(root) {
			data, err := root.ReadFile(name, int64(min(room, maxSettingsFileBytes)))
			if err != nil {
				continue
			}
			// Opening a file costs as much as reading a few hundred bytes.
			if room -= len(data) + 256; !yield(name, string(DecodeText(data))) || room <= 0 {
				return
			}
		}
	}
}

func settingsNames(root *Root) []string {
	var environments, others []string
	folders := []string{"."}
	for i := 0; i < min(len(folders), maxSettingsFolders); i++ {
		entries, _ := root.ReadDir(folders[i])
		for _, entry := range entries {
			switch name := path.Join(folders[i], entry.Name()); {
			case entry.IsDir():
				if !IsVersionControl(entry.Name()) && !IsDependencyFolder(entry.Name()) {
					folders = append(folders, name)
				}
			case !security.IsSettingsFile(name):
			case strings.Contains(entry.Name(), ".env"):
				environments = append(environments, name)
			default:
				others = append(others, name)
			}
		}
	}
	return append(environments, others...)
}
