package hosts

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var launch = Launch{Command: "/opt/roster", Args: []string{"serve", "--catalog", "/my agents"}}

// Each archive in testdata is named after a host and holds a file before,
// once installed and, where that differs from before, once removed again.
func TestEdits(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	savings := map[string]func(string) string{
		"plain":   func(s string) string { return s },
		"windows": func(s string) string { return byteOrderMark + strings.ReplaceAll(s, "\n", "\r\n") },
	}
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		hostName, _, _ := strings.Cut(filepath.Base(name), "_")
		for saving, save := range savings {
			t.Run(filepath.Base(name)+"/"+saving, func(t *testing.T) {
				h := host(t, hostName)
				before, installed := save(string(archive.Files[0].Data)), save(string(archive.Files[1].Data))
				removed := before
				if len(archive.Files) > 2 {
					removed = save(string(archive.Files[2].Data))
				}
				path := write(t, filepath.Join(t.TempDir(), "config"), before)

				first, err := h.Install(path, launch)
				if err != nil {
					t.Fatal(err)
				}
				wantFile(t, path, installed)
				if again, err := h.Install(path, launch); err != nil || again.Written {
					t.Errorf("second Install = %+v, %v; want no change", again, err)
				}
				second, err := h.Remove(path)
				if err != nil {
					t.Fatal(err)
				}
				wantFile(t, path, removed)
				if again, err := h.Remove(path); err != nil || again.Written {
					t.Errorf("second Remove = %+v, %v; want no change", again, err)
				}

				wantFile(t, first.Backup, before)
				wantFile(t, second.Backup, installed)
				if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 3 {
					t.Errorf("the folder holds %v, want the file and two backups", files)
				}
			})
		}
	}
}

func TestNewFile(t *testing.T) {
	awkward := Launch{Command: `C:\Program Files\"R&D"\roster.exe`, Args: []string{"<é>", "it's # not // a comment", "\u2028😀", "50$"}}
	for _, h := range All() {
		path := filepath.Join(t.TempDir(), "new", "folder", "config")
		if change, err := h.Remove(path); err != nil || change.Written {
			t.Errorf("%s: Remove = %+v, %v; want no change", h.Name, change, err)
		}
		change, err := h.Install(path, awkward)
		if err != nil || change.Backup != "" || change.Previous != nil {
			t.Fatalf("%s: Install = %+v, %v", h.Name, change, err)
		}
		snippet, err := h.Snippet(awkward)
		if err != nil {
			t.Fatal(err)
		}
		wantFile(t, path, snippet)
		if got, err := h.Read(path); err != nil || !reflect.DeepEqual(got.Launch, awkward) {
			t.Errorf("%s: Read = %+v, %v", h.Name, got, err)
		}
	}
}

func TestRead(t *testing.T) {
	tests := []struct {
		host, text string
		want       Registration
	}{
		{
			"vscode", `{"servers": {"roster": {"command": "r", /* c */ "env": {"A": "b", "N": 1,}, "disabled": true}}} // end`,
			Registration{Launch: Launch{Command: "r"}, Env: map[string]string{"A": "b", "N": "1"}, Disabled: true},
		},
		{
			"claude-desktop", `{"mcpServers": {"roster": {"command": "r"},}}`,
			Registration{
				Launch: Launch{Command: "r"}, Env: map[string]string{},
				Warning: "the file has comments or trailing commas, and this host reads only plain JSON",
			},
		},
		{
			"codex", "[mcp_servers.roster]\ncommand = 'r'\nenabled = false\nenv_vars = ['K', {name = 'R'}]\nenv.A = 'b'",
			Registration{Launch: Launch{Forward: []string{"K"}, Command: "r"}, Env: map[string]string{"A": "b"}, Disabled: true},
		},
	}
	for _, tt := range tests {
		got, err := host(t, tt.host).Read(write(t, filepath.Join(t.TempDir(), "config"), tt.text))
		if err != nil || !reflect.DeepEqual(got, &tt.want) {
			t.Errorf("%s: Read = %+v, %v; want %+v", tt.host, got, err, tt.want)
		}
	}
}

func TestRefusedFiles(t *testing.T) {
	tests := []struct{ host, text, want string }{
		{"cursor", "{\n  \"a\": 1\n  \"b\": 2\n}", "line 3, column 3"},
		{"cursor", `{"mcpServers": {`, "not valid JSON"},
		{"cursor", `[]`, "the file should be a JSON object"},
		{"cursor", `null`, "the file should be a JSON object"},
		{"cursor", "{\n\"mcpServers\": []}", "line 2: mcpServers should be a JSON object"},
		{"cursor", `{"mcpServers": {"roster": "x"}}`, "mcpServers.roster should be a JSON object"},
		{"cursor", `{"mcpServers": {"roster": {"args": "serve"}}}`, "args a list of strings"},
		{"cursor", `{"mcpServers": {"roster": {"url": "http://localhost"}}}`, "remote server"},
		{"cursor", "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{"codex", "model = 'a'\nmodel = 'b'\n", "already defined"},
		{"codex", "[projects]\na = 1\na = 2\n", "already defined"},
		{"codex", "a = 1\n[mcp_servers\n", "line 2"},
		{"codex", "mcp_servers = 3\n", "line 1"},
		{"codex", "[mcp_servers.roster]\nurl = 'http://localhost'\n", "remote server"},
	}
	for _, tt := range tests {
		h := host(t, tt.host)
		path := write(t, filepath.Join(t.TempDir(), "config"), tt.text)
		_, installErr := h.Install(path, launch)
		_, removeErr := h.Remove(path)
		for _, err := range []error{installErr, removeErr} {
			if err == nil || !strings.Contains(err.Error(), tt.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("%q: error %v, want the path and %q", tt.text, err, tt.want)
			}
		}
		wantFile(t, path, tt.text)
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
			t.Errorf("%q: the folder holds %v", tt.text, files)
		}
	}
}

func TestArgumentsThatAHostWouldChange(t *testing.T) {
	tests := []struct {
		host, arg string
		refused   bool
	}{
		{"gemini", "/data/$HOME", true},
		{"gemini", `\\wsl$\Ubuntu`, false},
		{"claude-code", "/data/$HOME", false},
		{"claude-code", "/data/${HOME}", true},
		{"vscode", "/data/${input:x}", true},
		{"codex", "/data/${HOME}", false},
		{"codex", "/data/a\nb", true},
		{"cursor", "/data/caf\xe9", true},
	}
	for _, tt := range tests {
		_, err := host(t, tt.host).Install(filepath.Join(t.TempDir(), "config"), Launch{Command: "/opt/roster", Args: []string{tt.arg}})
		if (err != nil) != tt.refused {
			t.Errorf("%s with %q: error %v, want refused = %t", tt.host, tt.arg, err, tt.refused)
		}
	}
}

func TestForwardingAddsToWhatTheUserPassesOn(t *testing.T) {
	for name, test := range map[string]struct{ before, after string }{
		"codex": {
			"[mcp_servers.roster]\ncommand = \"r\"\nargs = []\nenv_vars = [\"MINE\", { name = \"FAR\" }]\n",
			"[mcp_servers.roster]\ncommand = \"r\"\nargs = []\nenv_vars = [\"NEW\", \"MINE\", { name = \"FAR\" }]\n",
		},
		"gemini": {
			`{"mcpServers": {"roster": {"command": "r", "args": [], "env": {"MINE": "fixed"}}}}`,
			`{"mcpServers": {"roster": {"command": "r", "args": [], "env": {"MINE": "fixed", "NEW": "${NEW}"}}}}`,
		},
	} {
		host, _ := Find(name)
		path := filepath.Join(t.TempDir(), "settings")
		if err := os.WriteFile(path, []byte(test.before), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, first := range []bool{true, false} {
			change, err := host.Install(path, Launch{Command: "r", Forward: []string{"MINE", "NEW"}})
			if got, _ := os.ReadFile(path); err != nil || change.Written != first || string(got) != test.after {
				t.Errorf("%s: %s, %+v, %v", name, got, change, err)
			}
		}
	}
}
