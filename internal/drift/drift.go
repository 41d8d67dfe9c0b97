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

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/schema"
)

// Views holds one object in each view. A view that lacks it has the zero Object.
type Views struct {
	Package, State, Running object.Object
	// Accepted is what [Examination.Accept] made of the server's answer when State was
	// applied. Without it, the server's part is inferred from Type.
	Accepted object.Object
	Type     *schema.Type
	// Autoscaled says that a live HorizontalPodAutoscaler targets the object.
	Autoscaled bool
	// Unreadable is why Running is unknown.
	Unreadable error
}

// Options say what counts.
type Options struct {
	// Tool is what installed the release.
	Tool object.Tool
	// ThreeWay compares the package too.
	ThreeWay bool
	// Strict counts additions by hand as cluster drift.
	Strict bool
	// HumanManagers are field managers of people's tools, beyond the well-known ones.
	HumanManagers  []string
	Ignore, FailOn Selectors
	ShowSecrets    bool
}

// Compare returns the findings for a release's objects, ordered by kind and name.
func Compare(objects []Views, options Options) Findings {
	found := Findings{Resources: []Resource{}, Additions: []Addition{}}
	objects = slices.SortedFunc(slices.Values(objects), func(a, b Views) int { return a.Ref().ID().Compare(b.Ref().ID()) })
	each := make([]Findings, len(objects))
	parallel.Compute(objects, func(i int, views Views) { each[i].add(Examine(views, options)) })
	for _, f := range each {
		found.Resources, found.Additions = append(found.Resources, f.Resources...), append(found.Additions, f.Additions...)
		found.Summary, found.Gated = found.Summary.plus(f.Summary), found.Gated || f.Gated
	}
	return found
}

// Ref names the object.
func (v Views) Ref() object.Ref { return cmp.Or(v.State, v.Package).Ref() }

// Examination is the comparison of one object's views.
type Examination struct {
	Views
	options Options
	ignored diff.Patterns
	// state and running are normalized.
	state, running object.Object
}

// Examine prepares the comparison of one object.
func Examine(v Views, options Options) *Examination {
	return &Examination{
		Views: v, options: options,
		ignored: options.Ignore.ignored(v.State),
		state:   manifest.Normalize(v.State, v.Type),
		running: manifest.WithoutShadowed(v.Running, v.Type, func(_, _ *document.Node) {}),
	}
}

// Drift returns where the running object departs from the state.
//
// A field accepted as absent still counts: the server drops hostNetwork: false,
// and someone turning it on later is drift.
func (e *Examination) Drift() []diff.Change {
	changes := slices.DeleteFunc(e.differences(), func(c diff.Change) bool { return e.excused(c.Path) })
	if since := e.Running.Get("metadata", "deletionTimestamp"); since != nil {
		changes = append(changes, diff.Change{Type: diff.Added, Path: diff.Fields("metadata", "deletionTimestamp"), New: since})
	}
	return e.withoutIgnored(changes, e.ignored)
}

func (e *Examination) differences() []diff.Change {
	s := settler{root: e.state, inferred: !e.Accepted.Exists()}
	settled := s.value(make(diff.Path, 0, 16), views{e.state.Node, e.Accepted.Node, e.running.Node}, e.Type, false)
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
		if left, remains := ignored.Cut(change, manifest.Matcher(e.Type)); remains {
			kept = append(kept, left)
		}
	}
	return kept
}
