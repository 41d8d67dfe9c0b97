// Package keep works out what makes a package render a hand edit, so that it can stay. It makes no requests.
//
// Templates cannot be run backwards. So for each finding it guesses which values
// might reach it, the likeliest first, and keeps the first guess that a render bears out.
package keep

import (
	"encoding/base64"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Finding is a place where a render departs from what is running. With no path, the object is missing or extra.
type Finding struct {
	object.Ref
	Path diff.Path
	// Rendered and Running are nil where that view lacks the field.
	Rendered, Running *document.Node
	// Order says that they are the keys of a list's items.
	Order bool
}

func (f Finding) String() string {
	return strings.TrimSuffix(f.Ref.String()+": "+f.Path.Dotted(), ": ")
}

// Same reports whether two findings are about one place.
func (f Finding) Same(other Finding) bool {
	return f.ID() == other.ID() && f.Path.Dotted() == other.Path.Dotted()
}

// isChecksum reports whether the field is an annotation by which a chart restarts pods when their settings change.
func (f Finding) isChecksum() bool {
	const shortestDigest = 32
	text := f.Rendered.GetText()
	isDigest := len(text) >= shortestDigest && strings.Trim(text, "0123456789abcdef") == ""
	return isDigest && slices.ContainsFunc(f.Path, func(s diff.Step) bool { return s.Key == "annotations" })
}

// Trial renders with a file of values laid over the recorded overrides, and compares that with what is running.
type Trial func(overlay *document.Node) ([]Finding, error)

// Outcome is what a search found.
type Outcome struct {
	// Values is the file, and never nil.
	Values *document.Node
	// Unreached are the findings that no value reaches, and Withheld those whose value is secret.
	Unreached, Withheld []Finding
	// Restarts are the checksums that the values change too.
	Restarts []Finding
}

// maxTrials bounds the renders for one step towards one finding.
const maxTrials = 40

// Values searches for the values that clear the wanted findings. Merged are the values that the
// templates see now, and secret says whether a part of the file, made for a finding, may not be printed.
func Values(merged *document.Node, wanted []Finding, try Trial, secret func(Finding, *document.Node) bool) (Outcome, error) {
	now := state{merged: merged, overlay: document.NewMap()}
	var err error
	if now.findings, err = try(now.overlay); err != nil {
		return Outcome{}, err
	}
	start := now
	var out Outcome
	for _, want := range wanted {
		next, reached := now.reach(want, try)
		switch {
		case !reached:
			out.Unreached = append(out.Unreached, want)
		case next.overlay != now.overlay && secret(want, added(now.overlay, next.overlay)):
			out.Withheld = append(out.Withheld, want)
		default:
			now = next
		}
	}
	out.Unreached = slices.DeleteFunc(out.Unreached, func(f Finding) bool { return !slices.ContainsFunc(now.findings, f.Same) })
	out.Values, out.Restarts = now.overlay, start.newIn(now.findings)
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

// state is a file, the values with it laid over them, and what a render with them leaves different.
type state struct {
	merged, overlay *document.Node
	findings        []Finding
}

func (s state) newIn(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return slices.ContainsFunc(s.findings, f.Same) })
}

// reach takes steps until the finding is gone. One text may need several values, such as an image's name and tag.
func (s state) reach(want Finding, try Trial) (state, bool) {
	for {
		i := slices.IndexFunc(s.findings, want.Same)
		if i < 0 {
			return s, true
		}
		next, stepped := s.step(s.findings[i], try)
		if !stepped {
			return s, false
		}
		s = next
	}
}

func (s state) step(f Finding, try Trial) (_ state, stepped bool) {
	guesses := guess(s.merged, f)
	for _, g := range guesses[:min(len(guesses), maxTrials)] {
		next := s.with(g)
		var err error
		if next.findings, err = try(next.overlay); err != nil { // The package refuses that value.
			continue
		}
		harms := slices.ContainsFunc(s.newIn(next.findings), func(other Finding) bool { return !other.isChecksum() })
		i := slices.IndexFunc(next.findings, f.Same)
		if !harms && (i < 0 || agreement(next.findings[i]) > agreement(f)) {
			return next, true
		}
	}
	return s, false
}

// with sets one value. A file cannot reach into a list, so it gets the whole of one.
func (s state) with(g setting) state {
	merged := diff.Patch(s.merged, []diff.Change{{Type: diff.Modified, Path: g.path, New: g.value}})
	var keys []string
	for _, step := range g.path {
		if step.IsItem {
			break
		}
		keys = append(keys, step.Key)
	}
	value := merged.Get(keys...)
	if value == nil {
		value = document.NewNull()
	}
	return state{merged: merged, overlay: s.overlay.WithAt(keys, value)}
}

// agreement is how far the rendered text is right, from its start.
func agreement(f Finding) (n int) {
	rendered, running := f.texts()
	for n < min(len(rendered), len(running)) && rendered[n] == running[n] {
		n++
	}
	return n
}

// texts returns the two views of a scalar as a template has them, before any b64enc.
func (f Finding) texts() (rendered, running string) {
	text := func(n *document.Node) string {
		plain, err := base64.StdEncoding.DecodeString(n.GetText())
		if err == nil && f.ID().GroupKind == object.Secret &&
			f.Path.HasPrefix("data") {
			return string(plain)
		}
		return n.GetText()
	}
	return text(f.Rendered), text(f.Running)
}
