package remote

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/security/proc"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func fakeToken() string { return "gh" + "p_" + strings.Repeat("a1B2c3", 6) }

// A fixture is a user with an empty home, and a repository for them to fetch.
type fixture struct {
	*testing.T
	Store
	home, upstream string
	environ        []string
	limits         limits
}

func newFixture(t *testing.T, initArgs ...string) *fixture {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Parallel()
	f := &fixture{T: t, home: t.TempDir(), upstream: t.TempDir(), limits: defaultLimits}
	f.Store = Store{LockFile: filepath.Join(f.home, "config", "catalogs.lock"), Dir: filepath.Join(f.home, "state")}
	f.environ = []string{"HOME=" + f.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0"}
	f.git("", append([]string{"init", "--bare", "--initial-branch=main"}, initArgs...)...)
	return f
}

// git runs a command in the upstream repository.
func (f *fixture) git(stdin string, args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"--git-dir", f.upstream, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = f.upstream, f.environ, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("git %v: %v: %s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// commit makes files all that a branch holds, and returns the commit.
func (f *fixture) commit(branch string, files map[string]string) string {
	script := "commit refs/heads/" + branch + "\ncommitter Test <test@example.com> 0 +0000\ndata 0\n"
	if parent := f.git("", "for-each-ref", "--format=%(objectname)", "refs/heads/"+branch); parent != "" {
		script += "from " + parent + "\ndeleteall\n"
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		script += fmt.Sprintf("M 100644 inline %s\ndata %d\n%s\n", name, len(files[name]), files[name])
	}
	f.git(script, "fast-import", "--quiet")
	return f.git("", "rev-parse", "refs/heads/"+branch)
}

func (f *fixture) begin() *Change {
	c := get(f.Begin(f.Context(), f.environ, func() { f.Error("another change is open") }))
	c.limits = f.limits
	return c
}

// install makes the repository at address the store's only catalog.
func (f *fixture) install(address, ref, folder string) (Catalog, error) {
	c := f.begin()
	defer c.Close()
	pin, err := c.Locate(f.Context(), get(ParseAddress(address, f.home)), ref, folder)
	if err != nil {
		return Catalog{}, err
	}
	pin.Name = "test"
	fetched, err := c.Fetch(f.Context(), pin)
	if err == nil {
		err = c.Commit([]Catalog{fetched})
	}
	installed := pin.in(f.folder(pin))
	installed.LeftOut = fetched.LeftOut
	return installed, err
}

// filesIn returns the content of each file below dir, by its slash path.
func filesIn(dir string) map[string]string {
	files := map[string]string{}
	must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(get(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	}))
	return files
}

func (f *fixture) wantFiles(c Catalog, want map[string]string) {
	f.Helper()
	if got := filesIn(c.Dir); !maps.Equal(got, want) {
		f.Errorf("got the files %q, want %q", got, want)
	}
}
