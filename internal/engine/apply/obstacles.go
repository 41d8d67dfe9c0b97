package apply

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// findObstacles returns the running fields that must be removed when wanted is applied.
// An apply leaves them where another manager owns them, and the result is then wrong or invalid:
// https://github.com/kubernetes/kubernetes/issues/108081
//
// An obstacle is one of these:
//   - a field that the previous manifest set and wanted does not;
//   - a field that cannot stand beside a wanted one, such as rollingUpdate beside type: Recreate;
//   - a wanted port that runs under an edited number.
//
// A path names a list's item by its New index, which is the one in running.
func findObstacles(previous, wanted, running *document.Node, t *schema.Type) []diff.Path {
	var found obstacles
	found.walk(nil, previous, wanted, running, t)
	return found
}

type obstacles []diff.Path

func (o *obstacles) walk(path diff.Path, previous, wanted, running *document.Node, t *schema.Type) {
	switch {
	case manifest.Whole(running, t):
		// The apply replaces such a value whole, so nothing inside it is in the way.
	case running.Kind == document.Map:
		o.fields(path, previous, wanted, running, t)
	default:
		o.items(path, previous.Elements(), wanted.Elements(), running.Items, t)
	}
}

func (o *obstacles) fields(path diff.Path, previous, wanted, running *document.Node, t *schema.Type) {
	forbidden := forbiddenBeside(wanted, t)
	for _, f := range running.Fields {
		child, childType := path.Then(diff.Field(f.Key)), t.Field(f.Key)
		before, now := previous.Get(f.Key), wanted.Get(f.Key)
		dropped := before != nil && now == nil
		switch {
		case now == nil && slices.Contains(forbidden, f.Key):
			*o = append(*o, child)
		case dropped && isRemovedWhole(f, childType):
			*o = append(*o, child)
		case dropped || now != nil:
			o.walk(child, before, now, f.Value, childType)
		}
	}
}

// forbiddenBeside returns the keys that a struct cannot have together with the wanted ones.
func forbiddenBeside(wanted *document.Node, t *schema.Type) []string {
	forbidden := t.Excluded(wanted)
	for _, f := range wanted.Entries() {
		// An empty alternative sets nothing, so value: "" does not rule out valueFrom.
		isEmpty := f.Value.IsScalar() && f.Value.IsZero()
		if isEmpty && t.Field(f.Key).DropsZero() {
			continue
		}
		forbidden = slices.Concat(forbidden, t.Rivals(f.Key))
	}
	return forbidden
}

// isRemovedWhole reports whether a field that the manifest dropped goes with all that others have put inside it.
// A struct does, since half a probe is invalid. Maps and keyed lists are shared with others, and so are metadata and spec.
func isRemovedWhole(f document.Field, t *schema.Type) bool {
	if manifest.Whole(f.Value, t) {
		return true
	}
	shared := f.Key == "metadata" || f.Key == "spec"
	return t.Kind() == schema.Struct && !shared
}

func (o *obstacles) items(path diff.Path, previous, wanted, running []*document.Node, t *schema.Type) {
	// before and now have, for each running item, its counterpart in the previous and in the wanted manifest.
	before, now := make([]*document.Node, len(running)), make([]*document.Node, len(running))
	for _, pair := range manifest.Pairs(t, previous, running) {
		if pair.Old != diff.None && pair.New != diff.None {
			before[pair.New] = previous[pair.Old]
		}
	}
	// The apply adds each wanted port whose number is not running, and two ports cannot share a name.
	addedPortNames := map[string]bool{}
	pairs := manifest.PairsByKey(t, wanted, running)
	for _, pair := range pairs {
		if pair.Old == diff.None {
			continue
		}
		if pair.New != diff.None {
			now[pair.New] = wanted[pair.Old]
		} else if name := wanted[pair.Old].GetText("name"); name != "" && manifest.IsPorts(t) {
			addedPortNames[name] = true
		}
	}

	for _, pair := range pairs {
		i := pair.New
		if i == diff.None {
			continue
		}
		child := path.Then(diff.Item(diff.Pair{Old: i, New: i, ID: pair.ID}))
		if now[i] != nil {
			o.walk(child, before[i], now[i], running[i], t.Item())
		} else if before[i] != nil || addedPortNames[running[i].GetText("name")] {
			*o = append(*o, child)
		}
	}
}

// withServiceAccountAliases adds to the obstacles what would bring a pod's old ServiceAccount back.
//
// serviceAccount is a deprecated alias of serviceAccountName, and the server
// fills either from the other. So removing only one of them has no effect:
// https://github.com/kubernetes/kubernetes/issues/72519
func withServiceAccountAliases(found []diff.Path, wanted, running *document.Node) []diff.Path {
	const name, alias = "serviceAccountName", "serviceAccount"
	for _, podSpec := range [][]string{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}} {
		want, has := wanted.Get(podSpec...), running.Get(podSpec...)
		setsOrRemoves := func(key string) bool {
			removes := slices.ContainsFunc(found, func(path diff.Path) bool { return path.Is(append(podSpec, key)...) })
			return removes || want.Get(key) != nil
		}
		if !setsOrRemoves(name) && !setsOrRemoves(alias) {
			continue
		}
		// Nothing is in the way if the manifest sets the name, which wins over the alias, or if the account stays the same.
		if want.GetText(name) != "" || has.GetText(name) == want.GetText(alias) {
			continue
		}
		for _, key := range []string{name, alias} {
			if want.Get(key) == nil && has.Get(key) != nil {
				found = append(found, diff.Fields(podSpec...).Then(diff.Field(key)))
			}
		}
	}
	return found
}
