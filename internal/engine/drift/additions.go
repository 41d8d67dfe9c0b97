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

// A field outside the manifest is usually a default or a controller's work. This
// file finds those that are not, by their owners in managedFields. In the paths
// that it returns, the New indexes are those of [Examination.Live].

// AddedByHand returns the fields outside the manifest that a person set, except for what the policy accepts.
func (e *Examination) AddedByHand() []diff.Change { return e.notAccepted(e.allAdditions()) }

// allAdditions is AddedByHand including what the policy accepts.
func (e *Examination) allAdditions() []diff.Change {
	humans := e.humanEntries()
	found := slices.DeleteFunc(append(e.ownedOutsideManifest(humans), e.scaledWithoutAuthor()...), e.sameToArgoCD)
	// kubectl replace rewrites the last-applied annotation. If it only removed fields, nothing else shows that it ran.
	foundNothing := e.Stateless && len(found) == 0
	if foundNothing && managed.AnyOwns(humans, managed.LastApplied) {
		path := diff.Fields("metadata", "annotations", object.LastApplied)
		found = append(found, diff.Change{Type: diff.Added, Path: path, New: path.InNew(e.running.Node)})
	}
	return e.withoutIgnored(found, e.ignored)
}

// LeftOver returns the running fields that only a failed revision has set. They are a part of [Examination.Drift].
func (e *Examination) LeftOver() []diff.Change { return e.notAccepted(e.allLeftOver()) }

// allLeftOver is LeftOver including what the policy accepts.
func (e *Examination) allLeftOver() []diff.Change {
	if len(e.Attempted) == 0 {
		return nil
	}
	attempted := fieldpath.NewSet()
	for _, o := range e.Attempted {
		managed.Insert(attempted, nil, manifest.ForApply(manifest.Normalize(o, e.Type), e.Type).Node, e.Type)
	}
	failedRuns := managed.Entry{Fields: attempted.Difference(managed.Union(e.othersEntries()))}
	return e.withoutIgnored(e.ownedOutsideManifest([]managed.Entry{failedRuns}), e.ignored)
}

// SyncedFields returns the fields outside the state that Argo CD or Flux has set.
func (e *Examination) SyncedFields() []diff.Change {
	return e.ownedOutsideManifest(slices.DeleteFunc(slices.Clone(e.entries()), func(entry managed.Entry) bool {
		return managed.GitOpsTool(entry).Name == ""
	}))
}

// humanEntries returns the entries of the tools that people drive by hand, such as kubectl edit.
func (e *Examination) humanEntries() []managed.Entry {
	// The names alone are cheap to read, and most objects have no such manager.
	if !slices.ContainsFunc(managed.Managers(e.Running), e.options.isHuman) {
		return nil
	}
	var humans, installers []managed.Entry
	for _, entry := range e.entries() {
		if entry.IsBy(e.options.Tool) {
			installers = append(installers, entry)
		} else if e.options.isHuman(entry.Manager) {
			entry.Fields = entry.Fields.Difference(e.argoCredentials(entry))
			humans = append(humans, entry)
		}
	}
	// With no manifest on record, the installer's own fields are the best guess at what it sets.
	if e.Stateless {
		for i := range humans {
			humans[i].Fields = humans[i].Fields.Difference(managed.Union(installers)).Difference(e.rewrittenData(humans[i], installers))
		}
	}
	return humans
}

// rewrittenData returns the keys of a Secret that an installer has applied as stringData since a person's edit. The person still
// owns them, since the server records the apply under stringData: https://github.com/kubernetes/kubernetes/issues/108008
func (e *Examination) rewrittenData(edit managed.Entry, installers []managed.Entry) *fieldpath.Set {
	rewritten := fieldpath.NewSet()
	if !object.Secret.Is(e.Running) {
		return rewritten
	}
	later := slices.DeleteFunc(slices.Clone(installers), func(entry managed.Entry) bool { return entry.Time <= edit.Time })
	for _, f := range e.Running.Get("data").Entries() {
		if managed.AnyOwns(later, fieldpath.MakePathOrDie("stringData", f.Key)) {
			rewritten.Insert(fieldpath.MakePathOrDie("data", f.Key))
		}
	}
	return rewritten
}

func (o Options) isHuman(manager string) bool {
	return managed.IsHuman(manager) || slices.Contains(o.HumanManagers, manager)
}

// ownedOutsideManifest returns the running fields that the manifest does not set, and that one of the entries owns.
func (e *Examination) ownedOutsideManifest(owners []managed.Entry) []diff.Change {
	if len(owners) == 0 {
		return nil
	}
	a := additionFinder{Examination: e, owners: owners}
	a.walk(nil, e.state.Node, e.running.With("status", nil), e.Type)
	return a.found
}

type additionFinder struct {
	*Examination
	owners []managed.Entry
	found  []diff.Change
}

// walk looks inside a running value for what the state does not set.
func (a *additionFinder) walk(path diff.Path, state, running *document.Node, t *schema.Type) {
	switch {
	case manifest.Whole(running, t):
		// What is added inside an atomic value counts as drift.
	case running.Kind == document.List:
		a.walkItems(path, state, running, t)
	default:
		a.walkFields(path, state, running, t)
	}
}

func (a *additionFinder) walkFields(path diff.Path, state, running *document.Node, t *schema.Type) {
	parent := nodes{state: state, running: running}
	for _, f := range running.Fields {
		child, childType := path.Then(diff.Field(f.Key)), t.Field(f.Key)
		value := withoutDefaultEntries(parent, t, f.Key)
		if inState := state.Get(f.Key); isSet(inState) {
			a.walk(child, inState, value, childType)
		} else if !isDefault(parent, t, f.Key, f.Value) || a.editedToDefault(child, f.Value, childType) {
			a.consider(child, value, childType)
		}
	}
}

func (a *additionFinder) walkItems(path diff.Path, state, running *document.Node, t *schema.Type) {
	for _, pair := range manifest.Pairs(t, state.Elements(), running.Items) {
		child := path.Then(diff.Item(pair))
		switch {
		case pair.Old == diff.None:
			a.consider(child, running.Items[pair.New], t.Item())
		case pair.New != diff.None:
			item := running.Items[pair.New]
			for _, key := range t.Keys() {
				item = item.With(key, state.Items[pair.Old].Get(key)) // An edited key is reported as drift, so hide it here.
			}
			a.walk(child, state.Items[pair.Old], item, t.Item())
		}
	}
}

// isSet reports whether a manifest gives a field a value. Null gives none.
func isSet(n *document.Node) bool { return n != nil && !n.Is(document.Null) }

// consider decides on a value that the manifest does not set.
func (a *additionFinder) consider(path diff.Path, value *document.Node, t *schema.Type) {
	field := managed.Field(path, a.running.Node, a.Type)
	switch {
	case !managed.AnyOwns(a.owners, field), a.exempt(path), a.copiedFromTemplate(path), a.harmless(path), a.hasEnded(path, value):
	case manifest.Whole(value, t), a.createdWhole(field) && !isSharedWithOthers(path, value, t):
		a.found = append(a.found, diff.Change{Type: diff.Added, Path: path, New: value})
	default:
		a.walk(path, nil, value, t)
	}
}

// createdWhole reports whether an owner has the struct or the item itself, and not only fields inside it. It is then one addition.
func (a *additionFinder) createdWhole(field fieldpath.Path) bool {
	return slices.ContainsFunc(a.owners, func(e managed.Entry) bool { return e.Fields.Has(field) })
}

// isSharedWithOthers reports whether a value is a collection that others add to, such as labels. Each entry is then an addition of its own.
func isSharedWithOthers(path diff.Path, value *document.Node, t *schema.Type) bool {
	isCollection := value.Is(document.List) || t.Kind() == schema.Map
	return isCollection || path.Last().Key == "metadata"
}

// harmless reports whether a field only says how the object may be deleted, or is kubectl's note of a command.
func (a *additionFinder) harmless(path diff.Path) bool {
	if path.HasPrefix("metadata", "finalizers") || path.HasPrefix("metadata", "ownerReferences") {
		return true
	}
	if len(path) != 3 || !path.HasPrefix("metadata", "annotations") {
		return false
	}
	key := path.Last().Key
	onlyThisAnnotation := object.Object{}.SetText(a.running.Annotation(key), "metadata", "annotations", key)
	return onlyThisAnnotation.HasKeepPolicy() || key == "kubernetes.io/change-cause"
}

// hasEnded reports whether a value is an ephemeral container that has ended. Nobody can remove that from its pod.
func (a *additionFinder) hasEnded(path diff.Path, value *document.Node) bool {
	if !path.HasPrefix("spec", "ephemeralContainers") || len(path) != 3 {
		return false
	}
	return slices.ContainsFunc(a.Running.Get("status", "ephemeralContainerStatuses").Elements(), func(status *document.Node) bool {
		return status.GetText("name") == value.GetText("name") && status.Get("state", "terminated") != nil
	})
}

// editedToDefault reports whether a person's edit has given a field its default. With no manifest on record, that may well be a change.
func (a *additionFinder) editedToDefault(path diff.Path, value *document.Node, t *schema.Type) bool {
	isPlainValue := value.IsScalar() && !t.Assigned()
	if !a.Stateless || !isPlainValue {
		return false
	}
	owner, owned := managed.Latest(a.owners, managed.Field(path, a.running.Node, a.Type))
	// Whoever sends a whole object also owns its defaults, without having chosen them.
	sentWholeObject := owner.Manager == "kubectl-create" || owner.Manager == "kubectl-client-side-apply"
	return owned && !sentWholeObject
}
