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
			f.accept(Accepted{e.Ref(), Differs, field.Path, field.State, field.Running, field.ChangedBy, entry})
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
			if field.PendingApply && len(e.policy) > 0 && overlap(e.wholeField(field.path), c.Path) {
				fields[i].Overrides = cmp.Or(fields[i].Overrides, e.entryFor(c))
			}
		}
	}
	f.Resources = append(f.Resources, Resource{Ref: e.Ref(), Status: Differs, Fields: fields})
}

func (f *Findings) addAdditions(e *Examination, added []diff.Change) {
	note := func(c diff.Change, a Addition) {
		a.Ref, a.Path = e.Ref(), c.Path.Dotted()
		a.Running = e.masked(c.Path, c.New, "***")
		a.stateless = e.Stateless
		if entry := e.entryFor(c); entry != nil {
			f.accept(Accepted{a.Ref, AddedByHand, a.Path, nil, a.Running, a.ChangedBy, entry})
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
	type place struct {
		path         string
		added, order bool
	}
	placeOf := func(c diff.Change) place { return place{c.Path.Dotted(), c.Old == nil, c.Order} }
	// In a view where a field has no change of its own, its value is looked up.
	valueIn := func(view object.Object, c diff.Change) *document.Node {
		if c.Order {
			return c.Old
		}
		_, value := manifest.Locate(c.Path, e.state.Node, view.Node, e.Type)
		return value
	}

	var fields []Field
	index := map[place]int{}
	others := slices.DeleteFunc(slices.Clone(e.entries()), func(entry managed.Entry) bool { return entry.IsBy(e.options.Tool) })
	rendered := manifest.Normalize(e.Package, e.Type)
	for _, c := range drifted {
		field := Field{path: c.Path, ClusterDrift: true, State: c.Old, Running: c.New, Order: c.Order}
		if e.options.ThreeWay && e.Package.Exists() {
			field.Package = valueIn(rendered, c)
		}
		if located, _ := manifest.Locate(c.Path, e.state.Node, e.running.Node, e.Type); c.New != nil && !c.Order {
			field.ChangedBy = e.author(others, located)
		}
		index[placeOf(c)] = len(fields)
		fields = append(fields, field)
	}
	for _, c := range pending {
		if i, both := index[placeOf(c)]; both {
			fields[i].PendingApply = true
			fields[i].Package = c.New
			continue
		}
		fields = append(fields, Field{
			path: c.Path, PendingApply: true, Package: c.New, State: c.Old, Running: valueIn(e.running, c), Order: c.Order,
		})
	}

	byPath := func(a, b Field) int { return a.path.Compare(b.path) }
	slices.SortStableFunc(fields[:len(drifted)], byPath)
	slices.SortStableFunc(fields[len(drifted):], byPath)
	for i := range fields {
		fields[i].Path = fields[i].path.Dotted()
		e.mask(&fields[i])
	}
	return fields
}

// mask hides a Secret's values, and still shows which views agree with the state.
func (e *Examination) mask(f *Field) {
	before, after := diff.MaskedBefore, diff.MaskedAfter
	if f.State == nil {
		before, after = "***", "***"
	} else if (!f.ClusterDrift || f.Running == nil) && (!f.PendingApply || f.Package == nil) {
		before = "***"
	}
	label := map[bool]string{false: before, true: after}
	// A field that holds a secret in one view is masked in all, since the others may hold its former value.
	views := slices.DeleteFunc([]*document.Node{f.Package, f.State, f.Running}, func(n *document.Node) bool { return n == nil })
	if !e.options.ShowSecrets && len(views) > 1 && slices.ContainsFunc(views, e.options.Marks.In) {
		hide := func(n *document.Node, text string) *document.Node {
			if n == nil {
				return nil
			}
			return n.WithText(text)
		}
		f.Package, f.State, f.Running = hide(f.Package, label[f.PendingApply]), hide(f.State, before), hide(f.Running, label[f.ClusterDrift])
		return
	}
	f.Package = e.masked(f.path, f.Package, label[f.PendingApply])
	f.State = e.masked(f.path, f.State, before)
	f.Running = e.masked(f.path, f.Running, label[f.ClusterDrift])
}

func (e *Examination) masked(path diff.Path, value *document.Node, label string) *document.Node {
	if e.options.ShowSecrets {
		return value
	}
	return e.options.Marks.Hide(diff.MaskAt(cmp.Or(e.state, e.Package, e.running).Node, path, value, label))
}

// author returns nil unless one of the entries owns the field: hull never guesses.
func (e *Examination) author(entries []managed.Entry, path diff.Path) *Author {
	if entry, found := managed.Latest(entries, managed.Field(path, e.running.Node, e.Type)); found {
		return &Author{Manager: entry.Manager, Time: entry.Time}
	}
	return nil
}
