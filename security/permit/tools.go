package permit

import (
	"path"
	"slices"
	"strings"
)

// Tools says which tools beyond the project an agent asks for, and may be lent.
type Tools struct {
	Listed bool // it has a list of tools, and so may use no others
	Web    bool // it names a tool that searches or fetches the web
	NoWeb  bool // it turns such a tool off
	// Named and Denied are the tools that are no host's own, as its file spells them.
	Named, Denied []string
}

// MayUseWeb reports whether the agent may search and fetch the web.
func (t Tools) MayUseWeb() bool { return !t.NoWeb && (t.Web || !t.Listed) }

// MayUse reports whether the agent may call a tool of an MCP server. For the tool
// "" it reports whether it may call any. web says that the server stands for web tools.
func (t Tools) MayUse(server, tool string, web bool) bool {
	denies := func(written string) bool { return covers(written, server, tool) }
	names := func(written string) bool {
		return covers(written, server, tool) || tool == "" && touches(written, server)
	}
	switch {
	case slices.ContainsFunc(t.Denied, denies):
		return false
	case slices.ContainsFunc(t.Named, names):
		return true
	case web:
		return t.MayUseWeb()
	}
	return !t.Listed
}

// Servers returns the MCP servers that the agent names, sorted. It leaves out a
// bare word such as "terraform", which may as well be one tool; MayUse accepts those too.
func (t Tools) Servers() (servers []string) {
	for _, written := range t.Named {
		server, _, clear := split(written)
		if (clear || strings.Contains(server, "mcp")) && !strings.Contains(server, "*") {
			servers = append(servers, server)
		}
	}
	slices.Sort(servers)
	return slices.Compact(servers)
}

// split reads the spellings that show where a server's name ends:
//
//	mcp__SERVER, mcp__SERVER__TOOL  Claude Code, Codex
//	SERVER/TOOL                     Copilot
//	@SERVER, @SERVER/TOOL           Kiro
//	SERVER__TOOL                    Gemini
//
// Otherwise clear is false, and server is all of SERVER or SERVER_TOOL, as in
// Copilot and OpenCode, or of Gemini's mcp_SERVER_TOOL.
func split(written string) (server, tool string, clear bool) {
	name := strings.ToLower(written)
	if i := strings.LastIndex(name, "/"); i >= 0 {
		return strings.TrimPrefix(name[:i], "@"), name[i+1:], true
	}
	bare := strings.TrimPrefix(strings.TrimPrefix(name, "@"), "mcp__")
	if server, tool, clear = strings.Cut(bare, "__"); !clear && bare == name {
		return strings.TrimPrefix(name, "mcp_"), "", false
	}
	if inPlugin, ok := strings.CutPrefix(server, "plugin_"); ok { // Claude Code's plugin_PLUGIN_SERVER
		server = inPlugin[strings.Index(inPlugin, "_")+1:]
	}
	return server, tool, true
}

// covers reports whether written stands for this tool, or for all of the server's.
func covers(written, server, tool string) bool {
	named, member, clear := split(written)
	if !clear {
		return fits(named, server) || fits(named, server+"_"+tool)
	}
	return fits(named, server) && (member == "" || fits(member, tool))
}

// touches reports whether written may stand for one of the server's tools.
func touches(written, server string) bool {
	named, _, clear := split(written)
	return fits(named, server) || !clear && fits(server+"_*", named)
}

// separators are alike in a name, since hosts replace those that they cannot send.
var separators = strings.NewReplacer("-", "_", ".", "_", " ", "_", "/", "_")

func fits(pattern, name string) bool {
	ok, _ := path.Match(separators.Replace(strings.ToLower(pattern)), separators.Replace(strings.ToLower(name)))
	return ok
}
