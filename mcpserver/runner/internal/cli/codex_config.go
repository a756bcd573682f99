package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"roster/mcpserver/runner/internal/backend"
	"roster/security/proc"
)

// codexCarried lists the keys of the user's config.toml that a run keeps,
// besides the table of the chosen provider.
var codexCarried = []string{
	"model", "model_provider", "model_reasoning_effort", "model_context_window", "openai_base_url", "chatgpt_base_url",
	"cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id", "analytics",
}

// codexKeyVar carries a provider's key to Codex, and codexHeaderVar, with a
// number, each of its headers.
const (
	codexKeyVar    = "ROSTER_PROVIDER_KEY"
	codexHeaderVar = "ROSTER_HEADER_SECRET_"
)

// A table is a TOML table of Codex's, whose values are passed on unread.
type table = map[string]any

// A codexConfig is what a run keeps of the user's configuration. It reaches
// Codex as arguments, which other users can see, so secrets move to env.
type codexConfig struct {
	values   table
	provider table // nil for one that is built in
	env      []string
}

func readCodexConfig(host backend.Host) (codexConfig, error) {
	path := filepath.Join(userFolder(host, "CODEX_HOME", ".codex"), "config.toml")
	data, err := readUserFile(path)
	if err != nil {
		return codexConfig{}, err
	}
	var all table
	if err := toml.Unmarshal(data, &all); err != nil {
		return codexConfig{}, fmt.Errorf("%s: %w", path, err)
	}
	config := codexConfig{values: table{}}
	for _, key := range codexCarried {
		if value, ok := all[key]; ok {
			config.values[key] = value
		}
	}
	// It decides where in the keychain the login is.
	if features, _ := all["features"].(table); features["secret_auth_storage"] != nil {
		config.values["features"] = table{"secret_auth_storage": features["secret_auth_storage"]}
	}

	providers, _ := all["model_providers"].(table)
	if config.provider, _ = providers[config.providerName()].(table); config.provider != nil {
		config.moveSecrets(host.Environ)
	}
	return config, nil
}

func (c *codexConfig) moveSecrets(environ []string) {
	key, _ := c.provider["experimental_bearer_token"].(string)
	delete(c.provider, "experimental_bearer_token")
	if name, ok := c.provider["env_key"].(string); ok {
		key = cmp.Or(proc.Getenv(environ, name), key) // if unset, Codex's error names it
	}
	if key != "" {
		c.provider["env_key"] = codexKeyVar
		c.env = append(c.env, codexKeyVar+"="+key)
	}

	headers := table{}
	literal, _ := c.provider["http_headers"].(table)
	maps.Copy(headers, literal)
	named, _ := c.provider["env_http_headers"].(table)
	for header, name := range named {
		if value := proc.Getenv(environ, fmt.Sprint(name)); value != "" {
			headers[header] = value
		}
	}
	for i, header := range slices.Sorted(maps.Keys(headers)) {
		name := fmt.Sprint(codexHeaderVar, i)
		c.env = append(c.env, fmt.Sprint(name, "=", headers[header]))
		headers[header] = name
	}
	delete(c.provider, "http_headers")
	if len(headers) > 0 {
		c.provider["env_http_headers"] = headers
	}
}

// override applies the runner's own endpoint and key.
func (c *codexConfig) override(r *run) {
	if r.config.BaseURL != "" {
		c.values["model_provider"] = "roster"
		c.provider = table{"name": "roster", "base_url": r.config.BaseURL}
	}
	switch {
	case c.provider == nil:
		r.setenv("CODEX_API_KEY", r.key)
	case r.key != "":
		c.provider["env_key"] = codexKeyVar
		r.setenv(codexKeyVar, r.key)
	}
}

func (c *codexConfig) providerName() string {
	name, _ := c.values["model_provider"].(string)
	return cmp.Or(name, "openai")
}

func (c *codexConfig) customProvider() bool { return c.providerName() != "openai" }

// assignments returns the configuration as values for -c, one line of TOML each.
func (c *codexConfig) assignments() ([]string, error) {
	if c.provider != nil {
		c.values["model_providers"] = table{c.providerName(): c.provider}
	}
	var text strings.Builder
	if err := toml.NewEncoder(&text).SetTablesInline(true).Encode(c.values); err != nil {
		return nil, err
	}
	var assignments []string
	for line := range strings.Lines(text.String()) {
		assignments = append(assignments, strings.Replace(strings.TrimSpace(line), " = ", "=", 1))
	}
	return assignments, nil
}
