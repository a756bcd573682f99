//go:build unix

package sandbox

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// failsThenPasses runs a project's tests, fixes the copy alone, and runs them again.
func (w *world) failsThenPasses(command, file string) {
	w.Helper()
	w.unchanged(w.Real)
	if out, status := w.run(command); status == 0 || !strings.Contains(out, "wrong answer") {
		w.Fatalf("before the fix, status %d:\n%s", status, out)
	}
	content, err := os.ReadFile(filepath.Join(w.Copy, file))
	w.must(err)
	// The size must change: Python keeps its bytecode for a file of the same size and second.
	w.write(w.Copy, file, strings.Replace(string(content), "41", "41 + 1", 1))
	w.ok(command)
}

func TestGoModule(t *testing.T) {
	temp := shortTempDir(t) // one build cache, since filling it takes most of the time
	eachSandbox(t, func(w *world) {
		w.need("go")
		w.Temp, w.Caches = temp, ""
		var archive bytes.Buffer
		files := zip.NewWriter(&archive)
		file, err := files.Create("example.com/dep@v1.0.0/dep.go")
		w.must(err)
		_, err = file.Write([]byte("package dep\n\nconst Want = 42\n"))
		w.must(err)
		w.must(files.Close())
		w.write(filepath.Join(w.root, "proxy/example.com/dep/@v"),
			"v1.0.0.zip", archive.String(), "v1.0.0.mod", "module example.com/dep\n", "v1.0.0.info", `{"Version":"v1.0.0"}`)
		w.project("go.mod", "module shop\n\ngo 1.22\n\nrequire example.com/dep v1.0.0\n", "shop.go", "package shop\n\nconst answer = 41\n",
			"shop_test.go", `package shop
				import ("testing"; "example.com/dep")
				func TestAnswer(t *testing.T) { if answer != dep.Want { t.Fatal("wrong answer") } }`)
		w.outside(w.Copy, "go telemetry off; go env -w GOMODCACHE=$HOME/.cache/modules; GOFLAGS=-modcacherw GOSUMDB=off GOPROXY=file://"+w.root+"/proxy go mod download example.com/dep")
		w.failsThenPasses("go test -vet=off ./...", "shop.go")
	})
}

func TestNodeProject(t *testing.T) {
	eachSandbox(t, func(w *world) {
		w.need("npm")
		w.project("package.json", `{"scripts": {"test": "check"}}`, "packages/core/index.js", "module.exports = 41",
			"test.js", `require("assert").equal(require("@shop/core"), require("@dep/want"), "wrong answer")`)
		w.write(filepath.Join(w.Real, "node_modules"), "@shop/core", "-> ../../packages/core", ".bin/check", "-> ../check/cli.js",
			"@dep/want/index.js", `module.exports = require("inner")`, "inner/index.js", "module.exports = 42", ".cache/old", "",
			"check/cli.js", `#!/usr/bin/env node
				const fs = require("fs")
				for (const dir of [".cache/check", ".vite", ".vite-temp"]) {
					fs.mkdirSync("node_modules/" + dir, {recursive: true})
					fs.writeFileSync("node_modules/" + dir + "/a", "")
				}
				require(process.cwd() + "/test.js")`)
		w.Shared = []string{"node_modules"}
		w.failsThenPasses("npm test", "packages/core/index.js")
	})
}

func TestPythonProject(t *testing.T) {
	eachSandbox(t, func(w *world) {
		w.need("pytest")
		w.Real = filepath.Join(w.Home, "shop") // pytest refuses brackets
		w.project("src/shop/__init__.py", "answer = 41\n",
			"tests/test_shop.py", "import dep, shop\ndef test_answer():\n    assert shop.answer == dep.want, 'wrong answer'\n")
		site := w.outside(w.Real, `python3 -m venv --without-pip --system-site-packages .venv
			.venv/bin/python -Bc 'import site; print(site.getsitepackages()[0], end="")'`)
		w.write(site, "dep.py", "want = 42\n", "__editable__.shop-1.pth", filepath.Join(w.Real, "src")+"\n")
		w.write(w.Real, ".venv/bin/pytest", "#!"+w.Real+"/.venv/bin/python\nimport sys, pytest\nsys.exit(pytest.main())\n")
		w.Shared = []string{".venv"}
		w.failsThenPasses("pytest -q", "src/shop/__init__.py")
	})
}

func TestGit(t *testing.T) {
	const commit = "git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first\n"
	const look = "git status --short; git diff a.txt | tail -n 1; ! git add a.txt 2>/dev/null"
	for name, setUp := range map[string]func(w *world){
		"repository": func(w *world) { w.outside(w.Real, commit) },
		"linked worktree": func(w *world) {
			w.outside(w.Home, "real="+quote(w.Real)+`; mv "$real" main; cd main;`+commit+`git worktree add -q --detach "$real"`)
			w.Reads = under(w.Home, "main/.git")
		},
		"subfolder": func(w *world) {
			if !w.sandbox.mounts {
				w.Skip("a limit of srt")
			}
			w.outside(w.Home, "mkdir top; mv "+quote(w.Real)+" top/sub; cd top; mv sub/.gitignore .; echo unseen >beside;"+commit)
			w.must(os.Remove(filepath.Join(w.Copy, ".gitignore")))
			w.GitIndex = filepath.Join(w.Home, "top/.git/index")
			w.Real, w.Reads = filepath.Join(w.Home, "top/sub"), under(w.Home, "top/.git")
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSandbox(t, func(w *world) {
				w.need("git")
				w.project("a.txt", "old\n", ".gitignore", ".venv/\nnode_modules/\n")
				setUp(w)
				w.write(w.Real, ".venv/pyvenv.cfg", "", "node_modules/a/a.js", "")
				w.write(w.Copy, "a.txt", "new\n")
				w.Shared = []string{".git", ".venv", "node_modules"}
				w.unchanged(w.Real)
				if out := w.ok(look); out != " M a.txt\n+new\n" {
					w.Errorf("output = %q", out)
				}
			})
		})
	}
}

func TestIgnoredFolders(t *testing.T) {
	eachSandbox(t, func(w *world) {
		w.write(w.Real, "dist/old.js", "old", "gen/a", "old", "cache/CACHEDIR.TAG", "", "target/a", "", "data/a", "data", "link", "-> gen/a")
		for _, path := range under(w.Real, "cache/large", "target/large", "data/large", "large.bin") {
			w.must(os.WriteFile(path, nil, 0o600))
			w.must(os.Truncate(path, smallBytes+1))
		}
		w.must(os.Chtimes(filepath.Join(w.Real, "gen/a"), time.Time{}, time.Now().Add(-time.Hour)))
		w.project("source", "")
		w.Shared = []string{"dist", "gen", "gen/a", "cache", "target", "data", "large.bin", "link", "gone"}

		out := w.ok(`cat dist/old.js link data/a; wc -c <large.bin | tr -d ' '; test source -nt gen/a
			rm -r dist; echo new >gen/a; mkdir cache target; echo built >target/a; if touch data/new 2>/dev/null; then exit 1; fi`)
		if want := "oldolddata" + strconv.Itoa(smallBytes+1) + "\n"; out != want {
			w.Errorf("output = %q, want %q", out, want)
		}
		if exists(filepath.Join(w.Copy, "data")) || exists(filepath.Join(w.Copy, "large.bin")) {
			w.Error("a mount point or link is left between commands")
		}
		if out := w.ok("test ! -e dist; cat gen/a target/a"); out != "new\nbuilt\n" {
			w.Errorf("the next command saw %q", out)
		}
		if out := w.outside(w.Real, "cat dist/old.js gen/a target/a"); out != "oldold" {
			w.Errorf("the real folder has %q", out)
		}
	})
}

func TestWhatOthersWriteInIgnoredFoldersStays(t *testing.T) {
	eachSandbox(t, func(w *world) {
		w.write(w.Real, "local/a", "old", "local/b", "old", ".venv/pyvenv.cfg", "", "node_modules/a/a.js", "a")
		w.write(w.Copy, "local/a", "new", ".venv/mine", "new", "node_modules/a/mine", "")
		w.Shared = []string{"local", ".venv", "node_modules"}
		if out := w.ok("cat local/a local/b node_modules/a/a.js"); out != "newolda" {
			w.Errorf("output = %q", out)
		}
		w.shell.Close()
		w.outside(w.Copy, "grep new local/a; grep new .venv/mine")
	})
}

func TestGitLFS(t *testing.T) {
	for _, scope := range []string{"", "--local"} {
		t.Run("install"+scope, func(t *testing.T) {
			eachSandbox(t, func(w *world) {
				w.need("git-lfs")
				w.project("a.bin", "\x00a", "b.bin", "\x00b", ".gitattributes", "*.bin filter=lfs diff=lfs merge=lfs -text\n")
				w.outside(w.Real, "git init -q; git lfs install "+scope+"; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first")
				w.write(w.Copy, "b.bin", "\x00c")
				w.Shared = []string{".git"}
				w.unchanged(w.Real)
				if out := w.ok("git status --short; git diff --name-only"); out != " M b.bin\nb.bin\n" {
					w.Errorf("output = %q", out)
				}
			})
		})
	}
}
