package security

import (
	"net/url"
	"runtime"
	"slices"
	"strings"
)

// ChildEnv returns environ without its secret variables, except those named in
// keep. A variable is secret by its name, or because it holds a URL with a
// password; proxy settings stay, since a child cannot work without them.
// The result is never nil, which os/exec would take to mean "inherit all".
func ChildEnv(environ []string, keep ...string) []string {
	child := make([]string, 0, len(environ))
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		secret := holdsSecret(name) || passwordIn(value) != "" && !strings.HasSuffix(strings.ToUpper(name), "_PROXY")
		if !secret || slices.ContainsFunc(keep, func(k string) bool { return sameVariable(k, name) }) {
			child = append(child, entry)
		}
	}
	return child
}

// SecretValues returns the values in environ that are worth redacting exactly:
// those of secret variables, and passwords in URLs. It leaves out what would
// damage ordinary text, such as MAX_TOKENS=4096, POSTGRES_PASSWORD=postgres or
// the path of a key file.
func SecretValues(environ []string) []string {
	var values []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		password := passwordIn(value)
		if distinctive(password) {
			values = append(values, password)
		} else if password == "" && holdsSecret(name) && distinctive(value) && !namesPlace(name, value) {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// holdsSecret spares GIT_CONFIG_KEY_n, which names a setting: git refuses to
// start when one is missing.
func holdsSecret(name string) bool {
	return IsSecretName(name) && !strings.HasPrefix(name, "GIT_CONFIG_KEY_")
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

func passwordIn(value string) string {
	if !strings.Contains(value, "@") {
		return ""
	}
	u, err := url.Parse(value)
	if err != nil {
		return ""
	}
	password, _ := u.User.Password()
	return password
}

// distinctive reports whether value is unlikely to occur in text by chance.
func distinctive(value string) bool {
	const shortest, longestWord = 8, 11
	oneWord := lower.all(value) || upper.all(value) || digit.all(value)
	return len(value) >= shortest && (!oneWord || len(value) > longestWord)
}

// namesPlace reports whether a secret variable says where a secret is kept, or
// where it is used, and is not the secret itself.
func namesPlace(name, value string) bool {
	name = strings.ToUpper(name)
	if strings.HasSuffix(name, "PASSWORD") || strings.HasSuffix(name, "WEBHOOK_URL") || strings.HasSuffix(name, "_DSN") {
		return false
	}
	isPath := strings.HasPrefix(value, "/") && strings.Count(value, "/") > 1 && !looksRandom(value) ||
		strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || hasDrive(value)
	isAddress := strings.Contains(value, "://") && !strings.ContainsAny(value, "?@{")
	return isPath || isAddress
}
