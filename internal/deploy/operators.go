package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
)

// This file hears what operators say of the custom resources that have passed the standard check, by hull's shipped rules
// and its guess. None of that ever undoes a change: an undo can destroy more than a slow certificate does.

// UnhealthyError means that a run has gone through, and that an operator reports an object which it changed as failed.
type UnhealthyError struct {
	Name     string
	Revision int
	Failed   []ready.Health
}

func (e *UnhealthyError) Error() string {
	lines := []string{fmt.Sprintf("revision %d of %s is deployed and was not undone, but not all of it works:", e.Revision, e.Name)}
	for _, health := range e.Failed {
		lines = append(lines, "  "+health.String())
	}
	return strings.Join(lines, "\n")
}

// isAwaited reports whether a run waits for an object's operator, given the object before and after the run's write.
// That takes a shipped rule, and a new spec. A label alone gives an operator nothing to do, and an old failure is not this run's.
func isAwaited(before, written object.Object, rules ready.Rules) bool {
	if !written.Exists() || !rules.GoesByShippedRule(written) {
		return false
	}
	if before.UID() != written.UID() {
		return true
	}
	hasNewSpec := written.Number("metadata", "generation") != before.Number("metadata", "generation")
	return hasNewSpec && rules.Judge(before, ready.Started).State != ready.Failed
}

// awaitedObjects returns the objects whose operators the run waits for, as the server answered their writes.
func awaitedObjects(j *Journal, rules ready.Rules) []object.Object {
	var objects []object.Object
	for _, step := range j.Steps.Where((*plan.Step).Own) {
		if isAwaited(step.Running, j.answer(step), rules) {
			objects = append(objects, j.answer(step))
		}
	}
	return objects
}

// awaitOperators waits until the shipped rules call the changed objects ready, or the time is up. Only an interruption is an error.
func awaitOperators(ctx context.Context, r *Run, c Change, j *Journal, timeLeft time.Duration) error {
	if !c.Options.Wait {
		return nil
	}
	options := r.waitOptions(c)
	options.Thorough = true
	options.Timeout = timeLeft
	_ = ready.Wait(ctx, r.Client, awaitedObjects(j, options.Rules), options) // checkOperators reads them again, and reports.
	return context.Cause(ctx)
}

// checkOperators reads the custom resources at the end of a run, since a post hook or the pruning may be what one was waiting for.
// It puts those that are not ready into the result, and warns of them. One that was waited for and has failed is an error instead.
func checkOperators(ctx context.Context, r *Run, c Change, j *Journal, result *Result) error {
	if !c.Options.Wait {
		return nil
	}
	awaited := object.Index(awaitedObjects(j, r.deployer.Health))
	var failed []ready.Health
	for _, health := range notReadyByOperators(ctx, r, c, j.Steps) {
		result.NotReady = append(result.NotReady, health)
		if health.State == ready.Failed && awaited[health.ID()].Exists() {
			failed = append(failed, health)
		} else {
			r.Warn("%s is not ready: %s", health.Ref, cmp.Or(health.Message, string(health.State)))
		}
	}
	if len(failed) > 0 {
		return &UnhealthyError{c.History.Name, result.Revision, failed}
	}
	return nil
}

// notReadyByOperators returns the verdicts on those of the steps' custom resources that are not ready, or cannot be read.
func notReadyByOperators(ctx context.Context, r *Run, c Change, steps plan.Plan) []ready.Health {
	var manifests []object.Object
	for _, step := range steps.Where((*plan.Step).Own) {
		if ready.IsCustom(step.Package) {
			manifests = append(manifests, step.Package)
		}
	}
	readings, err := r.Client.Read(ctx, object.Refs(manifests), c.History.Tool.Selector())
	verdicts := make([]ready.Health, len(manifests))
	for i, manifest := range manifests {
		reading := readings[manifest.Ref()]
		if err != nil {
			reading = kube.Reading{Err: err}
		}
		r.Masker.LearnDocuments(reading.Object.Node) // A condition's message may quote a secret that only the running object has.
		verdicts[i] = r.Health(ctx, manifest, reading)
	}
	return slices.DeleteFunc(verdicts, func(h ready.Health) bool { return h.State == ready.Ready })
}
