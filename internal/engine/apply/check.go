package apply

import (
	"cmp"
	"context"
	"errors"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/message"
	"hull.dev/hull/internal/sys/parallel"
)

// Verdicts are the server's answers to dry runs.
type Verdicts struct {
	Refusals []*Refusal
	// Vetted are the objects whose dry run succeeded, which proves the permission for it too.
	Vetted map[object.ID]bool
}

// Check asks the server, with dry runs, whether it would take each write. It
// changes nothing, and passes over the kinds whose CRD the run has yet to write.
func (a *Applier) Check(ctx context.Context, steps plan.Plan) (Verdicts, error) {
	changingKinds := map[object.GroupKind]bool{}
	for _, step := range a.Run {
		if step.Writes() && object.CRD.Is(step.Package) {
			changingKinds[object.Defines(step.Package)] = true
		}
	}
	writes := steps.Where(func(s *plan.Step) bool { return s.Writes() && !changingKinds[s.Ref.ID().GroupKind] })
	answers := make([]error, len(writes))
	_ = parallel.Each(writes, func(i int, step *plan.Step) error {
		_, err := a.dryRun(ctx, a.prepare(step))
		answers[i] = cmp.Or(a.refusal(ctx, step, err), keptInSilence(step))
		return nil
	})

	verdicts := Verdicts{Vetted: map[object.ID]bool{}}
	for i, err := range answers {
		if refusal, refused := errors.AsType[*Refusal](err); refused {
			verdicts.Refusals = append(verdicts.Refusals, refusal)
		} else if err != nil {
			return Verdicts{}, err
		}
		verdicts.Vetted[writes[i].Ref.ID()] = err == nil
	}
	return verdicts, nil
}

// keptInSilence refuses an update that the server would take, and not carry out.
func keptInSilence(step *plan.Step) error {
	path := step.IgnoredUpdate()
	if path == "" {
		return nil
	}
	fault := field.Forbidden(field.NewPath(path), "the field is immutable, and the server would keep its old value")
	err := apierrors.NewInvalid(runtimeschema.GroupKind{Kind: step.Ref.Kind}, step.Ref.Name, field.ErrorList{fault})
	return &Refusal{Step: step, Err: err, Objection: plan.Objection{Cause: plan.Immutable, Text: err.Error()}}
}

func (a *Applier) dryRun(ctx context.Context, w write) (object.Object, error) {
	return a.send(ctx, w, kube.WriteOptions{Manager: a.writer(), DryRun: true})
}

// refusal wraps what the server said of a step. Other errors stay as they are.
func (a *Applier) refusal(ctx context.Context, step *plan.Step, err error) error {
	if err == nil || kube.Fatal(err) {
		return err
	}
	return &Refusal{Step: step, Err: err, Objection: a.objection(ctx, step, err)}
}

// objection sorts a refusal by its cause.
func (a *Applier) objection(ctx context.Context, step *plan.Step, err error) plan.Objection {
	text := err.Error()
	missing, notServed := errors.AsType[*kube.NotServedError](err)
	cause := plan.Denied
	switch {
	case notServed && missing.Instead == nil:
		cause = plan.UnknownKind
	case message.WebhookDown(text):
		cause = plan.WebhookDown
	case kube.OverQuota(err):
		cause = plan.OverQuota
	case message.DeniedByAdmission(text):
	case message.AlreadyAllocated(text):
		cause = plan.Allocated
	case notServed, apierrors.IsBadRequest(err), message.SchemaMismatch(text):
		cause = plan.Malformed
	case apierrors.IsInvalid(err):
		cause = a.whyInvalid(ctx, step, text)
	}
	return plan.Objection{Cause: cause, Text: text}
}

// whyInvalid asks whether the manifest would do for a new object.
func (a *Applier) whyInvalid(ctx context.Context, step *plan.Step, text string) plan.Cause {
	if !step.Running.Exists() {
		return plan.Malformed
	}
	body := plan.Recreated(step.State)
	if !step.Restores {
		body = a.prepare(step).body
	}
	// A create is validated before its name, or a Service's port or address, is found taken.
	_, err := a.Client.Create(ctx, body, kube.WriteOptions{Manager: a.writer(), DryRun: true, Lenient: a.Lenient})
	valid := apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err) && message.AlreadyAllocated(err.Error())
	switch {
	case valid && (plan.StageOf(step.Ref) == plan.CustomResources || message.Immutable(text)):
		return plan.Immutable
	case !valid && apierrors.IsInvalid(err):
		return plan.Malformed
	}
	return plan.Denied
}
