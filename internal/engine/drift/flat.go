package drift

import (
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Class is what a finding is counted as, spelt as in the summary line.
type Class string

// The classes.
const (
	ClassDrift     Class = "cluster-drift"
	ClassPending   Class = "pending-apply"
	ClassOrphan    Class = "orphan"
	ClassMissing   Class = "missing"
	ClassToCreate  Class = "to-create"
	ClassUnknown   Class = "unknown"
	ClassAdded     Class = "added-by-hand"
	ClassAccepted  Class = "accepted"
	ClassUnmanaged Class = "unmanaged"
)

// Finding is one of any class, for those who take them one at a time. It has no path if it is about the whole object.
type Finding struct {
	object.Ref
	Class                   Class
	Path                    string
	Package, State, Running *document.Node
	ChangedBy               *Author
	// Detail says what the other fields cannot.
	Detail string
	// Undoable says that a reconcile, strict if need be, can undo it.
	Undoable bool
	// Masked says that a secret in the values is masked.
	Masked bool

	// change is where the finding is, without its values.
	change diff.Change
}

// Flat returns the findings that are not accepted. A field that has drifted and is pending too comes twice.
func (f Findings) Flat() (flat []Finding) {
	for _, r := range f.Resources {
		switch r.Status {
		case Differs:
		case LeftOver:
			flat = append(flat, Finding{Ref: r.Ref, Class: ClassDrift, Detail: "only a failed revision has it", Undoable: true})
		default:
			flat = append(flat, Finding{Ref: r.Ref, Class: Class(r.Status), Detail: r.Reason, Undoable: r.Status == Missing && !r.stateless})
		}
		for _, field := range r.Fields {
			one := Finding{Ref: r.Ref, Path: field.Path, Package: field.Package, State: field.State, Running: field.Running, Masked: field.Masked}
			one.change = field.change()
			if drifted := one; field.ClusterDrift {
				drifted.Class, drifted.ChangedBy, drifted.Undoable = ClassDrift, field.ChangedBy, true
				flat = append(flat, drifted)
			}
			if one.Class = ClassPending; field.Overrides != nil {
				one.Detail = "overrides what is accepted at " + field.Overrides.String()
			}
			if field.PendingApply {
				flat = append(flat, one)
			}
		}
	}
	for _, a := range f.Additions {
		one := Finding{Ref: a.Ref, Class: ClassAdded, Path: a.Path, Running: a.Running, ChangedBy: a.ChangedBy, Undoable: !a.stateless}
		one.Masked, one.change = a.Masked, diff.Change{Path: a.place.Path}
		if a.Through != "" {
			one.Detail, one.Undoable = "set by "+a.Through+", which was made by hand", false
		}
		flat = append(flat, one)
	}
	return flat
}

// ByClass returns each count of the summary.
func (s Summary) ByClass() map[Class]int {
	return map[Class]int{
		ClassDrift: s.ClusterDrift, ClassPending: s.PendingApply, ClassOrphan: s.Orphan, ClassMissing: s.Missing,
		ClassToCreate: s.ToCreate, ClassUnknown: s.Unknown, ClassAdded: s.AddedByHand, ClassAccepted: s.Accepted,
	}
}
