package changes

import (
	"fmt"
	"slices"
)

// A choice is the part of a set that one apply or undo is to move.
type choice struct {
	*record
	goal   State
	chosen map[int]bool // by their places in Changes
	paths  pathSet      // of the chosen changes, old names included
}

// choose picks the changes at or below paths, or else all, that are not yet as
// goal has them. One that is held must be named itself.
func (r *record) choose(goal State, paths []string) (*choice, error) {
	ch := &choice{r, goal, make(map[int]bool), make(pathSet)}
	if len(paths) == 0 {
		paths = []string{""}
	}
	for _, path := range paths {
		found, err := r.find(path)
		if err != nil {
			return nil, fmt.Errorf("nothing was changed: %w", err)
		}
		for _, i := range found {
			c := r.Changes[i]
			switch named := slices.ContainsFunc(c.steps(), func(s step) bool { return s.path() == r.cleanPath(path) }); {
			case (c.State == Applied) == (goal == Applied):
			case ch.holds(c) && !named:
			case ch.holds(c) && c.Hold.final():
				return nil, &ConflictError{[]Conflict{{c.path(), holdReasons[c.Hold]}}}
			default:
				ch.chosen[i] = true
				for _, s := range c.steps() {
					ch.paths[s.path()] = true
				}
			}
		}
	}
	return ch, nil
}

func (ch *choice) holds(c change) bool {
	return c.Hold != "" && (c.Hold == holdLater) == (ch.goal == Undone)
}

// isLast reports whether the choice leaves nothing that would go along unnamed.
func (ch *choice) isLast() bool {
	for i, c := range ch.Changes {
		if c.shown() && !ch.chosen[i] && !ch.holds(c) && (c.State == Applied) != (ch.goal == Applied) {
			return false
		}
	}
	return true
}

// wanted returns the changes to make in the folder: those chosen, or the reverse of
// what applying them did. Steps that only make or remove a folder go along with the
// files in or around them, and the rest of those go with the last choice.
func (ch *choice) wanted() (wanted []change) {
	all := ch.Changes
	if ch.goal == Undone {
		all = ch.reversals()
	}
	above, isLast := make(pathSet), ch.isLast()
	for path := range ch.paths {
		above.addWithParents(path)
	}
	for _, c := range all {
		related := above[c.path()] || ch.paths.covers(c.path())
		if ch.paths[c.path()] || !c.shown() && (related || isLast && (ch.goal == Undone || c.To.Kind == absent)) {
			wanted = append(wanted, c)
		}
	}
	return wanted
}

// reversals returns the changes that take back all that is made.
func (r *record) reversals() (back []change) {
	made := make(map[name]step)
	for _, s := range r.Made {
		made[s.Path] = s
	}
	for _, c := range r.Changes {
		if c.Source == nil {
			continue
		}
		removal, isRemoved := made[c.Source.Path]
		if creation, isCreated := made[c.Path]; isRemoved && isCreated {
			back = append(back, change{step: removal.reversed(), Source: new(creation.reversed())})
			delete(made, removal.Path)
			delete(made, creation.Path)
		}
	}
	for _, s := range r.Made {
		if _, isLeft := made[s.Path]; isLeft {
			back = append(back, change{step: s.reversed()})
		}
	}
	return back
}

// after returns the record as it is once a move has carried out the choice.
func (ch *choice) after(m *move) *record {
	next := *ch.record
	next.Move, next.Changes = m.id, slices.Clone(next.Changes)
	for i := range ch.chosen {
		next.Changes[i].State = ch.goal
	}
	gains, loses := &next.Made, &next.TakenBack
	if ch.goal == Undone {
		gains, loses = loses, gains
	}
	wasTaken := func(s step) bool { return m.steps[s.path()].Path != "" }
	*gains = append(slices.DeleteFunc(slices.Clone(*gains), wasTaken), m.order...)
	*loses = slices.DeleteFunc(slices.Clone(*loses), func(s step) bool { return wasTaken(s) || ch.paths[s.path()] })
	if !slices.ContainsFunc(next.Changes, func(c change) bool { return c.State == Applied }) {
		next.Made = nil // folders that the user has filled stay theirs
	}
	return &next
}
