package format

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"roster/catalog/internal/frontmatter"
	"roster/catalog/internal/tidy"
)

// An ability is something that a definition can withhold from its agent.
type ability struct {
	tools        toolKind // turning these off withholds it
	alsoBy       toolKind // in a list, these grant it too
	actions      []string // in OpenCode's rules
	capabilities []string // in Kiro's
}

var (
	writing  = ability{edits, wholeShell | allTools, []string{"edit"}, []string{"fs_write", "filesystem", "builtin", "all"}}
	commands = ability{wholeShell | someCommands, allTools, []string{"shell", "bash"}, []string{"shell", "builtin", "all"}}
)

// withhold notes whether one of the fields, which sets this limit, leaves the agent
// without writing or without a shell.
func (d *Definition) withhold(limit string, v frontmatter.Value, f frontmatter.Fields) {
	var listed []string
	switch limit {
	case "":
		return
	case "tools", "allowed-tools":
		listed = toolsIn(v)
	case "disallowedtools":
		listed = toolsIn(f.Value("tools"))
	}
	d.ReadOnly, d.NoShell = d.ReadOnly || writing.withheldBy(limit, v, listed), d.NoShell || commands.withheldBy(limit, v, listed)
}

// withheldBy reports whether a field that sets this limit leaves an agent
// that lists these tools without the ability. A limit that can only be guessed at is
// taken at its narrowest.
func (a ability) withheldBy(limit string, v frontmatter.Value, listed []string) bool {
	switch limit {
	case "tools", "allowed-tools":
		if isSwitches(v) && !v.Guessed {
			return a.switchedOff(switchesOf(v))
		}
		return !anyOfKind(listed, a.tools|a.alsoBy)
	case "disallowedtools":
		return v.Guessed || a.disallowed(listed, splitTools(v.String()))
	case "permission":
		return v.Guessed || a.switchedOff(switchesOf(v)) || strings.Contains(v.Text, "deny")
	case "permissions":
		return a.deniedByOpenCode(v) || a.deniedByKiro(v) || garbledRules(v)
	case "readonly": // Cursor leaves such an agent its shell
		return a.tools == edits && v.Text != "" && !isFalse(v.Text)
	case "permissionmode", "sandboxmode":
		return a.tools == edits && isReadOnlyMode(v)
	}
	return false
}

// writingModes are the permission modes of Claude Code and the sandboxes of Codex
// that let an agent write, as slugs.
var writingModes = strings.Fields(`default manual ask auto inherit acceptedits accept-edits dontask dont-ask bypasspermissions
	bypass-permissions delegate workspace-write danger-full-access`)

// isReadOnlyMode holds for "plan" and "read-only", and for any mode that is not known to allow more.
func isReadOnlyMode(v frontmatter.Value) bool {
	return v.String() != "" && !slices.Contains(writingModes, tidy.Slug(v.String()))
}

// disallowed reports whether denying some tools withholds the ability from an
// agent that lists these. As in Claude Code, to deny Bash(rm:*) is to deny Bash.
func (a ability) disallowed(listed, denied []string) bool {
	name := func(tool string) string {
		tool, _, _ = strings.Cut(strings.ToLower(cmp.Or(toolMeant(tool), tool)), "(")
		return tool
	}
	switches := map[string]bool{}
	for _, tool := range listed {
		switches[name(tool)] = true
	}
	for _, tool := range denied {
		switches[name(tool)] = false
	}
	left := slices.DeleteFunc(slices.Clone(listed), func(tool string) bool { return !switches[name(tool)] })
	return a.switchedOff(switches) || len(listed) > 0 && !anyOfKind(left, a.tools|a.alsoBy)
}

// switchesOf reads OpenCode's maps of tools to booleans or to allow, ask and deny.
func switchesOf(v frontmatter.Value) map[string]bool {
	switches := map[string]bool{}
	for _, field := range v.Fields {
		allows := func(effect string) bool { return effectOf(effect) != "deny" }
		switches[strings.ToLower(field.Key)] = field.Value.Any(allows) // by pattern, if any is allowed
	}
	return switches
}

// switchedOff reports whether the switches turn off one of the ability's tools, or
// everything, and turn on no other of them. Tools not named stay on. To turn off
// NotebookEdit or MultiEdit is to lose that tool only.
func (a ability) switchedOff(switches map[string]bool) (off bool) {
	for name, on := range switches {
		own := kindOf(name)&a.tools != 0
		if on && own {
			return false
		}
		off = off || !on && (own && name != "notebookedit" && name != "multiedit" || name == "*")
	}
	return off
}

// hasOpenCodeRules tells the "permissions" of OpenCode's version 2 from Kiro's.
func hasOpenCodeRules(v frontmatter.Value) bool {
	return slices.ContainsFunc(v.Items, func(rule frontmatter.Value) bool { return rule.Fields.Has("action") })
}

// deniedByOpenCode lets the last rule that matches win. What none matches is allowed.
func (a ability) deniedByOpenCode(rules frontmatter.Value) (denied bool) {
	for _, rule := range rules.Items {
		matches := slices.ContainsFunc(a.actions, func(action string) bool {
			ok, _ := path.Match(rule.Fields.Text("action"), action)
			return ok
		})
		if effect := rule.Fields.Text("effect"); matches && (effect == "allow" || effect == "ask") {
			denied = false
		} else if matches && coversAll(rule.Fields.Text("resource")) {
			denied = true
		}
	}
	return denied
}

// deniedByKiro lets a denial win over every other rule.
func (a ability) deniedByKiro(permissions frontmatter.Value) bool {
	return slices.ContainsFunc(rulesIn(permissions), func(rule frontmatter.Value) bool {
		f := rule.Fields
		return f.Text("effect") == "deny" && slices.Contains(a.capabilities, f.Text("capability")) && coversAll(f.Text("match")) && f.Text("exclude") == ""
	})
}

func coversAll(pattern string) bool { return strings.Trim(pattern, "*") == "" }

// garbledRules reports whether v looks like rules, but cannot be read as rules.
func garbledRules(v frontmatter.Value) bool {
	partial := func(rule frontmatter.Value) bool {
		return !rule.Fields.Has("action", "capability") || !rule.Fields.Has("effect")
	}
	rules := rulesIn(v)
	return (v.Guessed || len(rules) == 0 || slices.ContainsFunc(rules, partial)) &&
		v.Any(func(s string) bool { return strings.Contains(s, "action") || strings.Contains(s, "capability") })
}

func rulesIn(permissions frontmatter.Value) []frontmatter.Value {
	return slices.Concat(permissions.Items, permissions.Fields.Value("rules").Items)
}

func isTrue(s string) bool { return strings.EqualFold(s, "true") || strings.EqualFold(s, "yes") }

func isFalse(s string) bool {
	return slices.Contains([]string{"false", "no", "off", "deny"}, strings.ToLower(s))
}
