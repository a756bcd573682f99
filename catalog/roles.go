package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// addRoles turns the ids that a source's roles list into ids of the store.
func (s *Store) addRoles(h *harvest) {
	holders, repeats := map[string]*Role{}, map[string]int{}
	for _, role := range s.roles {
		holders[role.ID] = role
	}
	for _, role := range h.roles {
		role.Agents = members(&s.agents, h, role, "agent", role.Agents)
		role.Skills = members(&s.skills, h, role, "skill", role.Skills)
		if holders[role.ID] != nil {
			role.ID = unused(h.Name+":"+role.ID, holders, repeats)
		}
		holders[role.ID] = role
		s.roles = append(s.roles, role)
	}
}

func members[T listed](t *table[T], h *harvest, role *Role, kind string, written []string) []string {
	var ids []string
	for _, id := range written {
		if item, ok := t.find(h.Name + ":" + strings.ToLower(id)); ok {
			ids = append(ids, item.entry().ID)
		} else {
			h.remark(vfaRoles, role.ID, danglingFault(role.line, kind, id))
		}
	}
	slices.SortFunc(ids, compareIDs)
	return slices.Compact(ids)
}

func danglingFault(line int, kind, name string) *fault {
	return &fault{line, fmt.Sprintf("it names the %s %q, which is not in the catalog", kind, name), "correct the name, add the " + kind + ", or remove the mention"}
}

func (s *Store) linkRoles() {
	for _, role := range s.roles {
		for _, agent := range s.AgentsForRole(role.ID) {
			agent.Roles = append(agent.Roles, role.ID)
		}
	}
}

// Roles returns every role.
func (s *Store) Roles() []*Role { return s.roles }

// Role returns the role with this id.
func (s *Store) Role(id string) (*Role, bool) {
	id = strings.ToLower(id)
	source, local, _ := strings.Cut(id, ":")
	for _, key := range []string{id, local} {
		i, ok := slices.BinarySearchFunc(s.roles, key, func(r *Role, key string) int { return strings.Compare(r.ID, key) })
		if ok && (key == id || s.roles[i].source == source) {
			return s.roles[i], true
		}
	}
	return nil, false
}

// AgentsForRole returns a role's agents, or none if there is no such role.
func (s *Store) AgentsForRole(id string) []*Agent {
	role, ok := s.Role(id)
	if !ok {
		return nil
	}
	agents := make([]*Agent, len(role.Agents))
	for i, id := range role.Agents {
		agents[i], _ = s.Agent(id)
	}
	return agents
}
