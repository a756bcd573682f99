package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"roster/mcpserver/runner"
)

// summarize says what the host's assistant can do with the runs given, what it
// lacks, and what to try first.
func (in *installation) summarize(runs runner.Options) {
	can := []string{"find a specialist agent or skill, and read its instructions"}
	var lacks []string
	request := "Use Roster to find a specialist who can help with a slow SQL query."

	folder := "the project that it has open"
	if len(runs.Workdirs) > 0 {
		folder = strings.Join(runs.Workdirs, ", ")
	} else if in.host.NoProject {
		folder = ""
		lacks = append(lacks, "No folder: a specialist sees none of your files. '"+in.again+" --workdir DIR' adds one.")
	}

	names := slices.Sorted(maps.Keys(runs.Runners))
	if len(names) == 0 {
		lacks = slices.Insert(lacks, 0, "No runner: your assistant follows a specialist's instructions itself. "+in.runnerAdvice())
	} else {
		name := cmp.Or(runs.DefaultRunner, names[0])
		can = append(can, "run a specialist on "+strings.Join(names, " or ")+", in "+cmp.Or(folder, "an empty folder"))
		switch {
		case folder == "":
		case runs.Runners[name].MaxAccess == "edit":
			can = append(can, "have it propose changes, and apply or undo them")
		default:
			can = append(can, "have it propose changes, which you apply with 'roster runs apply RUN'")
		}
		if folder != "" {
			request = "Use Roster to have a specialist look over this project and name its three biggest risks."
		}
	}

	in.sayf("\nYour assistant can now:\n  - %s", strings.Join(can, "\n  - "))
	for _, text := range lacks {
		in.sayf("%s", text)
	}
	in.sayf("\n%s Then ask:\n  %s\n'roster doctor' checks the set-up.", in.host.Restart, request)
}

func (in *installation) runnerAdvice() string {
	if found := in.foundCLIs(in.host); len(found) > 0 {
		return "'" + in.again + " --runner " + found[0].name + "' adds one."
	}
	return "No coding CLI is on PATH; install one, or give --runner openai or anthropic for an endpoint."
}
