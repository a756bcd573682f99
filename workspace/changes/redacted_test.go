package changes

import (
	"slices"
	"strings"
	"testing"
)

func TestTheMarkerNeverReplacesARealValue(t *testing.T) {
	value := "q7Lm" + "Zx3K9v" + "B2tR"
	setting, shown := `DB_PASSWORD = "`+value+`"`+"\n", `DB_PASSWORD = "[REDACTED]"`+"\n"
	rest, scrubber := numbered(20, nil), `MASK = "[REDACTED]"`+"\n"
	for title, test := range map[string]struct {
		work files
		held []string
	}{
		"rewritten":          {files{"app.py": shown + rest + "more\n"}, []string{"app.py"}},
		"line moved":         {files{"app.py": rest, "db.py": shown}, []string{"app.py", "db.py"}},
		"moved and reworded": {files{"app.py": rest, "db.yaml": "pass: [REDACTED]\n"}, []string{"app.py", "db.yaml"}},
		"file moved":         {files{"app.py": gone, "main.py": shown + rest}, []string{"app.py", "main.py"}},
		"with a backup":      {files{"app.py": shown + rest, "app.py.orig": setting + rest}, []string{"app.py"}},
		"plain in settings":  {files{".env": "DB_PASSWORD=[REDACTED]\nA=1\n"}, []string{".env"}},

		"marker as text":         {files{"new.py": `print("[REDACTED]")` + "\n"}, nil},
		"marker beside a value":  {files{"app.py": setting + rest + `print("[REDACTED]")` + "\n"}, nil},
		"value removed":          {files{"app.py": rest}, nil},
		"value moved, and text":  {files{"app.py": gone, "main.py": setting + rest, "new.py": `print("[REDACTED]")` + "\n"}, nil},
		"old marker, value gone": {files{"app.py": rest, "log.py": gone, "lib/log.py": scrubber}, nil},
	} {
		t.Run(title, func(t *testing.T) {
			f := newFixture(t, files{"app.py": setting + rest, "log.py": scrubber, ".env": "DB_PASSWORD=purple-monkey-" + "dishwasher\n"})
			before := image(f.folder)
			r := f.begin(Propose)
			put(r.Dir, test.work)
			f.equal(get(r.RedactedFiles(t.Context())), test.held)

			set := r.finish(files{"other": "x\n"})
			for _, c := range set.Changes() {
				f.equal([]any{c.Path, c.Held != ""}, []any{c.Path, slices.Contains(test.held, c.Path)})
			}
			f.apply(set)
			f.has(f.folder, files{"other": "x\n"})
			o := f.options(Propose)
			o.Earlier = set
			followUp := f.beginWith(o)
			for _, path := range test.held {
				f.fails(set.Apply(t.Context(), path), "never applied")
				f.equal(image(f.folder)[path], before[path])
				f.equal(image(followUp.Dir)[path], before[path])
				f.contains(notes(set), path)
			}
			if test.held == nil {
				f.has(f.folder, test.work)
			}
		})
	}
}

func TestAMendedFileIsApplied(t *testing.T) {
	setting := `DB_PASSWORD = "` + "q7Lm" + "Zx3K9v" + "B2tR" + `"` + "\n"
	f := newFixture(t, files{"app.py": setting})
	r := f.begin(Propose)
	put(r.Dir, files{"app.py": `DB_PASSWORD = "[REDACTED]"` + "\n"})
	f.equal(get(r.RedactedFiles(t.Context())), []string{"app.py"})
	put(r.Dir, files{"app.py": setting + "more\n"})
	f.equal(get(r.RedactedFiles(t.Context())), []string{})
	set := r.finish(nil)
	f.apply(set)
	f.has(f.folder, files{"app.py": setting + "more\n"})

	var diff strings.Builder
	f.ok(set.Diff(t.Context(), &diff, "", f.store.Filter("").RedactLines))
	f.contains(diff.String(), "\n"+` DB_PASSWORD = "[REDACTED]"`+"\n+more\n")
}

func TestAMarkerFromAnotherFileNeverReplacesARealValue(t *testing.T) {
	setting, shown := `DB_PASSWORD = "`+"q7Lm"+"Zx3K9v"+"B2tR"+`"`+"\n", `DB_PASSWORD = "[REDACTED]"`+"\n"
	f := newFixture(t, files{"app.py": setting, "example.py": shown})
	f.apply(f.propose(files{"app.py": shown, "example.py": gone}))
	f.has(f.folder, files{"app.py": setting})
}
