package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/keep"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// Keeping is what makes a package render a release's drift.
type Keeping struct {
	keep.Outcome
	// Text is the file, of values or of patches.
	Text     string
	Findings drift.Release
	// Deployed is what the release runs.
	Deployed release.Package
}

// Left returns a selector for each piece of drift that the file does not keep, and that an upgrade with it would undo.
// The selector is empty where none can tell it from the rest.
func (k *Keeping) Left() (selectors []string) {
	left := slices.Concat(k.Unreached, k.Withheld)
	for _, f := range k.Findings.Flat() {
		isLeft := slices.ContainsFunc(left, func(other keep.Finding) bool { return other.ID() == f.ID() && other.Path.Dotted() == f.Path })
		if isLeft && (f.Class == drift.ClassDrift || f.Class == drift.ClassMissing) {
			selectors = append(selectors, k.Findings.SelectorOf(f))
		}
	}
	return selectors
}

// KeepAsValues finds the values that, laid over the recorded overrides, render what is running.
func (n *Inspector) KeepAsValues(ctx context.Context, request DriftRequest) (*Keeping, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*Keeping, error) {
		c, err := s.Gather(ctx, request)
		if err := cmp.Or(err, c.checkCurrent()); err != nil {
			return nil, err
		}
		if c.Record.Release.Deployed() == nil {
			return nil, NotDeployed(c.Record.Release)
		}
		merged, _, err := request.Source.Values(ctx, source.Input{Inputs: c.Record.Content.Inputs, Decrypt: n.Decrypt})
		if err != nil {
			return nil, err
		}
		try := func(overlay *document.Node) ([]keep.Finding, error) {
			trial := request
			trial.Values.Reuse = true
			trial.Values.Overrides = []values.Override{{Flag: values.File, Arg: "the new values", Content: string(overlay.YAML())}}
			return s.trial(ctx, trial, c)
		}
		m := c.Options.MaskerFor(c.Views...)
		secret := func(f keep.Finding, part *document.Node) bool { return c.withholds(f) || revealsValues(m, part) }
		outcome, err := keep.Values(merged, c.against(c.Record.Content.Objects), try, secret)
		if err != nil {
			return nil, err
		}
		return &Keeping{outcome, string(outcome.Values.YAML()), c.Findings(), c.Record.Revision.Package}, nil
	})
}

// trial renders with other inputs. It tells nothing, and its guesses do not come to count as secrets.
func (s *Session) trial(ctx context.Context, request DriftRequest, c Comparison) ([]keep.Finding, error) {
	view, err := s.quiet().ForRelease().viewPackage(ctx, request, c.Record)
	if err != nil {
		return nil, err
	}
	return c.against(view.Objects), nil
}

// KeepAsPatch returns the release's patches, and after them one for each object that has drifted.
func (n *Inspector) KeepAsPatch(ctx context.Context, request DriftRequest) (*Keeping, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*Keeping, error) {
		c, err := s.Gather(ctx, request)
		if err := cmp.Or(err, c.checkCurrent()); err != nil {
			return nil, err
		}
		kept := &Keeping{Findings: c.Findings(), Deployed: c.Record.Revision.Package}
		var files []string
		for _, recorded := range c.Record.Content.Inputs.Patches {
			if err := checkPrintable(s.Masker, recorded); err != nil {
				return nil, err
			}
			files = append(files, strings.TrimSpace(recorded.Content)+"\n")
		}
		wanted := c.against(c.Record.Content.Objects)
		for _, state := range c.Record.Content.Objects {
			var own []keep.Finding
			for _, f := range wanted {
				if f.ID() != state.ID() {
					continue
				}
				if _, masked := s.Masker.Document(keep.Patch(state, []keep.Finding{f}).Node); masked || c.withholds(f) {
					kept.Withheld = append(kept.Withheld, f)
				} else {
					own = append(own, f)
				}
			}
			if len(own) > 0 {
				files = append(files, string(keep.Patch(state, own).YAML()))
			}
		}
		if kept.Text = strings.Join(files, "---\n"); kept.Text == "" || request.Source == nil {
			return kept, nil
		}
		request.Values.Patches = &[]release.Patch{{File: "the new patch", Content: kept.Text}}
		left, err := s.trial(ctx, request, c)
		kept.Unreached = slices.DeleteFunc(left, func(f keep.Finding) bool {
			return !slices.ContainsFunc(wanted, f.Same) || slices.ContainsFunc(kept.Withheld, f.Same)
		})
		return kept, err
	})
}

// against returns where what is running departs from some objects, were they the state.
func (c Comparison) against(objects []object.Object) []keep.Finding {
	wanted := object.Index(objects)
	var found []keep.Finding
	for _, v := range slices.SortedFunc(slices.Values(c.Views), func(a, b drift.Views) int { return a.Ref().ID().Compare(b.Ref().ID()) }) {
		ref, recorded := v.Ref(), v.State
		o := wanted[ref.ID()]
		delete(wanted, ref.ID())
		if o.Exists() != v.Running.Exists() && !v.Expired() && !drift.Examine(v, c.Options).SparesAbsence() {
			found = append(found, keep.Finding{Ref: ref})
		}
		if !o.Exists() || !v.Running.Exists() {
			continue
		}
		// What admission did is known only for the recorded manifest, and the installer's fields say nothing of another.
		options := c.Options
		if v.State = o; !document.Equal(o.Node, recorded.Node) {
			v.Accepted, options.Deployed = object.Object{}, drift.Window{}
		}
		e := drift.Examine(v, options)
		for _, change := range slices.Concat(e.Drift(), e.AddedByHand()) {
			if v.Accepted.Exists() || !c.unchangedByAnyone(v, recorded, change) {
				found = append(found, keep.Finding{Ref: ref, Path: change.Path, Rendered: change.Old, Running: change.New, Order: change.Order})
			}
		}
	}
	for _, o := range wanted {
		found = append(found, keep.Finding{Ref: o.Ref()})
	}
	return found
}

// unchangedByAnyone reports whether a difference is admission's: the recorded manifest has the same value, and no drift there.
func (c Comparison) unchangedByAnyone(v drift.Views, recorded object.Object, change diff.Change) bool {
	if !recorded.Exists() || !document.Equal(change.Path.InOld(recorded.Node), change.Old) {
		return false
	}
	original := c.Views[slices.IndexFunc(c.Views, func(other drift.Views) bool { return other.Ref().ID() == v.Ref().ID() })]
	e := drift.Examine(original, c.Options)
	return change.Old != nil && !slices.ContainsFunc(e.Drift(), func(d diff.Change) bool { return d.Path.Dotted() == change.Path.Dotted() })
}
