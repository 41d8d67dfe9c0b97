package inspect

import (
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

// Keeping is a file of values or of patches that makes a package render what is running, so that an upgrade keeps the drift.
type Keeping struct {
	keep.Outcome
	// Text is the file's content.
	Text     string
	Findings drift.Release
	// Deployed is the package that the release runs.
	Deployed release.Package
}

// NotKept returns a selector for each piece of drift that the file does not keep, and that an upgrade with it would undo.
// The selector is empty where none can tell that piece from the rest.
func (k *Keeping) NotKept() (selectors []string) {
	left := slices.Concat(k.Unreached, k.Withheld)
	for _, f := range k.Findings.Flat() {
		if f.Class != drift.ClassDrift && f.Class != drift.ClassMissing {
			continue
		}
		if slices.ContainsFunc(left, func(other keep.Finding) bool { return other.ID() == f.ID() && other.Path.Dotted() == f.Path }) {
			selectors = append(selectors, k.Findings.SelectorOf(f))
		}
	}
	return selectors
}

// KeepAsValues finds the values that, laid over the recorded overrides, render what is running.
func (n *Inspector) KeepAsValues(ctx context.Context, request DriftRequest) (*Keeping, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*Keeping, error) {
		c, err := s.gatherCurrent(ctx, request)
		if err != nil {
			return nil, err
		}
		state := c.baseline
		if state.Release.Deployed() == nil {
			return nil, NotDeployed(state.Release)
		}
		merged, defaults, err := request.Source.Values(ctx, source.Input{Inputs: state.Content.Inputs, Decrypt: n.Decrypt})
		if err != nil {
			return nil, err
		}
		for _, file := range defaults {
			merged = keep.WithBlanks(merged, file)
		}
		try := func(overlay *document.Node) ([]keep.Finding, error) {
			trial := request
			trial.Values.Reuse = true
			trial.Values.Overrides = []values.Override{{Flag: values.File, Arg: "the new values", Content: string(overlay.YAML())}}
			return s.trialRender(ctx, trial, c)
		}
		m := c.Options.MaskerFor(c.Views...)
		isSecret := func(f keep.Finding, part *document.Node) bool { return c.isSecret(f) || revealsValues(m, part) }
		outcome, err := keep.Values(merged, c.differencesFrom(state.Content.Objects), try, isSecret)
		if err != nil {
			return nil, err
		}
		text := string(outcome.Values.YAML())
		return &Keeping{Outcome: outcome, Text: text, Findings: c.Findings(), Deployed: state.Revision.Package}, nil
	})
}

// KeepAsPatch returns the release's patches, and after them one for each object that has drifted.
func (n *Inspector) KeepAsPatch(ctx context.Context, request DriftRequest) (*Keeping, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*Keeping, error) {
		c, err := s.gatherCurrent(ctx, request)
		if err != nil {
			return nil, err
		}
		state := c.baseline
		result := &Keeping{Findings: c.Findings(), Deployed: state.Revision.Package}
		// A new file of patches replaces the recorded ones, so it has to repeat them.
		var patches []string
		for _, recorded := range state.Content.Inputs.Patches {
			if err := checkPrintable(s.Masker, recorded); err != nil {
				return nil, err
			}
			patches = append(patches, strings.TrimSpace(recorded.Content)+"\n")
		}
		drifted := c.differencesFrom(state.Content.Objects)
		for _, o := range state.Content.Objects {
			printable, secret := c.splitBySecrecy(o, drifted)
			result.Withheld = append(result.Withheld, secret...)
			if len(printable) > 0 {
				patches = append(patches, string(keep.Patch(o, printable).YAML()))
			}
		}
		result.Text = strings.Join(patches, "---\n")
		if result.Text == "" || request.Source == nil {
			return result, nil
		}

		// Render with the file, to find the drift that it fails to keep.
		trial := request
		trial.Values.Patches = &[]release.Patch{{File: "the new patch", Content: result.Text}}
		left, err := s.trialRender(ctx, trial, c)
		result.Unreached = slices.DeleteFunc(left, func(f keep.Finding) bool {
			return !slices.ContainsFunc(drifted, f.Same) || slices.ContainsFunc(result.Withheld, f.Same)
		})
		return result, err
	})
}

// gatherCurrent is Gather, but returns an *OutdatedError for a release that Argo CD or Flux has taken over.
func (s *Session) gatherCurrent(ctx context.Context, request DriftRequest) (Comparison, error) {
	c, err := s.Gather(ctx, request)
	if err == nil && c.Takeover != nil {
		return Comparison{}, &OutdatedError{c.Owner, c.Takeover}
	}
	return c, err
}

// trialRender renders with other inputs, and returns where what is running still differs from the result.
// It shows no message, and has a masker of its own, so that a guessed value does not come to count as a secret.
func (s *Session) trialRender(ctx context.Context, request DriftRequest, c Comparison) ([]keep.Finding, error) {
	view, err := s.quiet().ForRelease().viewPackage(ctx, request, c.baseline)
	if err != nil {
		return nil, err
	}
	return c.differencesFrom(view.Objects), nil
}

// differencesFrom returns the drift that there would be if some manifests were the state.
// A finding with no path is about a whole object, which only one side has.
func (c Comparison) differencesFrom(manifests []object.Object) []keep.Finding {
	unmatched := object.Index(manifests)
	var found []keep.Finding
	for _, v := range slices.SortedFunc(slices.Values(c.Views), func(a, b drift.Views) int { return a.Ref().ID().Compare(b.Ref().ID()) }) {
		manifest := unmatched[v.Ref().ID()]
		delete(unmatched, v.Ref().ID())
		switch {
		case manifest.Exists() && v.Running.Exists():
			found = append(found, c.fieldDifferences(v, manifest)...)
		case manifest.Exists() != v.Running.Exists() && !c.mayBeAbsent(v):
			found = append(found, keep.Finding{Ref: v.Ref(), Creates: manifest.Exists()})
		}
	}
	for _, manifest := range unmatched {
		found = append(found, keep.Finding{Ref: manifest.Ref(), Creates: true})
	}
	return found
}

func (c Comparison) mayBeAbsent(v drift.Views) bool {
	return v.Expired() || drift.Examine(v, c.Options).LeavesMissing()
}

// fieldDifferences compares a running object with a manifest that takes the place of its state.
func (c Comparison) fieldDifferences(recorded drift.Views, manifest object.Object) (found []keep.Finding) {
	v, options := recorded, c.Options
	v.State = manifest
	if !document.Equal(manifest.Node, recorded.State.Node) {
		// What admission did, and which fields the installer wrote, is known only for the recorded manifest.
		v.Accepted = object.Object{}
		options.Deployed = drift.Window{}
	}
	e := drift.Examine(v, options)
	for _, change := range slices.Concat(e.Drift(), e.AddedByHand()) {
		if !v.Accepted.Exists() && c.madeByAdmission(recorded, change) {
			continue
		}
		found = append(found, keep.Finding{
			Ref: recorded.Ref(), Path: change.Path, Rendered: change.Old, Running: change.New, Order: change.Order,
		})
	}
	return found
}

// madeByAdmission reports whether a difference is admission's work: the recorded manifest has the same value there, yet shows no drift.
func (c Comparison) madeByAdmission(recorded drift.Views, change diff.Change) bool {
	if change.Old == nil || !recorded.State.Exists() {
		return false
	}
	if !document.Equal(change.Path.InOld(recorded.State.Node), change.Old) {
		return false
	}
	samePath := func(other diff.Change) bool { return other.Path.Dotted() == change.Path.Dotted() }
	return !slices.ContainsFunc(drift.Examine(recorded, c.Options).Drift(), samePath)
}
