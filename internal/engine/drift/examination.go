package drift

import (
	"cmp"
	"slices"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/ignore"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// Examination is the comparison of one object's views. Its results hold real values, with no secret masked.
type Examination struct {
	Views
	options Options
	// ignored are the patterns that apply to the object, from the options and from its own annotation.
	ignored diff.Patterns
	// policy has the entries that cover the object.
	policy Policy
	// places caches what the rules among them select.
	places map[*ignore.Rule]ignoredPlaces
	// state and running are the normalized forms of State and Running.
	state, running object.Object
	// previousState is the normalized state that a write replaces. Except under ExamineWrite, it is the same as state.
	previousState object.Object
	// entries parses the running object's managedFields, which is costly, and which few comparisons need.
	entries func() []managed.Entry
}

// Examine prepares the comparison of one object.
func Examine(v Views, options Options) *Examination {
	state := manifest.Normalize(v.State, v.Type)
	return &Examination{
		Views:         v,
		options:       options,
		ignored:       options.Ignore.ignored(cmp.Or(v.State, v.Ref().Object())),
		policy:        options.Policy.covering(options.Owner, v.Ref().ID()),
		places:        map[*ignore.Rule]ignoredPlaces{},
		state:         state,
		previousState: state,
		running:       manifest.WithoutShadowed(v.Running, v.Type, func(_, _ *document.Node) {}),
		entries:       sync.OnceValue(func() []managed.Entry { return managed.Entries(v.Running, managed.Everyone) }),
	}
}

// ExamineWrite is Examine for a package that is about to be applied. The package takes the place of the state.
func ExamineWrite(v Views, options Options) *Examination {
	previous := v.State
	if document.Equal(previous.Node, v.Package.Node) {
		return Examine(v, options)
	}
	v.State = v.Package
	v.Accepted = object.Object{} // It was the answer to another manifest.
	e := Examine(v, options)
	e.previousState = manifest.Normalize(previous, v.Type)
	return e
}

// Live returns the running object without the list items that later ones override. The paths of changes refer to this form.
func (e *Examination) Live() *document.Node { return e.running.Node }

// Drift returns where the running object differs from the state, except for what the policy accepts.
//
// A field accepted as absent still counts: the server drops hostNetwork: false,
// and someone turning it on later is drift.
func (e *Examination) Drift() []diff.Change { return e.notAccepted(e.allDrift()) }

// allDrift is Drift including what the policy accepts.
func (e *Examination) allDrift() []diff.Change {
	changes := slices.DeleteFunc(e.differences(), func(c diff.Change) bool { return e.exempt(c.Path) || e.madeByServer(c) })
	changes = e.withoutOmittedFields(slices.DeleteFunc(changes, e.sameToArgoCD))
	if since := e.Running.Get("metadata", "deletionTimestamp"); since != nil {
		changes = append(changes, diff.Change{Type: diff.Added, Path: diff.Fields("metadata", "deletionTimestamp"), New: since})
	}
	return append(e.withoutIgnored(changes, e.ignored), e.allLeftOver()...)
}

// differences returns where the aligned running object differs from the state, whoever made the change.
func (e *Examination) differences() []diff.Change {
	a := aligner{root: e.state, inferred: !e.Accepted.Exists()}
	root := nodes{e.state.Node, e.Accepted.Node, e.withoutAKSTerms().Node}
	aligned := a.value(make(diff.Path, 0, 16), root, e.Type, false)
	return manifest.Compare(e.state.Node, aligned, e.Type)
}

// Pending returns where the package differs from the state.
func (e *Examination) Pending() []diff.Change {
	if document.Equal(e.State.Node, e.Package.Node) {
		return nil
	}
	changes := manifest.Compare(e.state.Node, manifest.Normalize(e.Package, e.Type).Node, e.Type)
	if len(changes) == 0 { // The package only spells something differently, but that is still not applied.
		changes = manifest.Compare(e.State.Node, e.Package.Node, e.Type)
	}
	// The package's annotation counts here, since the next upgrade writes what the package stops ignoring.
	return e.withoutIgnored(e.splitMaps(changes), e.options.Ignore.ignored(e.Package))
}

// splitMaps turns a whole map that is added or removed into one change for each key.
// An object's first label is then reported like its second.
func (e *Examination) splitMaps(changes []diff.Change) []diff.Change {
	var split []diff.Change
	for _, c := range changes {
		entries := cmp.Or(c.Old, c.New).Entries()
		isWholeMap := c.Type != diff.Modified && manifest.TypeAt(e.Type, c.Path).Kind() == schema.Map
		if !isWholeMap || len(entries) == 0 {
			split = append(split, c)
			continue
		}
		for _, f := range entries {
			path := c.Path.Then(diff.Field(f.Key))
			split = append(split, diff.Change{Type: c.Type, Path: path, Old: c.Old.Get(f.Key), New: c.New.Get(f.Key)})
		}
	}
	return split
}

// withoutIgnored cuts what is ignored out of the changes, and drops those that Options.Only does not select. It reuses the slice.
func (e *Examination) withoutIgnored(changes []diff.Change, ignored diff.Patterns) []diff.Change {
	result := changes[:0]
	for _, change := range changes {
		if rest, remains := ignored.Cut(change, manifest.Matcher(e.Type)); remains && e.selected(rest) {
			result = append(result, rest)
		}
	}
	return result
}

// selected reports whether a change is among those that Options.Only asks for.
func (e *Examination) selected(c diff.Change) bool {
	return len(e.options.Only) == 0 || e.options.Only.Patterns(e.Ref().ID()).Hits(c, manifest.Matcher(e.Type))
}

// othersEntries returns the entries in managedFields that are not the installer's.
func (e *Examination) othersEntries() []managed.Entry {
	return slices.DeleteFunc(slices.Clone(e.entries()), func(entry managed.Entry) bool { return entry.IsBy(e.options.Tool) })
}

// fieldInState returns managedFields' name for a field of the state, or for the atomic value that holds it.
func (e *Examination) fieldInState(path diff.Path) fieldpath.Path {
	inState := slices.Clone(path)
	for i := range inState {
		inState[i].New = inState[i].Old // managed.Field goes by the New indexes.
	}
	return managed.Field(inState, e.state.Node, e.Type)
}

// wholeField shortens a path that leads into an atomic value, so that it ends at that value.
func (e *Examination) wholeField(path diff.Path) diff.Path { return path[:len(e.fieldInState(path))] }

// overlap reports whether one path is the other, or lies inside it.
func overlap(a, b diff.Path) bool {
	common := min(len(a), len(b))
	return a[:common].Dotted() == b[:common].Dotted()
}
