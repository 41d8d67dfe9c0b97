package apply

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/message"
	"hull.dev/hull/internal/kube/schema"
)

// write carries out one step. If someone else writes the object meanwhile, it
// reads the object again and starts over. What the server refuses comes back as a *Refusal.
func (a *Applier) write(ctx context.Context, planned *plan.Step) (Written, error) {
	step := *planned // The copy's Running view follows the cluster.
	if step.Action == plan.Replace {
		if err := a.deleteToReplace(ctx, &step); err != nil {
			return Written{}, a.asRefusal(ctx, planned, err)
		}
		step.Running = object.Object{}
	}
	for try := 1; ; try++ {
		written, err := a.writeOnce(ctx, &step)
		if err == nil {
			return written, nil
		}
		if try == maxTries || !isWorthRetrying(&step, err) {
			return Written{}, a.asRefusal(ctx, &step, err)
		}
		if err := kube.Sleep(ctx, time.Duration(try-1)*50*time.Millisecond); err != nil {
			return Written{}, err
		}
		step.Running, err = a.Client.Get(ctx, step.Ref)
		if err != nil {
			return Written{}, a.asRefusal(ctx, planned, err)
		}
		if err := a.checkOwner(&step); err != nil {
			return Written{}, err
		}
	}
}

// isWorthRetrying reports whether a write failed because hull's view of the object, or the server's view of its kind, was out of date.
func isWorthRetrying(step *plan.Step, err error) bool {
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return true
	case apierrors.IsNotFound(err):
		// The object was just deleted, or not every API server has heard of its CRD yet.
		return step.Running.Exists() || isCustomResource(step.Ref)
	case apierrors.IsInvalid(err), message.SchemaMismatch(err.Error()):
		// The server may still use the CRD's previous schema. An updated CRD stays Established, so nothing says when that ends.
		return isCustomResource(step.Ref)
	}
	return false
}

// checkOwner refuses an object that someone has created or taken over since the plan was made.
func (a *Applier) checkOwner(step *plan.Step) error {
	if step.Adopts || step.Shared {
		return nil
	}
	owner, marked := step.Owner()
	if owner == a.Owner || a.Owner.Tool.Recordless { // Such a tool leaves the marks of the release that it took over from.
		return nil
	}
	if ownerInSnapshot, _ := step.State.Owner(); step.Restores && owner == ownerInSnapshot {
		return nil
	}
	if marked || createdByAnother(step) {
		return &plan.ForeignError{Ref: step.Ref, Owner: owner}
	}
	return nil
}

// createdByAnother reports whether an object that is new to the release has appeared before hull could create it.
func createdByAnother(step *plan.Step) bool {
	// A controller creates this one as soon as there is a namespace.
	if step.Ref.Kind == "ServiceAccount" && step.Ref.Name == "default" {
		return false
	}
	isNew := step.Action == plan.Create && !step.State.Exists()
	return isNew && step.Running.Exists()
}

func (a *Applier) writeOnce(ctx context.Context, step *plan.Step) (Written, error) {
	if step.Restores {
		answer, err := a.restore(ctx, step)
		return Written{Answer: answer}, err
	}
	w := a.prepare(step)
	answer, err := a.send(ctx, w, a.writeOptions())
	if err != nil {
		return Written{}, err
	}
	return Written{answer, w.examination.Accept(answer)}, nil
}

// send writes with a server-side apply where that can work, and with overwrite otherwise.
func (a *Applier) send(ctx context.Context, w preparedWrite, options kube.WriteOptions) (object.Object, error) {
	// A dry run stores nothing, so a dry apply would not see the transfer that the real one follows.
	needsTransfer := options.DryRun && w.transfer.changesResult
	if w.needsOverwrite || needsTransfer {
		return a.overwrite(ctx, w, options)
	}
	answer, applyErr := a.apply(ctx, w, options)
	if !w.examination.Running.Exists() || !mayBeApplyBug(applyErr) {
		return answer, applyErr
	}
	overwritten, err := a.overwrite(ctx, w, options)
	if isRefusal(err) && !apierrors.IsConflict(err) {
		return answer, applyErr // The manifest is wrong, and the apply's error says so best.
	}
	return overwritten, err
}

// mayBeApplyBug reports whether a server-side apply may have failed where a plain update would succeed. For example,
// it fails if managedFields has an entry in a version that the CRD no longer serves:
// https://github.com/kubernetes/kubernetes/issues/111937
func mayBeApplyBug(err error) bool {
	if apierrors.IsInternalError(err) && !message.WebhookDown(err.Error()) {
		return true
	}
	return apierrors.IsInvalid(err)
}

// apply sends the transfer of fields, if there is one, and then the server-side apply.
func (a *Applier) apply(ctx context.Context, w preparedWrite, options kube.WriteOptions) (object.Object, error) {
	if options.DryRun {
		return a.Client.Apply(ctx, w.body, options)
	}
	version := w.examination.Running.Get("metadata", "resourceVersion")
	if w.transfer.changed {
		entries, err := w.transfer.managedFields()
		if err != nil {
			return object.Object{}, err
		}
		// A crash after this patch changes no value. It only leaves hull owning the fields that its next apply removes.
		patched, err := a.Client.Patch(ctx, w.body.Ref(), []kube.Assignment{
			{Pointer: "/metadata/managedFields", Value: entries},
			{Pointer: "/metadata/resourceVersion", Value: version},
		}, options)
		if err != nil {
			return object.Object{}, err
		}
		version = patched.Get("metadata", "resourceVersion")
	}
	// The running values that the body repeats must still be the running ones when it arrives.
	if w.repeatsRunning {
		w.body = w.body.Set(version, "metadata", "resourceVersion")
	}
	// An apply has no "create only" option, but a resourceVersion that no object has does the same. The server ignores
	// it if it creates the object, and reports a conflict if one exists. An aggregated API need not behave so. See Update in
	// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/registry/generic/registry/store.go#L668
	if version == nil && schema.Builtin(w.body.APIVersion(), w.body.Kind()) != nil {
		w.body = w.body.SetText("1", "metadata", "resourceVersion")
	}
	return a.Client.Apply(ctx, w.body, options)
}
