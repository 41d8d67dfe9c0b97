package standin

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// versions is one place in four renders. A field is derived where the two of one day differ.
type versions struct {
	// keyless and now are today's, with each set of stand-ins.
	keyless, now *document.Node
	// then has the stand-ins of now, and recorded the real secrets.
	then, recorded *document.Node
}

func versionsOf(keyless, now, then, recorded string) versions {
	return versions{document.NewString(keyless), document.NewString(now), document.NewString(then), document.NewString(recorded)}
}

// same takes a number for its text, since a recorded object has had its schema's types applied.
func same(a, b *document.Node) bool {
	if a.IsScalar() && b.IsScalar() && a.Text == b.Text {
		return true
	}
	return document.Equal(a, b)
}

// value returns what is to be compared with the record at one place.
func (s *settler) value(ref object.Ref, path diff.Path, v versions) *document.Node {
	isDerived, wasDerived := !same(v.keyless, v.now), !same(v.then, v.recorded)
	if !isDerived && !wasDerived {
		return v.keyless
	}
	// A chart's random values have been taken from the record.
	changedWithStandIns := isDerived && wasDerived && !same(v.now, v.then)
	if same(v.keyless, v.recorded) && !changedWithStandIns {
		return v.keyless
	}
	// Where secrets decide which keys or items there are, those cannot be paired.
	shapeIsDerived := !slices.Equal(stepsOf(v.then), stepsOf(v.recorded))
	hasParts := v.now != nil && !v.now.IsScalar() && v.recorded.Is(v.now.Kind)
	if hasParts && (!shapeIsDerived || !same(v.now, v.then)) {
		return s.parts(ref, path, v, shapeIsDerived)
	}
	leaveOut := func(unknown bool) *document.Node {
		s.found.Fields = append(s.found.Fields, release.UncomparedField{Ref: ref, Path: path.Dotted(), Unknown: unknown})
		return v.recorded
	}
	switch {
	case !s.isOnRecord && v.recorded != nil, s.isBlind && wasDerived:
		return leaveOut(true)
	case !s.isOnRecord || !same(v.now, v.then):
		if v.recorded.IsScalar() && v.then.IsScalar() {
			s.standIns[v.recorded.Text] = v.then.Text
		}
		return v.now
	case !wasDerived: // It has come to depend on a secret.
		return v.keyless
	}
	// The real secret took a branch that no stand-in takes, so an edit in that branch would not show.
	tookOtherBranch := !isDerived || shapeIsDerived
	return leaveOut(tookOtherBranch && !s.sameInputs)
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
			steps, seen[name] = append(steps, step{name: name}), true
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

// parts settles a map or a list.
func (s *settler) parts(ref object.Ref, path diff.Path, v versions, shapeIsDerived bool) *document.Node {
	keyless, now, then, recorded := partsOf(v.keyless), partsOf(v.now), partsOf(v.then), partsOf(v.recorded)
	steps := slices.Concat(stepsOf(v.now), stepsOf(v.recorded))
	if !shapeIsDerived {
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
		value := s.value(ref, path.Then(at.in(v.now)), versions{keyless[at], now[at], then[at], recorded[at]})
		if value != nil {
			fields, items = append(fields, document.Field{Key: at.name, Value: value}), append(items, value)
		}
	}
	if v.now.Is(document.List) {
		return v.now.WithItems(items)
	}
	return v.now.WithFields(fields)
}

func (at step) in(parent *document.Node) diff.Step {
	switch {
	case parent.Is(document.Map):
		return diff.Field(at.name)
	case at.name == "":
		return diff.Item(diff.Pair{Old: at.index})
	}
	return diff.Item(diff.Pair{ID: []document.Field{{Key: "name", Value: document.NewString(at.name)}}})
}
