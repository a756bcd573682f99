package format

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"roster/catalog/internal/frontmatter"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/tidy"
	"roster/security/permit"
)

// limit fills in what fields ask for, what they let the agent do, and which of them
// are ignored. Recovered front matter may repeat a key; then the narrowest counts.
func (d *Definition) limit(f frontmatter.Fields) {
	var declared, ignored []string
	var reads, writes [][]pathRule
	hasList := false
	for _, field := range f {
		key, v := frontmatter.LimitMeant(field.Key, f), field.Value
		switch key {
		case "tools", "allowed-tools":
			declared, hasList = append(declared, toolsIn(v)...), hasList || v.Kind != frontmatter.Map
		case "maxturns":
			d.limitTurns(field)
		case "disablemodelinvocation":
			d.PersonOnly = d.PersonOnly || GuardsBy(v.Text)
		case "infer": // Copilot's older key for the same
			d.PersonOnly = d.PersonOnly || !isTrue(v.Text)
		case GuardKey:
			d.Guarded = d.Guarded || GuardsBy(v.Text)
		}
		if hasLostItsShape(key, field) {
			d.refuse(problem.New(fmt.Sprintf("the rules at %q cannot be read, so the agent's limits are unknown", field.Key),
				"indent each rule below its key with spaces, and put patterns in quotes"))
		}
		d.withhold(key, v, f)
		limitOuterTools(&d.Limits.Tools, key, v)
		reads, writes = append(reads, fileReading.rulesIn(key, v)...), append(writes, fileWriting.rulesIn(key, v)...)
		ignored = append(ignored, ignoredIn(key, field)...)
	}
	if hasList || len(declared) > 0 { // an empty list is not no list
		d.Tools = tidy.NamesOf(declared)
	}
	if ignored != nil {
		d.Ignored = tidy.NamesOf(ignored)
	}
	d.Guarded = d.Guarded || d.PersonOnly || guards(frontmatter.Value{Fields: f})
	if len(slices.Concat(reads...))+len(slices.Concat(writes...)) > maxPathRules {
		d.refuse(problem.New(fmt.Sprintf("it has over %d path rules", maxPathRules), "use fewer, wider patterns"))
		return
	}
	d.Limits.Paths = permit.Paths{Read: compileRules(reads), Write: compileRules(writes)}
}

// hasLostItsShape reports whether a field holds rules that have no narrowest reading:
// garbled ones about reading, or a denial that has slipped out from under its key.
func hasLostItsShape(limit string, field frontmatter.Field) bool {
	v := field.Value
	switch limit {
	case "permission", "permissions", "toolssettings":
		garbled := v.Guessed || limit == "permissions" && garbledRules(v)
		return garbled && v.Any(func(s string) bool { return strings.Contains(s, "read") || strings.Contains(s, "Paths") })
	case "":
		return v.Text == "deny" || kindOf(field.Key)&(reads|edits|wholeShell) != 0 && (isFalse(v.Text) || v.Any(func(s string) bool { return s == "deny" }))
	}
	return false
}

// refuse keeps the first reason why the definition cannot be used.
func (d *Definition) refuse(err error) { d.Err = cmp.Or(d.Err, err) }

func (d *Definition) limitTurns(field frontmatter.Field) {
	turns, isNumber := turnsIn(field.Value)
	isToDoList := strings.EqualFold(field.Key, "steps") && field.Value.Kind != frontmatter.Scalar
	switch {
	case !isNumber && !isToDoList:
		d.refuse(problem.New(field.Key+" is not a number, so its limit is unknown", "write a whole number, or remove it"))
	case turns > 0:
		d.Limits.MaxTurns = min(turns, cmp.Or(d.Limits.MaxTurns, turns))
	}
}

// turnsIn returns 0 for a value that sets no limit: none, or a number below 1.
func turnsIn(v frontmatter.Value) (turns int, isNumber bool) {
	first, _, _ := strings.Cut(v.String(), "\n") // a recovered field may have stray lines
	number, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(first), "0"), 64)
	if number >= 1 {
		return int(min(number, math.MaxInt32)), true
	}
	return 0, err == nil
}

// kiroBuiltIn stands for all of Kiro's own tools, and for no server's.
const kiroBuiltIn = "@builtin"

// limitOuterTools notes what one field says of the web and of MCP servers.
func limitOuterTools(t *permit.Tools, key string, v frontmatter.Value) {
	var granted, denied []string
	closed := false // nothing but granted may be used
	switch isTools := key == "tools" || key == "allowed-tools"; {
	case isTools && (!isSwitches(v) || v.Guessed):
		granted = toolsIn(v)
		closed = !slices.ContainsFunc(granted, func(tool string) bool { return kindOf(tool) == allTools && tool != kiroBuiltIn })
	case key == "disallowedtools":
		denied, closed = splitTools(v.String()), v.Guessed
	case isTools || key == "permission" || key == "permissions":
		closed = v.Guessed || v.Text == "deny"
		for _, a := range actionsOf(v) {
			switch {
			case a.name == "*" && coversAll(a.resource):
				granted, denied, closed = nil, nil, a.effect == "deny"
			case a.effect == "deny":
				denied = append(denied, a.name)
			default:
				granted = append(granted, a.name)
			}
		}
		for _, rule := range rulesIn(v) {
			denied = append(denied, deniedByCapability(rule.Fields)...)
		}
	case key == "websearch" && (v.Text == "disabled" || isFalse(v.Text)): // Codex
		t.NoWeb = true
	}
	t.NoWeb = t.NoWeb || slices.ContainsFunc(denied, isWeb) || slices.Contains(denied, "*")
	t.Denied = append(t.Denied, foreignTools(denied)...)
	web, named := slices.ContainsFunc(granted, isWeb) || slices.Contains(granted, kiroBuiltIn), foreignTools(granted)
	switch {
	case closed && t.Listed:
		t.Web, t.Named = t.Web && web, slices.DeleteFunc(t.Named, func(tool string) bool { return !slices.Contains(named, tool) })
	case closed:
		t.Listed, t.Web, t.Named = true, web, named
	case !t.Listed:
		t.Web, t.Named = t.Web || web, append(t.Named, named...)
	}
}

// deniedByCapability returns the tools beyond the project that one of Kiro's rules denies.
func deniedByCapability(rule frontmatter.Fields) []string {
	capability, matched := rule.Text("capability"), patternsOf(rule.Value("match"))
	switch {
	case capability == "" || effectOf(rule.Text("effect")) != "deny":
		return nil
	case capability == "mcp" && len(matched) > 0:
		return matched
	case capability == "mcp":
		return []string{"mcp_*"}
	case capability == "all" && len(matched) == 0:
		return []string{"*"}
	case capability == "builtin" && len(matched) == 0 || isWeb(capability):
		return []string{"web"}
	}
	return nil
}

// usedKeys are those that Roster reads besides limits, and those that only label a file.
var usedKeys = strings.Fields(`name description model skills when_to_use prompt system developer_instructions instructions
	mode kind disable disabled $schema color display_name license metadata`)

// ignoredIn returns what a field declares and no run keeps to: its key, or for a
// field that is used in part, the part. limit is the limit that it sets, if any.
func ignoredIn(limit string, field frontmatter.Field) (ignored []string) {
	v := field.Value
	isShell := func(tool string) bool { return kindOf(tool)&(wholeShell|someCommands) != 0 }
	switch limit {
	case "":
		if key := strings.ToLower(field.Key); v.String() != "" && !slices.Contains(usedKeys, key) && !frontmatter.Customary(key) {
			return []string{field.Key}
		}
	case "permissionmode", "sandboxmode":
		if v.String() != "" && !isReadOnlyMode(v) {
			return []string{field.Key}
		}
	case "maxturns":
		if turns, _ := turnsIn(v); turns == 0 && v.String() != "" {
			return []string{field.Key}
		}
	case "websearch":
		if v.Text != "disabled" && !isFalse(v.Text) {
			return []string{field.Key}
		}
	case "tools", "allowed-tools": // a run has a whole shell or none
		for _, tool := range toolsIn(v) {
			if isShell(tool) && strings.Contains(tool, "(") {
				ignored = append(ignored, field.Key+": the commands of "+tool)
			}
		}
	case "permission", "permissions":
		byCommand := slices.ContainsFunc(actionsOf(v), func(a action) bool { return isShell(a.name) && !coversAll(a.resource) }) ||
			slices.ContainsFunc(rulesIn(v), func(rule frontmatter.Value) bool {
				return isShell(rule.Fields.Text("capability")) && !coversAll(rule.Fields.Text("match"))
			})
		if byCommand {
			return []string{field.Key + ": its rules for single commands"}
		}
	case "toolssettings":
		for _, tool := range v.Fields {
			if name := strings.ToLower(tool.Key); !slices.Contains(fileReading.tools, name) && !slices.Contains(fileWriting.tools, name) {
				ignored = append(ignored, field.Key+"."+tool.Key)
			}
		}
	}
	return ignored
}
