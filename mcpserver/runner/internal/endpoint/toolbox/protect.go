package toolbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// protected lists what is never written, at any depth, because another program
// takes commands, permissions or agents from it. Writing there would give a
// model the shell that it was not offered.
var protected = []string{
	// Version control.
	".git", ".gitconfig", ".gitmodules", ".githooks", ".husky", ".config/git", ".hg", ".svn", ".jj",
	// Coding assistants.
	".agents", ".aider.conf.yml", ".amazonq", ".claude", ".claude.json", ".claude-plugin", ".cline", ".clinerules",
	".codeium", ".codex", ".continue", ".copilot", ".cursor", ".gemini", ".junie", ".kilocode", ".kiro", ".lmstudio",
	".mcp.json", ".opencode", ".qwen", ".roo", ".windsurf", "opencode.json", "opencode.jsonc", ".config/opencode",
	"claude_desktop_config.json", "cline_mcp_settings.json",
	".github/agents", ".github/chatmodes", ".github/copilot", ".github/hooks", ".github/mcp.json", ".github/skills",
	// Editors.
	".devcontainer", ".devcontainer.json", ".idea", ".vs", ".vscode", ".zed", ".config/zed", "Code/User/mcp.json", "Code/User/settings.json",
	// Shells.
	".envrc", ".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish", ".ssh",
	// What Roster reads when no other file is named.
	"roster/config.toml",
}

// checkouts are where assistants keep working copies of a project, one to a
// folder. What is in such a copy is the project's, not the assistant's.
var checkouts = []string{"/.claude/worktrees/", "/.codex/worktrees/", "/.cursor/worktrees/"}

// fold spells a path so that two spellings which any file system takes for the
// same are equal. The result has a slash at each end. It is applied on every
// system, since a disk may be mounted, or a folder copied, anywhere.
func fold(path string) string {
	path = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) { // HFS+ ignores joiners and direction marks
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFC.String(path))
	var folded strings.Builder
	for _, name := range splitPath(path) {
		name, _, _ = strings.Cut(name, ":")                   // an NTFS stream is part of its file
		if name = strings.TrimRight(name, ". "); name != "" { // Windows drops these
			folded.WriteString("/" + name)
		}
	}
	return folded.String() + "/"
}

func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
}

// checkWritable refuses a place that is protected under any of its names. The
// whole path counts, so choosing .git as the working folder gains nothing.
func (b *Box) checkWritable(p place) error {
	if slices.ContainsFunc(splitPath(p.name), isShortName) {
		return fmt.Errorf("%w: %s may be a Windows short name for another file; use the full name", ErrDenied, p.name)
	}
	what := protectedName(filepath.Join(b.root.Dir(), p.name))
	if what == "" {
		what = protectedName(p.abs)
	}
	for _, dir := range lineage(filepath.Dir(p.abs)) {
		if what == "" {
			what = protectedFrom(dir, p.abs)
		}
	}
	if what != "" {
		return fmt.Errorf("%w: %s belongs to %s, which configures another program and is never written; describe the change instead", ErrDenied, p.name, what)
	}
	return nil
}

// protectedName returns the entry of protected that path has in it, or "".
func protectedName(path string) string {
	path = fold(path)
	for _, checkout := range checkouts {
		before, after, _ := strings.Cut(path, checkout)
		if strings.Count(after, "/") > 1 {
			path = before + "/" + after
		}
	}
	for _, name := range protected {
		if strings.Contains(path, fold(name)) {
			return name
		}
	}
	return ""
}

// protectedFrom returns what, in the folder dir above abs, makes abs protected
// although its path does not show it: dir is a Git folder by another name, or a
// protected name in dir links to abs, as .git/hooks/pre-commit often does.
func protectedFrom(dir, abs string) string {
	if exists(dir, "HEAD") && exists(dir, "objects") && exists(dir, "refs") {
		return "a Git repository's own folder"
	}
	const depth = 2 // reaches .git/hooks/pre-commit and .claude/skills/name
	for _, name := range protected {
		for _, link := range linksAt(filepath.Join(dir, name), depth) {
			// A link back to the project itself does not make all of it configuration.
			if target, err := canonical(link, maxLinks); err == nil && under(target, abs) && !under(target, dir) {
				return name
			}
		}
	}
	return ""
}

// linksAt returns the symbolic links at path and up to depth levels below it.
func linksAt(path string, depth int) []string {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return []string{path}
	}
	var links []string
	if info.IsDir() && depth > 0 {
		entries, _ := os.ReadDir(path) // a folder closed to us is closed to the user's other programs
		for _, e := range entries {
			links = append(links, linksAt(filepath.Join(path, e.Name()), depth-1)...)
		}
	}
	return links
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// isShortName reports whether name has the form of GIT~1 or MCP~1.JSO.
func isShortName(name string) bool {
	base, extension, _ := strings.Cut(strings.Trim(fold(name), "/"), ".")
	stem := strings.TrimRight(base, "0123456789")
	return len(base) <= 8 && len(extension) <= 3 && stem != base && strings.HasSuffix(stem, "~")
}
