package drift

import (
	"slices"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/managed"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/schema"
)

// AddedByHand returns the fields outside the manifest that a person's tool
// owns. The new indexes of their paths are those of [Examination.Live].
func (e *Examination) AddedByHand() []diff.Change {
	people := managed.Entries(e.Running, e.options.isHuman)
	if len(people) == 0 {
		return nil
	}
	a := additions{Examination: e, people: people}
	a.walk(nil, e.state.Node, e.running.With("status", nil), e.Type)
	return e.withoutIgnored(a.found, e.ignored)
}

// Live returns the running object without its shadowed list items.
func (e *Examination) Live() *document.Node { return e.running.Node }

type additions struct {
	*Examination
	people []managed.Entry
	found  []diff.Change
}

func (a *additions) walk(path diff.Path, state, running *document.Node, t *schema.Type) {
	if manifest.Whole(running, t) {
		return
	}
	for _, f := range running.Fields {
		child, parent := path.Then(diff.Field(f.Key)), views{state: state, running: running}
		value := withoutDefaultEntries(parent, t, f.Key)
		if set := state.Get(f.Key); set != nil && !set.Is(document.Null) {
			a.walk(child, set, value, t.Field(f.Key))
		} else if !isDefault(parent, t, f.Key, f.Value) {
			a.outside(child, value, t.Field(f.Key))
		}
	}
	if running.Kind != document.List {
		return
	}
	for _, pair := range manifest.Pairs(t, state.Elements(), running.Items) {
		switch child := path.Then(diff.Item(pair)); {
		case pair.Old == diff.None:
			a.outside(child, running.Items[pair.New], t.Item())
		case pair.New != diff.None:
			item := running.Items[pair.New]
			for _, key := range t.Keys() {
				item = item.With(key, state.Items[pair.Old].Get(key)) // An edited key is drift.
			}
			a.walk(child, state.Items[pair.Old], item, t.Item())
		}
	}
}

// outside looks at a value that the manifest does not set.
func (a *additions) outside(path diff.Path, value *document.Node, t *schema.Type) {
	field := managed.Field(path, a.running.Node, a.Type)
	// kubectl writes the change-cause when asked to record a command.
	if _, owned := managed.Latest(a.people, field); !owned || a.excused(path) || a.copiedFromTemplate(path) ||
		path.Is("metadata", "annotations", "kubernetes.io/change-cause") {
		return
	}
	// A struct or an item that the person created is one addition. Labels and
	// lists are shared with others, so each entry stands for itself.
	created := slices.ContainsFunc(a.people, func(e managed.Entry) bool { return e.Fields.Has(field) })
	shared := value.Is(document.List) || t.Kind() == schema.Map || path.Last().Key == "metadata"
	if manifest.Whole(value, t) || created && !shared {
		a.found = append(a.found, diff.Change{Type: diff.Added, Path: path, New: value})
		return
	}
	a.walk(path, nil, value, t)
}
