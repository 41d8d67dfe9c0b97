package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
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
	ClassRestart   Class = "needs-restart"
	ClassOutOfSync Class = "out-of-sync"
)

// Finding is a finding of any class, for outputs that list them one to a row. It has no path if it is about the whole object.
type Finding struct {
	object.Ref
	Class                   Class
	Path                    string
	Package, State, Running *document.Node
	ChangedBy               *Author
	// Detail is a remark in words, such as why the object is unknown.
	Detail string
	// Undoable says that a reconcile, strict if need be, can undo it.
	Undoable bool
	// Restart says that it takes a reconcile which restarts.
	Restart bool
	// Pending says that the next sync of Argo CD may clear it.
	Pending bool
	// Masked says that a secret in the values is masked.
	Masked bool
	// Clue is nil unless an audit log may tell who made the change.
	Clue *audit.Clue

	// change is where the finding is, without its values.
	change diff.Change
}

// Flat returns the findings that are not accepted. A field that has drifted and is pending too comes twice.
func (f Findings) Flat() []Finding {
	var flat []Finding
	for _, r := range f.Resources {
		if r.Status != Differs {
			flat = append(flat, r.flat())
		}
		for _, field := range r.Fields {
			for _, finding := range field.flat(r.Ref) {
				flat = append(flat, f.inPodOf(r.Workload, finding))
			}
		}
	}
	for _, a := range f.Additions {
		flat = append(flat, f.inPodOf(a.Workload, a.flat()))
	}
	for _, r := range f.NeedsRestart {
		flat = append(flat, r.flat())
	}
	for _, v := range f.OutOfSync {
		flat = append(flat, Finding{Ref: v.Ref, Class: ClassOutOfSync, Detail: v.Text, Pending: v.Pending})
	}
	return flat
}

// inPodOf marks a finding as one in a workload's pod. With no workload, it returns the finding as it is.
func (f Findings) inPodOf(workload *object.Ref, finding Finding) Finding {
	if workload == nil {
		return finding
	}
	finding.Detail = "a pod of " + workload.String()
	finding.Restart = true
	finding.Undoable = !slices.ContainsFunc(f.ToRestart, func(r Restart) bool { return r.Ref == *workload && r.Blocked != "" })
	return finding
}

func (r Restart) flat() Finding {
	finding := Finding{Ref: r.Ref, Class: ClassRestart, Detail: r.Why(), Restart: true, Undoable: r.Blocked == ""}
	if r.Blocked != "" {
		finding.Detail += "; a restart would not help, since " + r.Blocked
	}
	return finding
}

func (r Resource) flat() Finding {
	if r.Status == LeftOver {
		return Finding{Ref: r.Ref, Class: ClassDrift, Detail: "only a failed revision has it", Undoable: true}
	}
	// A missing object can be created again only from a manifest.
	undoable := r.Status == Missing && !r.stateless
	return Finding{Ref: r.Ref, Class: Class(r.Status), Detail: r.Reason, Undoable: undoable, ChangedBy: r.ChangedBy, Clue: r.clue}
}

func (f Field) flat(ref object.Ref) []Finding {
	base := Finding{Ref: ref, Path: f.Path, Package: f.Package, State: f.State, Running: f.Running, Masked: f.Masked, change: f.change()}
	var flat []Finding
	if f.ClusterDrift {
		drifted := base
		drifted.Class = ClassDrift
		drifted.ChangedBy = f.ChangedBy
		drifted.Clue = f.clue
		drifted.Undoable = true
		flat = append(flat, drifted)
	}
	if f.PendingApply {
		pending := base
		pending.Class = ClassPending
		if f.Overrides != nil {
			pending.Detail = "overrides what is accepted at " + f.Overrides.String()
		}
		flat = append(flat, pending)
	}
	return flat
}

func (a Addition) flat() Finding {
	finding := Finding{
		Ref: a.Ref, Class: ClassAdded, Path: a.Path, Running: a.Running, ChangedBy: a.ChangedBy, Masked: a.Masked,
		Undoable: !a.stateless, Clue: a.clue, change: diff.Change{Path: a.place.Path},
	}
	if a.Through != "" {
		finding.Detail = "set by " + a.Through + ", which was made by hand"
		finding.Undoable = false
	}
	return finding
}

func (a Accepted) flat() Finding {
	return Finding{
		Ref: a.Ref, Class: ClassAccepted, Path: a.Path, State: a.State, Running: a.Running, Masked: a.Masked,
		ChangedBy: a.ChangedBy, Clue: a.clue, Detail: "accepted: " + a.Reason,
	}
}

// ByClass returns each count of the summary.
func (s Summary) ByClass() map[Class]int {
	return map[Class]int{
		ClassDrift: s.ClusterDrift, ClassPending: s.PendingApply, ClassOrphan: s.Orphan, ClassMissing: s.Missing,
		ClassToCreate: s.ToCreate, ClassUnknown: s.Unknown, ClassAdded: s.AddedByHand, ClassAccepted: s.Accepted,
		ClassRestart: s.NeedsRestart, ClassOutOfSync: s.OutOfSync,
	}
}
