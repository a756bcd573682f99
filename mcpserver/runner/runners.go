package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"roster/mcpserver/runner/internal/backend"
	"roster/mcpserver/runner/internal/plan"
)

// Info describes a configured runner.
type Info struct {
	Name, Kind, Model, MaxAccess string
	Default, AllowCommands       bool
}

// Runners lists the configured runners by name.
func (m *Manager) Runners() []Info {
	clean := m.Filter().Clean
	byDefault, _ := m.rules.Runner("") // there need not be one
	infos := make([]Info, 0, len(m.rules.Configured))
	for _, name := range slices.Sorted(maps.Keys(m.rules.Configured)) {
		r := m.rules.Configured[name]
		infos = append(infos, Info{Name: clean(name), Kind: r.Kind, Model: clean(r.Model), MaxAccess: r.MaxAccess, Default: r == byDefault, AllowCommands: r.TakesCommands()})
	}
	return infos
}

// Check reports whether a runner could start: that its program is found, or
// its key can be read. It calls no model.
func (m *Manager) Check(ctx context.Context, runner string) (detail string, err error) {
	r, err := m.rules.Runner(runner)
	if err != nil {
		return "", m.cleanError(err)
	}
	if r.Backend == nil {
		return "nothing is run; the caller gets the brief", nil
	}
	detail, err = r.Backend.Check(ctx)
	return m.Filter().Clean(detail), m.cleanError(err)
}

// Workdirs lists the folders in which a run may work. With none, each
// conversation gets an empty folder of its own.
func (m *Manager) Workdirs() []string {
	folders := make([]string, 0, len(m.rules.Folders()))
	for _, folder := range m.rules.Folders() {
		folders = append(folders, m.Filter().Clean(folder))
	}
	return folders
}

// Warnings names each setting that has no effect on its runner.
func (m *Manager) Warnings() []string { return m.rules.Warnings() }

// InsideRun reports whether this process was started by a run's program.
func (m *Manager) InsideRun() bool { return m.rules.InsideRun() }

// Kinds returns the values that a runner's kind can have.
func Kinds() []string { return plan.Kinds() }

// HasProgram reports whether a kind has a program of its own, as "claude" does.
func HasProgram(kind string) bool {
	k, _ := plan.KindNamed(kind)
	return k.Program != ""
}

// FindProgram returns the absolute path of a kind's own program. The error says
// where it looked.
func FindProgram(kind string, environ []string) (string, error) {
	k, _ := plan.KindNamed(kind)
	if k.Program == "" {
		return "", fmt.Errorf("%q is not a coding CLI", kind)
	}
	return backend.FindProgram(k.Program, environ)
}
