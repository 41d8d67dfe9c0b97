package apply

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// DryRunResults are the server's answers to dry runs.
type DryRunResults struct {
	Refusals []*Refusal
	// Passed are the objects whose dry run succeeded, which also proves the permission to write them.
	Passed map[object.ID]bool
}

// Check asks the server, with dry runs, whether it would take each write. It changes nothing.
//
// It skips the kinds whose CRD the run has yet to write, since the server would judge them by the old schema.
func (a *Applier) Check(ctx context.Context, steps plan.Plan) (DryRunResults, error) {
	changingKinds := map[object.GroupKind]bool{}
	for _, step := range a.Run {
		if step.Writes() && object.CRD.Is(step.Package) {
			changingKinds[object.Defines(step.Package)] = true
		}
	}
	writes := steps.Where(func(s *plan.Step) bool { return s.Writes() && !changingKinds[s.Ref.ID().GroupKind] })
	errs := make([]error, len(writes))
	_ = parallel.Each(writes, func(i int, step *plan.Step) error {
		errs[i] = a.checkStep(ctx, step)
		return nil
	})

	results := DryRunResults{Passed: map[object.ID]bool{}}
	for i, err := range errs {
		if refusal, refused := errors.AsType[*Refusal](err); refused {
			results.Refusals = append(results.Refusals, refusal)
		} else if err != nil {
			return DryRunResults{}, err
		}
		results.Passed[writes[i].Ref.ID()] = err == nil
	}
	return results, nil
}

func (a *Applier) checkStep(ctx context.Context, step *plan.Step) error {
	if _, err := a.dryRun(ctx, a.prepare(step)); err != nil {
		return a.asRefusal(ctx, step, err)
	}
	return refuseIgnoredUpdate(step)
}

// refuseIgnoredUpdate refuses an update that the server would accept and not carry out, as if the server had refused it.
func refuseIgnoredUpdate(step *plan.Step) error {
	path := step.IgnoredUpdate()
	if path == "" {
		return nil
	}
	forbidden := field.Forbidden(field.NewPath(path), "the field is immutable, and the server would keep its old value")
	err := apierrors.NewInvalid(runtimeschema.GroupKind{Kind: step.Ref.Kind}, step.Ref.Name, field.ErrorList{forbidden})
	return &Refusal{Step: step, Err: err, ServerError: plan.ServerError{Cause: plan.Immutable, Text: err.Error()}}
}

// DryRunAccepted finds with a dry run the accepted form that the step's write would
// have. It returns the zero Object if the server would refuse the write.
func (a *Applier) DryRunAccepted(ctx context.Context, step *plan.Step) (object.Object, error) {
	w := a.prepare(step)
	answer, err := a.dryRun(ctx, w)
	if isRefusal(err) {
		return object.Object{}, nil
	}
	if err != nil {
		return object.Object{}, err
	}
	return w.examination.Accept(answer), nil
}

func (a *Applier) dryRun(ctx context.Context, w preparedWrite) (object.Object, error) {
	return a.send(ctx, w, kube.WriteOptions{Manager: a.fieldManager(), DryRun: true})
}
