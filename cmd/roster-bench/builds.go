package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"roster/security/sandbox"
)

// smallServer is a module whose test needs much of the standard library.
var smallServer = map[string]string{
	"go.mod": "module shop\n\ngo 1.22\n",
	"shop.go": `package shop

import "net/http"

func Greet(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }
`,
	"shop_test.go": `package shop

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestGreet(t *testing.T) {
	reply := httptest.NewRecorder()
	if Greet(reply, nil); reply.Code != http.StatusAccepted {
		t.Fatal(reply.Code)
	}
}
`,
}

// builds measures "go test" in a project's later runs, each with a copy at a new
// path, beside the same test outside the sandbox with a warm cache.
func (b *bench) builds() {
	base := filepath.Join(b.dir, "builds")
	defer os.RemoveAll(base)
	home, project := filepath.Join(base, "home"), filepath.Join(base, "home/shop")
	check(os.MkdirAll(project, 0o700))
	for name, content := range smallServer {
		check(os.WriteFile(filepath.Join(project, name), []byte(content), 0o600))
	}
	environ := []string{"HOME=" + home, "PATH=" + filepath.Join(b.tools, "sandbox/bin") + string(filepath.ListSeparator) + os.Getenv("PATH")}
	box, err := sandbox.Find(b.ctx, environ)
	if err != nil {
		check(skip("needs a sandbox"))
	}

	// inRun includes taking the caches and putting them away.
	inRun := func() time.Duration {
		run := must(os.MkdirTemp(base, "run"))
		f := sandbox.Folders{
			Copy: filepath.Join(run, "copy"), Real: project, Temp: must(os.MkdirTemp(run, "")), Home: home, Caches: filepath.Join(base, "caches"),
		}
		check(os.CopyFS(f.Copy, os.DirFS(project)))
		start := time.Now()
		sh := must(box.Open(f))
		var out strings.Builder
		status, err := sh.Run(b.ctx, "go test ./...", &out)
		check(sh.Close())
		if check(err); status != 0 || strings.Contains(out.String(), "(cached)") {
			check(fmt.Errorf("the test did not run and pass: %s", &out))
		}
		return time.Since(start)
	}
	outside := func() time.Duration {
		cmd := exec.CommandContext(b.ctx, "go", "test", "-count=1", "./...")
		cmd.Dir, cmd.Env = project, environ
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			check(fmt.Errorf("go test: %w: %s", err, out))
		}
		return time.Since(start)
	}

	first := inRun()
	for _, cache := range must(filepath.Glob(filepath.Join(base, "caches/*/home/.cache"))) { // this spares a second cold build
		check(os.CopyFS(filepath.Join(home, ".cache"), os.DirFS(cache)))
	}
	outside()
	const rounds = 5
	var later, warm []time.Duration
	for range rounds {
		later, warm = append(later, inRun()), append(warm, outside())
	}
	allowed := atMost(2+time.Second.Seconds()/median(warm).Seconds(), times) // twice, plus a second
	allowed.bound = float64(int(allowed.bound*100)) / 100
	b.table.compare("A project's first `go test`", "sandbox", first, "warm outside", median(warm), untargeted(times))
	b.table.compare("Its second run's", "sandbox", later[0], "warm outside", median(warm), allowed)
	b.table.compare("Its later runs', the median", "sandbox", median(later), "warm outside", median(warm), allowed)
}
