package workspace

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "256", "rapid.nofailfile": "true"} {
		must(flag.Set(name, value)) // the command line, parsed later, wins
	}
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// folder returns a new folder, without links in its path, that holds the named
// files. Each file's content is its name.
func folder(t *testing.T, names ...string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(err)
	for _, name := range names {
		put(dir, name, name)
	}
	return dir
}

func put(dir, name, text string) {
	file := filepath.Join(dir, name)
	must(os.MkdirAll(filepath.Dir(file), 0o755))
	must(os.WriteFile(file, []byte(text), 0o644))
}
