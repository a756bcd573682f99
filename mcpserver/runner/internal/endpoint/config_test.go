package endpoint

import (
	"errors"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roster/mcpserver/runner/internal/backend"
	"roster/security/cleartext"
)

// These tests stop at the configuration: none sends a request.

func TestVendorKeyIsOnlyForTheVendor(t *testing.T) {
	host := backend.Host{Environ: []string{"OPENAI_API_KEY=for-openai", "ANTHROPIC_API_KEY=for-anthropic", "MINE=mine"}}
	for _, tt := range []struct{ kind, base, env, want string }{
		{"openai", "", "", "for-openai"},
		{"anthropic", "", "", "for-anthropic"},
		{"openai", "https://API.openai.com:443/v1", "", "for-openai"},
		{"openai", "", "MINE", "mine"},
		{"openai", "http://127.0.0.1:11434/v1", "OPENAI_API_KEY", "for-openai"},
		{"openai", "http://127.0.0.1:11434/v1", "", ""},
		{"openai", "http://api.openai.com/v1", "", ""},
		{"openai", "https://api.openai.com:8443/v1", "", ""},
		{"openai", "https://api.openai.com.example.test/v1", "", ""},
		{"openai", "https://api.openai.com@example.test/v1", "", ""},
		{"openai", "https://example.test/api.openai.com", "", ""},
		{"openai", "https://api.anthropic.com/v1", "", ""},
		{"anthropic", "https://api.openai.com", "", ""},
	} {
		b, err := newBackend(backend.Config{Kind: tt.kind, Model: "m", BaseURL: tt.base, APIKeyEnv: tt.env}, host)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := b.(*runner).readKey(); got != tt.want || err != nil {
			t.Errorf("%s at %q has the key %q, %v; want %q", tt.kind, tt.base, got, err, tt.want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for want, config := range map[string]backend.Config{
		"base_url must be":      {Model: "m", BaseURL: "me:private@localhost:11434"},
		"an http or https":      {Model: "m", BaseURL: "http://me:private@[::1"},
		"model is needed":       {},
		"not both":              {Model: "m", APIKeyEnv: "A", APIKeyFile: "a"},
		"not the key itself":    {Model: "m", APIKeyEnv: "private-key-1"},
		`"responses" or "chat"`: {Model: "m", API: "completions"},
		`cannot set "Messages"`: {Model: "m", Body: map[string]any{"Messages": "private"}},
		`cannot set "stream"`:   {Model: "m", Body: map[string]any{"stream": false}},
		`cannot set "store"`:    {Model: "m", Body: map[string]any{"store": true}},
		"JSON cannot hold":      {Model: "m", Body: map[string]any{"temperature": math.NaN()}},
		"a line break":          {Model: "m", Headers: map[string]string{"X-A": "private\r\nX-B: 1"}},
		"no header can have":    {Model: "m", Headers: map[string]string{"X-A: private\r\nX-B": "1"}},
		"cannot set Host":       {Model: "m", Headers: map[string]string{"Host": "private"}},
		"x-a twice":             {Model: "m", Headers: map[string]string{"X-A": "private", "x-a": "private"}},
	} {
		config.Kind = "openai"
		if _, err := newBackend(config, backend.Host{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%+v gave %v, want %q and no secret", config, err, want)
		}
	}
}

func TestAPIAndAddress(t *testing.T) {
	const azure = "https://mine.openai.azure.com"
	for _, tt := range []struct{ base, api, want string }{
		{"", "", "https://api.openai.com/v1/responses"},
		{"", "chat", "https://api.openai.com/v1/chat/completions"},
		{"https://api.openai.com/v1/chat/completions", "", "https://api.openai.com/v1/chat/completions"},
		{"https://example.test/api/v1", "", "https://example.test/api/v1/chat/completions"},
		{"https://example.test/v1/responses/", "", "https://example.test/v1/responses"},
		{"https://example.test/v1/chat/completions", "responses", "https://example.test/v1/responses"},
		{azure + "/", "", azure + "/openai/v1/chat/completions"},
		{azure + "/openai/v1/", "responses", azure + "/openai/v1/responses"},
		{azure + "/openai/responses?api-version=1", "", azure + "/openai/responses"},
		{azure + "/openai/deployments/d?api-version=1", "", azure + "/openai/deployments/d/chat/completions"},
		{azure + "/openai/deployments/d/chat/completions?api-version=1", "responses", azure + "/openai/v1/responses"},
	} {
		// With a key in the headers, none is looked for.
		config := backend.Config{Kind: "openai", Model: "m", BaseURL: tt.base, API: tt.api, Headers: map[string]string{"authorization": "Bearer a"}}
		b, err := newBackend(config, backend.Host{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := b.Check(t.Context()); got != tt.want+", no key" || err != nil {
			t.Errorf("%q with api %q gave %q, %v; want %s", tt.base, tt.api, got, err, tt.want)
		}
	}
	if _, err := newBackend(backend.Config{Kind: "anthropic", Model: "m", API: "chat"}, backend.Host{}); err == nil {
		t.Error("the kind anthropic took an api")
	}
}

func TestKeyFile(t *testing.T) {
	home := t.TempDir()
	b, err := newBackend(backend.Config{Kind: "openai", BaseURL: "http://me:password@127.0.0.1", APIKeyFile: filepath.Join(home, "key")}, backend.Host{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := b.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "api_key_file") {
		t.Errorf("a missing file gave %v", err)
	}
	for content, wantErr := range map[string]string{
		"ab": "", " ab\n": "", "\ufeffab\r\n": "", "\xff\xfea\x00b\x00\r\x00\n\x00": "",
		"\n": "is empty", "export KEY=private\n": "give the key alone",
	} {
		if err := os.WriteFile(filepath.Join(home, "key"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		detail, err := b.Check(t.Context())
		if wantErr != "" {
			if err == nil || !strings.Contains(err.Error(), wantErr) || strings.Contains(err.Error(), "private") {
				t.Errorf("%q gave %v, want %q and no secret", content, err, wantErr)
			}
			continue
		}
		want := "http://127.0.0.1/v1/chat/completions, the key in " + filepath.Join(home, "key")
		if secrets := b.Secrets(); err != nil || detail != want || !slices.Equal(secrets, []string{"ab", "password"}) {
			t.Errorf("%q gave %q, %v and the secrets %q", content, detail, err, secrets)
		}
	}
}

func TestMissingKeyVariable(t *testing.T) {
	b, err := newBackend(backend.Config{Kind: "anthropic", Model: "m"}, backend.Host{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := b.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "ANTHROPIC_API_KEY is not set") {
		t.Errorf("Check gave %v", err)
	}
}

type unusedSink struct{ backend.Sink }

// Check connects to nothing, and an address in figures is not looked up.
func TestNoKeyOverPlainHTTP(t *testing.T) {
	const public = "http://203.0.113.7/v1"
	for _, tt := range []struct {
		config  backend.Config
		refused bool
	}{
		{backend.Config{BaseURL: public, APIKeyEnv: "MINE"}, true},
		{backend.Config{BaseURL: public, Headers: map[string]string{"X-Gateway-Auth": "a"}}, true},
		{backend.Config{BaseURL: public, Body: map[string]any{"api_key": "a"}}, true},
		{backend.Config{BaseURL: public + "?key=a"}, true},
		{backend.Config{BaseURL: "http://me@203.0.113.7"}, true},
		{backend.Config{BaseURL: public, Headers: map[string]string{"X-Team": "platform"}}, false},
		{backend.Config{BaseURL: "https://203.0.113.7", APIKeyEnv: "MINE"}, false},
		{backend.Config{BaseURL: "http://127.0.0.1", APIKeyEnv: "MINE"}, false},
	} {
		tt.config.Kind, tt.config.Model = "openai", "m"
		b, err := newBackend(tt.config, backend.Host{Environ: []string{"MINE=mine"}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := b.Check(t.Context()); errors.Is(err, cleartext.ErrRefused) != tt.refused {
			t.Errorf("%+v gave %v", tt.config, err)
		}
		if client, err := b.(*runner).newClient(nil, unusedSink{}); err != nil || tt.refused && client.Transport != cleartext.Transport() {
			t.Errorf("%+v would be sent unguarded (%v)", tt.config, err)
		}
	}
}

func TestIsLocal(t *testing.T) {
	for want, hosts := range map[bool][]string{
		true:  {"localhost:1", "LOCALHOST.", "127.0.0.1", "[::1]:1", "0.0.0.0", "192.168.1.9", "100.100.1.1", "gpubox", "mac.local", "host.docker.internal"},
		false: {"example.com", "localhost.example.com", "127.0.0.1.example.com", "192.0.2.1", "[2001:db8::1]"},
	} {
		for _, host := range hosts {
			if isLocal(&url.URL{Host: host}) != want {
				t.Errorf("isLocal(%s) = %t", host, !want)
			}
		}
	}
}

func newBackend(config backend.Config, host backend.Host) (backend.Backend, error) {
	return map[string]backend.Kind{"openai": OpenAI, "anthropic": Anthropic}[config.Kind].New(config, host)
}
