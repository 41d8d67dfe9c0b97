package standin

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// versions holds one field as it is in four renders: two of today, and two of the recorded
// revision. Any may be nil. A field is derived from a secret if the two of a pair differ.
type versions struct {
	// keyless is today's render, with a second set of stand-ins in place of the real secrets.
	keyless *document.Node
	// now and then are today's and the recorded render with the usual stand-ins.
	now, then *document.Node
	// recorded is the recorded render with the real secrets.
	recorded *document.Node
}

func versionsOf(keyless, now, then, recorded string) versions {
	return versions{document.NewString(keyless), document.NewString(now), document.NewString(then), document.NewString(recorded)}
}

// same treats 80 and "80" as equal, since a recorded object has been converted to the types of its schema.
func same(a, b *document.Node) bool {
	bothScalar := a.IsScalar() && b.IsScalar()
	if bothScalar && a.Text == b.Text {
		return true
	}
	return document.Equal(a, b)
}

func (v versions) isDerived() bool  { return !same(v.keyless, v.now) }
func (v versions) wasDerived() bool { return !same(v.then, v.recorded) }

// changed reports whether the two renders with the usual stand-ins differ.
func (v versions) changed() bool { return !same(v.now, v.then) }

// comparesAsItIs reports whether the keyless value can be compared with the record without more ado.
func (v versions) comparesAsItIs() bool {
	isDerived, wasDerived := v.isDerived(), v.wasDerived()
	if !isDerived && !wasDerived {
		return true
	}
	// A chart's random values have been taken from the record, and so equal it.
	if !same(v.keyless, v.recorded) {
		return false
	}
	stillDerived := isDerived && wasDerived
	return !stillDerived || !v.changed()
}

// shapeIsDerived reports whether secrets decided which keys or items the recorded value has.
func (v versions) shapeIsDerived() bool { return !slices.Equal(stepsOf(v.then), stepsOf(v.recorded)) }

// alignsByParts reports whether a map or a list is aligned part by part. If secrets decided its
// shape, its parts cannot be paired, and so it is taken whole unless it has changed.
func (v versions) alignsByParts() bool {
	isCollection := v.now != nil && !v.now.IsScalar()
	if !isCollection || !v.recorded.Is(v.now.Kind) {
		return false
	}
	return !v.shapeIsDerived() || v.changed()
}

// value returns what is to be compared with the record for one field.
func (a *aligner) value(ref object.Ref, path diff.Path, v versions) *document.Node {
	if v.comparesAsItIs() {
		return v.keyless
	}
	if v.alignsByParts() {
		return a.parts(ref, path, v)
	}
	// useRecorded leaves the field uncompared. unknown says that it may have changed unseen.
	useRecorded := func(unknown bool) *document.Node {
		a.found.Fields = append(a.found.Fields, release.UncomparedField{Ref: ref, Path: path.Dotted(), Unknown: unknown})
		return v.recorded
	}
	switch {
	case !a.recordHasStandIns && v.recorded != nil:
		return useRecorded(true)
	case a.hasOpaqueFile && v.wasDerived():
		return useRecorded(true)
	case !a.recordHasStandIns || v.changed():
		if v.recorded.IsScalar() && v.then.IsScalar() {
			a.standIns[v.recorded.Text] = v.then.Text
		}
		return v.now
	case !v.wasDerived(): // It has come to depend on a secret.
		return v.keyless
	}
	// The real secret may have taken a branch of the template that no stand-in takes. An edit in that branch would not show.
	tookOtherBranch := !v.isDerived() || v.shapeIsDerived()
	return useRecorded(tookOtherBranch && !a.sameInputs)
}

// step leads to a map's value, or to a list's item by its name or else its index.
type step struct {
	name  string
	index int
}

func stepsOf(n *document.Node) (steps []step) {
	for _, f := range n.Entries() {
		steps = append(steps, step{name: f.Key})
	}
	seen := map[string]bool{"": true}
	for i, item := range n.Elements() {
		if name := item.GetText("name"); seen[name] {
			steps = append(steps, step{index: i})
		} else {
			steps = append(steps, step{name: name})
			seen[name] = true
		}
	}
	return steps
}

func partsOf(n *document.Node) map[step]*document.Node {
	parts := map[step]*document.Node{}
	for i, at := range stepsOf(n) {
		parts[at] = cmp.Or(n.At(i), n.Get(at.name))
	}
	return parts
}

// parts aligns each field of a map, or each item of a list.
func (a *aligner) parts(ref object.Ref, path diff.Path, v versions) *document.Node {
	keyless, now, then, recorded := partsOf(v.keyless), partsOf(v.now), partsOf(v.then), partsOf(v.recorded)
	steps := slices.Concat(stepsOf(v.now), stepsOf(v.recorded))
	if !v.shapeIsDerived() {
		steps = append(steps, stepsOf(v.keyless)...)
	}
	var fields []document.Field
	var items []*document.Node
	done := map[step]bool{}
	for _, at := range steps {
		if done[at] {
			continue
		}
		done[at] = true
		value := a.value(ref, path.Then(at.in(v.now)), versions{keyless[at], now[at], then[at], recorded[at]})
		if value != nil {
			fields = append(fields, document.Field{Key: at.name, Value: value})
			items = append(items, value)
		}
	}
	if v.now.Is(document.List) {
		return v.now.WithItems(items)
	}
	return v.now.WithFields(fields)
}

// in returns the step as a part of a reported path.
func (at step) in(parent *document.Node) diff.Step {
	switch {
	case parent.Is(document.Map):
		return diff.Field(at.name)
	case at.name == "":
		return diff.Item(diff.Pair{Old: at.index})
	}
	return diff.Item(diff.Pair{ID: []document.Field{{Key: "name", Value: document.NewString(at.name)}}})
}
