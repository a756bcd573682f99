package endpoint

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/proc"
)

// A keySource is where a runner's key comes from. With neither field set, no key is sent.
type keySource struct {
	env  string
	file string
}

func newKeySource(config backend.Config, k kind, base *url.URL, home string) (keySource, error) {
	source := keySource{env: config.APIKeyEnv, file: config.APIKeyFile}
	switch {
	case source.env != "" && source.file != "":
		return keySource{}, errors.New("set api_key_env or api_key_file, not both")
	case strings.ContainsFunc(source.env, notInVariableName):
		// Not quoted, since it is most likely the key.
		return keySource{}, errors.New("api_key_env must be the name of a variable, such as LLM_API_KEY, and not the key itself")
	case source == keySource{} && k.isVendor(base):
		source.env = k.keyEnv
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(source.file), "~/"); ok {
		source.file = filepath.Join(home, rest)
	}
	return source, nil
}

func notInVariableName(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

// isVendor reports whether base is the vendor's own API, the only address that
// gets the vendor's key without the operator saying so.
func (k kind) isVendor(base *url.URL) bool {
	return base.Scheme == "https" && strings.ToLower(base.Hostname()) == k.host && (base.Port() == "" || base.Port() == "443")
}

func (s keySource) String() string {
	if s == (keySource{}) {
		return "no key"
	}
	return "the key in " + s.env + s.file
}

// read returns the key. A file is read each time, so a new key needs no restart.
func (s keySource) read(environ []string) (string, error) {
	var key string
	switch {
	case s.env != "":
		if key = strings.TrimSpace(proc.Getenv(environ, s.env)); key == "" {
			return "", fmt.Errorf("no API key: %s is not set where Roster runs; set it in the host's configuration, or use api_key_file", s.env)
		}
	case s.file != "":
		data, err := os.ReadFile(s.file)
		if err == nil {
			data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		}
		if err != nil {
			return "", fmt.Errorf("reading api_key_file: %w", err)
		}
		if key = strings.TrimSpace(string(data)); key == "" {
			return "", fmt.Errorf("no API key: %s is empty", s.file)
		}
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s has a space, a line break or a character that no key has; give the key alone", s)
	}
	return key, nil
}
