// Package drift compares three views of a release: what the package renders,
// the state on record, and what is running. It makes no requests.
//
// The running object is full of things that nobody changed: defaults,
// respellings, other controllers' additions. So it is first settled, which
// means rewritten as the manifest would spell it. What then differs from the
// manifest is drift, and the ordinary diff engine finds it.
package drift

import (
	"cmp"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/sys/parallel"
)

// Views holds one object in each view. A view that lacks it has the zero Object.
type Views struct {
	Package, State, Running object.Object
	// Accepted is what [Examination.Accept] made of the server's answer when State was
	// applied. Without it, the server's part is inferred from Type.
	Accepted object.Object
	Type     *schema.Type
	// Attempted is the object in each revision that failed after State was deployed, and was not undone.
	Attempted []object.Object
	// Stateless says that State only names the object: no manifest is on record.
	Stateless bool
	// Assumed says that State is merely the package, for lack of a record of what was applied.
	Assumed bool
	// Autoscaler is the live HorizontalPodAutoscaler that targets the object.
	Autoscaler object.Object
	// SyncedBy is the Argo CD Application or Flux Kustomization that has applied the object since State was recorded.
	SyncedBy object.Owner
	// Unreadable is why Running is unknown.
	Unreadable error
	// Locked is why Package is unknown: it is encrypted, and there is no key.
	Locked error
}

// Options say what counts.
type Options struct {
	// Owner is the release, and Deployed is when its installer wrote it.
	object.Owner
	Deployed Window
	// ThreeWay compares the package too.
	ThreeWay bool
	// Strict counts additions by hand as cluster drift.
	Strict bool
	// HumanManagers are field managers of people's tools, beyond the well-known ones.
	HumanManagers  []string
	Ignore, FailOn Selectors
	// GateWrites holds FailOn against what a write would change, and so not against additions, which stay.
	GateWrites bool
	// Only, unless it is empty, leaves out all that it does not select.
	Only Selectors
	// Policy has the entries that are in force.
	Policy Policy
	// PolicyFile is where another command could read them, or empty.
	PolicyFile string
	// Masker knows the release's secrets that its objects do not tell. It may be nil.
	Masker *mask.Masker
}

// Compare returns the findings for a release's objects, ordered by kind and name, with their secrets masked.
func Compare(objects []Views, options Options) Findings {
	found := Findings{Resources: []Resource{}, Additions: []Addition{}, namesakes: namesakesAmong(objects)}
	objects = slices.SortedFunc(slices.Values(objects), func(a, b Views) int { return a.Ref().ID().Compare(b.Ref().ID()) })
	each := make([]Findings, len(objects))
	parallel.Compute(objects, func(i int, views Views) { each[i].add(Examine(views, options)) })
	for _, f := range each {
		found.Resources = append(found.Resources, f.Resources...)
		found.Additions = append(found.Additions, f.Additions...)
		found.Accepted = append(found.Accepted, f.Accepted...)
		found.Summary = found.Summary.plus(f.Summary)
		found.Undoable = append(found.Undoable, f.Undoable...)
		found.Gated = found.Gated || f.Gated
	}
	found.mask(options.MaskerFor(objects...))
	return found
}

// Ref names the object.
func (v Views) Ref() object.Ref { return cmp.Or(v.State, v.Package, v.Running).Ref() }

// Expired reports whether the state is a Job that asks to be deleted once it has finished, and has been.
func (v Views) Expired() bool {
	return v.State.Expires() && v.Unreadable == nil && (!v.Running.Exists() || v.Running.Terminating())
}

// Examination is the comparison of one object's views.
type Examination struct {
	Views
	options Options
	ignored diff.Patterns
	// policy has the entries that cover the object.
	policy Policy
	// state and running are normalized. So is before, the state that a write replaces.
	state, running, before object.Object
	// entries are the running object's field managers, which few comparisons need.
	entries func() []managed.Entry
}

// Examine prepares the comparison of one object.
func Examine(v Views, options Options) *Examination {
	state := manifest.Normalize(v.State, v.Type)
	return &Examination{
		Views: v, options: options,
		ignored: options.Ignore.ignored(cmp.Or(v.State, v.Ref().Object())),
		policy:  options.Policy.covering(options.Owner, v.Ref().ID()),
		state:   state, before: state,
		running: manifest.WithoutShadowed(v.Running, v.Type, func(_, _ *document.Node) {}),
		entries: sync.OnceValue(func() []managed.Entry { return managed.Entries(v.Running, managed.Everyone) }),
	}
}

// ExamineWrite is Examine with the package in the place of the state that it is about to replace.
func ExamineWrite(v Views, options Options) *Examination {
	before := v.State
	if document.Equal(before.Node, v.Package.Node) {
		return Examine(v, options)
	}
	v.State, v.Accepted = v.Package, object.Object{}
	e := Examine(v, options)
	e.before = manifest.Normalize(before, v.Type)
	return e
}

// Drift returns where the running object departs from the state, but for what the policy accepts.
//
// A field accepted as absent still counts: the server drops hostNetwork: false,
// and someone turning it on later is drift.
func (e *Examination) Drift() []diff.Change { return e.open(e.departures()) }

func (e *Examination) departures() []diff.Change {
	changes := slices.DeleteFunc(e.differences(), func(c diff.Change) bool { return e.exempt(c.Path) || e.madeByServer(c) })
	if since := e.Running.Get("metadata", "deletionTimestamp"); since != nil {
		changes = append(changes, diff.Change{Type: diff.Added, Path: diff.Fields("metadata", "deletionTimestamp"), New: since})
	}
	return append(e.withoutIgnored(changes, e.ignored), e.leftOver()...)
}

func (e *Examination) differences() []diff.Change {
	s := settler{root: e.state, inferred: !e.Accepted.Exists()}
	settled := s.value(make(diff.Path, 0, 16), views{e.state.Node, e.Accepted.Node, e.withoutPlatformTerms().Node}, e.Type, false)
	return manifest.Compare(e.state.Node, settled, e.Type)
}

// Pending returns where the package departs from the state.
func (e *Examination) Pending() []diff.Change {
	if document.Equal(e.State.Node, e.Package.Node) {
		return nil
	}
	changes := manifest.Compare(e.state.Node, manifest.Normalize(e.Package, e.Type).Node, e.Type)
	if len(changes) == 0 { // A respelling that normalizing hides is still not applied.
		changes = manifest.Compare(e.State.Node, e.Package.Node, e.Type)
	}
	// What the package stops ignoring, the next upgrade will write.
	ignored := e.options.Ignore.ignored(e.Package)
	return e.withoutIgnored(e.splitMaps(changes), ignored)
}

// splitMaps reports the first label, or the last, like any other.
func (e *Examination) splitMaps(changes []diff.Change) []diff.Change {
	var split []diff.Change
	for _, c := range changes {
		whole := cmp.Or(c.Old, c.New)
		if t := manifest.TypeAt(e.Type, c.Path); c.Type == diff.Modified || t.Kind() != schema.Map || len(whole.Fields) == 0 {
			split = append(split, c)
			continue
		}
		for _, f := range whole.Fields {
			split = append(split, diff.Change{Type: c.Type, Path: c.Path.Then(diff.Field(f.Key)), Old: c.Old.Get(f.Key), New: c.New.Get(f.Key)})
		}
	}
	return split
}

func (e *Examination) withoutIgnored(changes []diff.Change, ignored diff.Patterns) []diff.Change {
	kept := changes[:0]
	for _, change := range changes {
		if left, remains := ignored.Cut(change, manifest.Matcher(e.Type)); remains && e.selected(left) {
			kept = append(kept, left)
		}
	}
	return kept
}

// selected reports whether a change is among those that Options.Only asks for.
func (e *Examination) selected(c diff.Change) bool {
	return len(e.options.Only) == 0 || e.options.Only.Patterns(e.Ref().ID()).Hits(c, manifest.Matcher(e.Type))
}
