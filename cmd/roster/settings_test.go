package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"roster/mcpserver/runner"
)

// settingsFrom writes the user's configuration file in a new home, and reads it.
func settingsFrom(t *testing.T, config string, given flags, environ ...string) (s settings, home string, err error) {
	t.Helper()
	home = t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	path := defaultConfigPath()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err = (&app{flags: given, environ: environ}).settings()
	return s, home, err
}

func TestTheFirstConfigurationFormatOpensHoweverItWasSaved(t *testing.T) {
	sample, err := os.ReadFile("../../testdata/config/v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	clean := string(sample)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, config := range map[string]string{"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + clean, "UTF-16": utf16} {
		s, home, err := settingsFrom(t, config, flags{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		in := func(path string) string { return filepath.Join(home, path) }
		want := s.runs
		want.Workdirs, want.DefaultRunner, want.AllowModified = []string{in("src/café")}, "claude", true
		want.ApprovedAgents = []string{"acme-live-zone-change-guard-agent"}
		want.Limits = runner.Limits{MaxRuns: 2, RunsPerMinute: 30, RunTimeout: 10 * time.Minute}
		want.Runners = map[string]runner.Config{
			"claude": {Kind: "claude", Command: []string{in("bin/claude")}, MaxAccess: "edit", BriefChars: 32000},
			"local": {Kind: "openai", BaseURL: "http://127.0.0.1:11434/v1", Model: "qwen3-coder", APIKeyEnv: "LOCAL_LLM_KEY",
				MaxTurns: 10, MaxTokens: 4096, TaggedCalls: new(false), HoldTurns: true},
			"proxy": {Kind: "anthropic", BaseURL: "http://127.0.0.1:4000", Model: "large", APIKeyFile: in("keys/proxy")},
			"mine":  {Kind: "command", Command: []string{"llm", "--no-log"}, PassEnv: []string{"LLM_API_KEY"}},
		}
		if !reflect.DeepEqual(s.runs, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, s.runs, want)
		}
		if want := []string{in("src/catalog"), filepath.Join(filepath.Dir(s.runs.ConfigPath), "beside")}; !slices.Equal(s.catalog.Catalogs, want) || !s.catalog.HostFolders {
			t.Errorf("%s: the catalog's options are %+v", name, s.catalog)
		}
		runs, err := runner.NewManager(s.runs)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		runs.Close()
	}
}

func TestBadConfigurationNamesItsCause(t *testing.T) {
	for config, want := range map[string]string{
		"\ncatalog = []":                        "config.toml:2: unknown key catalog",
		"[runners.a]\nkind = 'claude'\nmodl=''": "config.toml:3: unknown key runners.a.modl",
		"catalogs = 'one'":                      "config.toml:1: catalogs: expected a list",
		"[limits]\nmax_runs = '4'":              "config.toml:2: limits.max_runs: expected a whole number",
		"[limits]\nrun_timeout = 30":            "limits.run_timeout: expected text in quotes",
		"allow_modified = 'true'":               "allow_modified: expected true or false",
		"[runners]\nkind = 'claude'":            "runners.kind: expected a table",
		"default_runner = claude":               "text goes in quotes",
		"\ncatalogs = ['é', “x”]":               "config.toml:2: unexpected character U+201C",
		"allow_modified\u00a0= true":            "U+00A0",
		"catalogs = [":                          "config.toml:1:",
		"catalogs = [\"C:\\Users\"]":            "single quotes",
		"[limits]\nrun_timeout = 'soon'":        `run_timeout must be a length of time`,
		"[runners.a]\ncommand = [1]":            "runners.a.command must be a string or a list of strings",
	} {
		if _, _, err := settingsFrom(t, config, flags{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", config, err, want)
		}
	}
	if _, _, err := settingsFrom(t, "", flags{config: "absent.toml"}); err == nil || !strings.Contains(err.Error(), "absent.toml") {
		t.Errorf("a missing --config gives %v", err)
	}
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	const config = "catalogs = ['~/file']\n[runners.local]\nkind = 'openai'\nmodel = 'small'\napi_key_env = 'KEY'"
	variable := "ROSTER_CATALOG=~/a" + string(filepath.ListSeparator) + "~/b"
	for _, test := range []struct {
		flags    flags
		variable string
		want     []string
	}{
		{flags{catalogs: []string{""}}, "ROSTER_CATALOG=", []string{"file"}},
		{flags{}, variable, []string{"a", "b"}},
		{flags{catalogs: []string{"~/flag"}}, variable, []string{"flag"}},
	} {
		s, home, err := settingsFrom(t, config, test.flags, test.variable)
		if want := (pathResolver{base: home}).all(test.want); err != nil || !slices.Equal(s.catalog.Catalogs, want) {
			t.Errorf("the catalogs are %v, %v; want %v", s.catalog.Catalogs, err, want)
		}
	}

	s, home, err := settingsFrom(t, config, flags{runner: "local", model: "large", apiKeyFile: "~/key"})
	want := runner.Config{Kind: "openai", Model: "large", APIKeyFile: filepath.Join(home, "key")}
	if got := s.runs.Runners["local"]; err != nil || !reflect.DeepEqual(got, want) || s.runs.DefaultRunner != "local" {
		t.Errorf("the runner is %+v, %v; want %+v", got, err, want)
	}
}

func TestARunnersKindIsTakenInAnyCase(t *testing.T) {
	s, _, err := settingsFrom(t, "[runners.claude]\nkind = 'claude'\nmodel = 'large'", flags{runner: "Claude"})
	if err != nil || len(s.runs.Runners) != 1 || s.runs.DefaultRunner != "claude" {
		t.Errorf("the default is %q of %+v, %v", s.runs.DefaultRunner, s.runs.Runners, err)
	}
}

func TestRunsKnowTheLockFileThoughItIsNotServed(t *testing.T) {
	s, home, err := settingsFrom(t, "", flags{catalogs: []string{"only"}})
	if want := filepath.Join(filepath.Dir(s.runs.ConfigPath), "catalogs.lock"); err != nil || s.runs.CatalogLock != want {
		t.Errorf("in %s the lock file is %q: %v", home, s.runs.CatalogLock, err)
	}
}
