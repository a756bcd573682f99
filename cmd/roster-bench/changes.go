package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"roster/workspace/changes"
)

const (
	filesPerFolder = 10
	editedFiles    = 20
)

// changes measures the two ends of a propose run in a generated repository.
func (b *bench) changes() {
	for _, program := range []string{"git", "cp", "rm", "sync"} {
		if _, err := exec.LookPath(program); err != nil {
			check(skip("needs " + program))
		}
	}
	small, large := b.proposeIn(5_000), b.proposeIn(50_000)
	const growth = ", 50,000 files over 5,000"
	b.table.compare("Start a proposal"+growth, "large", large["begin"], "small", small["begin"], atMost(12, times))
	b.table.compare("Find its changes"+growth, "large", large["collect"], "small", small["collect"], atMost(12, times))
}

// A project is a generated repository, with all that is measured on it.
type project struct {
	*bench
	base, folder string
	store        changes.Store
	files        int
	took         map[string][]time.Duration
}

// proposeIn adds the rows for a repository of n files, and returns the median time of each step.
func (b *bench) proposeIn(n int) map[string]time.Duration {
	base := filepath.Join(b.dir, "changes")
	defer os.RemoveAll(base)
	p := &project{bench: b, base: base, folder: filepath.Join(base, "project"), files: n, took: make(map[string][]time.Duration)}
	p.store = changes.Store{Dir: filepath.Join(base, "store"), Environ: []string{"HOME=" + base, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}}
	p.generate()
	const rounds = 5
	for round := range rounds {
		p.round(round)
	}
	took := make(map[string]time.Duration)
	for step, all := range p.took {
		took[step] = median(all)
	}
	size := fmt.Sprintf(", %d,000 files", n/1000)
	b.table.compare("Start a proposal"+size, "Roster", took["begin"], "cp -a", took["cp"], atMost(1, times))
	b.table.compare("Find its changes"+size, "Roster", took["collect"], "git status", took["git"], atMost(3, times))
	b.table.compare("Delete its copy"+size, "Roster", took["finish"], "rm -r", took["rm"], atMost(1.5, times))
	return took
}

// sourceFile returns the path of file i, three folders down.
func sourceFile(i int) string {
	folder := i / filesPerFolder
	return fmt.Sprintf("src/area%d/module%d/package%d/file%d.go", folder/100, folder/10%10, folder%10, i)
}

// generate writes and commits many small files and a few large ones: half are
// under 3 KiB, and they average 6.
func (p *project) generate() {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range p.files {
		check(p.ctx.Err())
		var text []byte
		for size := 3 << 10 * math.Exp(1.2*random.NormFloat64()); float64(len(text)) < size; {
			text = fmt.Appendf(text, "\tresult%d = compute(input, %d)\n", i, len(text))
		}
		path := filepath.Join(p.folder, sourceFile(i))
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, text, 0o644))
	}
	check(os.WriteFile(filepath.Join(p.folder, ".gitignore"), []byte("node_modules/\n/dist\n*.log\n.env\n**/coverage\n"), 0o644))
	time.Sleep(time.Second) // git reads again any file that is as new as its index
	for _, command := range []string{
		"git init", "git add .",
		"git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 -c maintenance.auto=false commit -m start",
		"sync", // so that no round waits for these writes
	} {
		p.exec(strings.Fields(command)...)
	}
}

// round times each step and its peer once. They take turns at going first.
func (p *project) round(round int) {
	dir := filepath.Join(p.base, fmt.Sprint("round", round))
	o := changes.Options{Mode: changes.Propose, Folder: p.folder, Dir: filepath.Join(dir, "set"), Copy: filepath.Join(dir, "copy")}
	peerCopy := dir + "-cp"
	pair := func(step string, do func(), peer ...string) {
		if round%2 == 0 {
			defer p.time(step, do)
		} else {
			p.time(step, do)
		}
		p.time(peer[0], func() { p.exec(peer...) })
	}

	pair("begin", func() { must(p.store.Begin(p.ctx, o)) }, "cp", "-a", "src", peerCopy)
	for i := range editedFiles {
		for _, top := range []string{o.Copy, p.folder} { // git gets the same edits to find
			path := filepath.Join(top, sourceFile(i*p.files/editedFiles))
			check(os.WriteFile(path, fmt.Appendln(must(os.ReadFile(path)), "// round", round), 0o644))
		}
	}
	pair("collect", func() {
		if found := len(must(p.store.Collect(p.ctx, o.Dir)).Changes()); found != editedFiles {
			check(fmt.Errorf("found %d changes, and %d were made", found, editedFiles))
		}
	}, "git", "status", "--porcelain")
	pair("finish", func() { check(p.store.Finish(p.ctx, o.Dir)) }, "rm", "-r", peerCopy)
}

func (p *project) time(step string, do func()) {
	start := time.Now()
	do()
	p.took[step] = append(p.took[step], time.Since(start))
}

func (p *project) exec(argv ...string) {
	cmd := exec.CommandContext(p.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.folder, p.store.Environ
	if out, err := cmd.CombinedOutput(); err != nil {
		check(fmt.Errorf("%s: %w: %s", argv[0], err, out))
	}
}
