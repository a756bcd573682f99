package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The browser's tests are JavaScript, in view. With ROSTER_SCREENSHOTS set to a
// folder, they also save each state there, light and dark, narrow and wide.
func TestViewInInspector(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.setenv("PLAYWRIGHT="+tool(t, "npm/playwright/node_modules/playwright-core"), "INSPECTOR="+npmTool(t, "inspector", "mcp-inspector"))
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	s.setenv("CHROMIUM="+chromium, "ROSTER="+rosterBinary(t), "SCREENSHOTS="+os.Getenv("ROSTER_SCREENSHOTS"))
	tests, err := filepath.Abs("view/view.test.mjs")
	if err != nil {
		t.Fatal(err)
	}
	t.Log(s.run(tool(t, "node/bin/node"), "--test-reporter=spec", tests))
}
