package plan

import (
	"fmt"

	"hull.dev/hull/internal/data/object"
)

// ServerError is the error with which the server refused a write, sorted by its cause.
type ServerError struct {
	Cause Cause
	Text  string
}

// Cause is why the server refused a write.
type Cause int

// The causes.
const (
	// Denied is by admission, or by anything else that depends on what the cluster holds.
	Denied Cause = iota
	// Malformed is a manifest that is invalid whatever the cluster holds.
	Malformed
	// Immutable is a valid manifest that the running object cannot be updated to.
	Immutable
	// Allocated is a node port or a cluster IP that another Service has.
	Allocated
	// OverQuota is a ResourceQuota that has no room.
	OverQuota
	// WebhookDown is an admission webhook that does not answer.
	WebhookDown
	// UnknownKind is a kind that the cluster serves in no version.
	UnknownKind
)

// Replacing returns the plan with Replace in place of each update that changes an immutable field, where the object may be replaced.
func (p Plan) Replacing(errs map[object.ID]ServerError) Plan {
	return p.mapSteps(func(s *Step) *Step {
		cannotUpdate := s.Action == Update && errs[s.Ref.ID()].Cause == Immutable
		if cannotUpdate && s.Replaceable() {
			return s.withAction(Replace, "")
		}
		return s
	})
}

// Skipping returns the plan of a rollback that leaves some objects as they are, each for its reason.
//
// A workload that stays on the newer revision may need any object which that revision
// added. So the rollback then deletes nothing, unless all that it skips only holds data.
func (p Plan) Skipping(reasons map[object.ID]string) Plan {
	steps := p.Keeping(reasons)
	stuck := steps.Where(func(s *Step) bool { return s.Skipped() && !s.HoldsData() })
	if len(stuck) == 0 {
		return steps
	}
	return steps.mapSteps(func(s *Step) *Step {
		if s.Action == Delete {
			return s.withAction(Keep, fmt.Sprintf("%s cannot be rolled back, and may need it", stuck[0].Ref))
		}
		return s
	})
}

// Skipped reports whether a rollback leaves the object as it is, because the server refuses its older form.
func (s *Step) Skipped() bool { return s.Action == Keep && s.Package.Exists() }
