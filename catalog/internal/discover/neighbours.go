package discover

import (
	"path"
	"slices"
	"strings"

	"roster/catalog/internal/format"
	"roster/catalog/internal/problem"
	"roster/catalog/internal/scan"
)

// neighbours decides the doubtful candidates by the clear ones.
type neighbours struct {
	folders          map[string][certain + 1]int // how many each has of each confidence
	topics           map[string]bool             // folders that keep their agents in a subfolder for each topic
	prompts          map[scan.Location]bool      // files that other agents use as their prompt
	supporting       map[*candidate]bool         // files that serve agents, such as checklists
	mostlyUnmarked   bool                        // the source has more possible agents than agents in folders of their own
	namedAfterAgents bool
}

func (w *walk) neighbours() *neighbours {
	n := &neighbours{
		folders: map[string][certain + 1]int{}, topics: map[string]bool{}, prompts: map[scan.Location]bool{},
		supporting: supportingFiles(w.candidates), namedAfterAgents: strings.HasSuffix(w.source.Name, "agents"),
	}
	inAgentsFolders, possibles := 0, 0
	for _, c := range w.candidates {
		if c.Kind == scan.Skill || c.err != nil || c.confidence < unlikely || n.supporting[c] {
			continue
		}
		dir := path.Dir(c.Path)
		counts := n.folders[dir]
		counts[c.confidence]++
		if n.folders[dir] = counts; c.confidence == possible {
			possibles++
		} else if c.inAgentsFolder && !scan.IsHidden(c.Path) {
			inAgentsFolders++
		}
		if c.confidence == certain && !c.inAgentsFolder && dir != "." {
			n.topics[path.Dir(dir)] = true
		}
		if c.PromptFile != "" {
			n.prompts[c.File] = true
		}
	}
	n.mostlyUnmarked = possibles > inAgentsFolders
	return n
}

// supportingFiles finds, in a source that keeps agents in folders of their own, the
// files outside those that only look like agents. However many there are, they are
// not agents if they lie in a plugin, or in a folder named for such files.
func supportingFiles(candidates []*candidate) map[*candidate]bool {
	pluginOf := func(c *candidate) string {
		if len(c.Plugins) > 0 && isUnder(c.Path, c.Plugins[0].Dir) {
			return c.Plugins[0].Dir
		}
		return ""
	}
	hasAgentsFolder := map[string]bool{} // by the plugin's folder, or "" outside plugins
	for _, c := range candidates {
		if c.Kind == scan.Agent && c.inAgentsFolder && c.confidence == certain && !scan.IsHidden(c.Path) {
			hasAgentsFolder[pluginOf(c)] = true
		}
	}
	supporting := map[*candidate]bool{}
	for _, c := range candidates {
		if len(hasAgentsFolder) == 0 || c.Kind == scan.Skill || c.err != nil || c.inAgentsFolder || c.declared || c.Signs.Any(format.HasAgentKey|format.HasStyleKey) {
			continue
		}
		plugin, dir := pluginOf(c), path.Dir(c.Path)
		inPlugin := plugin != "" && (hasAgentsFolder[plugin] || plugin != "." && plugin != dir)
		supporting[c] = inPlugin || slices.ContainsFunc(strings.Split(dir, "/"), isSupportFolder)
	}
	return supporting
}

// agentsIn counts the agents in a folder that are no guess.
func (n *neighbours) agentsIn(dir string) int {
	here := n.folders[dir]
	if here[certain] > 0 || n.mostlyUnmarked || dir == "." && n.namedAfterAgents {
		return here[certain] + here[possible]
	}
	return 0
}

func (n *neighbours) isPromptFile(c *candidate) bool {
	return n.prompts[c.File] && c.PromptFile == "" && !c.Signs.All(format.HasHeader)
}

// plainlyPrompt is what a body must show when no agent is in its folder.
const plainlyPrompt = format.HasPromptSection | format.AddressesModel

func (n *neighbours) accept(c *candidate) bool {
	if c.Kind == scan.Skill || c.err != nil {
		return true
	}
	dir := path.Dir(c.Path)
	agents := n.agentsIn(dir)
	switch {
	case c.confidence == notAgent || n.isPromptFile(c) || n.supporting[c]:
		return false
	case c.confidence >= possible:
		return agents > 0
	case agents > 0 && c.Signs.Any(format.HasPrompt|plainlyPrompt):
		return true
	case agents > 0 && c.Err != nil && !c.document && dir != ".": // it is reported as the agent that it may be
		return true
	case c.confidence == byBody:
		return false
	case dir == ".": // where a repository keeps its documentation
		return c.Signs.All(format.HasPrompt) || n.namedAfterAgents && len(n.folders) == 1
	}
	return agents > n.folders[dir][unlikely] || n.topics[path.Dir(dir)] && c.Signs.All(plainlyPrompt)
}

// passedOver says why a file that was not accepted is no agent, or returns nil if
// nobody would expect it to be one.
func (n *neighbours) passedOver(c *candidate) *problem.Error {
	const notTaken, mend = "not taken for an agent: ", "if it is an agent, rename it NAME.agent.md; if not, move it to a docs folder"
	amongAgents := n.agentsIn(path.Dir(c.Path)) > 0 || c.inAgentsFolder && c.host != ""
	switch {
	case c.confidence == possible || n.supporting[c] && c.confidence == certain:
		return problem.New(notTaken+"it has only a name and a description, and this source keeps its agents in folders of their own",
			"if it is an agent, move it into an agents folder or give it a tools or model key")
	case n.isPromptFile(c) || !amongAgents && !c.Signs.All(plainlyPrompt):
		return nil
	case !amongAgents:
		return problem.New(notTaken+"it reads like one, but no agent is beside it", mend)
	case c.document:
		return problem.New(notTaken+"it is named as documentation is", mend)
	case c.Err != nil:
		return problem.Prefix(notTaken, c.Err)
	case c.Signs.All(format.HasForeignKey):
		return problem.New(notTaken+"its front matter is that of a page or a command", mend)
	}
	return problem.New(notTaken+"it lacks a name or a description, and does not read like a prompt", mend)
}
