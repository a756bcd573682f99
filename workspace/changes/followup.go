package changes

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// besideSuffix names the earlier version of a file that cannot hold both.
const besideSuffix = ".proposed"

// carry makes an earlier set's unapplied changes in the copy. The snapshot
// stays that of the folder, so they are found again as changes.
func (v *survey) carry(ctx context.Context, o Options) error {
	r, err := readRecord(o.Earlier.dir) // it may have been applied since it was opened
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(r.Changes, func(c change) bool { return c.shown() && c.State != Applied }) {
		return nil
	}
	paths := []string{""}
	for _, c := range r.Changes {
		if c.Hold == holdIgnored {
			paths = append(paths, c.path())
		}
	}
	waiting, err := r.choose(Applied, paths)
	if err != nil {
		return err
	}
	vs, err := scratchVersions(ctx, o, r)
	if err != nil {
		return err
	}
	defer os.Remove(vs.file.Name())
	defer vs.Close()
	root, err := os.OpenRoot(o.Copy)
	if err != nil {
		return err
	}
	defer root.Close()

	var marked, beside, restored, lost []string
	var wanted []change
	for _, want := range waiting.wanted() {
		if o.LeaveUndone && want.State == Undone {
			continue
		}
		want.From = v.asCopied(want.step)
		if want.Source != nil {
			want.Source = &step{want.Source.Path, v.asCopied(*want.Source), want.Source.To}
		}
		if v.Skipped.covers(want.path()) || want.To.Kind == symlink && !isPlainLink(want.path(), string(want.To.Target)) {
			lost = append(lost, want.path())
		} else {
			wanted = append(wanted, want)
		}
	}
	var redacted []string
	for _, c := range r.Changes {
		if c.Hold == holdRedacted {
			redacted = append(redacted, c.path())
		}
	}
	p := newPlan(root, vs)
	p.keepBoth = func(want step, now, merged version) version {
		spare := want.path() + besideSuffix
		_, taken, _ := p.find(spare)
		switch {
		case !merged.same(now):
			marked = append(marked, want.path())
			return merged
		case now.Kind == absent:
			restored = append(restored, want.path())
			return want.To
		case want.To.isFile() && !taken && !v.Skipped[spare]:
			beside = append(beside, spare)
			p.steps[spare] = step{Path: name(spare), To: want.To}
		default:
			lost = append(lost, want.path())
		}
		return now
	}
	if err := p.make(ctx, wanted, reversed(r.TakenBack)); err != nil {
		return err
	}
	m := newMove(p, "carried", false)
	if err := m.stage(ctx); err != nil {
		return err
	}
	if err := m.swap(); err != nil {
		return err
	}

	v.Carried = make(pathSet)
	for _, s := range m.order {
		v.Carried.addWithParents(s.path())
	}
	v.Notes = slices.Concat(v.Notes,
		noteOn("The user has changed the same lines as the earlier run, so the copy began with both versions, between conflict markers, in", marked),
		noteOn("The user has changed the same files as the earlier run, so its versions were put beside them, as", beside),
		noteOn("The user has deleted files that the earlier run changed, and the copy began with its versions of", restored),
		noteOn("The earlier run would have lost a real value for the redaction marker, so the copy began without its changes to", redacted),
		noteOn("The folder has changed too much for these changes of the earlier run to be carried over; that run still has them",
			slices.AppendSeq(lost, maps.Keys(p.conflicts))))
	return nil
}

// asCopied returns the version that a step starts from as the copy has it, where a
// link may have another form.
func (v *survey) asCopied(s step) version {
	if target, err := v.root.Readlink(s.path()); err == nil && s.From.Kind == symlink && target == string(s.From.Target) {
		if plain, ok := plainTarget(v.root.Name(), s.path(), target); ok {
			s.From.Target = name(plain)
		}
	}
	return s.From
}

// scratchVersions returns a copy of the earlier set's versions, to which merges can be added.
func scratchVersions(ctx context.Context, o Options, r *record) (*versions, error) {
	in, err := os.Open(filepath.Join(o.Earlier.dir, versionsFile))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	vs, err := openVersions(filepath.Join(o.Dir, versionsFile), os.O_RDWR|os.O_CREATE, r.steps())
	if err != nil {
		return nil, err
	}
	if vs.end, err = io.Copy(vs.file, cancellable{ctx, in}); err != nil {
		return nil, errors.Join(err, vs.Close())
	}
	return vs, nil
}
