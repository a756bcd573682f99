package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roster/catalog/internal/vfa"
)

func sourcesOf(s *Store) string {
	var sources []string
	for _, source := range s.Sources() {
		sources = append(sources, fmt.Sprintf("%s(%s,%d,%d)", source.Name, source.Kind, source.Agents, source.Skills))
	}
	return strings.Join(sources, " ")
}

func TestWhichSourcesAreRead(t *testing.T) {
	const cache = "home/.claude/plugins/cache/market/books/"
	top := fileSet{
		"vfa/package.json":                           `{"name": "@raishin/vanguard-frontier-agentic"}`,
		"vfa/" + vfa.AgentIndex:                      `[{"id": "v", "path": "v"}]`,
		"vfa/v/AGENT.md":                             "Body.",
		"vfa/app/.git/HEAD":                          "",
		"vfa/app/.claude/agents/deep/x.md":           markdown("x", "color: red"),
		"vfa/app/.agents/skills/s/SKILL.md":          markdown("s"),
		"vfa/app/src/agents/not-a-host.md":           markdown("not-a-host"),
		"home/.claude/agents/x.md":                   markdown("x"),
		"home/.codex/agents/c.toml":                  "developer_instructions = 'x'",
		"home/.config/opencode/opencode.json":        `{"agent": {"o": {"prompt": "x"}}}`,
		"home/.config/Code/User/prompts/k.agent.md":  markdown("k"),
		"home/.config/Code/User/prompts/p.prompt.md": markdown("p"),
		cache + "1.9.0/agents/old.md":                markdown("old"),
		cache + "1.10.0/agents/new.md":               markdown("new"),
		"named/agents/n.md":                          markdown("n"),
		"again/named/agents/m.md":                    markdown("m"),
	}.write(t)
	workDir, home := filepath.Join(top, "vfa/app/src"), filepath.Join(top, "home")

	s := Load(Options{WorkDir: workDir, HomeDir: home})
	const found = "vfa(vfa,1,0) project(host,1,1) user(host,5,0)"
	equal(t, "with none named", sourcesOf(s), found+" starter(starter,14,15)")
	s = Load(Options{WorkDir: workDir, HomeDir: home, Exclude: patternsOf("starter:*")})
	equal(t, "with the starter excluded", sourcesOf(s), found)
	equal(t, "agents", byProvider(s.Agents()), "user/c user/k books/new user/o user/user:x vfa/v deep/x")
	wantProblems(t, s.Problems())

	named := Options{Catalogs: []string{"../../../named", top + "/again/named", top + "/named"}, WorkDir: workDir, HomeDir: home}
	equal(t, "named", sourcesOf(Load(named)), "named(folder,1,0) named-2(folder,1,0)")
	named.HostFolders = true
	equal(t, "both", sourcesOf(Load(named)), "named(folder,1,0) named-2(folder,1,0) "+found)
}

func TestAgentsInFoldersThatAVariableHasMoved(t *testing.T) {
	top := fileSet{
		"claude/agents/a.md": markdown("a"), "codex/agents/b.toml": "developer_instructions = 'x'", "gemini/.gemini/agents/c.md": markdown("c"),
		"copilot/agents/d.agent.md": markdown("d"), "xdg/opencode/agents/e.md": markdown("e"), "xdg/opencode/opencode.json": `{"agent": {"f": {"prompt": "x"}}}`,
		"xdg/Code/User/prompts/g.agent.md": markdown("g"), "home/.codex/agents/unused.toml": "developer_instructions = 'y'",
	}.write(t)
	options := Options{HomeDir: filepath.Join(top, "home"), Exclude: patternsOf("starter:*")}
	for variable, folder := range map[string]string{"CLAUDE_CONFIG_DIR": "claude", "CODEX_HOME": "codex", "GEMINI_CLI_HOME": "gemini", "COPILOT_HOME": "copilot", "XDG_CONFIG_HOME": "xdg"} {
		options.Environ = append(options.Environ, variable+"="+filepath.Join(top, folder))
	}
	equal(t, "agents", idsOf(Load(options).Agents()), "a b c d e f g")
}

func TestTheStarterGivesWayToTheUsersOwnAgent(t *testing.T) {
	s := Load(Options{WorkDir: "/", HomeDir: fileSet{".claude/agents/a.md": markdown("debugger")}.write(t)})
	equal(t, "sources", agentIn(t, s, "debugger").Source+" "+agentIn(t, s, "starter:debugger").Source, "user starter")
	equal(t, "only the starter", s.OnlyStarter(), false)
	wantProblems(t, checkOf(s).Problems)
}

func TestTheStarterCatalogIsComplete(t *testing.T) {
	s := Load(Options{WorkDir: "/", HomeDir: fileSet{".claude/skills/s/SKILL.md": markdown("s")}.write(t)})
	equal(t, "sources", sourcesOf(s), "user(host,0,1) starter(starter,14,15)")
	wantProblems(t, checkOf(s).Problems)
	for _, agent := range s.Agents() {
		if len(s.SkillsForAgent(agent.ID)) == 0 || contentOf(t, agent).Text == "" {
			t.Errorf("%s lacks a skill or a prompt", agent.ID)
		}
	}
}

func TestABadSourceTakesNoOtherWithIt(t *testing.T) {
	top := fileSet{"empty/README.md": "Nothing.", "file": "", "good/agents/a.md": markdown("a")}.write(t)
	at := func(name string) string { return filepath.Join(top, name) }
	s := loadFrom(at("missing"), at("file"), at("empty"), at("good"))
	equal(t, "agents", idsOf(s.Agents()), "a")
	wantProblems(t, s.Problems(),
		at("missing")+":0 skipped: does not exist", at("file")+":0 skipped: cannot be opened", at("empty")+":0 warning: holds no agent")
}

func TestClaudeSettingsThatCannotBeReadAreReported(t *testing.T) {
	const agent, settings = "home/.claude/plugins/cache/market/books/1.0/agents/a.md", "home/.claude/settings.json"
	for _, test := range []struct{ file, text, want string }{
		{settings, "{\"enabledPlugins\": {}\n hunter2}", "not valid JSON at line 2"},
		{settings, "hunter2", "not valid JSON at line 1"},
		{settings, `{"enabledPlugins": ["hunter2"]}`, "wrong type"},
		{settings, "-> nowhere", "does not exist"},
		{"repo/.claude/settings.local.json", "{", "not valid JSON"},
		{"home/.claude/plugins/installed_plugins.json", "{", "not valid JSON"},
	} {
		top := fileSet{test.file: test.text, "repo/.git/HEAD": ""}.write(t)
		file, loader := filepath.Join(top, test.file), NewLoader(Options{WorkDir: filepath.Join(top, "repo"), HomeDir: filepath.Join(top, "home"), Exclude: patternsOf("starter:*")})
		wantProblems(t, loader.Load().Problems()) // with no plugin it decides nothing

		fileSet{agent: markdown("a")}.writeTo(t, top)
		s := loader.Load()
		wantProblems(t, s.Problems(), file+":0 warning: "+test.want)
		equal(t, "quotes the file", strings.Contains(fmt.Sprint(s.Problems()), "hunter2"), false)
		equal(t, "agents", idsOf(s.Agents()), "a")

		must(os.Remove(file))
		fileSet{test.file: "\n"}.writeTo(t, top)
		wantProblems(t, loader.Load().Problems())
	}
}
