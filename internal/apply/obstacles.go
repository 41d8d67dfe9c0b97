package apply

import (
	"slices"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/schema"
)

// findObstacles returns the running fields that an apply of wanted must remove:
// what the previous manifest set and this one does not, a port under its edited
// number, and whatever cannot stand beside a wanted field. The paths' new
// indexes are those of running.
func findObstacles(previous, wanted, running *document.Node, t *schema.Type) []diff.Path {
	var found obstacles
	found.walk(nil, previous, wanted, running, t)
	return found
}

type obstacles []diff.Path

func (o *obstacles) walk(path diff.Path, previous, wanted, running *document.Node, t *schema.Type) {
	switch {
	case manifest.Whole(running, t):
	case running.Kind == document.Map:
		o.fields(path, previous, wanted, running, t)
	default:
		o.items(path, previous.Elements(), wanted.Elements(), running.Items, t)
	}
}

func (o *obstacles) fields(path diff.Path, previous, wanted, running *document.Node, t *schema.Type) {
	forbidden := t.Excluded(wanted)
	for _, f := range wanted.Entries() {
		// An empty arm of a one-of, such as value: "", sets nothing.
		if !f.Value.IsScalar() || !f.Value.IsZero() || !t.Field(f.Key).DropsZero() {
			forbidden = slices.Concat(forbidden, t.Rivals(f.Key))
		}
	}
	for _, f := range running.Fields {
		child, childType := path.Then(diff.Field(f.Key)), t.Field(f.Key)
		before, now := previous.Get(f.Key), wanted.Get(f.Key)
		// A struct goes whole, since half a probe is invalid. Maps and lists are shared with others.
		shared := !manifest.Whole(f.Value, childType) && (childType.Kind() != schema.Struct || f.Key == "metadata" || f.Key == "spec")
		switch {
		case now == nil && (slices.Contains(forbidden, f.Key) || before != nil && !shared):
			*o = append(*o, child)
		case now != nil || before != nil:
			o.walk(child, before, now, f.Value, childType)
		}
	}
}

func (o *obstacles) items(path diff.Path, previous, wanted, running []*document.Node, t *schema.Type) {
	before, now := make([]*document.Node, len(running)), make([]*document.Node, len(running))
	for _, pair := range manifest.Pairs(t, previous, running) {
		if pair.Old != diff.None && pair.New != diff.None {
			before[pair.New] = previous[pair.Old]
		}
	}
	pairs := manifest.PairsByKey(t, wanted, running)
	names := map[string]bool{}
	for _, pair := range pairs {
		if pair.Old != diff.None && pair.New != diff.None {
			now[pair.New] = wanted[pair.Old]
		} else if pair.Old != diff.None && manifest.IsPorts(t) {
			names[wanted[pair.Old].GetText("name")] = true
		}
	}

	for _, pair := range pairs {
		if pair.New == diff.None {
			continue
		}
		i := pair.New
		child := path.Then(diff.Item(diff.Pair{Old: i, New: i, ID: pair.ID}))
		name := running[i].GetText("name")
		if now[i] != nil {
			o.walk(child, before[i], now[i], running[i], t.Item())
		} else if before[i] != nil || name != "" && names[name] {
			*o = append(*o, child)
		}
	}
}
