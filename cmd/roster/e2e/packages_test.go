package e2e

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"roster/cmd/roster/e2e/internal/model"
)

const releaseVersion = "9.8.7"

// indexAgent is the one agent of the catalog that these tests serve.
const indexAgent = `---
name: index-tuner
description: Speeds up slow SQL queries by choosing quince-shaped indexes.
---
You tune indexes. Always read the query plan first.
`

var buildRelease = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(suiteDir, "dist")
	out, err := exec.Command("go", "-C", repoRoot, "run", "./cmd/roster/internal/dist",
		"-out", dir, "-version", releaseVersion, "-targets", "linux/"+runtime.GOARCH).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building the release: %w\n%s", err, out)
	}
	return dir, nil
})

// releaseFile returns the path of a file of a release for this machine, built once.
func releaseFile(t *testing.T, name string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the packages are tested on Linux")
	}
	dir, err := buildRelease()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// findReadRun does Roster's main job on a catalog that holds indexAgent.
func findReadRun(c *client, arguments args) run {
	c.t.Helper()
	var found struct{ Results []struct{ ID string } }
	c.call("search_agents", args{"query": "choose indexes for slow queries, quince-shaped ones"}, &found)
	if len(found.Results) == 0 || found.Results[0].ID != "index-tuner" {
		c.t.Fatalf("search_agents found %v, want index-tuner first", found.Results)
	}
	var agent struct{ Prompt string }
	if c.call("get_agent", args{"id": "index-tuner"}, &agent); !strings.Contains(agent.Prompt, "query plan") {
		c.t.Errorf("get_agent gave the prompt %q", agent.Prompt)
	}
	arguments["id"], arguments["task"] = "index-tuner", "Why is checkout slow?"
	return c.runAgent(arguments)
}

// setUpAndUse installs roster with relative paths, then starts it from the
// registration as a desktop host would: in /, with a short PATH.
func setUpAndUse(t *testing.T, s *sandbox, roster string) {
	t.Helper()
	if out := s.run(roster, "search", "review my terraform plan"); !strings.Contains(out, "terraform") {
		t.Errorf("a search of the starter catalog printed:\n%s", out)
	}

	s.write("work/my agents/index-tuner.md", indexAgent)
	s.write("work/runner.sh", "#!/bin/sh\ngrep -o 'query plan'\npwd\n")
	s.run(roster, "install", "claude-desktop", "--catalog", "my agents", "--workdir", ".", "--runner", "command", "--runner-command", "./runner.sh")
	if out := s.run(roster, "doctor"); !strings.Contains(out, "Claude Desktop") {
		t.Errorf("doctor printed:\n%s", out)
	}

	config, err := os.ReadFile(filepath.Join(s.home, ".config/Claude/claude_desktop_config.json"))
	if err != nil {
		t.Fatal(err)
	}
	entry := decodeJSON[struct{ MCPServers map[string]launch }](t, string(config)).MCPServers["roster"]
	if ran := findReadRun(entry.start(s), args{}); ran.Status != "completed" || strings.TrimSpace(ran.Output) != "query plan\n"+s.work {
		t.Errorf("the run was %+v", ran)
	}
}

// A launch is how a host's configuration says to start a server.
type launch struct {
	Command string
	Args    []string
	Env     map[string]string
}

func (l launch) start(s *sandbox) *client {
	s.t.Helper()
	cmd := s.command(l.Command, l.Args...)
	cmd.Dir, cmd.Env = "/", []string{"HOME=" + s.home, "PATH=/usr/bin:/bin"}
	for name, value := range l.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return connect(s.t, cmd, nil, nil)
}

func TestArchive(t *testing.T) {
	name := "roster_" + releaseVersion + "_linux_" + runtime.GOARCH
	archive := releaseFile(t, name+".tar.gz")
	s := newSandbox(t)
	s.run("/usr/bin/env", "-C", filepath.Dir(archive), "sha256sum", "--check", "--strict", "checksums.txt")
	s.run("/usr/bin/env", "tar", "-xzf", archive, "-C", s.home)
	roster := filepath.Join(s.home, name, "roster")

	program, err := elf.Open(roster)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	if program.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
	if out := s.run(roster, "version"); !strings.Contains(out, releaseVersion) {
		t.Errorf("version printed %q", out)
	}
	setUpAndUse(t, s, roster)
}

func TestCloneAndGoInstall(t *testing.T) {
	onlyInFull(t)
	repo, err := filepath.Abs(repoRoot)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(repo, ".git")); err != nil || runtime.GOOS != "linux" {
		t.Skip("this test needs a Git checkout, on Linux")
	}
	// The caches are shared to save time, and because the suite is offline.
	out, err := exec.Command("go", "env", "-json", "GOROOT", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatal(err)
	}
	goEnv := decodeJSON[map[string]string](t, string(out))

	s := newSandbox(t)
	s.write("home/.gitconfig", "[safe]\n\tdirectory = *\n") // the checkout may be another user's
	s.write("home/.config/go/telemetry/mode", "off")
	clone := filepath.Join(s.home, "roster")
	s.run("/usr/bin/env", "git", "clone", "--quiet", "file://"+repo, clone)
	s.run("/usr/bin/env", "-C", clone, "GOCACHE="+goEnv["GOCACHE"], "GOMODCACHE="+goEnv["GOMODCACHE"],
		"GOFLAGS="+goEnv["GOFLAGS"], "CGO_ENABLED="+goEnv["CGO_ENABLED"],
		filepath.Join(goEnv["GOROOT"], "bin", "go"), "install", "./cmd/roster")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	setUpAndUse(t, s, filepath.Join(s.home, "go", "bin", "roster"))
}

// resolveBundle prints the command line for a bundle and its settings, using
// the bundle format's own code.
const resolveBundle = `
import { readFileSync } from "node:fs";
const [library, extensionPath, settings] = process.argv.slice(1);
const { getMcpConfigForManifest } = await import(library);
const manifest = JSON.parse(readFileSync(extensionPath + "/manifest.json"));
const config = await getMcpConfigForManifest({
	manifest, extensionPath, systemDirs: {}, userConfig: JSON.parse(settings), pathSeparator: "/",
});
console.log(JSON.stringify(config));
`

func TestBundle(t *testing.T) {
	mcpb := npmTool(t, "mcpb", "mcpb")
	bundle := releaseFile(t, "roster_"+releaseVersion+".mcpb")
	s := newSandbox(t)
	unpacked := filepath.Join(s.home, "Claude Extensions", "roster")
	s.run(mcpb, "unpack", bundle, unpacked)
	s.run(mcpb, "validate", filepath.Join(unpacked, "manifest.json"))

	resolve := func(s *sandbox, settings string) launch {
		library := tool(s.t, "npm/mcpb/node_modules/@anthropic-ai/mcpb/dist/shared/config.js")
		return decodeJSON[launch](s.t, s.run(tool(s.t, "node/bin/node"), "--input-type=module", "--eval", resolveBundle, library, unpacked, settings))
	}

	for name, settings := range map[string]string{
		"untouched": `{}`,
		"emptied":   `{"catalogs": [], "workdirs": [], "runner": "", "model": "", "base_url": "", "api_key": "", "allow_edit": false}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.write("home/.claude/agents/index-tuner.md", indexAgent)
			if ran := findReadRun(resolve(s, settings).start(s), args{}); ran.Status != "handoff" || !strings.Contains(ran.Output, "query plan") {
				t.Errorf("the run was %+v", ran)
			}
		})
	}

	const key = "not-a-real-one-0123"
	for name, tt := range map[string]struct{ keySetting, authorization string }{
		"with a key":    {`, "api_key": "` + key + `"`, "Bearer " + key},
		"without a key": {"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			agents := filepath.Dir(s.write("my agents/index-tuner.md", indexAgent))
			shop := filepath.Dir(s.write("shop/schema.sql", "-- no index on orders\n"))
			api := model.Start(t, model.Use("read_file", model.Args{"path": "schema.sql"}), model.Say("Add an index."))
			config := resolve(s, fmt.Sprintf(`{"catalogs": [%q, %q], "workdirs": [%q, %q], "runner": "openai", "model": "m", "base_url": %q%s}`,
				s.work, agents, s.work, shop, api.URL+"/v1", tt.keySetting))
			if strings.Contains(strings.Join(config.Args, " "), key) {
				t.Errorf("the key is in the arguments %q", config.Args)
			}

			if ran := findReadRun(config.start(s), args{"workdir": shop}); ran.Status != "completed" || ran.Output != "Add an index." {
				t.Errorf("the run was %+v", ran)
			}
			if got := api.Last().Header.Get("Authorization"); got != tt.authorization {
				t.Errorf("the endpoint was sent the authorization %q, want %q", got, tt.authorization)
			}
			if !api.Saw("no index on orders") {
				t.Error("the agent could not read the second working folder")
			}
		})
	}
}
