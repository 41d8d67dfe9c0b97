package drift

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/managed"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/object"
)

// Findings are the disagreements in one release. Their JSON is a public format.
type Findings struct {
	Resources []Resource `json:"resources"`
	Additions []Addition `json:"additions"`
	Summary   Summary    `json:"-"`
	// Gated says that a finding lies at one of the FailOn paths.
	Gated bool `json:"-"`
}

// Status is how an object's views disagree.
type Status string

// The statuses of a resource.
const (
	Differs  Status = "differs"
	Orphan   Status = "orphan"
	Missing  Status = "missing"
	ToCreate Status = "to-create"
	Unknown  Status = "unknown"
)

// Resource is an object whose views disagree.
type Resource struct {
	object.Ref
	Status Status `json:"status"`
	// Reason says why the status is Unknown.
	Reason string  `json:"reason,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// Field is one field in each view. A view that lacks it has nil.
type Field struct {
	Path         string         `json:"path"`
	ClusterDrift bool           `json:"clusterDrift"`
	PendingApply bool           `json:"pendingApply"`
	Package      *document.Node `json:"package,omitempty"`
	State        *document.Node `json:"state,omitempty"`
	Running      *document.Node `json:"running,omitempty"`
	// Order says that the values are the keys of a list's items, in each view's order.
	Order     bool    `json:"order,omitempty"`
	ChangedBy *Author `json:"changedBy,omitempty"`

	path diff.Path
}

// Under reports whether the field lies below the given keys.
func (f Field) Under(keys ...string) bool { return f.path.HasPrefix(keys...) }

// Addition is a field outside the manifest that a person's tool set.
type Addition struct {
	object.Ref
	Path      string         `json:"path"`
	Running   *document.Node `json:"running"`
	ChangedBy *Author        `json:"changedBy,omitempty"`
}

// Author is the field manager that last wrote a field.
type Author struct {
	Manager string `json:"manager"`
	Time    string `json:"time,omitempty"`
}

// Summary counts fields for cluster drift, pending applies and additions, and resources for the rest.
type Summary struct {
	ClusterDrift int `json:"clusterDrift"`
	PendingApply int `json:"pendingApply"`
	Orphan       int `json:"orphan"`
	Missing      int `json:"missing"`
	ToCreate     int `json:"toCreate"`
	Unknown      int `json:"unknown"`
	AddedByHand  int `json:"addedByHand"`
}

// Any reports whether one of the five classes has a finding.
func (s Summary) Any() bool { return s.ClusterDrift+s.PendingApply+s.Orphan+s.Missing+s.ToCreate > 0 }

// plus returns the sum of two summaries.
func (s Summary) plus(t Summary) Summary {
	return Summary{
		s.ClusterDrift + t.ClusterDrift, s.PendingApply + t.PendingApply, s.Orphan + t.Orphan,
		s.Missing + t.Missing, s.ToCreate + t.ToCreate, s.Unknown + t.Unknown, s.AddedByHand + t.AddedByHand,
	}
}

func (f *Findings) add(e *Examination) {
	report := func(status Status, count *int, reason string) {
		f.Resources = append(f.Resources, Resource{Ref: e.Ref(), Status: status, Reason: reason})
		*count++
	}
	if !e.State.Exists() {
		report(ToCreate, &f.Summary.ToCreate, "")
		return
	}
	orphan := e.options.ThreeWay && !e.Package.Exists()
	if orphan {
		report(Orphan, &f.Summary.Orphan, "")
	}
	switch {
	case e.Unreadable != nil:
		report(Unknown, &f.Summary.Unknown, e.Unreadable.Error())
	case !e.Running.Exists():
		report(Missing, &f.Summary.Missing, "")
		f.gate(e, []diff.Change{{Type: diff.Removed, Old: e.state.Node}})
	default:
		f.addFields(e, e.options.ThreeWay && !orphan)
		f.addAdditions(e)
	}
}

func (f *Findings) gate(e *Examination, changes []diff.Change) {
	patterns := e.options.FailOn.Patterns(e.Ref().ID())
	f.Gated = f.Gated || slices.ContainsFunc(changes, func(c diff.Change) bool { return patterns.Hits(c, manifest.Matcher(e.Type)) })
}

func (f *Findings) addFields(e *Examination, threeWay bool) {
	drifted, pending := e.Drift(), []diff.Change(nil)
	if threeWay {
		pending = e.Pending()
	}
	if len(drifted)+len(pending) == 0 {
		return
	}
	f.gate(e, slices.Concat(drifted, pending))
	f.Summary.ClusterDrift += len(drifted)
	f.Summary.PendingApply += len(pending)
	f.Resources = append(f.Resources, Resource{Ref: e.Ref(), Status: Differs, Fields: e.fields(drifted, pending, threeWay)})
}

func (f *Findings) addAdditions(e *Examination) {
	added := e.AddedByHand()
	if len(added) == 0 {
		return
	}
	f.Summary.AddedByHand += len(added)
	if e.options.Strict {
		f.Summary.ClusterDrift += len(added)
		f.gate(e, added)
	}
	people := managed.Entries(e.Running, e.options.isHuman)
	slices.SortFunc(added, func(a, b diff.Change) int { return a.Path.Compare(b.Path) })
	for _, c := range added {
		f.Additions = append(f.Additions, Addition{
			Ref: e.Ref(), Path: c.Path.Dotted(), Running: e.masked(c.Path, c.New, "***"), ChangedBy: e.author(people, c.Path),
		})
	}
}

// fields lays the two sets of changes side by side: cluster drift first, each in path order.
func (e *Examination) fields(drifted, pending []diff.Change, threeWay bool) []Field {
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
	others := managed.Entries(e.Running, func(manager string) bool { return !e.options.Tool.Manages(manager) })
	rendered := manifest.Normalize(e.Package, e.Type)
	for _, c := range drifted {
		field := Field{path: c.Path, ClusterDrift: true, State: c.Old, Running: c.New, Order: c.Order}
		if threeWay {
			field.Package = valueIn(rendered, c)
		}
		if located, _ := manifest.Locate(c.Path, e.state.Node, e.running.Node, e.Type); c.New != nil && !c.Order {
			field.ChangedBy = e.author(others, located)
		}
		index[placeOf(c)], fields = len(fields), append(fields, field)
	}
	for _, c := range pending {
		if i, both := index[placeOf(c)]; both {
			fields[i].PendingApply, fields[i].Package = true, c.New
			continue
		}
		fields = append(fields, Field{path: c.Path, PendingApply: true, Package: c.New, State: c.Old, Running: valueIn(e.running, c), Order: c.Order})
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
	before, after := "*** (before)", "*** (after)"
	if f.State == nil {
		before, after = "***", "***"
	} else if (!f.ClusterDrift || f.Running == nil) && (!f.PendingApply || f.Package == nil) {
		before = "***"
	}
	label := map[bool]string{false: before, true: after}
	f.Package = e.masked(f.path, f.Package, label[f.PendingApply])
	f.State = e.masked(f.path, f.State, before)
	f.Running = e.masked(f.path, f.Running, label[f.ClusterDrift])
}

func (e *Examination) masked(path diff.Path, value *document.Node, label string) *document.Node {
	if e.options.ShowSecrets {
		return value
	}
	return diff.MaskAt(cmp.Or(e.state, e.Package).Node, path, value, label)
}

// author returns nil unless one of the entries owns the field: hull never guesses.
func (e *Examination) author(entries []managed.Entry, path diff.Path) *Author {
	if entry, found := managed.Latest(entries, managed.Field(path, e.running.Node, e.Type)); found {
		return &Author{Manager: entry.Manager, Time: entry.Time}
	}
	return nil
}
