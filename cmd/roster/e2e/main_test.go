package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// repoRoot is the root of the main module, seen from this package.
const repoRoot = "../../.."

// suiteDir holds what the tests share, and is removed after them.
var suiteDir string

func TestMain(m *testing.M) {
	if code, ran := rerunOffline(); ran {
		os.Exit(code)
	}
	var err error
	if suiteDir, err = os.MkdirTemp("", "roster-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(suiteDir)
	m.Run()
}

// onlyInFull skips a test that is too slow for CI, which runs with -short.
func onlyInFull(t *testing.T) {
	if testing.Short() {
		t.Skip("runs in `just e2e-full`")
	}
}

var buildRoster = sync.OnceValues(func() (string, error) {
	path := filepath.Join(suiteDir, "roster")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if out, err := exec.Command("go", "-C", repoRoot, "build", "-o", path, "./cmd/roster").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building roster: %w\n%s", err, out)
	}
	return path, nil
})

// rosterBinary returns the absolute path of the real binary, built once.
func rosterBinary(t testing.TB) string {
	t.Helper()
	path, err := buildRoster()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
