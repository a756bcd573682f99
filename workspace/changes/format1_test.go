package changes

import (
	"path/filepath"
	"testing"
)

func TestAProposalInFormat1GetsTheSameHolds(t *testing.T) {
	setting := `DB_PASSWORD = "` + "q7Lm" + "Zx3K9v" + "B2tR" + `"` + "\n"
	f := newRepository(t, files{".gitignore": "*.db\n", "app.py": setting, "dev.db": "rows\n", "a": "1\n"})
	set := f.propose(files{"app.py": `DB_PASSWORD = "[REDACTED]"` + "\n", "dev.db": "", "a": "2\n"})
	old := struct {
		*record
		State State `json:"state"`
	}{set.record, Proposed}
	old.Format = 1
	for i := range old.Changes {
		old.Changes[i].State, old.Changes[i].Hold = "", ""
	}
	must(writeJSON(filepath.Join(set.dir, recordFile), old))

	set = get(f.store.Open(t.Context(), set.dir))
	f.lists(set.Changes(), "modified a +1 -1", "modified app.py +1 -1 held", "modified dev.db +0 -1 held")
	f.apply(set)
	f.has(f.folder, files{"a": "2\n", "app.py": setting, "dev.db": "rows\n"})
	f.fails(set.Apply(t.Context(), "app.py"), "never applied")
	f.apply(set, "dev.db")
	f.has(f.folder, files{"dev.db": ""})
}
