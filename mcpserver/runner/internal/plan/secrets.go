package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"roster/security"
	"roster/workspace"
	"roster/workspace/changes"
)

// SecretsIn returns the filter for a run in folder, which knows the values in its
// project's settings files, as far as those lie in allowed folders. A coding CLI
// reads such files with its own tools, and may then repeat a value bare.
func (r *Rules) SecretsIn(folder string) *security.Filter {
	top, project := folder, r.projectTop(folder)
	for above := filepath.Dir(top); above != top && Within(project, above) && r.allows(above); above = filepath.Dir(top) {
		top = above
	}
	return r.Secrets().WithSettings(workspace.SettingsFiles(top, folder))
}

func (r *Rules) allows(path string) bool {
	return slices.ContainsFunc(r.Folders(), func(folder string) bool { return Within(folder, path) })
}

// cleanPatch cleans a patch's text by the whole files that it is cut from, since a
// hunk may begin below the label that shows a value to be secret. It returns the
// filter with the values added that the changed settings files have in other revisions.
func cleanPatch(filter *security.Filter, folder string, patch *changes.Patch) *security.Filter {
	stored := patch.Blobs
	patch.Blobs = nil
	filter = filter.WithSettings(func(yield func(name, text string) bool) {
		for _, blob := range stored {
			if security.IsSettingsFile(blob.Path) && !yield(blob.Path, string(workspace.DecodeText(blob.Content))) {
				return
			}
		}
	})
	patch.Text = filter.With(secretLines(append(filesAsTheyStand(folder, patch.Changes), stored...))...).CleanDiff(patch.Text)
	return filter
}

func filesAsTheyStand(folder string, changed []changes.Change) (files []changes.Blob) {
	root, err := workspace.Open(folder)
	if err != nil {
		return nil
	}
	defer root.Close()
	room := int64(16 << 20)
	for _, c := range changed {
		if data, err := root.ReadFile(c.Path, min(room, 1<<20)); err == nil && !c.Binary {
			room -= int64(len(data))
			files = append(files, changes.Blob{Path: c.Path, Content: data})
		}
	}
	return files
}

// secretLines returns the secrets in files, line by line.
func secretLines(files []changes.Blob) (lines []string) {
	const most = 2000 // a bundle of certificates has many more, and the base64 rule finds those
	for _, file := range files {
		for _, secret := range security.NewFilter().Secrets(string(file.Content)) {
			for line := range strings.SplitSeq(secret, "\n") {
				if len(lines) < most && !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
		}
	}
	return lines
}
