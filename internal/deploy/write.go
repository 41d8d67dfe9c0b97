package deploy

import (
	"context"
	"errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
)

// writeMode is how [writeObjects] goes on when the server refuses an object.
type writeMode func(*apply.Applier, context.Context, plan.Plan) (map[object.ID]apply.Written, error)

var (
	// stopAtFailure is for a new revision, which is undone as a whole.
	stopAtFailure writeMode = (*apply.Applier).Write
	// continuePastFailure is for an undo or a reconcile, which restores what it can.
	continuePastFailure writeMode = (*apply.Applier).WriteAll
)

// writeObjects applies the release's own objects. It first deletes the autoscalers that the package has dropped,
// so that they cannot overwrite replicas.
func writeObjects(ctx context.Context, r *Run, c Change, j *Journal, write writeMode) error {
	applier := r.applier(c, j.Steps)
	deleted := map[object.ID]apply.Written{}
	err := applier.DeleteEarly(ctx, j.Steps.Autoscalers(), deleted)
	j.touch(deleted)
	if err != nil {
		return err
	}

	j.Written, err = write(applier, ctx, j.Steps.Where((*plan.Step).Own))
	j.touch(j.Written)
	stuckErr := replaceStuckPods(ctx, r, c, j)
	return errors.Join(err, stuckErr)
}

// deleteObjects carries out the deletions among some of the journal's steps. With --wait, it waits until the objects are gone.
func deleteObjects(ctx context.Context, r *Run, c Change, j *Journal, steps plan.Plan) error {
	applier := r.applier(c, j.Steps)
	applier.Client = r.Client.Cascading(c.Options.Cascade)
	kept, err := applier.Delete(ctx, steps)
	j.Steps = j.Steps.Keeping(kept)
	if err != nil || !c.Options.Wait {
		return err
	}
	deleted := steps.Keeping(kept).Only(plan.Delete)
	return ready.Gone(ctx, r.Client, deleted.Running(), applier.Wait)
}
