//go:build unix

package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/catalog"
)

// served returns the ids of a store's agents, of those that are guarded, and of its skills.
func served(store *catalog.Store) (agents, guarded, skills []string) {
	for _, agent := range store.Agents() {
		if agents = append(agents, agent.ID); store.Trust(agent).Guarded {
			guarded = append(guarded, agent.ID)
		}
	}
	for _, skill := range store.Skills() {
		skills = append(skills, skill.ID)
	}
	return agents, guarded, skills
}

func TestATeammateGetsTheLeadsChoiceOfAPublicCollection(t *testing.T) {
	t.Parallel()
	lead, data := newGitUser(t), os.Getenv("ROSTER_TEST_DATA")
	if data == "" {
		t.Skip("ROSTER_TEST_DATA is not set")
	}
	lead.run("tar", "xzf", filepath.Join(data, "collections", "wshobson-agents.tar.gz"))
	dir := filepath.Join(lead.home, "wshobson-agents")
	lead.commit(dir)

	whole, add := catalog.Load(catalog.Options{Catalogs: []string{dir}}), []string{"catalog", "add", dir}
	var chosen []string
	linked := map[string]bool{}
	for i := range 15 {
		id := whole.Agents()[i*13].ID
		chosen, add = append(chosen, id), append(add, "--only", id)
		for _, link := range whole.SkillsForAgent(id) {
			linked[link.Skill.ID] = true
		}
	}
	lead.run("roster", append(add, "--guard", chosen[7])...)

	teammate := newGitUser(t)
	teammate.run("roster", "catalog", "sync", lead.store.LockFile, "--yes")
	agents, guarded, skills := served(catalog.Load(teammate.addedAlone()))
	if !slices.Equal(agents, chosen) || !slices.Equal(guarded, chosen[7:8]) || !slices.Equal(skills, slices.Sorted(maps.Keys(linked))) || len(skills) == 0 {
		t.Errorf("the teammate has %q, of which %q are guarded, and the skills %q", agents, guarded, skills)
	}
}

func TestAChoiceLastsUntilItIsChanged(t *testing.T) {
	t.Parallel()
	u := newGitUser(t)
	dir := filepath.Join(u.home, "team")
	u.publish(dir, "one", 4)
	refused := func(want string, args ...string) {
		if out, err := u.command("roster", append([]string{"catalog"}, args...)...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%q: got %v: %s", args, err, out)
		}
	}
	loader := catalog.NewLoader(u.addedAlone()) // as a running server has
	after := func(want string, args ...string) {
		u.run("roster", slices.Concat([]string{"catalog"}, args, []string{"--yes"})...)
		agents, guarded, _ := served(loader.Load())
		if got := strings.ReplaceAll(strings.Join(agents, "")+" guarded "+strings.Join(guarded, ""), "agent-", ""); got != want {
			t.Errorf("after %q: got %q, want %q", args, got, want)
		}
	}
	refused(`--guard: the pattern "agnet-1" matches no agent`, "add", dir, "--guard", "agnet-1")
	refused(`--only: the pattern "agent-9" matches no entry`, "add", dir, "--only", "agent-9", "--only", "agent-1")
	refused("these ids contain it: agent-0, agent-1, agent-2, agent-3\n", "add", dir, "--only", "agent")
	refused("--only leaves that agent out", "add", dir, "--only", "agent-0", "--guard", "agent-1")
	refused(`"a,b" is not a pattern`, "add", dir, "--only", "a,b")
	after("01 guarded 1", "add", dir, "--only", "agent-0", "--only", "team:*-1", "--guard", "agent-1")
	u.publish(dir, "two", 5)
	after("01 guarded 1", "update")
	after("01 guarded 01", "add", dir, "--guard", "agent-0")
	after("01234 guarded 01", "add", dir, "--only", "*")

	lock, err := os.ReadFile(u.store.LockFile)
	u.must(err)
	u.must(os.WriteFile(u.store.LockFile, []byte(strings.Replace(string(lock), "'agent-1'", "'agent 1'", 1)), 0o600))
	if agents := loader.Load().Agents(); len(agents) > 0 {
		t.Errorf("with a guard that cannot be read, %d agents are served", len(agents))
	}
	refused(`"agent 1" is not a pattern`, "sync")
}

func TestSyncMendsDamagedFiles(t *testing.T) {
	t.Parallel()
	u := newGitUser(t)
	dir := filepath.Join(u.home, "team")
	u.publish(dir, "one", 2)
	u.run("roster", "catalog", "add", dir)
	want, file := u.bytesOf(), filepath.Join(u.commitFolders()[0], "team", "agents", "0.md")
	for name, content := range map[string][]byte{"emptied": {}, "zeroed": make([]byte, len("---\nname: agent-0\ndescription: Helps.\n---\none")), "lost": nil} {
		if u.must(os.Remove(file)); content != nil {
			u.must(os.WriteFile(file, content, 0o400))
		}
		listed, synced := u.run("roster", "catalog", "list"), u.run("roster", "catalog", "sync")
		if !strings.Contains(listed, "damaged") || !strings.Contains(synced, "Restored team: 2 agents") || !maps.Equal(u.bytesOf(), want) {
			t.Errorf("a file that was %s is not mended:\n%s\n%s", name, listed, synced)
		}
	}
	if synced := u.run("roster", "catalog", "sync"); !strings.Contains(synced, "up to date") {
		t.Errorf("once mended: %s", synced)
	}
}
