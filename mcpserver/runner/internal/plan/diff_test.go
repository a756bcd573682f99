package plan

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"roster/workspace/changes"
)

func TestSecretsOfFilesComeFromWholeFiles(t *testing.T) {
	const password = "q7Zk2Xv" + "9R4mT8w"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.py"), []byte("password = (\n  '"+password+"')\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := secretsOfFiles(dir, []changes.Change{{Path: "gone.py"}, {Path: "a.py"}}); !slices.Equal(got, []string{password}) {
		t.Errorf("got %q", got)
	}
}
