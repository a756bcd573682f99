package changes

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"roster/workspace/changes/internal/lines"
)

// propose fills in the record of a copy: it pairs renames, decides what is held,
// and drops what is protected.
func (c *comparison) propose(ctx context.Context, r *record) (err error) {
	written := c.writtenOutside(ctx)
	strays, err := c.examineStrays(ctx, written)
	if err != nil {
		return err
	}
	redacted := c.store.redacted(c.folder, c.texts(ctx))
	objections := c.hold(redacted)
	all, err := pairRenames(ctx, c.changes, c.versions)
	if err != nil {
		return err
	}

	var heldBack, unresolved []string
	for _, ch := range all {
		switch why := objections[ch.path()]; {
		case strays[ch.path()] && ch.Source == nil:
			continue
		case ch.Hold == holdProtected && ch.Source != nil:
			heldBack = append(heldBack, "moving "+ch.Source.path()+" to "+ch.path()+" ("+objections[ch.Source.path()]+why+")")
		case ch.Hold == holdProtected && why != "" && ch.shown():
			heldBack = append(heldBack, ch.path()+" ("+why+")")
		case ch.Hold == holdProtected:
		case ch.shown():
			if err := c.countLines(ctx, &ch); err != nil {
				return err
			}
			if c.Carried[ch.path()] {
				if texts, isText, _ := c.versions.texts(ctx, ch.To); isText && bytes.Contains(texts[0], []byte(lines.OursMarker)) {
					unresolved = append(unresolved, ch.path())
				}
			}
			ch.State = Proposed
			fallthrough
		default:
			r.Changes = append(r.Changes, ch)
		}
		delete(written, ch.path())
	}
	r.Changes = withoutEmptyFolders(r.Changes)
	slices.SortFunc(r.Changes, func(a, b change) int { return strings.Compare(a.path(), b.path()) })
	r.Notes = slices.Concat(r.Notes,
		noteOn("Held back, and never applied", heldBack),
		noteOn("Never applied, because the agent wrote the redaction marker while it removed a real value; the other changes may need them", redacted),
		noteOn("Conflict markers are still in", unresolved),
		noteOn("Written, and thrown away with the copy, because git ignores them or they were not copied", namesOf(written)))
	return nil
}

// examineStrays adds the files outside the working set that a deleted file may
// have been moved to, and returns their paths.
func (c *comparison) examineStrays(ctx context.Context, written map[string]stray) (pathSet, error) {
	sizes, names := make(map[int64]bool), make(map[string]bool)
	var largest int64
	for _, ch := range c.changes {
		if ch.From.Kind == regular && !ch.To.isFile() {
			sizes[ch.From.Size], names[path.Base(ch.path())] = true, true
			largest = max(largest, ch.From.Size)
		}
	}
	strays, room := make(pathSet), c.store.sizeLimit().bytes
	guessed := int64(0) // bytes of files with another name and size, of which a build writes many
	for _, path := range slices.Sorted(maps.Keys(written)) {
		now := written[path].now
		isCandidate := sizes[now.Size] || names[now.name] && now.Size <= maxText
		if mayBeEdited := float64(now.Size)*minLikeness < float64(largest); !isCandidate && mayBeEdited && !written[path].isCache && guessed+now.Size <= maxText {
			isCandidate, guessed = true, guessed+now.Size
		}
		if isCandidate && now.Size <= room {
			strays[path], room = true, room-now.Size
			if err := c.examine(ctx, suspect{path: path, now: now, ignored: true}); err != nil {
				return nil, err
			}
		}
	}
	return strays, nil
}

// hold adds the holds that keep a change from ever being applied. It returns what
// the guard has against each path.
func (c *comparison) hold(redacted []string) (objections map[string]string) {
	guard := c.store.guard(c.folder, c.root.Name())
	objections = make(map[string]string)
	closed := make(pathSet)              // protected files, and with them any folder's contents at their paths
	overwritten := make(map[string]hold) // by the sum of what now fills a held file
	for i := range c.changes {
		ch := &c.changes[i]
		if why := guard.objection(ch.step); why != "" {
			objections[ch.path()], closed[ch.path()] = why, ch.shown()
		}
		if objections[ch.path()] != "" || closed.covers(ch.path()) {
			ch.Hold = holdProtected
		} else if slices.Contains(redacted, ch.path()) {
			ch.Hold = holdRedacted
		}
		if ch.From.isFile() && ch.To.Size > 0 {
			overwritten[ch.To.Sum] = stricter(overwritten[ch.To.Sum], ch.Hold)
		}
	}
	// A file that was moved onto a held one must not just be deleted.
	for i := range c.changes {
		ch := &c.changes[i]
		if h := overwritten[ch.From.Sum]; h != "" && !ch.To.isFile() {
			if ch.Hold = stricter(ch.Hold, h); h == holdProtected {
				objections[ch.path()] = "moved onto a protected file"
			}
		}
	}
	return objections
}

func (c *comparison) countLines(ctx context.Context, ch *change) error {
	texts, isText, err := c.versions.texts(ctx, ch.before(), ch.To)
	if ch.Binary = !isText; isText {
		ch.Added, ch.Removed = lines.Count(texts[0], texts[1])
	}
	return err
}

// withoutEmptyFolders drops the new folders in which no file is added. Most
// held only what is ignored.
func withoutEmptyFolders(changes []change) []change {
	needed := make(pathSet)
	for _, c := range changes {
		if c.To.isFile() {
			needed.addWithParents(c.path())
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.From.Kind == absent && !needed[c.path()] })
}
