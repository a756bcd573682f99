package remote

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func (f *fixture) blob(content string) string { return f.git(content, "hash-object", "-w", "--stdin") }

// tree writes a tree that git itself would not. Its entries are triples of mode, name and id.
func (f *fixture) tree(entries ...string) string {
	var raw strings.Builder
	for entry := range slices.Chunk(entries, 3) {
		fmt.Fprintf(&raw, "%s %s\x00%s", entry[0], entry[1], get(hex.DecodeString(entry[2])))
	}
	return f.git(raw.String(), "hash-object", "-w", "-t", "tree", "--literally", "--stdin")
}

func (f *fixture) publish(tree string) {
	f.git("", "update-ref", "refs/heads/main", f.git("", "commit-tree", "-m", "crafted", tree))
}

func TestAHostileRepositoryWritesNothingOutsideAndRunsNothing(t *testing.T) {
	f := newFixture(t)
	outside, hooks := t.TempDir(), t.TempDir()
	run := "touch " + filepath.ToSlash(outside) + "/ran"
	text, attributes := f.blob("text\n"), "* filter=evil eol=crlf ident export-ignore\n"
	escape := f.tree("100644", "escaped", text)
	up := f.tree("40000", "..", f.tree("40000", "..", f.tree("40000", "..", escape)))
	modules := fmt.Sprintf("[submodule \"sub\"]\npath = sub\nurl = ext::%s\n", run)
	f.publish(f.tree(
		"40000", "..", up,
		"100644", "../../../../slashes", text,
		"100644", `..\backslashes`, text,
		"100644", filepath.ToSlash(outside)+"/absolute", text,
		"40000", ".GIT", f.tree("100644", "config", text),
		"40000", ".git", f.tree("40000", "hooks", f.tree("100755", "post-checkout", f.blob("#!/bin/sh\n"+run))),
		"100644", ".gitattributes", f.blob(attributes),
		"100644", ".gitmodules", f.blob(modules),
		"100644", "Agent.md", f.blob("upper"),
		"100644", "agent.md", f.blob("lower"),
		"120000", "link", f.blob(outside),
		"40000", "link", escape,
		"100644", strings.Repeat("n", 300), text,
		"120000", "passwd.md", f.blob("/etc/passwd"),
		"160000", "sub", strings.Repeat("1", 40),
		"100644", "twice.md", f.blob("first"), // as two cases of one name are on macOS and Windows
		"100644", "twice.md", f.blob("second"),
	))
	for _, name := range []string{"post-checkout", "reference-transaction", "post-index-change", "pre-auto-gc"} {
		must(os.WriteFile(filepath.Join(hooks, name), []byte("#!/bin/sh\n"+run), 0o700))
	}
	for _, key := range []string{"filter.evil.smudge", "core.fsmonitor", "uploadpack.packObjectsHook"} {
		f.git("", "config", key, run)
	}
	f.git("", "config", "core.hooksPath", hooks)
	for key, value := range map[string]string{"filter.evil.smudge": run, "core.hooksPath": hooks, "submodule.recurse": "true", "protocol.ext.allow": "always"} {
		f.git("", "config", "--global", key, value)
	}

	got := get(f.install(f.upstream, "", ""))
	want := map[string]string{
		".gitattributes": attributes, ".gitmodules": modules, "Agent.md": "upper", "agent.md": "lower", "link/escaped": "text\n", "twice.md": "first",
	}
	leftOut := strings.Join(got.LeftOut, "\n")
	if _, err := os.Stat(filepath.Join(got.Dir, "AGENT.MD")); err == nil { // this disk ignores case
		if delete(want, "agent.md"); !strings.Contains(leftOut, `"agent.md" (on this disk`) {
			t.Error("agent.md is lost silently")
		}
	}
	f.wantFiles(got, want)
	for _, reported := range []string{
		`"../../../../escaped" (its name is not safe)`, `".git/hooks/post-checkout" (its name`, `"link" (a symbolic link that leads out`,
		`"sub" (a submodule; add its own repository`, `"twice.md" (on this disk another file has that name`, `nnn" (this disk cannot`,
	} {
		if !strings.Contains(leftOut, reported) {
			t.Errorf("%s is not among:\n%s", reported, leftOut)
		}
	}
	if own := len(want) + len([]string{".gitconfig", "catalogs.lock", turnFile, usersFile, sealFile}); len(filesIn(f.home)) != own || len(filesIn(outside)) > 0 {
		t.Errorf("it wrote %q and %q", filesIn(f.home), filesIn(outside))
	}
}

func TestLinksThatEndInTheRepositoryAreKept(t *testing.T) {
	f := newFixture(t)
	link := func(name, target string) []string { return []string{"120000", name, f.blob(target)} }
	f.publish(f.tree(slices.Concat(
		[]string{"100644", ".env", f.blob("private")},
		link("current", "skills"),
		[]string{"40000", "manual", f.tree(slices.Concat(link("back", "../skills"), link("index.md", "./page.md"), []string{"100644", "page.md", f.blob("page")})...)},
		[]string{"40000", "skills", f.tree("40000", "s", f.tree(slices.Concat(
			link("chain", "manual/index.md"), link("env", "../../.env"), link("gone", "nothing"), link("manual", "../../manual/"),
			link("out", "../../../x"), link("self", "self"), link("up", ".."),
		)...))},
	)...))
	for folder, skill := range map[string]string{"": "skills/s", "skills": "s", "current/s": "."} {
		got := get(f.install(f.upstream, "", folder))
		for _, name := range []string{"manual/page.md", "manual/index.md", "chain"} {
			if text, err := os.ReadFile(filepath.Join(got.Dir, skill, name)); string(text) != "page" {
				t.Errorf("with the path %q, %s holds %q: %v", folder, name, text, err)
			}
		}
		for name, reason := range map[string]string{"env": "to a dot-file", "gone": "that leads nowhere", "out": "that leads out", "self": "that leads back", "up": "that leads back"} {
			_, err := os.Lstat(filepath.Join(got.Dir, skill, name))
			if err == nil || !strings.Contains(strings.Join(got.LeftOut, "\n"), name+`" (a symbolic link `+reason) {
				t.Errorf("with the path %q, %s is written or not among %q", folder, name, got.LeftOut)
			}
		}
	}
}

func TestASubmoduleIsNamedWithItsAddress(t *testing.T) {
	f := newFixture(t)
	id := strings.Repeat("1", 40)
	modules := "[submodule \"a.b\"]\npath = kit\nurl = https://git.example.com/acme/kit\n[submodule \"odd\"]\npath = odd\nurl = https://git.example.com/$(id)\n"
	f.publish(f.tree("100644", ".gitmodules", f.blob(modules), "160000", "kit", id, "160000", "odd", id))
	command := "roster catalog add https://git.example.com/acme/kit --ref " + id
	want := []string{`"kit" (a submodule; '` + command + `' adds it)`, `"odd" (a submodule; add its own repository, which .gitmodules names)`}
	if got := get(f.install(f.upstream, "", "")).LeftOut; !slices.Equal(got, want) {
		t.Errorf("left out %q", got)
	}
	_, err := f.install(f.upstream, "", "kit/skills")
	wantError(t, err, command+" --path skills")
	for parent, want := range map[string]string{"https://example.com/acme/agents": "https://example.com/other/kit", "git@example.com:acme/agents.git": "git@example.com:other/kit"} {
		if got := resolveAddress(parent, "../../other/kit"); got != want {
			t.Errorf("from %s: got %s", parent, got)
		}
	}
}

func TestAGitThatCannotChooseItsObjectFormat(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	f := newFixture(t)
	f.commit("main", map[string]string{"a.md": "text"})
	bin := t.TempDir() // holds a git that refuses the option as 2.25 does
	script := "#!/bin/sh\ncase \"$*\" in *--object-format*) echo 'error: unknown option' >&2; exit 129;; esac\nexec '" + get(exec.LookPath("git")) + "' \"$@\"\n"
	must(os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700))
	f.environ[1] = "PATH=" + bin + ":" + os.Getenv("PATH")
	f.wantFiles(get(f.install(f.upstream, "", "")), map[string]string{"a.md": "text"})
}

func TestASmallDownloadOfManyOrLargeFilesIsRefused(t *testing.T) {
	f := newFixture(t)
	f.limits.files = 10_000
	tenfold := func(id string, levels int) string {
		for mode := "100644"; levels > 0; mode, levels = "40000", levels-1 {
			var entries []string
			for i := range 10 {
				entries = append(entries, mode, fmt.Sprint(i, strings.Repeat("n", 200)), id)
			}
			id = f.tree(entries...)
		}
		return id
	}
	for _, tree := range []string{tenfold(f.blob(""), 4), tenfold(f.blob(""), 10), tenfold(f.blob(strings.Repeat("x", 1<<20)), 3)} {
		f.publish(tree)
		_, err := f.install(f.upstream, "", "")
		wantError(t, err, "past the limit of 512 MiB in 10000 files")
	}
}
