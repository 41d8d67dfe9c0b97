package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
)

// Findings are the differences between the views of one release. Their JSON is a public format.
type Findings struct {
	Resources []Resource `json:"resources"`
	Additions []Addition `json:"additions"`
	Accepted  []Accepted `json:"accepted,omitempty"`
	// NeedsRestart are the workloads whose pods hold an older value of a ConfigMap or a Secret.
	NeedsRestart []Restart `json:"needsRestart,omitempty"`
	// OutOfSync has the verdicts of Argo CD or Flux on the objects that have no other finding.
	OutOfSync []Verdict `json:"outOfSync,omitempty"`
	// Unevaluated names the ignore rules of those tools that hull could not evaluate, and that accept nothing.
	Unevaluated []string `json:"unevaluated,omitempty"`
	Summary     Summary  `json:"-"`
	// ToRestart are those of NeedsRestart, and the workloads with a pod that was edited. Only a reconcile that restarts changes them.
	ToRestart []Restart `json:"-"`
	// Undoable are the objects that a reconcile with the same options would change.
	Undoable []object.Ref `json:"-"`
	// MatchesFailOn says that Options.FailOn selects one of the findings, so that the command exits with 2.
	MatchesFailOn bool `json:"-"`

	// namesakes are the compared objects that share their kind and name with another.
	namesakes []object.ID
}

// WithoutState returns the objects that are missing or were edited, and have no state that a reconcile could put back.
func (f Findings) WithoutState() (refs []object.Ref) {
	for _, r := range f.Resources {
		if r.stateless && r.Status == Missing {
			refs = append(refs, r.Ref)
		}
	}
	for _, a := range f.Additions {
		if a.stateless && a.Workload == nil {
			refs = append(refs, a.Ref)
		}
	}
	return slices.Compact(refs)
}

// Status is how an object's views differ.
type Status string

// The statuses of a resource.
const (
	// Differs is an object with fields that have drifted, or that the package changes.
	Differs Status = "differs"
	// Orphan is an object that the state has, and the package has dropped.
	Orphan Status = "orphan"
	// Missing is an object that the state has, and the cluster lacks.
	Missing Status = "missing"
	// ToCreate is an object that only the package has.
	ToCreate Status = "to-create"
	// Unknown is an object that could not be read or decrypted.
	Unknown Status = "unknown"
	// LeftOver is an object that only a failed revision has.
	LeftOver Status = "left-over"
	// AddedByHand, NoInstaller, NeedsRestart and OutOfSync are statuses of accepted findings alone.
	AddedByHand  Status = "added-by-hand"
	NoInstaller  Status = "unmanaged"
	NeedsRestart Status = "needs-restart"
	OutOfSync    Status = "out-of-sync"
)

// Resource is an object whose views differ.
type Resource struct {
	object.Ref
	Status Status `json:"status"`
	// Reason says why the status is Unknown.
	Reason string  `json:"reason,omitempty"`
	Fields []Field `json:"fields,omitempty"`
	// Workload is set for a pod that is no object of the release, but belongs to one.
	Workload *object.Ref `json:"workload,omitempty"`
	// ChangedBy is who deleted an object that is missing. Only an audit log tells.
	ChangedBy *Author `json:"changedBy,omitempty"`

	stateless bool
	clue      *audit.Clue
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
	// Overrides is the entry that accepts a running value which the package is about to change.
	Overrides *Entry `json:"overrides,omitempty"`
	// Masked says that a secret in the values is masked.
	Masked bool `json:"masked,omitempty"`

	place mask.Place
	clue  *audit.Clue
}

// Under reports whether the field lies below the given keys.
func (f Field) Under(keys ...string) bool { return f.place.Path.HasPrefix(keys...) }

func (f Field) change() diff.Change { return diff.Change{Path: f.place.Path, Order: f.Order} }

// Place is what a masker needs to know of the field.
func (f Field) Place() mask.Place { return f.place }

// Addition is a field outside the manifest that a person's tool set.
type Addition struct {
	object.Ref
	Path      string         `json:"path"`
	Running   *document.Node `json:"running"`
	ChangedBy *Author        `json:"changedBy,omitempty"`
	// Through is set if what the person made is an autoscaler, which in turn sets the field. It names that autoscaler.
	Through string `json:"through,omitempty"`
	Masked  bool   `json:"masked,omitempty"`
	// Workload is as in a Resource.
	Workload *object.Ref `json:"workload,omitempty"`

	stateless bool
	place     mask.Place
	clue      *audit.Clue
}

// Accepted is a finding that the policy accepts. It has no path if it is about the whole object.
type Accepted struct {
	object.Ref
	Status    Status         `json:"status"`
	Path      string         `json:"path,omitempty"`
	State     *document.Node `json:"state,omitempty"`
	Running   *document.Node `json:"running,omitempty"`
	ChangedBy *Author        `json:"changedBy,omitempty"`
	Masked    bool           `json:"masked,omitempty"`
	*Entry

	place mask.Place
	order bool
	clue  *audit.Clue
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
	Accepted     int `json:"accepted,omitzero"`
	Unmanaged    int `json:"unmanaged,omitzero"`
	NeedsRestart int `json:"needsRestart,omitzero"`
	OutOfSync    int `json:"outOfSync,omitzero"`

	// strict is the sum of NeedsRestart and OutOfSync under Options.Strict, and otherwise 0.
	strict int
}

// Any reports whether there is a finding that makes --detailed-exitcode exit with 2.
func (s Summary) Any() bool {
	return s.ClusterDrift+s.PendingApply+s.Orphan+s.Missing+s.ToCreate+s.AddedByHand+s.strict > 0
}

// NeedsAttention reports whether there is any finding in a release that is not accepted, whatever the exit code.
func (s Summary) NeedsAttention() bool { return s.Any() || s.Unknown+s.NeedsRestart+s.OutOfSync > 0 }

// plus returns the sum of two summaries.
func (s Summary) plus(t Summary) Summary {
	return Summary{
		s.ClusterDrift + t.ClusterDrift, s.PendingApply + t.PendingApply, s.Orphan + t.Orphan,
		s.Missing + t.Missing, s.ToCreate + t.ToCreate, s.Unknown + t.Unknown, s.AddedByHand + t.AddedByHand,
		s.Accepted + t.Accepted, s.Unmanaged + t.Unmanaged, s.NeedsRestart + t.NeedsRestart, s.OutOfSync + t.OutOfSync,
		s.strict + t.strict,
	}
}
