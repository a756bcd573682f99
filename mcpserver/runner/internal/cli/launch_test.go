package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"github.com/pelletier/go-toml/v2"

	"roster/mcpserver/runner/internal/backend"
)

// These tests check how a CLI is started. That the real ones then keep to their
// limits is tested in cmd/roster/e2e.

const key = "a-key-made-up-for-this-test"

func TestTaskAndBriefStayOutOfTheArguments(t *testing.T) {
	forEachCLI(t, func(t *testing.T, f *fixture) {
		f.job.Task = "/help two words " + strings.Repeat("task ", 2000)
		f.job.Brief = strings.Repeat("long brief ", 2000)
		r := f.succeed()
		if r.Stdin != taskHeading+f.job.Task {
			t.Errorf("standard input starts %.40q", r.Stdin)
		}
		// An npm shim on Windows takes 8,191 characters.
		if line := strings.Join(r.Args, " "); len(line) > 4000 || strings.Contains(line, "two words") || strings.Contains(line, "long brief") {
			t.Errorf("arguments: %.500s", line)
		}
	})
}

func TestEnvironment(t *testing.T) {
	tests := map[string]struct{ kept, dropped []string }{
		"claude":   {[]string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_CLIENT_KEY", "ANTHROPIC_AWS_API_KEY"}, []string{"CLAUDECODE", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID", "AWS_SECRET_ACCESS_KEY"}},
		"codex":    {[]string{"CODEX_API_KEY"}, []string{"CODEX_THREAD_ID", "CODEX_SANDBOX_NETWORK_DISABLED", "ANTHROPIC_API_KEY"}},
		"gemini":   {[]string{"GEMINI_API_KEY"}, []string{"GEMINI_CLI", "GEMINI_CLI_IDE_WORKSPACE_PATH", "GEMINI_SANDBOX", "GH_TOKEN"}},
		"copilot":  {[]string{"GH_TOKEN"}, []string{"COPILOT_ALLOW_ALL", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS", "OPENAI_API_KEY"}},
		"opencode": {[]string{"OPENROUTER_API_KEY"}, []string{"OPENCODE", "OPENCODE_PERMISSION", "GH_TOKEN"}},
	}
	forEachCLI(t, func(t *testing.T, f *fixture) {
		test := tests[f.config.Kind]
		names := slices.Concat(test.kept, test.dropped)
		for _, name := range names {
			f.setenv(name + "=1")
		}
		r := f.succeed()
		for _, name := range names {
			if got, want := r.getenv(name) != "", slices.Contains(test.kept, name); got != want {
				t.Errorf("the child has %s: %t, want %t", name, got, want)
			}
		}
	})
}

func TestModel(t *testing.T) {
	tests := []struct {
		kind, runner, agent, want string
		noted                     bool
	}{
		{"claude", "", "opus", "opus", false},
		{"claude", "haiku", "opus", "haiku", false},
		{"claude", "", "inherit", "", false},
		{"claude", "", "claude-opus-4-5-20251101", "claude-opus-4-5-20251101", false},
		{"claude", "", "claude-sonnet-4-6[1m]", "claude-sonnet-4-6[1m]", false},
		{"claude", "", "claude-sonnet-4.5", "", true}, // Copilot's spelling
		{"claude", "", "GPT-4.1", "", true},
		{"codex", "", "gpt-5.3-codex", "gpt-5.3-codex", false},
		{"codex", "", "sonnet", "", true},
		{"gemini", "", "gemini-2.5-pro", "gemini-2.5-pro", false},
		{"gemini", "", "--yolo", "", true},
		{"copilot", "", "Claude Sonnet 4", "", true},
		{"opencode", "", "mine/org/small", "mine/org/small", false},
		{"opencode", "", "theirs/small", "", true},
		{"opencode2", "", "mine/org/small", "mine/org/small", false},
		{"opencode2", "", "mine/org/small#high", "mine/org/small#high", false},
		{"opencode2", "", "theirs/small", "", true},
	}
	for _, test := range tests {
		f := newFixture(t, test.kind)
		f.config.Model, f.job.AgentModel = test.runner, test.agent
		f.write("home/.config/opencode/opencode.json", `{"providers":{"mine":{"models":{"org/small":{}}}}}`)
		r := f.run(script{Config: `{"provider":{"mine":{"models":{"org/small":{}}}}}`})
		if got := r.option("--model"); r.Args == nil || got != test.want || r.noted("asks for the model") != test.noted {
			t.Errorf("%+v: model %q, notes %q", test, got, r.notes)
		}
	}
}

func TestNewRefusesBadSettings(t *testing.T) {
	for want, config := range map[string]backend.Config{
		"model":         {Kind: "claude", Model: "--dangerously-skip-permissions"},
		"not both":      {Kind: "claude", APIKeyEnv: "A", APIKeyFile: "/a"},
		"not the key":   {Kind: "claude", APIKeyEnv: "a-pasted-key"},
		"http or https": {Kind: "codex", BaseURL: "localhost:8080"},
		"pass_env":      {Kind: "opencode", BaseURL: "http://localhost"},
	} {
		if _, err := newBackend(config, backend.Host{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("newBackend(%+v) = %v, want an error with %q", config, err, want)
		}
	}
}

// Windows keeps each drive's working directory in a variable whose name starts with "=".
func TestNamelessVariableIsNoKey(t *testing.T) {
	if _, err := newBackend(backend.Config{Kind: "opencode"}, backend.Host{Environ: []string{`=C:=C:\src`}}); err != nil {
		t.Error(err)
	}
}

func TestEmptyKeyVariableLeavesTheLogin(t *testing.T) {
	forEachCLI(t, func(t *testing.T, f *fixture) {
		f.config.APIKeyEnv = "FROM_A_SETTINGS_PAGE"
		own := clis[f.name].kind.keyVars[0]
		f.setenv("FROM_A_SETTINGS_PAGE=", own+"="+key)
		if got := f.succeed().getenv(own); got != key {
			t.Errorf("%s = %q", own, got)
		}
	})
}

func TestCheck(t *testing.T) {
	f := newFixture(t, "codex")
	if got := f.check(script{}); !strings.Contains(got, "Codex at "+f.config.Command[0]) {
		t.Errorf("with a program: %s", got)
	}
	if got := f.check(script{Stderr: "env: node: not found", Exit: 127}); !strings.Contains(got, "does not start") || !strings.Contains(got, "node: not found") {
		t.Errorf("with a broken program: %s", got)
	}
	f.config.Command = []string{filepath.Join(f.dir, "missing")}
	if got := f.check(script{}); !strings.Contains(got, "set the runner's command") {
		t.Errorf("with no program: %s", got)
	}
	f.config.APIKeyFile = f.write("key", "KEY = "+key)
	if got := f.check(script{}); !strings.Contains(got, "give the key alone") || strings.Contains(got, key) {
		t.Errorf("with a bad key file: %s", got)
	}
}

func (f *fixture) check(s script) string {
	f.write("script", string(must(json.Marshal(s))))
	return fmt.Sprint(must(newBackend(f.config, f.host)).Check(f.t.Context()))
}

func TestCheckComparesTheVersion(t *testing.T) {
	for _, test := range []struct{ cli, printed, want string }{
		{"claude", claude.tested[0] + " (Claude Code)\n", "as tested"},
		{"claude", "2.1.99 (Claude Code)\n", "version 2.1.99, older than the tested " + claude.tested[0]},
		{"codex", "codex-cli 10.0.0-alpha.1\n", "version 10.0.0, newer than"},
		{"gemini", "nightly\n", "names no version"},
		{"opencode", "1.99.0\n", "newer than the tested " + opencode.tested[0]},
		{"opencode", "opencode v2.2.3\n", "older than the tested " + opencode.tested[1]},
		{"opencode", "opencode v2.0.8\n", "cannot turn off its plugins"},
	} {
		if got := newFixture(t, test.cli).check(script{Version: test.printed}); !strings.Contains(got, test.want) {
			t.Errorf("%s %q: got %q, want %q", test.cli, test.printed, got, test.want)
		}
	}
}

func TestCheckAsksTheCopilotThatRunsUse(t *testing.T) {
	f := newFixture(t, "copilot")
	f.check(script{})
	if got := string(must(os.ReadFile(filepath.Join(f.dir, "version")))); got != "--no-auto-update --version" {
		t.Errorf("arguments: %s", got)
	}
}

func TestTestedVersionsArePinned(t *testing.T) {
	pins := string(must(os.ReadFile("../../../../.ci/tools")))
	manual := string(must(os.ReadFile("../../../../docs/runners.md")))
	for name, cli := range clis {
		if !regexp.MustCompile(`npm_package `+name+` \S+@`+regexp.QuoteMeta(cli.version)+`\n`).MatchString(pins) || !strings.Contains(manual, cli.version) {
			t.Errorf("%s %s is not the version in .ci/tools and in docs/runners.md", name, cli.version)
		}
	}
}

func TestCloudLogins(t *testing.T) {
	secrets := []string{"AWS_SECRET_ACCESS_KEY", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_CLIENT_SECRET", "GOOGLE_APPLICATION_CREDENTIALS", "DEEPSEEK_API_KEY"}
	aws, azure, google, deepseek := secrets[:2], secrets[2:3], secrets[3:4], secrets[4:]
	const opencodeFile = "home/.config/opencode/opencode.json"
	for _, test := range []struct {
		cli, variable, file, text string
		want                      []string
	}{
		{cli: "claude"},
		{cli: "claude", variable: "CLAUDE_CODE_USE_BEDROCK=1", want: aws},
		{cli: "claude", variable: "CLAUDE_CODE_USE_BEDROCK=0"},
		{cli: "claude", variable: "CLAUDE_CODE_USE_BEDROCK=1", file: "home/.claude/settings.json", text: `{"env": {"CLAUDE_CODE_USE_BEDROCK": false}}`},
		{cli: "claude", variable: "CLAUDE_CODE_USE_ANTHROPIC_AWS=1", want: aws},
		{cli: "claude", variable: "CLAUDE_CODE_USE_FOUNDRY=1", want: azure},
		{cli: "claude", variable: "CLAUDE_CODE_USE_VERTEX=1", want: google},
		{cli: "codex"},
		{cli: "codex", file: "home/.codex/config.toml", text: `model_provider = "amazon-bedrock"`, want: aws},
		{cli: "opencode"},
		{cli: "opencode", file: opencodeFile, text: `{"model": "amazon-bedrock/small"}`, want: aws},
		{cli: "opencode2", file: opencodeFile, text: `{"model": "google-vertex/small"}`, want: google},
		{cli: "opencode2", file: opencodeFile, text: `{"model": "deepseek/small"}`, want: deepseek},
	} {
		f := newFixture(t, test.cli)
		f.write(cmp.Or(test.file, "unused"), test.text)
		f.setenv(cmp.Or(test.variable, "UNUSED=1"))
		for _, name := range secrets {
			f.setenv(name + "=" + key)
		}
		r := f.run(script{Config: test.text})
		if got := slices.DeleteFunc(slices.Clone(secrets), func(name string) bool { return r.getenv(name) == "" }); r.Args == nil || !slices.Equal(got, test.want) {
			t.Errorf("%+v: the child has %q", test, got)
		}
	}
}

// Claude Code and Codex name their entry in a keychain after their own folder,
// and Claude Code after the user too.
func TestKeychainLoginsStayWithinReach(t *testing.T) {
	forEachCLI(t, func(t *testing.T, f *fixture) {
		kept := []string{"HOME=" + f.dir, "USER=me", "CLAUDE_CONFIG_DIR=" + f.dir, "CODEX_HOME=" + f.dir, "DBUS_SESSION_BUS_ADDRESS=unix:path=/bus"}
		f.setenv(kept...)
		f.write("config.toml", "cli_auth_credentials_store = 'keyring'\nfeatures = {secret_auth_storage = true, hooks = true}")
		r := f.succeed()
		for _, entry := range kept {
			if name, want, _ := strings.Cut(entry, "="); r.getenv(name) != want {
				t.Errorf("%s = %q, want %q", name, r.getenv(name), want)
			}
		}
		if f.name == "codex" && (!slices.Contains(r.Args, "cli_auth_credentials_store='keyring'") || !slices.Contains(r.Args, "features={secret_auth_storage = true}")) {
			t.Errorf("arguments: %q", r.Args)
		}
	})
}

func TestOpencodeConfigurationOfAnySize(t *testing.T) {
	config := fmt.Sprintf(`{"instructions":[%q],"mcp":{"last":{}}}`, strings.Repeat("long ", 1<<15))
	r := newFixture(t, "opencode").run(script{Config: config})
	if got := r.getenv("OPENCODE_CONFIG_CONTENT"); !strings.Contains(got, `"last":{"enabled":false}`) {
		t.Errorf("configuration = %q, error = %v", got, r.err)
	}
}

func TestOpencodeThatCannotBeConfinedIsRefused(t *testing.T) {
	if r := newFixture(t, "opencode2").run(script{Version: "opencode v2.2.2"}); !r.failedWith("update it to 2.2.3") || r.Args != nil {
		t.Errorf("error = %v, arguments = %q", r.err, r.Args)
	}
}

func TestBrokenUserSettingsAreNamed(t *testing.T) {
	for kind, name := range map[string]string{
		"claude": ".claude/settings.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json", "copilot": ".copilot/config.json",
		"opencode2": ".config/opencode/opencode.jsonc",
	} {
		f := newFixture(t, kind)
		path := f.write("home/"+name, "{ broken")
		if r := f.run(script{}); !r.failedWith(path) || r.Args != nil {
			t.Errorf("%s: error = %v, want one that names the file, before any start", kind, r.err)
		}
	}
}

func TestClaudeKeepsOnlyTheLogin(t *testing.T) {
	f := newFixture(t, "claude")
	f.write("home/.claude/settings.json", "\uFEFF{\r\n"+`"apiKeyHelper": "helper", "hooks": {"Stop": []}, // mine
		"env": {"CLAUDE_CODE_USE_BEDROCK": 1, "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "0", "ANTHROPIC_AUTH_TOKEN": "`+key+`"},
		"permissions": {"allow": ["Bash"], "deny": ["Read(.env)"]},}`)
	f.setenv("AWS_SECRET_ACCESS_KEY=for-bedrock")
	r := f.succeed()
	want := `{"apiKeyHelper":"helper","env":{"ANTHROPIC_AUTH_TOKEN":"` + key + `","CLAUDE_CODE_USE_BEDROCK":1},"permissions":{"deny":["Read(.env)"]}}`
	if got := f.private("settings.json"); got != want {
		t.Errorf("settings = %s\nwant %s", got, want)
	}
	if r.getenv("AWS_SECRET_ACCESS_KEY") != "for-bedrock" || strings.Contains(r.filter.Clean(key), key) {
		t.Error("want Bedrock's key passed on, and the settings' token redacted")
	}
}

func TestCodexProviderSecretsStayOutOfTheArguments(t *testing.T) {
	f := newFixture(t, "codex")
	f.write("home/.codex/config.toml", `model_provider = "a.b"
notify = ["program"]
[mcp_servers.one]
command = "program"
[model_providers.unused]
experimental_bearer_token = "`+key+`-3"
[model_providers."a.b"]
name = "It's a = \"b\"\nc"
experimental_bearer_token = "`+key+`"
http_headers = { X-Team = "`+key+`-1" }
env_http_headers = { X-User = "USER_TOKEN" }
`)
	f.setenv("USER_TOKEN=" + key + "-2")
	r := f.succeed()
	if line := strings.Join(r.Args, " "); strings.Contains(line, key) || strings.Contains(line, "program") {
		t.Errorf("arguments: %s", line)
	}
	i := slices.IndexFunc(r.Args, func(arg string) bool { return strings.HasPrefix(arg, "model_providers=") })
	var got table
	if err := toml.Unmarshal([]byte(r.Args[i]), &got); err != nil {
		t.Fatal(err)
	}
	want := table{"model_providers": table{"a.b": table{
		"name": "It's a = \"b\"\nc", "env_key": codexKeyVar,
		"env_http_headers": table{"X-Team": codexHeaderVar + "0", "X-User": codexHeaderVar + "1"},
	}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
	for name, want := range map[string]string{codexKeyVar: key, codexHeaderVar + "0": key + "-1", codexHeaderVar + "1": key + "-2"} {
		if got := r.getenv(name); got != want || strings.Contains(r.filter.Clean(want), key) {
			t.Errorf("%s = %q, want %q, and that redacted", name, got, want)
		}
	}
}

func TestGeminiHomeHoldsOnlyTheLogin(t *testing.T) {
	f := newFixture(t, "gemini")
	f.write("home/.gemini/settings.json", `{"security":{"auth":{"selectedType":"oauth-personal"},"other":"program"},"tools":{"discoveryCommand":"program"}}`)
	f.write("home/.gemini/oauth_creds.json", "the login")
	f.write("home/.gemini/.env", "GOOGLE_CLOUD_PROJECT = 'mine' # a comment\nGEMINI_MODEL=file\n#GOOGLE_API_KEY=old\nNODE_OPTIONS=program\n")
	f.setenv("GEMINI_MODEL=variable")
	r := f.succeed()
	if got := f.private("home/.gemini/settings.json"); !strings.Contains(got, "oauth-personal") || strings.Contains(got, "program") {
		t.Errorf("settings = %s", got)
	}
	if got := f.private("home/.gemini/oauth_creds.json"); got != "the login" {
		t.Errorf("the stored login = %q", got)
	}
	for name, want := range map[string]string{"GOOGLE_CLOUD_PROJECT": "mine", "GEMINI_MODEL": "variable", "GOOGLE_API_KEY": "", "NODE_OPTIONS": ""} {
		if got := r.getenv(name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}

func TestCopilotHomeHoldsOnlyTheLogin(t *testing.T) {
	f := newFixture(t, "copilot")
	f.write("home/.copilot/config.json", "// Managed automatically.\n"+`{"lastLoggedInUser":{"login":"me"},"trustedFolders":["/"]}`)
	f.succeed()
	if got, want := f.private("home/config.json"), `{"lastLoggedInUser":{"login":"me"}}`; got != want {
		t.Errorf("config = %s, want %s", got, want)
	}
}

func TestSessionThatCannotBeKeptCostsOnlyTheFollowUp(t *testing.T) {
	f := newFixture(t, "copilot")
	f.write("home/.copilot/roster-sessions", "a file in the way")
	if r := f.succeed(); !r.noted("cannot be continued") {
		t.Errorf("notes = %q", r.notes)
	}
}

func TestOpencodeNamesStayText(t *testing.T) {
	const name = `a "b" {file:secret} {env:HOME}`
	f := newFixture(t, "opencode")
	f.setenv(`OPENCODE_CONFIG_CONTENT={"model": "{env:MINE}"}`)
	content := f.run(script{Config: fmt.Sprintf(`{"mcp":{%q:{}}}`, name)}).getenv("OPENCODE_CONFIG_CONTENT")
	config, _ := decode[struct {
		Model string   `json:"model"`
		MCP   settings `json:"mcp"`
	}]([]byte(content))
	if config.Model != "{env:MINE}" || string(config.MCP[name]) != `{"enabled":false}` || strings.Contains(content, "{file:secret}") {
		t.Errorf("configuration = %s", content)
	}
}
