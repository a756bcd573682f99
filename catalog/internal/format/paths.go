package format

import (
	"path"
	"slices"
	"strings"

	"roster/catalog/internal/frontmatter"
	"roster/security/permit"
)

// A fileUse is reading or writing, under each host's names for it.
type fileUse struct {
	tools        []string // the first is OpenCode's action
	capabilities []string // in Kiro's rules
	writes       bool
}

var (
	fileReading = fileUse{[]string{"read", "fs_read", "read_file"}, []string{"fs_read", "filesystem", "builtin", "all"}, false}
	fileWriting = fileUse{[]string{"edit", "write", "multiedit", "patch", "fs_write", "write_file", "replace"}, writing.capabilities, true}
)

// maxPathRules bounds the time that one file's patterns take to compile and to try.
const maxPathRules = 500

// A pathRule is a rule as a file has it.
type pathRule struct {
	pattern, effect string
	wildcard        bool // its * matches "/" too
}

// rulesIn returns the lists of rules by which one field limits the use.
func (u fileUse) rulesIn(key string, v frontmatter.Value) (lists [][]pathRule) {
	switch key {
	case "tools", "allowed-tools":
		if isSwitches(v) {
			return [][]pathRule{u.openCodeRules(actionsOf(v))}
		}
		return [][]pathRule{u.narrowedTools(toolsIn(v))}
	case "disallowedtools":
		for _, tool := range splitTools(v.String()) {
			if pattern, ok := u.patternOf(tool); ok {
				lists = append(lists, []pathRule{{pattern: pattern, effect: "deny"}})
			}
		}
	case "permission", "permissions":
		return append(u.kiroRules(rulesIn(v)), u.openCodeRules(actionsOf(v)))
	case "toolssettings":
		for _, tool := range v.Fields {
			if slices.Contains(u.tools, strings.ToLower(tool.Key)) {
				lists = append(lists, withEffect("deny", patternsOf(tool.Value.Fields.Value("deniedPaths"))), u.only(patternsOf(tool.Value.Fields.Value("allowedPaths"))))
			}
		}
	}
	return lists
}

// patternOf reads Claude Code's Edit(docs/**). A tool without brackets covers everything.
func (u fileUse) patternOf(tool string) (pattern string, ok bool) {
	name, pattern, narrowed := strings.Cut(tool, "(")
	if !narrowed {
		pattern = "*"
	}
	isOwn := slices.Contains(u.tools, strings.ToLower(name)) && (narrowed || !u.writes) // see ability.disallowed for the rest
	return strings.Trim(strings.TrimSuffix(pattern, ")"), ` "'`), isOwn
}

// narrowedTools confines the use to the paths that a list gives its tools, unless
// it has one of them whole.
func (u fileUse) narrowedTools(tools []string) []pathRule {
	var patterns []string
	for _, tool := range tools {
		if slices.Contains(u.tools, strings.ToLower(tool)) {
			return nil
		}
		if pattern, ok := u.patternOf(tool); ok {
			patterns = append(patterns, pattern)
		}
	}
	return confinedTo(patterns)
}

// only reads the paths that Kiro allows without asking. It asks before any other
// write, but reads its working folder unasked.
func (u fileUse) only(patterns []string) []pathRule {
	if !u.writes {
		return nil
	}
	return confinedTo(patterns)
}

func confinedTo(patterns []string) []pathRule {
	if len(patterns) == 0 {
		return nil
	}
	return append([]pathRule{{pattern: "*", effect: "deny"}}, withEffect("allow", patterns)...)
}

func withEffect(effect string, patterns []string) (rules []pathRule) {
	for _, pattern := range patterns {
		rules = append(rules, pathRule{pattern: pattern, effect: effect})
	}
	return rules
}

// patternsOf reads a list of patterns, or one that stands for a list.
func patternsOf(v frontmatter.Value) (patterns []string) {
	for _, item := range append([]frontmatter.Value{v}, v.Items...) {
		if item.Text != "" {
			patterns = append(patterns, item.Text)
		}
	}
	return patterns
}

// kiroRules gives each rule that withholds a list of its own, since in Kiro no
// other rule can override it.
func (u fileUse) kiroRules(rules []frontmatter.Value) (lists [][]pathRule) {
	var allowed []string
	for _, rule := range rules {
		f := rule.Fields
		if !slices.Contains(u.capabilities, f.Text("capability")) {
			continue
		}
		matched := patternsOf(f.Value("match"))
		if len(matched) == 0 {
			matched = []string{"*"}
		}
		if effect := strings.ToLower(f.Text("effect")); effect == "allow" {
			allowed = append(allowed, matched...)
		} else {
			lists = append(lists, append(withEffect(effect, matched), withEffect("allow", patternsOf(f.Value("exclude")))...))
		}
	}
	return append(lists, u.only(allowed))
}

// An action is one of OpenCode's rules, from either of its versions.
type action struct{ name, resource, effect string }

// actionsOf reads a list of rules, or a map of tools to an effect or to patterns with effects.
func actionsOf(v frontmatter.Value) (actions []action) {
	for _, rule := range v.Items {
		if f := rule.Fields; f.Has("action") {
			actions = append(actions, action{f.Text("action"), f.Text("resource"), effectOf(f.Text("effect"))})
		}
	}
	for _, tool := range v.Fields {
		if tool.Value.Kind == frontmatter.Scalar {
			actions = append(actions, action{tool.Key, "*", effectOf(tool.Value.Text)})
		}
		for _, pattern := range tool.Value.Fields {
			actions = append(actions, action{tool.Key, pattern.Key, effectOf(pattern.Value.Text)})
		}
	}
	return actions
}

// effectOf takes what it does not know for a denial.
func effectOf(written string) string {
	switch written = strings.ToLower(written); {
	case written == "allow" || isTrue(written):
		return "allow"
	case written == "ask":
		return "ask"
	}
	return "deny"
}

// openCodeRules returns nothing unless an action names the use or a path: to turn
// every tool off and a few on is to write a list of tools, which never limits reading.
func (u fileUse) openCodeRules(actions []action) (rules []pathRule) {
	deliberate := false
	for _, a := range actions {
		named := slices.Contains(u.tools, strings.ToLower(a.name))
		if matches, _ := path.Match(a.name, u.tools[0]); named || matches {
			rules = append(rules, pathRule{a.resource, a.effect, true})
			deliberate = deliberate || named && !u.writes || !coversAll(a.resource)
		}
	}
	if !deliberate {
		return nil
	}
	return rules
}

// compileRules leaves out the lists that deny nothing. Nobody can be asked during a
// run, so "ask" denies where the list allows other paths outright, and otherwise allows.
func compileRules(lists [][]pathRule) (compiled []permit.Rules) {
	for _, list := range lists {
		list = append([]pathRule{{pattern: "*", effect: "allow"}}, list...)
		for i, rule := range slices.Backward(list) {
			if coversAll(rule.pattern) { // those before it never decide
				list = list[i:]
				break
			}
		}
		allowsOutright := slices.ContainsFunc(list, func(rule pathRule) bool { return rule.effect == "allow" })
		var rules permit.Rules
		for _, rule := range list {
			switch allows := rule.effect == "allow" || rule.effect == "ask" && !allowsOutright; {
			case !allows:
				rules = append(rules, permit.Deny(rule.pattern))
			case rules == nil: // nothing is denied yet
			case rule.wildcard:
				rules = append(rules, permit.AllowWildcard(rule.pattern))
			default:
				rules = append(rules, permit.Allow(rule.pattern))
			}
		}
		if rules != nil {
			compiled = append(compiled, rules)
		}
	}
	return compiled
}
