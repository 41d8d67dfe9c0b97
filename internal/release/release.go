// Package release keeps the record of a release, and its lock, in Secrets.
//
// A release has one small head, which lists its revisions and holds the lock.
// Everything large lives in blobs, which are written once, before the head
// names them. So every change of a release is a single compare-and-swap: no
// reader sees half a record, two revisions are never deployed at once, and a
// run that has lost the lock cannot record anything.
//
// The JSON of the types in this file is stored in users' clusters. Fields may
// be added; any other change needs a new format version and a migration.
package release

import (
	"slices"
	"time"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/values"
)

// Format is the version of the record that this program writes.
const Format = 1

// Release is the head of a record.
type Release struct {
	Format int   `json:"format"`
	Lock   *Lock `json:"lock,omitzero"`
	// Revisions ascend by number.
	Revisions []Revision `json:"revisions"`
	// Uninstalling says that an uninstall has run its pre-delete hooks and begun to delete.
	Uninstalling bool `json:"uninstalling,omitzero"`
	// Adopted is the last revision that was taken over from Helm, or 0.
	Adopted int `json:"adopted,omitzero"`

	object.Owner `json:"-"`
	// Read returns the content of a revision of Helm's, and is nil for hull's own.
	Read func(revision int) (Content, error) `json:"-"`
	// Unreadable is why Helm's record of the newest revision tells nothing.
	Unreadable error `json:"-"`
	// secret is the head as it was read, or zero if there is none yet.
	secret object.Object
}

// Status is the state of a revision.
type Status string

// At most one revision is Deployed, and only the newest can be Pending.
const (
	Pending     Status = "pending"
	Deployed    Status = "deployed"
	Superseded  Status = "superseded"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	Uninstalled Status = "uninstalled"
)

// Action is what a run sets out to do.
type Action string

// The actions. The first three are also the phases of hooks.
const (
	Install      Action = "install"
	Upgrade      Action = "upgrade"
	Rollback     Action = "rollback"
	Uninstall    Action = "uninstall"
	Reconcile    Action = "reconcile"
	Adopt        Action = "adopt"
	UndoAdoption Action = "undo-adoption"
)

// Revision is one attempt to bring a release to some content.
type Revision struct {
	Number      int       `json:"number"`
	Status      Status    `json:"status"`
	Action      Action    `json:"action"`
	Package     Package   `json:"package"`
	Description string    `json:"description,omitzero"`
	By          string    `json:"by,omitzero"`
	Time        time.Time `json:"time"`
	// Reason says why the revision failed or was interrupted.
	Reason string `json:"reason,omitzero"`
	// Undone says that what a failed revision wrote was put back.
	Undone bool `json:"undone,omitzero"`

	Content Blob `json:"content"`
	Outcome Blob `json:"outcome,omitzero"`
}

// Package names what a revision was rendered from.
type Package struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	AppVersion string `json:"appVersion,omitzero"`
	// Chart tells a Helm chart from a hull package.
	Chart bool `json:"chart,omitzero"`
}

// Content is what a revision is to apply. It is stored before the first write.
type Content struct {
	Objects []object.Object `json:"objects"`
	CRDs    []object.Object `json:"crds,omitzero"`
	Hooks   []Hook          `json:"hooks,omitzero"`
	Tests   []Hook          `json:"tests,omitzero"`
	Notes   string          `json:"notes,omitzero"`

	Inputs Inputs `json:"inputs"`
	// Given is the overrides folded into one tree.
	Given *document.Node `json:"given,omitzero"`
	// Values are the merged values that the templates saw.
	Values *document.Node `json:"values,omitzero"`
	// Generated holds the results of random functions, for later renders to replay.
	Generated map[string]*document.Node `json:"generated,omitzero"`

	// Holdings is every object that may be the release's once this revision has
	// begun: its own, its hooks', and all that earlier revisions left. So the
	// newest revision alone says what may need pruning.
	Holdings []Holding `json:"holdings"`
}

// Lists returns each list of objects, for a caller that edits them in place.
func (c *Content) Lists() [][]object.Object {
	lists := [][]object.Object{c.CRDs, c.Objects}
	for _, hook := range slices.Concat(c.Hooks, c.Tests) {
		lists = append(lists, hook.Objects)
	}
	return lists
}

// HookObjects returns the objects of the hooks and the tests.
func (c *Content) HookObjects() []object.Object {
	var objects []object.Object
	for _, hook := range slices.Concat(c.Hooks, c.Tests) {
		objects = append(objects, hook.Objects...)
	}
	return objects
}

// Inputs are what a render depends on, besides the package and the cluster.
type Inputs struct {
	Overrides   []values.Override `json:"overrides,omitzero"`
	Profile     string            `json:"profile,omitzero"`
	Environment string            `json:"environment,omitzero"`
	// Revision and IsUpgrade are as the templates saw them. A rollback keeps its target's.
	Revision  int  `json:"revision"`
	IsUpgrade bool `json:"isUpgrade,omitzero"`
}

// Hook is a set of objects that is created at some phases of a release, or by `hull test`.
type Hook struct {
	Name           string          `json:"name"`
	Phases         []string        `json:"phases,omitzero"`
	Weight         int             `json:"weight,omitzero"`
	DeletePolicies []string        `json:"deletePolicies,omitzero"`
	TimeoutSeconds float64         `json:"timeoutSeconds,omitzero"`
	Objects        []object.Object `json:"objects"`
}

// Holding is an object that a release may have in the cluster.
type Holding struct {
	object.Ref
	// Hook marks what a hook or a test creates. It stays until the release is uninstalled.
	Hook bool `json:"hook,omitzero"`
	// Borrowed marks an object that was there before, and that no deployed
	// revision has had yet. hull did not create it, and does not delete it.
	Borrowed bool `json:"borrowed,omitzero"`
}

// Outcome is what a run that came to its end left in the cluster.
type Outcome struct {
	// Accepted is the accepted form of each object of a deployed revision.
	Accepted []object.Object `json:"accepted,omitzero"`
	// Holdings replaces those of the Content, now that the rest are known to be gone.
	Holdings []Holding `json:"holdings"`
}

// Find returns the revision with that number, or nil.
func (r *Release) Find(number int) *Revision {
	return r.last(func(rev Revision) bool { return rev.Number == number })
}

// Deployed returns the revision that is the release's state, or nil.
func (r *Release) Deployed() *Revision {
	return r.last(func(rev Revision) bool { return rev.Status == Deployed })
}

// Newest returns the last revision, whatever became of it, or nil.
func (r *Release) Newest() *Revision { return r.last(func(Revision) bool { return true }) }

// Current returns the revision that best describes the cluster: the newest,
// unless that was undone. It is nil if there is none.
func (r *Release) Current() *Revision {
	if deployed := r.Deployed(); deployed != nil && r.Newest().Undone {
		return deployed
	}
	return r.Newest()
}

// Previous returns the revision that was deployed before the present one, or nil.
func (r *Release) Previous() *Revision {
	return r.last(func(rev Revision) bool { return rev.Status == Superseded })
}

func (r *Release) last(matches func(Revision) bool) *Revision {
	for i, rev := range slices.Backward(r.Revisions) {
		if matches(rev) {
			return &r.Revisions[i]
		}
	}
	return nil
}

// Unsettled reports whether the last run may have left its work half done.
func (r *Release) Unsettled() bool {
	newest := r.Newest()
	return r.Uninstalling || newest != nil && !newest.Undone && slices.Contains([]Status{Pending, Failed, Interrupted}, newest.Status)
}

// NextNumber returns the number for a new revision.
func (r *Release) NextNumber() int {
	if newest := r.Newest(); newest != nil {
		return newest.Number + 1
	}
	return 1
}

// MaxHistory keeps the head far below the size limit of a Secret.
const MaxHistory = 250

// Append adds a revision, and drops the oldest beyond limit. The deployed one always stays.
func (r *Release) Append(rev Revision, limit int) {
	if limit <= 0 || limit > MaxHistory {
		limit = MaxHistory
	}
	r.Uninstalling = false
	surplus := len(r.Revisions) + 1 - limit
	r.Revisions = append(slices.DeleteFunc(r.Revisions, func(old Revision) bool {
		if old.Status == Deployed {
			return false
		}
		surplus--
		return surplus >= 0
	}), rev)
}
