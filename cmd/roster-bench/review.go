package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// memberTime is how long the model takes to answer each member.
const memberTime = 10 * time.Second

// review measures the whole of `roster review` with three members that find
// nothing, so that there is no check, beside the time of one.
func (b *bench) review() {
	git, err := exec.LookPath("git")
	if err != nil {
		check(skip("needs git"))
	}
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			http.NotFound(w, r)
			return
		}
		time.Sleep(memberTime)
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"It is sound."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer model.Close()
	base := filepath.Join(b.dir, "review")
	defer os.RemoveAll(base)
	p := &project{bench: b, base: base, folder: filepath.Join(base, "project"), files: 1000}
	p.store.Environ = []string{"HOME=" + base, "PATH=" + filepath.Dir(git), "GIT_CONFIG_NOSYSTEM=1"}
	p.generate()
	for _, name := range []string{"main.tf", "orders.sql"} {
		check(os.WriteFile(filepath.Join(p.folder, name), []byte("new\n"), 0o644))
	}

	cmd := b.command(b.roster(), "review", "--runner", "openai", "--base-url", model.URL+"/v1", "--model", "slow")
	cmd.Dir, cmd.Env = p.folder, p.store.Environ
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil || strings.Count(string(output), "It is sound.") != 3 {
		check(fmt.Errorf("three members did not answer (%w):\n%s", err, output))
	}
	b.table.compare("A review by three members, in 1,000 files", "panel", time.Since(start), "one member", memberTime, atMost(1.2, times))
}
