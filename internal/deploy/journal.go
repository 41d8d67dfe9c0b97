package deploy

import (
	"errors"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// Journal is what a run has done to the cluster. [Execute] and [Undo] each return one, however far they got.
type Journal struct {
	// Steps begin as those of the Change. They are planned again after the pre hooks and before pruning,
	// since the cluster may have changed by then.
	Steps plan.Plan
	// Skipped are the refused writes that a rollback went on without.
	Skipped []*apply.Refusal
	// Touched are the objects that the run has written or deleted, or tried to: a request that failed may still have arrived.
	Touched map[object.ID]bool
	// Written has the server's answers for the release's own objects. It is nil until the run gets to them.
	Written map[object.ID]apply.Written
	// HookPodsRan says that a hook's Job or Pod was created, which may have changed any object.
	HookPodsRan bool
	// HooksEnded is when the pre hooks had succeeded, or zero.
	HooksEnded time.Time

	// Err is why the run did not finish, or nil.
	Err error
	// Interrupted says that the run was cancelled, as by Ctrl-C.
	Interrupted bool
	// HookErr is from the rollback hooks of an undo, which goes on when they fail.
	HookErr error

	// oldHooks are as in the Change, less those that the pre hooks have deleted.
	oldHooks []release.InventoryEntry
}

func newJournal(c Change) *Journal {
	return &Journal{Steps: c.Steps, Skipped: c.Skipped, Touched: map[object.ID]bool{}, oldHooks: c.oldHooks}
}

func (j *Journal) touch(written map[object.ID]apply.Written) {
	for id := range written {
		j.Touched[id] = true
	}
}

// answer returns the step's object as the server stored it. It does not exist unless the write succeeded.
func (j *Journal) answer(step *plan.Step) object.Object { return j.Written[step.Ref.ID()].Answer }

func (j *Journal) lostLock() bool { return errors.Is(j.Err, store.ErrLockLost) }
