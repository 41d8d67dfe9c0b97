// Package keep works out what would make a package render a hand edit, so that
// the next upgrade does not undo it. It makes no requests.
//
// [Values] looks for a file of values. Templates cannot be run backwards, so for
// each finding it guesses which values might lead there, the likeliest first, and
// takes the first guess that a render confirms. [Patch] needs no guessing: it
// writes a patch that is applied after the render.
package keep

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// Trial renders with a file of values laid over the recorded overrides, and returns where that differs from what is running.
type Trial func(overlay *document.Node) ([]Finding, error)

// Outcome is what a search found.
type Outcome struct {
	// Values is the file, and never nil.
	Values *document.Node
	// Unreached are the findings that no value clears, and Withheld those whose value is secret.
	Unreached, Withheld []Finding
	// Restarts are the checksum annotations that the values change too, which restarts pods.
	Restarts []Finding
	// SideEffects are what else they change. Only the value for a workload's replicas or image may have some.
	SideEffects []Finding
}

// maxTrials is how many guesses are rendered for one value of one finding.
const maxTrials = 40

// Values searches for the values that clear the wanted findings. merged are the values that the templates see
// now. isSecret says whether the part of the file that clears a finding must not be printed, and so is left out.
func Values(merged *document.Node, wanted []Finding, try Trial, isSecret func(Finding, *document.Node) bool) (Outcome, error) {
	noValues := document.NewMap()
	findings, err := try(noValues)
	if err != nil {
		return Outcome{}, err
	}
	start := candidate{merged: merged, overlay: noValues, findings: findings}
	best := start
	var out Outcome
	for _, want := range wanted {
		next, cleared := best.clear(want, try)
		switch {
		case !cleared:
			out.Unreached = append(out.Unreached, want)
		case next.overlay != best.overlay && isSecret(want, added(best.overlay, next.overlay)):
			out.Withheld = append(out.Withheld, want)
		default:
			best = next
		}
	}
	// The value for a later finding may have cleared an earlier one too.
	out.Unreached = slices.DeleteFunc(out.Unreached, func(f Finding) bool { return !best.has(f) })
	out.Values = best.overlay
	out.Restarts = slices.DeleteFunc(best.newSince(start), func(f Finding) bool { return !f.isChecksum() })
	out.SideEffects = best.sideEffectsSince(start)
	return out, nil
}

// added returns the part of a file that an earlier one lacks.
func added(before, after *document.Node) *document.Node {
	if document.Equal(before, after) {
		return nil
	}
	if !after.Is(document.Map) {
		return after
	}
	fields := slices.Clone(after.Fields)
	for i, f := range fields {
		fields[i].Value = added(before.Get(f.Key), f.Value)
	}
	return document.NewMap(fields...)
}

// candidate is a file of values under trial.
type candidate struct {
	// overlay is the file, and merged is all values with the file laid over them.
	merged, overlay *document.Node
	// findings are where a render with the file still differs from what is running.
	findings []Finding
}

func (c candidate) has(f Finding) bool { return slices.ContainsFunc(c.findings, f.Same) }

// newSince returns the findings that an earlier candidate did not have.
func (c candidate) newSince(earlier candidate) []Finding {
	return slices.DeleteFunc(slices.Clone(c.findings), earlier.has)
}

func (c candidate) sideEffectsSince(earlier candidate) []Finding {
	return slices.DeleteFunc(c.newSince(earlier), Finding.isChecksum)
}

// clear adds values until the finding is gone. One text may need several, such as an image's name and its tag.
func (c candidate) clear(want Finding, try Trial) (_ candidate, cleared bool) {
	for {
		i := slices.IndexFunc(c.findings, want.Same)
		if i < 0 {
			return c, true
		}
		next, improved := c.improve(c.findings[i], try)
		if !improved {
			return c, false
		}
		c = next
	}
}

// improve adds the first guess that clears a finding or brings its text closer, and that changes nothing else but checksums.
// Failing that, it takes the first whose side effects may follow from the edit.
func (c candidate) improve(f Finding, try Trial) (_ candidate, improved bool) {
	fallback := c
	guesses := guess(c.merged, f)
	for _, g := range guesses[:min(len(guesses), maxTrials)] {
		next := c.with(g)
		findings, err := try(next.overlay)
		if err != nil { // The package refuses that value.
			continue
		}
		next.findings = findings
		if i := slices.IndexFunc(findings, f.Same); i >= 0 && !findings[i].isCloserThan(f) {
			continue
		}
		effects := next.sideEffectsSince(c)
		if len(effects) == 0 {
			return next, true
		}
		if !improved && f.mayBring(effects) {
			fallback, improved = next, true
		}
	}
	return fallback, improved
}

// with sets one value. A file of values cannot change one item of a list, so it gets the whole list.
func (c candidate) with(g setting) candidate {
	merged := diff.Patch(c.merged, []diff.Change{{Type: diff.Modified, Path: g.path, New: g.value}})
	var keys []string
	for _, step := range g.path {
		if step.IsItem {
			break
		}
		keys = append(keys, step.Key)
	}
	// In a file of values, null removes a default.
	value := cmp.Or(merged.Get(keys...), document.NewNull())
	return candidate{merged: merged, overlay: c.overlay.WithAt(keys, value)}
}
