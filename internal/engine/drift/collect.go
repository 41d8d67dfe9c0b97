package drift

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// add notes the findings of one object.
func (f *Findings) add(e *Examination) {
	report := func(status Status, count *int, reason string) {
		f.Resources = append(f.Resources, Resource{Ref: e.Ref(), Status: status, Reason: reason, stateless: e.Stateless})
		*count++
	}
	// whole reports an object that should be there and is not, or the other way round.
	whole := func(status Status, count *int, o object.Object) {
		if e.ignoresAbsence() {
			return
		}
		if entry := e.AcceptsAbsence(); entry != nil {
			f.accept(Accepted{Ref: e.Ref(), Status: status, Entry: entry})
			return
		}
		report(status, count, "")
		f.gate(e, []diff.Change{{Type: diff.Removed, Old: o.Node}})
		f.Undoable = []object.Ref{e.Ref()}
	}
	if e.Locked != nil {
		report(Unknown, &f.Summary.Unknown, e.Locked.Error())
		if !e.State.Exists() || e.Assumed {
			return
		}
	}
	switch {
	case !e.State.Exists() && e.Package.Exists():
		report(ToCreate, &f.Summary.ToCreate, "")
		return
	case !e.State.Exists():
		whole(LeftOver, &f.Summary.ClusterDrift, e.running)
		return
	}
	orphan := e.options.ThreeWay && !e.Package.Exists()
	if orphan {
		report(Orphan, &f.Summary.Orphan, "")
	}
	switch {
	case e.Unreadable != nil && !e.ignoresAbsence():
		report(Unknown, &f.Summary.Unknown, e.Unreadable.Error())
	case e.Expired():
	case !e.Running.Exists():
		whole(Missing, &f.Summary.Missing, e.state)
	default:
		departures, additions := e.departures(), e.additions()
		f.addFields(e, departures, additions)
		f.addAdditions(e, additions)
	}
}

func (f *Findings) accept(a Accepted) {
	f.Accepted = append(f.Accepted, a)
	f.Summary.Accepted++
}

func (f *Findings) gate(e *Examination, changes []diff.Change) {
	patterns := e.options.FailOn.Patterns(e.Ref().ID())
	f.Gated = f.Gated || slices.ContainsFunc(changes, func(c diff.Change) bool { return patterns.Hits(c, manifest.Matcher(e.Type)) })
}

func (f *Findings) addFields(e *Examination, departures, additions []diff.Change) {
	threeWay := e.options.ThreeWay && e.Package.Exists()
	var drifted, pending []diff.Change
	for _, c := range departures {
		if entry := e.entryFor(c); entry != nil {
			field := e.fields([]diff.Change{c}, nil)[0]
			f.accept(Accepted{
				Ref: e.Ref(), Status: Differs, Path: field.Path, State: field.State, Running: field.Running, ChangedBy: field.ChangedBy,
				Entry: entry, place: field.place, order: field.Order,
			})
		} else {
			drifted = append(drifted, c)
			f.Undoable = []object.Ref{e.Ref()}
		}
	}
	if threeWay {
		pending = e.Pending()
	}
	if len(drifted)+len(pending) == 0 {
		return
	}
	f.gate(e, slices.Concat(drifted, pending))
	f.Summary.ClusterDrift += len(drifted)
	f.Summary.PendingApply += len(pending)
	fields := e.fields(drifted, pending)
	for i, field := range fields {
		for _, c := range slices.Concat(departures, additions) {
			if field.PendingApply && len(e.policy) > 0 && overlap(e.wholeField(field.place.Path), c.Path) {
				fields[i].Overrides = cmp.Or(fields[i].Overrides, e.entryFor(c))
			}
		}
	}
	f.Resources = append(f.Resources, Resource{Ref: e.Ref(), Status: Differs, Fields: fields})
}

func (f *Findings) addAdditions(e *Examination, added []diff.Change) {
	note := func(c diff.Change, a Addition) {
		a.Ref, a.Path = e.Ref(), c.Path.Dotted()
		a.Running, a.place = c.New, e.placeOf(c, e.running)
		a.stateless = e.Stateless
		if entry := e.entryFor(c); entry != nil {
			f.accept(Accepted{
				Ref: a.Ref, Status: AddedByHand, Path: a.Path, Running: a.Running, ChangedBy: a.ChangedBy, Entry: entry, place: a.place,
			})
			return
		}
		f.Additions = append(f.Additions, a)
		f.Summary.AddedByHand++
		if !e.options.GateWrites {
			f.gate(e, []diff.Change{c})
		}
		if e.options.Strict && a.Through == "" {
			f.Summary.ClusterDrift++
			f.Undoable = []object.Ref{e.Ref()}
		}
	}
	slices.SortFunc(added, func(a, b diff.Change) int { return a.Path.Compare(b.Path) })
	for _, c := range added {
		note(c, Addition{ChangedBy: e.author(e.people(), c.Path)})
	}
	for _, c := range e.autoscaledByHand() {
		maker := managed.Maker(e.Autoscaler)
		note(c, Addition{ChangedBy: &Author{maker.Manager, maker.Time}, Through: e.Autoscaler.Ref().String()})
	}
}

// fields lays the two sets of changes side by side: cluster drift first, each in path order.
func (e *Examination) fields(drifted, pending []diff.Change) []Field {
	type identity struct {
		path         string
		added, order bool
	}
	identityOf := func(c diff.Change) identity { return identity{c.Path.Dotted(), c.Old == nil, c.Order} }
	// In a view where a field has no change of its own, its value is looked up.
	valueIn := func(view object.Object, c diff.Change) *document.Node {
		if c.Order {
			return c.Old
		}
		_, value := manifest.Locate(c.Path, e.state.Node, view.Node, e.Type)
		return value
	}

	var fields []Field
	index := map[identity]int{}
	others := slices.DeleteFunc(slices.Clone(e.entries()), func(entry managed.Entry) bool { return entry.IsBy(e.options.Tool) })
	rendered := manifest.Normalize(e.Package, e.Type)
	for _, c := range drifted {
		field := Field{place: e.placeOf(c, e.running), ClusterDrift: true, State: c.Old, Running: c.New, Order: c.Order}
		if e.options.ThreeWay && e.Package.Exists() {
			field.Package = valueIn(rendered, c)
		}
		if located, _ := manifest.Locate(c.Path, e.state.Node, e.running.Node, e.Type); c.New != nil && !c.Order {
			field.ChangedBy = e.author(others, located)
		}
		index[identityOf(c)] = len(fields)
		fields = append(fields, field)
	}
	for _, c := range pending {
		if i, both := index[identityOf(c)]; both {
			fields[i].PendingApply = true
			fields[i].Package = c.New
			continue
		}
		fields = append(fields, Field{
			place: e.placeOf(c, rendered), PendingApply: true, Package: c.New, State: c.Old, Running: valueIn(e.running, c), Order: c.Order,
		})
	}

	byPath := func(a, b Field) int { return a.place.Path.Compare(b.place.Path) }
	slices.SortStableFunc(fields[:len(drifted)], byPath)
	slices.SortStableFunc(fields[len(drifted):], byPath)
	for i := range fields {
		fields[i].Path = fields[i].place.Path.Dotted()
	}
	return fields
}

// author returns nil unless one of the entries owns the field: hull never guesses.
func (e *Examination) author(entries []managed.Entry, path diff.Path) *Author {
	if entry, found := managed.Latest(entries, managed.Field(path, e.running.Node, e.Type)); found {
		return &Author{Manager: entry.Manager, Time: entry.Time}
	}
	return nil
}
