package runner

import (
	"regexp"
	"slices"
	"strings"
)

// LoginVariables names the variables of the environment on which the runners'
// logins depend: their keys, and what says where a coding CLI sends its key.
func (m *Manager) LoginVariables() (names []string) {
	destination := regexp.MustCompile(`_(BASE_URL|MODEL|PROVIDER_TYPE)$`)
	for _, r := range m.rules.Configured {
		keys, secrets := r.Backend.KeepEnv(), r.Backend.Secrets()
		for _, entry := range m.rules.Environ {
			name, value, _ := strings.Cut(entry, "=")
			sameVendor := slices.ContainsFunc(keys, func(key string) bool {
				vendor, _, _ := strings.Cut(key, "_")
				return strings.HasPrefix(name, vendor+"_")
			})
			isKey := slices.Contains(keys, name) || slices.Contains(r.PassEnv, name) || slices.Contains(secrets, value)
			if value != "" && (isKey || sameVendor && destination.MatchString(name)) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
