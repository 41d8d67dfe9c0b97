package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// collect adds the findings of one object. They hold real values until Compare masks them.
func (f *Findings) collect(e *Examination) {
	if e.Locked != nil {
		f.addResource(e, Unknown, e.Locked.Error())
		// With a state on record, drift can still be found without the package.
		if !e.State.Exists() || e.Assumed {
			return
		}
	}
	if !e.State.Exists() {
		if e.Package.Exists() {
			f.addResource(e, ToCreate, "")
		} else {
			f.addWholeObject(e, LeftOver, e.running)
		}
		return
	}
	if e.options.ThreeWay && !e.Package.Exists() {
		f.addResource(e, Orphan, "")
	}
	switch {
	case e.Unreadable != nil && !e.ignoresAbsence():
		f.addResource(e, Unknown, e.Unreadable.Error())
	case e.Expired():
		// The Job asked to be deleted once it had finished.
	case !e.Running.Exists():
		f.addWholeObject(e, Missing, e.state)
	default:
		drift, additions := e.allDrift(), e.allAdditions()
		f.addFields(e, drift, additions)
		f.addAdditions(e, additions)
	}
}

// addResource adds a finding that has no fields, and counts it.
func (f *Findings) addResource(e *Examination, status Status, reason string) {
	f.Resources = append(f.Resources, Resource{Ref: e.Ref(), Status: status, Reason: reason, stateless: e.Stateless})
	switch status {
	case Unknown:
		f.Summary.Unknown++
	case ToCreate:
		f.Summary.ToCreate++
	case Orphan:
		f.Summary.Orphan++
	case Missing:
		f.Summary.Missing++
	case LeftOver:
		f.Summary.ClusterDrift++
	}
}

// addWholeObject adds an object that should exist and does not, or the other way round.
func (f *Findings) addWholeObject(e *Examination, status Status, o object.Object) {
	if e.ignoresAbsence() {
		return
	}
	var clue *audit.Clue
	if status == Missing {
		clue = e.clueOfDeletion()
	}
	if entry := e.AcceptsAbsence(); entry != nil {
		f.addAccepted(Accepted{Ref: e.Ref(), Status: status, Entry: entry, clue: clue})
		return
	}
	f.addResource(e, status, "")
	f.Resources[len(f.Resources)-1].clue = clue
	f.checkFailOn(e, diff.Change{Type: diff.Removed, Old: o.Node})
	f.Undoable = []object.Ref{e.Ref()}
}

func (f *Findings) addAccepted(a Accepted) {
	f.Accepted = append(f.Accepted, a)
	f.Summary.Accepted++
}

// checkFailOn sets MatchesFailOn if Options.FailOn selects one of the changes.
func (f *Findings) checkFailOn(e *Examination, changes ...diff.Change) {
	patterns := e.options.FailOn.Patterns(e.Ref().ID())
	isHit := func(c diff.Change) bool { return patterns.Hits(c, manifest.Matcher(e.Type)) }
	f.MatchesFailOn = f.MatchesFailOn || slices.ContainsFunc(changes, isHit)
}

// addFields adds the fields that have drifted, and those that the package changes.
func (f *Findings) addFields(e *Examination, allDrift, additions []diff.Change) {
	var drifted, pending []diff.Change
	for _, c := range allDrift {
		entry := e.entryFor(c)
		if entry == nil {
			drifted = append(drifted, c)
			f.Undoable = []object.Ref{e.Ref()}
			continue
		}
		field := e.fields([]diff.Change{c}, nil)[0]
		f.addAccepted(Accepted{
			Ref: e.Ref(), Status: Differs, Path: field.Path, State: field.State, Running: field.Running, ChangedBy: field.ChangedBy,
			Entry: entry, place: field.place, order: field.Order, clue: field.clue,
		})
	}
	if e.comparesPackage() {
		pending = e.Pending()
	}
	if len(drifted)+len(pending) == 0 {
		return
	}
	f.checkFailOn(e, slices.Concat(drifted, pending)...)
	f.Summary.ClusterDrift += len(drifted)
	f.Summary.PendingApply += len(pending)
	fields := e.fields(drifted, pending)
	for i, field := range fields {
		if field.PendingApply && len(e.policy) > 0 {
			fields[i].Overrides = e.overriddenEntry(field, slices.Concat(allDrift, additions))
		}
	}
	f.Resources = append(f.Resources, Resource{Ref: e.Ref(), Status: Differs, Fields: fields})
}

func (e *Examination) comparesPackage() bool { return e.options.ThreeWay && e.Package.Exists() }

// overriddenEntry returns the policy's entry that accepts one of the edits which a pending field will overwrite, or nil.
func (e *Examination) overriddenEntry(pending Field, edits []diff.Change) *Entry {
	for _, edit := range edits {
		if !overlap(e.wholeField(pending.place.Path), edit.Path) {
			continue
		}
		if entry := e.entryFor(edit); entry != nil {
			return entry
		}
	}
	return nil
}

// addAdditions adds the fields that a person has set outside the manifest, directly or through an autoscaler.
func (f *Findings) addAdditions(e *Examination, added []diff.Change) {
	slices.SortFunc(added, func(a, b diff.Change) int { return a.Path.Compare(b.Path) })
	for _, c := range added {
		f.addAddition(e, c, e.author(e.humanEntries(), c.Path), e.clueOfAddition(c.Path), "")
	}
	for _, c := range e.autoscaledByHand() {
		maker := managed.Maker(e.Autoscaler)
		clue := clueOfCreation(e.Autoscaler.ID(), e.Autoscaler.Created())
		f.addAddition(e, c, &Author{Manager: maker.Manager, Time: maker.Time}, clue, e.Autoscaler.Ref().String())
	}
}

func (f *Findings) addAddition(e *Examination, c diff.Change, by *Author, clue *audit.Clue, autoscaler string) {
	path, place := c.Path.Dotted(), e.placeOf(c, e.running)
	if entry := e.entryFor(c); entry != nil {
		f.addAccepted(Accepted{
			Ref: e.Ref(), Status: AddedByHand, Path: path, Running: c.New, ChangedBy: by, Entry: entry, place: place, clue: clue,
		})
		return
	}
	f.Additions = append(f.Additions, Addition{
		Ref: e.Ref(), Path: path, Running: c.New, ChangedBy: by, Through: autoscaler, stateless: e.Stateless, place: place, clue: clue,
	})
	f.Summary.AddedByHand++
	if !e.options.FailOnWritesOnly {
		f.checkFailOn(e, c)
	}
	// A reconcile cannot undo what an autoscaler sets, since that would only set it again.
	if e.options.Strict && autoscaler == "" {
		f.Summary.ClusterDrift++
		f.Undoable = []object.Ref{e.Ref()}
	}
}

// fields turns two sets of changes into fields with a value for each view. A field that is
// in both sets comes once. The drifted fields come first, and each part is in path order.
func (e *Examination) fields(drifted, pending []diff.Change) []Field {
	// Two changes can have one path: an index may name an item that was removed, and one that was added.
	type identity struct {
		path         string
		added, order bool
	}
	identityOf := func(c diff.Change) identity { return identity{c.Path.Dotted(), c.Old == nil, c.Order} }

	var fields []Field
	index := map[identity]int{}
	others := e.othersEntries()
	rendered := manifest.Normalize(e.Package, e.Type)
	for _, c := range drifted {
		field := Field{place: e.placeOf(c, e.running), ClusterDrift: true, State: c.Old, Running: c.New, Order: c.Order}
		field.clue = e.clueOfDrift(c)
		if e.comparesPackage() {
			field.Package = e.valueIn(rendered, c)
		}
		// Nobody owns a field that was removed, or the order of a list.
		if c.New != nil && !c.Order {
			inRunning, _ := manifest.Locate(c.Path, e.state.Node, e.running.Node, e.Type)
			field.ChangedBy = e.author(others, inRunning)
		}
		index[identityOf(c)] = len(fields)
		fields = append(fields, field)
	}
	for _, c := range pending {
		if i, alsoDrifted := index[identityOf(c)]; alsoDrifted {
			fields[i].PendingApply = true
			fields[i].Package = c.New
			continue
		}
		field := Field{place: e.placeOf(c, rendered), PendingApply: true, State: c.Old, Package: c.New, Order: c.Order}
		field.Running = e.valueIn(e.running, c)
		fields = append(fields, field)
	}

	byPath := func(a, b Field) int { return a.place.Path.Compare(b.place.Path) }
	slices.SortStableFunc(fields[:len(drifted)], byPath)
	slices.SortStableFunc(fields[len(drifted):], byPath)
	for i := range fields {
		fields[i].Path = fields[i].place.Path.Dotted()
	}
	return fields
}

// valueIn returns the value of a changed field in the third view, which the change does not involve.
func (e *Examination) valueIn(view object.Object, c diff.Change) *document.Node {
	if c.Order {
		return c.Old
	}
	_, value := manifest.Locate(c.Path, e.state.Node, view.Node, e.Type)
	return value
}

// author returns which of the entries last wrote a field. It returns nil if none owns it, since hull never guesses.
func (e *Examination) author(entries []managed.Entry, path diff.Path) *Author {
	if entry, found := managed.Latest(entries, managed.Field(path, e.running.Node, e.Type)); found {
		return &Author{Manager: entry.Manager, Time: entry.Time}
	}
	return nil
}
