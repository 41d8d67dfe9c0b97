// Package plan decides what to do to each object of a release. It makes no
// requests, so a plan can be printed, checked and tested before anything is written.
//
// No step is edited once it is made. What a run learns on its way, such as the
// server's objections, comes back here as data, and gives a new plan.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
)

// Action is what happens to one object.
type Action string

// The actions, as reports spell them.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	// None is for an object that is as it should be.
	None   Action = "none"
	Delete Action = "delete"
	// Keep is for an object that stays as it is, though it has left the package or a rollback would change it.
	Keep Action = "keep"
	// Disown is for an object that has left the package, and is not the release's to delete.
	Disown Action = "disown"
)

// Step is what becomes of one object. Its Package view is the manifest to apply.
type Step struct {
	Action Action
	Ref    object.Ref
	drift.Views
	// Shared marks a CRD from crds/, which belongs to no release.
	Shared bool
	// Adopts marks an object that is taken over from another owner, or from none.
	Adopts bool
	// TakesClaims lets a StatefulSet's retention policy delete its claims with it.
	TakesClaims bool
	// Restores marks a step of an undo whose State is the object as it ran before.
	Restores bool
	// Bystander marks a StatefulSet's or a hook's claim, which is only listed.
	Bystander bool
	// Reason says why an object is kept, disowned or left as it is.
	Reason string
	// held is the record of an object that has left the package.
	held release.Holding
	// parts marks a claim that leaves the release now, and stays.
	parts bool
	// afterPrograms says that a hook's Job or Pod may have edited the object that is restored.
	afterPrograms bool
}

// as returns a copy with another action.
func (s *Step) as(action Action, reason string) *Step {
	changed := *s
	changed.Action, changed.Reason = action, reason
	return &changed
}

// Own reports whether the step is for one of the objects that the release should have.
func (s *Step) Own() bool { return s.Package.Exists() && !s.Shared }

// Hook reports whether the step is for what a hook or a test has left.
func (s *Step) Hook() bool { return s.held.Hook }

// Writes reports whether the step applies a manifest.
func (s *Step) Writes() bool { return s.Action == Create || s.Action == Update || s.Action == Replace }

// HoldsData reports whether deleting the object would destroy more than the object.
func (s *Step) HoldsData() bool {
	return s.Ref.ID().HoldsData() || object.PersistentVolume.Is(s.Running) && s.Running.Get("spec", "claimRef") != nil
}

// Stateful reports whether the object is a claim, or a set that has claims.
func (s *Step) Stateful() bool {
	return object.PersistentVolumeClaim.Is(s.Running) || !s.Running.Get("spec", "volumeClaimTemplates").IsZero()
}

// Replaceable reports whether hull would ever delete the object to create it anew.
func (s *Step) Replaceable() bool { return !s.HoldsData() && !s.Running.Kept() && !s.Package.Kept() }

// Situation is all that a plan follows from.
type Situation struct {
	Owner  object.Owner
	Action release.Action
	// Objects and CRDs are what should be there. Hooks are the objects of its hooks and tests.
	Objects, CRDs, Hooks []object.Object
	// Holdings are what may be the release's.
	Holdings []release.Holding
	// Views has each of those as it is on record and as it is running, and each claim that a Secret is kept for.
	Views map[object.ID]drift.Views
	// Sets are the StatefulSets among the holdings that are not wanted.
	Sets []Set
	// HookClaims are the claims of the hooks that leave.
	HookClaims []object.Object

	// Chart says that the package is a Helm chart, and Downgrade that it is older than the deployed one.
	Chart, Downgrade bool
	// Rewrite applies every object. After a run that broke off, a field that it
	// added is in no manifest, so no comparison would find it.
	Rewrite bool
	// TakeOwnership takes over objects that are not the release's.
	TakeOwnership bool
	// Claimed has the objects that another release is about to take over, each with that release's name.
	Claimed map[object.ID]string
	// Outdated says that Argo CD or Flux has taken the application over.
	Outdated bool
	// DeleteData deletes CRDs, Namespaces and PVCs like anything else.
	DeleteData bool
	// DropsRecord says that the release's record goes too, so that its namespace may.
	DropsRecord bool
	Drift       drift.Options
	// Target is for the commands that reasons offer.
	Target offer.Target

	// sameRevision says that the run makes no revision.
	sameRevision bool
}

// Plan is the steps for what should be there, in the package's order, and then those for what should not.
type Plan []*Step

// Repair is Make for a run that stays on the deployed revision, and so only puts back what has drifted.
func Repair(s Situation) (Plan, error) {
	s.sameRevision, s.Rewrite = true, false
	return Make(s)
}

// Make decides. The error joins one for each object that cannot be applied,
// and the plan then covers the others.
func Make(s Situation) (Plan, error) {
	var steps Plan
	var refusals []error
	wanted := map[object.ID]bool{}
	for i, o := range slices.Concat(s.CRDs, s.Objects) {
		wanted[o.ID()] = true
		step := &Step{Ref: o.Ref(), Views: s.Views[o.ID()], Shared: i < len(s.CRDs)}
		step.Package = o
		if err := s.decideWrite(step); err != nil {
			refusals = append(refusals, &document.Error{At: o.Position(), Err: err})
		} else {
			steps = append(steps, step)
		}
	}
	for _, o := range s.Hooks {
		wanted[o.ID()] = true
	}
	for _, holding := range s.Holdings {
		step := &Step{Ref: holding.Ref, Views: s.Views[holding.ID()], held: holding}
		if !wanted[holding.ID()] && (step.Running.Exists() || step.Unreadable != nil) {
			step.Action, step.Reason = s.decideRemoval(step.Views, holding)
			step.TakesClaims = s.DeleteData
			step.held.KeptFor = s.existing(holding.KeptFor)
			steps = append(steps, step)
		}
	}
	return s.spareData(steps), errors.Join(refusals...)
}

// ForeignError is an object that exists and is not the release's.
type ForeignError struct {
	Ref object.Ref
	// Owner is zero if the object names none.
	Owner object.Owner
}

func (e *ForeignError) Error() string {
	if e.Owner.Tool.Recordless {
		return fmt.Sprintf("%s already exists, and %s applies it", e.Ref, drift.Applier(e.Owner))
	}
	if e.Owner.Name == "" {
		return fmt.Sprintf("%s already exists, and belongs to no release", e.Ref)
	}
	return fmt.Sprintf("%s already exists, and belongs to %s", e.Ref, e.Owner)
}

func (s Situation) decideWrite(step *Step) error {
	switch {
	case step.Unreadable != nil:
		return fmt.Errorf("%s cannot be read: %w", step.Ref, step.Unreadable)
	case step.Expired() && s.sameRevision:
		step.Action = None
		return nil
	case !step.Running.Exists():
		s.decideCreation(step)
		return nil
	case step.Expired():
		step.Action = Replace
		return nil
	case step.Running.Terminating():
		return fmt.Errorf("%s %s; run this again once it is gone", step.Ref, step.Running.Deletion())
	case step.Shared:
		step.Action, step.Reason = s.decideShared(step.Views)
		return nil
	}

	// An edit can strip the marks. What the deployed revision has is still its own.
	owner, marked := step.Owner()
	if step.TakenOver() {
		owner, marked = step.SyncedBy, true
	}
	if owner != s.Owner && (marked || !step.State.Exists()) {
		if !s.TakeOwnership {
			return &ForeignError{step.Ref, owner}
		}
		step.Adopts = true
	}

	step.Action = None
	if step.Adopts || s.Rewrite || differs(drift.Examine(step.Views, s.Drift), s.Drift.Strict) {
		step.Action = Update
	}
	return nil
}

// decideCreation leaves an object missing where that is accepted, unless the package changes it.
func (s Situation) decideCreation(step *Step) {
	step.Action = Create
	if !step.State.Exists() {
		return
	}
	e := drift.Examine(step.Views, s.Drift)
	if document.Equal(step.Package.Node, step.State.Node) && e.SparesAbsence() {
		step.Action = None
	} else if entry := e.AcceptsAbsence(); entry != nil {
		step.Reason = "the package changes it, which overrides " + entry.String()
	}
}

func differs(e *drift.Examination, strict bool) bool {
	return !document.Equal(e.Package.Node, e.State.Node) || len(e.Drift()) > 0 || strict && len(e.AddedByHand()) > 0
}

const keptByPolicy = "its resource policy is keep"

// decideRemoval has one line for each reason not to delete.
func (s Situation) decideRemoval(v drift.Views, holding release.Holding) (Action, string) {
	owner, marked := v.Owner()
	outside, confined := errors.AsType[*kube.OutsideError](v.Unreadable)
	switch {
	case confined:
		return Disown, outside.Error()
	case v.Unreadable != nil:
		return Keep, "it cannot be read: " + v.Unreadable.Error()
	case v.Synced():
		return Disown, drift.Applier(v.SyncedBy) + " has since applied it"
	case marked && owner != s.Owner:
		return Disown, "it now belongs to " + owner.String()
	case !marked && v.Running.UID() != v.Accepted.UID():
		return Disown, "someone else created it"
	case holding.Borrowed:
		return Disown, "it was there before the release"
	case s.Claimed[holding.ID()] != "":
		return Keep, "the release " + s.Claimed[holding.ID()] + " takes it over"
	case s.Outdated && holding.Hook && object.Secret.Is(v.Running):
		return Keep, "a hook made it, and the application that lives on may need it"
	case s.marksKeep(v):
		return Keep, keptByPolicy
	case holding.ID().HoldsData() && !s.DeleteData:
		if s.Action == release.Reconcile {
			return Keep, "it may hold data"
		}
		return Keep, "it may hold data, and --delete-data was not given"
	case object.Namespace.Is(v.Running) && holding.Name == s.Owner.Namespace && !s.DropsRecord:
		return Keep, "it holds the release's record"
	}
	return Delete, ""
}

// marksKeep follows Helm, whose uninstall deletes nothing that has a policy, whichever that is.
func (s Situation) marksKeep(v drift.Views) bool {
	anyPolicy := v.State.Get("metadata", "annotations", object.HelmPolicy) != nil
	return v.Running.Kept() || v.State.Kept() || s.Action == release.Uninstall && anyPolicy
}

// Only returns the steps with one of the actions.
func (p Plan) Only(actions ...Action) Plan {
	return p.Where(func(s *Step) bool { return slices.Contains(actions, s.Action) })
}

// Where returns the steps that keep accepts.
func (p Plan) Where(keep func(*Step) bool) Plan {
	return slices.DeleteFunc(slices.Clone(p), func(s *Step) bool { return !keep(s) })
}

// Find returns the step for an object, or nil.
func (p Plan) Find(id object.ID) *Step {
	if i := slices.IndexFunc(p, func(s *Step) bool { return s.Ref.Name == id.Name && s.Ref.ID() == id }); i >= 0 {
		return p[i]
	}
	return nil
}

// Running returns the steps' objects as they were read, where they exist.
func (p Plan) Running() []object.Object {
	var objects []object.Object
	for _, step := range p {
		if step.Running.Exists() {
			objects = append(objects, step.Running)
		}
	}
	return objects
}

// with returns the plan with each step as change returns it.
func (p Plan) with(change func(*Step) *Step) Plan {
	changed := make(Plan, len(p))
	for i, step := range p {
		changed[i] = change(step)
	}
	return changed
}

// Keeping returns the plan with some objects kept, each for its reason.
func (p Plan) Keeping(reasons map[object.ID]string) Plan {
	return p.with(func(s *Step) *Step {
		if reason, kept := reasons[s.Ref.ID()]; kept {
			return s.as(Keep, reason)
		}
		return s
	})
}

// WritingAs returns the plan with the writes of a later one.
func (p Plan) WritingAs(later Plan) Plan {
	return slices.Concat(p.Where(func(s *Step) bool { return s.Shared }), later.Where((*Step).Own), p.Where(func(s *Step) bool {
		return !s.Package.Exists()
	}))
}

// DeletingAs returns the plan with each deletion as a later one judges it. So it deletes only what both would.
func (p Plan) DeletingAs(later Plan) Plan {
	judged := map[object.ID]*Step{}
	for _, step := range later {
		judged[step.Ref.ID()] = step
	}
	return p.with(func(s *Step) *Step {
		if s.Action == Delete {
			return cmp.Or(judged[s.Ref.ID()], s)
		}
		return s
	})
}

// Idle reports whether carrying the plan out would change nothing in the cluster.
func (p Plan) Idle() bool { return len(p.Only(Create, Update, Replace, Delete)) == 0 }

// HoldingsDuring returns what may be the release's while the plan is carried
// out, given what it held before.
func (p Plan) HoldingsDuring(before []release.Holding) []release.Holding {
	held := map[object.ID]release.Holding{}
	for _, holding := range before {
		held[holding.ID()] = holding
	}
	var holdings []release.Holding
	for _, step := range p.Where(func(s *Step) bool { return !s.Shared && !s.Bystander }) {
		earlier, known := held[step.Ref.ID()]
		borrowed := step.held.Borrowed || step.Running.Exists() && (step.Adopts || !known || earlier.Borrowed)
		holdings = append(holdings, release.Holding{Ref: step.Ref, Borrowed: borrowed, KeptFor: step.held.KeptFor})
	}
	return holdings
}

// HoldingsAfter returns what is the release's once the plan has been carried out.
func (p Plan) HoldingsAfter() []release.Holding {
	var holdings []release.Holding
	for _, step := range p.Only(Create, Update, Replace, None, Keep) {
		if holding := step.held; !step.Shared && !step.Bystander {
			holding.Ref = step.Ref
			holdings = append(holdings, holding)
		}
	}
	return holdings
}

// Views returns those of each step.
func (p Plan) Views() []drift.Views {
	views := make([]drift.Views, len(p))
	for i, step := range p {
		views[i] = step.Views
	}
	return views
}
