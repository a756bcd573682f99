package cli

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/bridge"
	"roster/mcpserver/runner/internal/toolbox"
	"roster/security"
	"roster/security/proc"
)

func TestMain(m *testing.M) {
	proc.Supervise()
	switch append(os.Args, "")[1] {
	case "fake-cli":
		os.Exit(fakeCLI(os.Args[2], os.Args[3:]))
	}
	m.Run()
}

// A script is what the fake CLI does.
type script struct {
	Stdout, Stderr string
	Version        string // for --version; the fixture's if empty
	Config         string // for `debug config`
	Usage          string // for --usage-output-file
	Exit           int
	Hang           bool
}

// A launch is how the fake CLI was started.
type launch struct {
	Args, Env []string
	Stdin     string
}

func (l launch) getenv(name string) string { return proc.Getenv(l.Env, name) }

// option returns the argument after flag, or "".
func (l launch) option(flag string) string {
	if i := slices.Index(l.Args, flag); i >= 0 {
		return l.Args[i+1]
	}
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fakeCLI(dir string, args []string) int {
	s, _ := decode[script](must(os.ReadFile(filepath.Join(dir, "script"))))
	if slices.Contains(args, "--version") {
		must(0, os.WriteFile(filepath.Join(dir, "version"), []byte(strings.Join(args, " ")), 0o600))
		os.Stdout.WriteString(s.Version)
		if s.Version != "" {
			return 0
		}
	}
	l := launch{args, os.Environ(), string(must(io.ReadAll(os.Stdin)))}
	if args[0] == "debug" {
		must(0, os.WriteFile(filepath.Join(dir, "query"), must(json.Marshal(l)), 0o600))
		if must(os.Stdout.Stat()).Mode()&os.ModeNamedPipe != 0 { // as opencode 1.18.30 does
			s.Config = s.Config[:min(len(s.Config), 1<<16)]
		}
		os.Stdout.WriteString(s.Config)
		return 0
	}
	must(0, os.WriteFile(filepath.Join(dir, "launch"), must(json.Marshal(l)), 0o600))
	if path := l.option("--usage-output-file"); path != "" {
		must(0, os.WriteFile(path, []byte(s.Usage), 0o600))
	}
	os.Stderr.WriteString(s.Stderr)
	os.Stdout.WriteString(s.Stdout)
	if s.Hang {
		time.Sleep(time.Hour)
	}
	return s.Exit
}

// A fixture is a runner of one kind whose program is the fake CLI.
type fixture struct {
	t      *testing.T
	name   string // a key of clis
	dir    string
	config backend.Config
	host   backend.Host
	job    backend.Job
	tools  toolbox.Options
}

func newFixture(t *testing.T, name string) *fixture {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	f := &fixture{t: t, name: name, dir: dir}
	f.config = backend.Config{Kind: clis[name].kind.name, Command: []string{must(os.Executable()), "fake-cli", dir}}
	f.host = backend.Host{HomeDir: filepath.Join(dir, "home"), Environ: []string{"GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + dir}}
	f.job = backend.Job{Brief: "The brief.", Task: "The task.", Workdir: filepath.Dir(f.write("work/note.txt", ""))}
	f.job.Bridge = bridge.Address{Program: "/bin/it's", Socket: "a ${b} {env:c}"}
	f.tools.OwnFileTools = clis[name].kind.ownFileTools
	return f
}

func (f *fixture) write(name, content string) string {
	path := filepath.Join(f.dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (f *fixture) setenv(pairs ...string) { f.host.Environ = append(f.host.Environ, pairs...) }

// private returns a file that the last run wrote in its private folder.
func (f *fixture) private(name string) string {
	return string(must(os.ReadFile(filepath.Join(f.job.TempDir, name))))
}

// A result is a Sink, and all else that came of a run.
type result struct {
	launch
	err   error
	turns []string
	calls []backend.ToolCall
	usage backend.Usage
	notes []string
	state json.RawMessage

	filter *security.Filter
	raw    string
	held   bool
}

// run does what the manager does around a back end.
func (f *fixture) run(s script) *result {
	f.t.Helper()
	s.Config, s.Version = cmp.Or(s.Config, "{}"), cmp.Or(s.Version, clis[f.name].version)
	f.write("script", string(must(json.Marshal(s))))
	b, err := newBackend(f.config, f.host)
	if err != nil {
		f.t.Fatal(err)
	}
	f.job.TempDir = f.t.TempDir()
	f.job.Env = security.ChildEnv(f.host.Environ, b.KeepEnv()...)
	f.job.Filter = security.NewFilter(b.Secrets()...)
	f.tools.Dir, f.tools.Edit, f.tools.Filter = f.job.Workdir, f.job.Edit, f.job.Filter
	f.job.Tools = must(toolbox.Open(f.tools))
	defer f.job.Tools.Close()
	r := &result{filter: f.job.Filter}
	r.err = b.Run(f.t.Context(), &f.job, r)
	data, _ := os.ReadFile(filepath.Join(f.dir, "launch")) // none if the run was refused
	r.launch, _ = decode[launch](data)
	return r
}

// succeed runs a recorded session in which the model only answers.
func (f *fixture) succeed() *result {
	f.t.Helper()
	r := f.run(recorded(f.t, f.name, "text"))
	if r.err != nil {
		f.t.Fatal(r.err)
	}
	return r
}

func (r *result) Text(raw string) { r.raw += raw }

func (r *result) HoldTurn() { r.held = true }

func (r *result) EndTurn() backend.Turn {
	stream := r.filter.NewStream(security.StreamOptions{HoldTurn: r.held})
	text := stream.Write(r.raw) + stream.Close()
	r.turns, r.raw, r.held = append(r.turns, text), "", false
	return backend.Turn{Text: text, Calls: stream.Calls()}
}

func (r *result) AddUsage(u backend.Usage) {
	r.usage.InputTokens += u.InputTokens
	r.usage.OutputTokens += u.OutputTokens
	r.usage.CostUSD += u.CostUSD
}

func (r *result) ToolCall(call backend.ToolCall) { r.calls = append(r.calls, call) }
func (r *result) Note(note string)               { r.notes = append(r.notes, note) }
func (r *result) Save(state json.RawMessage)     { r.state = state }

func (r *result) noted(text string) bool { return strings.Contains(strings.Join(r.notes, "\n"), text) }

func (r *result) failedWith(text string) bool {
	return r.err != nil && strings.Contains(r.err.Error(), text)
}

// recorded returns the script that replays a transcript of a real CLI.
func recorded(t *testing.T, name, scenario string) script {
	t.Helper()
	path := "../../../../testdata/transcripts/" + clis[name].kind.name + "-" + clis[name].version + "-" + scenario
	stderr, _ := os.ReadFile(path + ".stderr") // kept only where it matters
	return script{Stdout: string(must(os.ReadFile(path + ".jsonl"))), Stderr: string(stderr)}
}

func forEachCLI(t *testing.T, test func(*testing.T, *fixture)) {
	for _, name := range slices.Sorted(maps.Keys(clis)) {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, name)) })
	}
}

// clis are the programs that have transcripts, by their folders in .ci/tools.
var clis = map[string]struct {
	kind    *kind
	version string
}{
	"claude":    {&claude, claude.tested[0]},
	"codex":     {&codex, codex.tested[0]},
	"copilot":   {&copilot, copilot.tested[0]},
	"gemini":    {&gemini, gemini.tested[0]},
	"opencode":  {&opencode, opencode.tested[0]},
	"opencode2": {&opencode, opencode.tested[1]},
}

func newBackend(config backend.Config, host backend.Host) (backend.Backend, error) {
	return clis[config.Kind].kind.newRunner(config, host)
}
