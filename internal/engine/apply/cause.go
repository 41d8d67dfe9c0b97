package apply

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/message"
)

// isRefusal reports whether an error is the server's verdict on one request, as opposed to a lost connection or lock.
func isRefusal(err error) bool { return err != nil && !kube.Fatal(err) }

// asRefusal wraps what the server said of a step in a *Refusal. Other errors stay as they are.
func (a *Applier) asRefusal(ctx context.Context, step *plan.Step, err error) error {
	if !isRefusal(err) {
		return err
	}
	cause := a.causeOf(ctx, step, err)
	return &Refusal{Step: step, Err: err, ServerError: plan.ServerError{Cause: cause, Text: err.Error()}}
}

// causeOf finds out why the server refused a step. It may make a dry run for that.
func (a *Applier) causeOf(ctx context.Context, step *plan.Step, err error) plan.Cause {
	text := err.Error()
	missing, notServed := errors.AsType[*kube.NotServedError](err)
	switch {
	case notServed && missing.Instead == nil:
		return plan.UnknownKind
	case message.WebhookDown(text):
		return plan.WebhookDown
	case kube.OverQuota(err):
		return plan.OverQuota
	case message.DeniedByAdmission(text):
		return plan.Denied
	case message.AlreadyAllocated(text):
		return plan.Allocated
	case notServed, apierrors.IsBadRequest(err), message.SchemaMismatch(text):
		return plan.Malformed
	case apierrors.IsInvalid(err):
		return a.causeOfInvalid(ctx, step, text)
	}
	return plan.Denied
}

// causeOfInvalid tells a broken manifest from a change to an immutable field, by
// asking whether the manifest would do for a new object. Immutable may lead hull
// to delete the object, which must never happen if its replacement would be refused.
func (a *Applier) causeOfInvalid(ctx context.Context, step *plan.Step, text string) plan.Cause {
	if !step.Running.Exists() {
		return plan.Malformed
	}
	body := plan.Recreated(step.State)
	if !step.Restores {
		body = a.prepare(step).body
	}
	_, err := a.Client.Create(ctx, body, kube.WriteOptions{Manager: a.fieldManager(), DryRun: true, Lenient: a.Lenient})
	if passedValidation(err) {
		// A CRD's validation rules use their author's words, so there the dry run alone decides.
		if isCustomResource(step.Ref) || message.Immutable(text) {
			return plan.Immutable
		}
		return plan.Denied
	}
	if apierrors.IsInvalid(err) {
		return plan.Malformed
	}
	return plan.Denied
}

// passedValidation reports whether creating a second copy of an object failed only because the first one
// exists. The server validates before it finds the name taken, or a Service's node port or cluster IP.
func passedValidation(err error) bool {
	if apierrors.IsAlreadyExists(err) {
		return true
	}
	return apierrors.IsInvalid(err) && message.AlreadyAllocated(err.Error())
}
