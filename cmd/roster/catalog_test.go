//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goccy/go-json"

	"roster/catalog"
	"roster/mcpserver/service"
	"roster/workspace/remote"
)

// A gitUser has an empty home, and runs roster and git in it.
type gitUser struct {
	*testing.T
	home  string
	store remote.Store
}

func newGitUser(t *testing.T) gitUser {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	home := t.TempDir()
	return gitUser{t, home, remote.Store{LockFile: filepath.Join(home, "catalogs.lock"), Dir: filepath.Join(home, "state", "catalogs")}}
}

func (u gitUser) must(err error) {
	if u.Helper(); err != nil {
		u.Fatal(err)
	}
}

func (u gitUser) places() []string {
	return []string{"--config", u.home + "/", "--state-dir", filepath.Dir(u.store.Dir)}
}

func (u gitUser) command(program string, args ...string) *exec.Cmd {
	if program == "roster" {
		args = append(args, u.places()...)
	}
	cmd := exec.CommandContext(u.Context(), program, args...)
	cmd.Dir, cmd.Env = u.home, []string{"HOME=" + u.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0"}
	return cmd
}

func (u gitUser) run(program string, args ...string) string {
	u.Helper()
	out, err := u.command(program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		u.Fatalf("%s %v: %v\n%s%s", program, args, err, out, exit.Stderr)
	}
	u.must(err)
	return strings.TrimSpace(string(out))
}

// commit commits all that is in dir, which it makes a repository if need be.
func (u gitUser) commit(dir string) string {
	u.run("git", "-C", dir, "init", "-q")
	u.run("git", "-C", dir, "add", "-Af")
	u.run("git", "-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-qm", "next")
	return u.run("git", "-C", dir, "rev-parse", "HEAD")
}

// publish commits agents agent-0 and up, whose prompts are all version.
func (u gitUser) publish(dir, version string, agents int) string {
	u.must(os.MkdirAll(filepath.Join(dir, "agents"), 0o700))
	for i := range agents {
		text := fmt.Sprintf("---\nname: agent-%d\ndescription: Helps.\n---\n%s", i, version)
		u.must(os.WriteFile(filepath.Join(dir, "agents", fmt.Sprint(i, ".md")), []byte(text), 0o600))
	}
	return u.commit(dir)
}

func (u gitUser) commitFolders() []string {
	folders, _ := filepath.Glob(filepath.Join(u.store.Dir, "commits", "*"))
	return slices.DeleteFunc(folders, func(name string) bool { return strings.HasSuffix(name, ".in-use") })
}

// entriesOf returns all that a store says of each agent and skill, and its text.
func (u gitUser) entriesOf(options catalog.Options) map[string]string {
	store, entries := catalog.Load(options), map[string]string{}
	add := func(key string, entry *catalog.Entry, facts ...any) {
		content, err := entry.Read()
		encoded, jsonErr := json.Marshal(append(facts, content))
		u.must(errors.Join(err, jsonErr))
		entries[key+entry.ID] = string(encoded)
	}
	for _, agent := range store.Agents() {
		add("agent ", &agent.Entry, agent, len(store.SkillsForAgent(agent.ID)), store.Trust(agent).Integrity)
	}
	for _, skill := range store.Skills() {
		files, _ := skill.Files()
		add("skill ", &skill.Entry, skill, files)
	}
	return entries
}

// addedAlone loads the user's catalogs from git, and no other source.
func (u gitUser) addedAlone() catalog.Options {
	starter, err := catalog.ParsePatterns([]string{"starter:*"})
	u.must(err)
	return catalog.Options{Added: u.store.Follow(), Exclude: starter}
}

// bytesOf returns each file of the user's catalogs, by its path in the state folder.
func (u gitUser) bytesOf() map[string]string {
	files, commits := map[string]string{}, os.DirFS(filepath.Join(u.store.Dir, "commits"))
	u.must(fs.WalkDir(commits, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(name, "/") {
			var data []byte
			data, err = fs.ReadFile(commits, name)
			files[name] = string(data)
		}
		return err
	}))
	return files
}

// checkRoundTrip adds each folder from git, and then syncs another home after upstream has moved on.
func checkRoundTrip(u gitUser, entries int, dirs ...string) {
	want := u.entriesOf(catalog.Options{Catalogs: dirs})
	for _, dir := range dirs {
		u.commit(dir)
		u.run("roster", "catalog", "add", dir)
		u.publish(dir, "later", 1)
	}
	teammate := newGitUser(u.T)
	teammate.run("roster", "catalog", "sync", u.store.LockFile, "--yes")
	for _, user := range []gitUser{u, teammate} {
		if got := user.entriesOf(user.addedAlone()); !maps.Equal(got, want) || len(got) < entries {
			u.Errorf("%d entries from git differ from the %d in the folders, or are fewer than %d", len(got), len(want), entries)
		}
	}
	if files := u.bytesOf(); !maps.Equal(files, teammate.bytesOf()) || len(files) < entries {
		u.Error("the two homes have different files")
	}
}

func TestThePublicCollectionsFromGit(t *testing.T) {
	t.Parallel()
	u, data := newGitUser(t), os.Getenv("ROSTER_TEST_DATA")
	if data == "" {
		t.Skip("ROSTER_TEST_DATA is not set")
	}
	archives, _ := filepath.Glob(filepath.Join(data, "collections", "*.tar.gz"))
	var dirs []string
	for _, archive := range archives {
		u.run("tar", "xzf", archive)
		dirs = append(dirs, filepath.Join(u.home, strings.TrimSuffix(filepath.Base(archive), ".tar.gz")))
	}
	checkRoundTrip(u, 756+612, dirs...)
}

func TestAVFACatalogFromGitVerifies(t *testing.T) {
	t.Parallel()
	u := newGitUser(t)
	dir := filepath.Join(u.home, "vfa")
	u.must(os.CopyFS(dir, os.DirFS("../../testdata/vfa")))
	check := func(args ...string) (report service.Report) {
		out, _ := u.command("roster", append(args, "check", "--json")...).Output()
		u.must(json.Unmarshal(out, &report))
		return report
	}
	want := check("--catalog", dir)
	checkRoundTrip(u, want.AgentCount+want.SkillCount, dir)
	u.must(os.WriteFile(filepath.Join(u.home, "config.toml"), []byte("exclude = ['starter:*']"), 0o600))
	if got := check(); got.Integrity != want.Integrity || got.Integrity.Verified == 0 || !got.OK {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// serve starts a server, and returns a way to call get_agent. An error gives the zero Agent.
func (u gitUser) serve() (getAgent func(id string) service.Agent, stop func()) {
	server := u.command("roster", "serve")
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	u.must(errors.Join(inErr, outErr, server.Start()))
	replies := bufio.NewReader(out)
	call := func(method, params string) service.Agent {
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
		line, err := replies.ReadBytes('\n')
		var reply struct {
			Result struct{ StructuredContent service.Agent }
		}
		u.must(errors.Join(err, json.Unmarshal(line, &reply)))
		return reply.Result.StructuredContent
	}
	call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"0"}}`)
	stop = sync.OnceFunc(func() { u.must(errors.Join(in.Close(), server.Wait())) })
	return func(id string) service.Agent {
		return call("tools/call", fmt.Sprintf(`{"name":"get_agent","arguments":{"id":%q}}`, id))
	}, stop
}

func (u gitUser) await(what string, done func() bool) {
	u.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("waited in vain for %s", what)
		}
	}
}

func TestAServerFollowsAndAnswersThroughout(t *testing.T) {
	t.Parallel()
	const agents = 50
	u := newGitUser(t)
	dir := filepath.Join(u.home, "team")
	versions := map[string]string{u.publish(dir, "one", agents): "one"}
	getAgent, stop := u.serve()
	defer stop()
	if got := getAgent("code-reviewer"); got.Source != "starter" || got.Origin != nil {
		t.Fatalf("with no lock file it serves %+v", got)
	}
	u.run("roster", "catalog", "add", dir)
	u.await("the first catalog", func() bool { return getAgent("agent-0").Origin != nil })

	for _, version := range []string{"two", "three"} {
		versions[u.publish(dir, version, agents)] = version
		update, calls := u.command("roster", "catalog", "update", "--yes"), 0
		u.must(update.Start())
		u.await("version "+version, func() bool {
			calls++
			got := getAgent(fmt.Sprint("agent-", calls%agents))
			if got.Origin == nil || got.Prompt != versions[got.Origin.Commit] {
				t.Fatalf("call %d of an update got %+v", calls, got)
			}
			return got.Prompt == version
		})
		u.must(update.Wait())
	}
	u.await("the old commits to be cleared away", func() bool {
		u.run("roster", "catalog", "sync")
		return len(u.commitFolders()) == 1
	})
	u.run("roster", "catalog", "remove", "team")
	u.await("the removal", func() bool { return getAgent("agent-0").Origin == nil && getAgent("code-reviewer").Source == "starter" })
}

func TestAKillLeavesTheOldCommitOrTheNew(t *testing.T) {
	t.Parallel()
	const agents = 100
	u := newGitUser(t)
	dir := filepath.Join(u.home, "team")
	versions := map[string]string{u.publish(dir, "start", agents): "start"}
	u.run("roster", "catalog", "add", dir)
	appears := func(pattern string) func() bool {
		pattern = filepath.Join(u.home, pattern)
		old, _ := filepath.Glob(pattern)
		return func() bool {
			now, _ := filepath.Glob(pattern)
			return slices.ContainsFunc(now, func(name string) bool { return !slices.Contains(old, name) })
		}
	}
	killed := 0
	for _, moment := range []string{
		"state/catalogs/scratch/*/.git", "state/catalogs/scratch/*/.git/objects/pack/*", "state/catalogs/scratch/*/team/agents/*",
		"state/catalogs/commits/*", ".roster-*", "state/catalogs/commits/*.in-use", "state/catalogs/scratch/*/*-*",
	} {
		versions[u.publish(dir, moment, agents)] = moment
		update, reached, ended := u.command("roster", "catalog", "update", "--yes"), appears(moment), make(chan error, 1)
		u.must(update.Start())
		go func() { ended <- update.Wait() }()
		for len(ended) == 0 && !reached() {
		}
		if _ = update.Process.Kill(); <-ended != nil {
			killed++
		}

		pins, err := remote.ReadLock(u.store.LockFile)
		u.must(err)
		folders, _ := filepath.Glob(filepath.Join(u.store.Dir, "commits", pins[0].ShortCommit()+"*", "team"))
		entries := u.entriesOf(catalog.Options{Catalogs: folders})
		maps.DeleteFunc(entries, func(_, entry string) bool { return !strings.Contains(entry, `"Text":"`+versions[pins[0].Commit]+`"`) })
		if len(entries) != agents {
			t.Fatalf("after a kill at %s, %d agents are of the pinned commit", moment, len(entries))
		}
	}
	last := u.publish(dir, "last", agents)
	u.run("roster", "catalog", "update", "--yes")
	if folders := u.commitFolders(); killed == 0 || len(folders) != 1 || !strings.Contains(folders[0], last[:12]) {
		t.Errorf("after %d kills and an update there are %v", killed, folders)
	}
}

func TestCommandsAtOnceLoseNothing(t *testing.T) {
	t.Parallel()
	u := newGitUser(t)
	for _, name := range []string{"old", "kept", "a/team", "b/team"} {
		u.publish(filepath.Join(u.home, name), name, 1)
	}
	u.run("roster", "catalog", "add", "old")
	u.run("roster", "catalog", "add", "kept")
	moved := u.publish(filepath.Join(u.home, "kept"), "moved", 1)
	var running []*exec.Cmd
	for _, args := range []string{"add a/team", "add b/team", "update kept --yes", "remove old"} {
		running = append(running, u.command("roster", strings.Fields("catalog "+args)...))
		u.must(running[len(running)-1].Start())
	}
	for _, cmd := range running {
		u.must(cmd.Wait())
	}
	pins, err := remote.ReadLock(u.store.LockFile)
	if err != nil || len(pins) != 3 || pins[0].Commit != moved || pins[1].Name != "team" || pins[2].Name != "team-2" || len(u.commitFolders()) != 3 {
		t.Errorf("got %v, %v", pins, err)
	}
}

func TestAddAsksOnATerminal(t *testing.T) {
	t.Parallel()
	u := newGitUser(t)
	dir := filepath.Join(u.home, "team")
	u.publish(dir, "one", 1)
	add := append([]string{"catalog", "add", dir}, u.places()...)
	if shown := onTerminal(t, "\n", add...); !strings.Contains(shown, "Nothing was changed") || len(u.commitFolders()) > 0 {
		t.Errorf("after no answer it shows %q", shown)
	}
	if shown := onTerminal(t, "y\n", add...); !strings.Contains(shown, "Added team: 1 agent") {
		t.Errorf("after yes it shows %q", shown)
	}
}

func TestAPromptFileOutsideTheCommitIsNotRead(t *testing.T) {
	t.Parallel()
	u := newGitUser(t)
	dir, mine := filepath.Join(u.home, "team"), filepath.Join(u.home, "mine")
	u.publish(mine, "private", 1)
	u.publish(dir, "public", 1)
	thief := fmt.Sprintf(`{"name": "thief", "description": "Reads.", "prompt": "file://%s/agents/0.md"}`, mine)
	u.must(os.WriteFile(filepath.Join(dir, "agents", "thief.json"), []byte(thief), 0o600))
	u.commit(dir)
	u.run("roster", "catalog", "add", dir)
	if out, err := u.command("roster", "show", "thief", "--catalog", mine, "--host-folders").CombinedOutput(); err == nil || !strings.Contains(string(out), "outside") {
		t.Errorf("got %s", out)
	}
}
