package hosts

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const ownGroup = `{"hooks": [{"type": "command", "command": "/bin/roster suggest", "timeout": 10}]}`

func hookFile(t *testing.T, text string) (set func(command string) (string, error)) {
	path := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	host, _ := Find("claude-code")
	return func(command string) (string, error) {
		_, err := host.SetHook(path, Launch{Command: command}, "/opt/renamed")
		now, _ := os.ReadFile(path)
		return string(now), err
	}
}

func TestAHookComesAndGoesAndLeavesTheRest(t *testing.T) {
	const theirs = `{"hooks": [{"type": "command", "command": "roster suggest | tee log"}, {"command": "other suggest"}, {"type": "prompt"}]}`
	for _, test := range []struct{ before, with string }{
		{"{}\n", "{\n  \"hooks\": {\n    \"UserPromptSubmit\": [\n      OWN\n    ]\n  }\n}\n"},
		{"\uFEFF{\r\n\t\"model\": \"x\"\r\n}", "\uFEFF{\r\n\t\"model\": \"x\",\r\n\t\"hooks\": {\r\n\t\t\"UserPromptSubmit\": [\r\n\t\t\tOWN\r\n\t\t]\r\n\t}\r\n}"},
		{`{"hooks": {"UserPromptSubmit": [THEIRS], "Stop": [OWN]}}`, `{"hooks": {"UserPromptSubmit": [THEIRS, OWN], "Stop": [OWN]}}`},
		{"{\"hooks\": {\"UserPromptSubmit\": [\n  THEIRS, // mine\n]}}", "{\"hooks\": {\"UserPromptSubmit\": [\n  THEIRS, // mine\n  OWN,\n]}}"},
		{"{\"hooks\": {\"UserPromptSubmit\": [\n  // later\n]}}", "{\"hooks\": {\"UserPromptSubmit\": [\n  // later\n  OWN\n]}}"},
	} {
		fill := strings.NewReplacer("OWN", ownGroup, "THEIRS", theirs).Replace
		set := hookFile(t, fill(test.before))
		for _, step := range []struct{ command, want string }{
			{"/bin/roster suggest", fill(test.with)},
			{"/bin/roster suggest", fill(test.with)},
			{`/opt/renamed suggest --catalog 'Jo'\''s'`, ""},
			{"/bin/roster suggest", fill(test.with)},
			{"", fill(test.before)},
		} {
			if got, err := set(step.command); err != nil || step.want != "" && got != step.want {
				t.Errorf("%q after %q is %q, %v; want %q", test.before, step.command, got, err, step.want)
			}
		}
	}
}

func TestAHookThatTheUserMovedOrRepeatedIsFound(t *testing.T) {
	set := hookFile(t, `{"hooks": {"UserPromptSubmit": [{"hooks": [{"command": "lint"}, {"command": "roster suggest", "timeout": 3}]}, `+ownGroup+`]}}`)
	for _, step := range [][2]string{
		{"/new/roster suggest", `{"hooks": {"UserPromptSubmit": [{"hooks": [{"command": "lint"}, {"command": "/new/roster suggest", "timeout": 3}]}]}}`},
		{"", `{"hooks": {"UserPromptSubmit": [{"hooks": [{"command": "lint"}]}]}}`},
	} {
		if got, err := set(step[0]); got != step[1] || err != nil {
			t.Errorf("after %q it is %s, %v", step[0], got, err)
		}
	}
}

func TestAFileThatCannotHoldAHookIsLeft(t *testing.T) {
	for text, want := range map[string]string{
		`{"hooks": `:                          "not valid JSON",
		`[]`:                                  "the file should be a JSON object",
		`{"hooks": []}`:                       "hooks should be a JSON object",
		`{"hooks": {"UserPromptSubmit": {}}}`: "UserPromptSubmit should be a list",
	} {
		set := hookFile(t, text)
		if got, err := set("roster suggest"); got != text || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s became %s, %v", text, got, err)
		}
		if _, err := set(""); err != nil {
			t.Errorf("removing no hook from %s gave %v", text, err)
		}
	}
	for _, text := range []string{"", `{"hooks": null}`, `{"hooks": {"UserPromptSubmit": null}}`} {
		if got, err := hookFile(t, text)("/bin/roster suggest"); err != nil || !strings.Contains(got, ownGroup) {
			t.Errorf("%q became %s, %v", text, got, err)
		}
	}
}

func TestAHooksWordsReachItsProgramAsTheyAre(t *testing.T) {
	host, _ := Find("codex")
	windows := System{OS: "windows"}
	if got, err := host.Hook(windows, Launch{Command: `C:\bin\roster.exe`, Args: []string{"suggest"}}); got.Command != "C:/bin/roster.exe suggest" || err != nil {
		t.Errorf("on Windows it is %q, %v", got, err)
	}
	if got, err := host.Hook(windows, Launch{Command: `C:\My bin\roster.exe`}); err == nil {
		t.Errorf("on Windows a space gave %q", got)
	}
	if runtime.GOOS == "windows" {
		t.Skip("the rest needs sh")
	}
	words := []string{"Jo's agents", "$HOME `id` $(id)", `a\b "c"; d & e`, "~", "*", "数据", "#x"}
	command, err := host.Hook(System{}, Launch{Command: "printf", Args: append([]string{`%s\n`}, words...)})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := exec.CommandContext(t.Context(), "sh", "-c", command.Command).Output(); err != nil || string(got) != strings.Join(words, "\n")+"\n" {
		t.Errorf("%s printed %q, %v", command, got, err)
	}
}

func TestOnWindowsClaudeCodesHookTakesAPathWithASpace(t *testing.T) {
	host, _ := Find("claude-code")
	path := filepath.Join(t.TempDir(), "settings.json")
	for _, step := range []struct {
		program string
		args    []string
		want    string
	}{
		{`C:\bin\roster.exe`, nil, `"command": "C:/bin/roster.exe suggest", "timeout"`},
		{`C:\Jo Ann\roster.exe`, nil, `"command": "C:\\Jo Ann\\roster.exe", "args": ["suggest"], "timeout"`},
		{`C:\bin\roster.exe`, []string{"--catalog", `D:\a b`}, `"args": ["suggest", "--catalog", "D:\\a b"], "timeout"`},
		{`C:\bin\roster.exe`, nil, `"command": "C:/bin/roster.exe suggest", "timeout"`},
	} {
		hook, err := host.Hook(System{OS: "windows"}, Launch{Command: step.program, Args: append([]string{"suggest"}, step.args...)})
		if err != nil {
			t.Fatal(err)
		}
		for _, first := range []bool{true, false} {
			if change, err := host.SetHook(path, hook); err != nil || change.Written != first {
				t.Fatalf("setting %v gave %+v, %v", hook, change, err)
			}
		}
		if text, _ := os.ReadFile(path); !strings.Contains(string(text), step.want) || len(host.HookPrograms(path)) != 1 {
			t.Errorf("the file is %s, want one hook, with %s", text, step.want)
		}
	}
}
