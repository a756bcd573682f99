package lent

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"roster/mcpserver/runner/internal/backend"
)

// maxServerName leaves room for a tool's name after it.
const maxServerName = 24

// Config is one [servers.NAME] table of the configuration file.
type Config struct {
	Command []string          `toml:"command"` // the program and its arguments
	PassEnv []string          `toml:"pass_env"`
	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
	Tools   []string          `toml:"tools"` // nil: those that the server marks read-only
	Web     bool              `toml:"web"`   // it stands for an agent's web tools
}

// Check returns what is wrong with the settings of the server called name. It quotes no value.
func (c Config) Check(name string) error {
	address, err := url.Parse(c.URL)
	switch {
	case name == "" || len(name) > maxServerName || name != plainName(name) || strings.Contains(name, "__") || !isLetter(rune(name[0])):
		return errors.New("its name is part of its tools' names, so it must start with a letter and have at most 24 letters, digits, hyphens and single underscores")
	case (len(c.Command) == 0) == (c.URL == "") || len(c.Command) > 0 && c.Command[0] == "":
		return errors.New(`it needs either command = ["program", "argument"] or url = "https://…"`)
	case c.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return errors.New("url must be an http or https address")
	case c.URL != "" && c.PassEnv != nil:
		return errors.New("pass_env is for a server with a command; give one with a url its key in headers")
	case c.URL == "" && c.Headers != nil:
		return errors.New("headers is for a server with a url; give one with a command its key with pass_env")
	case slices.ContainsFunc(c.PassEnv, func(variable string) bool { return variable == "" || strings.Contains(variable, "=") }):
		return errors.New("each entry of pass_env must be a variable's name, with no value")
	}
	return backend.CheckHeaders(c.Headers)
}

// Secrets returns what could be a key in the server's address and headers.
func (c Config) Secrets() []string {
	address, err := url.Parse(c.URL)
	if err != nil {
		return nil
	}
	keys := backend.PossibleKeys(address, c.Headers)
	if password, _ := address.User.Password(); password != "" {
		keys = append(keys, password)
	}
	return keys
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

// plainName replaces each character that some model service refuses in a tool's name.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if isLetter(r) || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}
