package drift

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// AddedByHand returns the fields outside the manifest that a person set, but for what the
// policy accepts. The new indexes of their paths are those of [Examination.Live].
func (e *Examination) AddedByHand() []diff.Change { return e.open(e.additions()) }

func (e *Examination) additions() []diff.Change {
	people := e.people()
	found := append(e.ownedOutside(people), e.scaledUnseen()...)
	// kubectl replace rewrites the annotation. If it only removed fields, nothing else tells of it.
	if _, rewritten := managed.Latest(people, managed.LastApplied); rewritten && e.Stateless && len(found) == 0 {
		path := diff.Fields("metadata", "annotations", object.LastApplied)
		found = append(found, diff.Change{Type: diff.Added, Path: path, New: path.InNew(e.running.Node)})
	}
	return e.withoutIgnored(found, e.ignored)
}

// LeftOver returns those of [Examination.Drift] that only a failed revision has, with paths as AddedByHand's.
func (e *Examination) LeftOver() []diff.Change { return e.open(e.leftOver()) }

func (e *Examination) leftOver() []diff.Change {
	if len(e.Attempted) == 0 {
		return nil
	}
	attempted := fieldpath.NewSet()
	for _, o := range e.Attempted {
		managed.Insert(attempted, nil, manifest.ForApply(manifest.Normalize(o, e.Type), e.Type).Node, e.Type)
	}
	others := slices.DeleteFunc(slices.Clone(e.entries()), func(entry managed.Entry) bool { return entry.IsBy(e.options.Tool) })
	return e.withoutIgnored(e.ownedOutside([]managed.Entry{{Fields: attempted.Difference(managed.Union(others))}}), e.ignored)
}

// ownedOutside returns the running fields that the manifest does not set, and that one of the entries owns.
func (e *Examination) ownedOutside(owners []managed.Entry) []diff.Change {
	if len(owners) == 0 {
		return nil
	}
	a := additions{Examination: e, owners: owners}
	a.walk(nil, e.state.Node, e.running.With("status", nil), e.Type)
	return a.found
}

// Live returns the running object without its shadowed list items.
func (e *Examination) Live() *document.Node { return e.running.Node }

type additions struct {
	*Examination
	owners []managed.Entry
	found  []diff.Change
}

func (a *additions) walk(path diff.Path, state, running *document.Node, t *schema.Type) {
	if manifest.Whole(running, t) {
		return
	}
	for _, f := range running.Fields {
		child := path.Then(diff.Field(f.Key))
		parent := views{state: state, running: running}
		value := withoutDefaultEntries(parent, t, f.Key)
		if set := state.Get(f.Key); set != nil && !set.Is(document.Null) {
			a.walk(child, set, value, t.Field(f.Key))
		} else if !isDefault(parent, t, f.Key, f.Value) || a.setToDefault(child, f.Value, t.Field(f.Key)) {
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
	if _, owned := managed.Latest(a.owners, field); !owned || a.exempt(path) || a.copiedFromTemplate(path) || a.harmless(path) {
		return
	}
	// A struct or an item that the person created is one addition. Labels and
	// lists are shared with others, so each entry stands for itself.
	created := slices.ContainsFunc(a.owners, func(e managed.Entry) bool { return e.Fields.Has(field) })
	shared := value.Is(document.List) || t.Kind() == schema.Map || path.Last().Key == "metadata"
	if manifest.Whole(value, t) || created && !shared {
		a.found = append(a.found, diff.Change{Type: diff.Added, Path: path, New: value})
		return
	}
	a.walk(path, nil, value, t)
}

// harmless reports whether a field only says how the object may be deleted, or is kubectl's note of a command.
func (a *additions) harmless(path diff.Path) bool {
	if path.HasPrefix("metadata", "finalizers") || path.HasPrefix("metadata", "ownerReferences") {
		return true
	}
	if len(path) != 3 || !path.HasPrefix("metadata", "annotations") {
		return false
	}
	key := path.Last().Key
	alone := object.Object{}.SetText(a.running.Annotation(key), "metadata", "annotations", key)
	return alone.Kept() || key == "kubernetes.io/change-cause"
}

// setToDefault reports whether a person's edit has given a field its default. With no state, that
// may well be a change. Whoever sends a whole object also owns its defaults, so those do not count.
func (a *additions) setToDefault(path diff.Path, value *document.Node, t *schema.Type) bool {
	if !a.Stateless || !value.IsScalar() || t.Assigned() {
		return false
	}
	owner, owned := managed.Latest(a.owners, managed.Field(path, a.running.Node, a.Type))
	return owned && !slices.Contains([]string{"kubectl-create", "kubectl-client-side-apply"}, owner.Manager)
}
