package mcpserver

import (
	"context"

	"roster/catalog"
)

var searchSkillsTool = declaration{
	name:        "search_skills",
	title:       "Search skills",
	description: "Find skills, which are procedures and reference material to follow yourself, best first. Pass a result's id to get_skill.",
	params: []param{
		{name: "query", kind: textParam, max: maxQueryBytes, description: `What you need to do, such as "write a database migration", or part of an id`},
		providerParam,
		harnessParam,
		limitParam,
		offsetParam,
	},
}

func (s *Server) searchSkills(_ context.Context, in searchInput) (searchOutput, error) {
	snap := s.library.current()
	skills := snap.Skills()
	return s.search(snap, in, searchable{
		noun:  "skill",
		size:  len(skills),
		index: snap.skillIndex,
		entry: func(doc int) (*catalog.Entry, bool) { return &skills[doc].Entry, false },
	})
}
