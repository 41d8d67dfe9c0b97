package apply

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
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
		child := path.Then(diff.Field(f.Key))
		childType := t.Field(f.Key)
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

// withAccountTwins adds what would bring a pod's old account back. The server keeps
// serviceAccountName and the older serviceAccount equal, and fills either from the other.
func withAccountTwins(found []diff.Path, wanted, running *document.Node) []diff.Path {
	twins := []string{"serviceAccountName", "serviceAccount"}
	for _, keys := range [][]string{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}} {
		want, has := wanted.Get(keys...), running.Get(keys...)
		account := cmp.Or(want.GetText(twins[0]), want.GetText(twins[1]))
		mentioned := slices.ContainsFunc(twins, func(twin string) bool {
			return slices.ContainsFunc(found, func(path diff.Path) bool { return path.Is(append(keys, twin)...) }) || want.Get(twin) != nil
		})
		if !mentioned || has.GetText(twins[0]) == account || want.GetText(twins[0]) != "" {
			continue
		}
		for _, twin := range twins {
			if want.Get(twin) == nil && has.Get(twin) != nil {
				found = append(found, diff.Fields(keys...).Then(diff.Field(twin)))
			}
		}
	}
	return found
}
