package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

const (
	// admissionLag is how long admission, which reads from caches, may take to see an earlier write.
	admissionLag = 5 * time.Second
	// retryEvery is the pause before a refused write is tried again.
	retryEvery = 250 * time.Millisecond
)

// Write applies the steps that write, stage by stage, and stops after a stage that fails.
// It returns an entry for each object that it may have changed, also with an error.
func (a *Applier) Write(ctx context.Context, steps plan.Plan) (map[object.ID]Written, error) {
	s := &sequence{Applier: a, results: map[object.ID]Written{}}
	for _, stage := range steps.Where((*plan.Step).Writes).Stages() {
		if err := s.writeStage(ctx, stage); err != nil {
			return s.results, err
		}
		if len(s.refusals) > 0 {
			return s.results, Join(s.refusals)
		}
	}
	err := s.retryPostponed(ctx)
	return s.results, err
}

// WriteAll is Write, but goes on after a failure. An undo uses it to put back as much as it can.
func (a *Applier) WriteAll(ctx context.Context, steps plan.Plan) (map[object.ID]Written, error) {
	s := &sequence{Applier: a, results: map[object.ID]Written{}}
	var failures []error
	for _, stage := range steps.Where((*plan.Step).Writes).Stages() {
		failures = append(failures, s.writeStage(ctx, stage))
		if ctx.Err() != nil {
			return s.results, context.Cause(ctx)
		}
	}
	failures = append(failures, s.retryPostponed(ctx))
	return s.results, errors.Join(failures...)
}

// sequence is the progress of one call of Write or WriteAll.
type sequence struct {
	*Applier
	results map[object.ID]Written
	// refusals are final.
	refusals []*Refusal
	// postponed are the refusals by the release's own webhooks and policies. Those writes are tried again after the last stage.
	postponed []*Refusal
}

// writeStage writes one stage. It tries a refused write again for a while, if something in the run may fix the error.
func (s *sequence) writeStage(ctx context.Context, steps plan.Plan) error {
	ahead := plan.RunAhead{Steps: s.Run}
	start := time.Now()
	patience := admissionLag
	for {
		refusals, err := s.attempt(ctx, steps)
		if err != nil {
			return err
		}
		var retries, inTheWay plan.Plan
		for _, r := range refusals {
			remedy := ahead.Remedy(r.Step, r.ServerError)
			switch {
			case remedy == plan.RetryAtEnd:
				s.postponed = append(s.postponed, r)
			case remedy == plan.NoRemedy || time.Since(start) > patience:
				s.refusals = append(s.refusals, r)
			default:
				retries = append(retries, r.Step)
				inTheWay = append(inTheWay, s.Run.DeletionsBefore(r.Step, r.ServerError)...)
			}
		}
		if len(retries) == 0 {
			return nil
		}
		if len(inTheWay) > 0 { // An object's pods, or its load balancer, take their time to go.
			patience = max(patience, s.Wait.Timeout)
		}
		if err := s.DeleteEarly(ctx, inTheWay, s.results); err != nil {
			return err
		}
		if err := kube.Sleep(ctx, retryEvery); err != nil {
			return err
		}
		steps = retries
	}
}

// attempt writes steps of one stage at once, and waits until the CRDs among them are served.
func (s *sequence) attempt(ctx context.Context, steps plan.Plan) ([]*Refusal, error) {
	written, refusals := make([]Written, len(steps)), make([]*Refusal, len(steps))
	err := parallel.Each(steps, func(i int, step *plan.Step) (err error) {
		written[i], err = s.write(ctx, step)
		if refusal, refused := errors.AsType[*Refusal](err); refused {
			refusals[i] = refusal
			return nil
		}
		return err
	})
	// Every step gets a result, even after an error, since its request may have reached the server.
	var crds []object.Object
	for i, step := range steps {
		s.results[step.Ref.ID()] = written[i]
		if object.CRD.Is(written[i].Answer) {
			crds = append(crds, written[i].Answer)
		}
	}
	if err == nil {
		err = ready.Wait(ctx, s.Client, crds, s.Wait)
	}
	return slices.DeleteFunc(refusals, func(r *Refusal) bool { return r == nil }), err
}

// retryPostponed tries the postponed writes until they succeed, and returns all the refusals that are left.
// It gives up at the timeout, or once the workloads have been up for a while, since then no repair is still to come.
func (s *sequence) retryPostponed(ctx context.Context) error {
	start := time.Now()
	lastNotReady := start
	hasTime := func() bool {
		return time.Since(start) < max(s.Wait.Timeout, admissionLag) && time.Since(lastNotReady) < 2*admissionLag
	}
	for len(s.postponed) > 0 && hasTime() {
		if err := s.attemptPostponed(ctx); err != nil {
			return err
		}
		if len(s.postponed) == 0 {
			break
		}
		if err := kube.Sleep(ctx, 4*retryEvery); err != nil {
			return err
		}
		if !s.workloadsAreReady(ctx) {
			lastNotReady = time.Now()
		}
	}
	return Join(slices.Concat(s.refusals, s.postponed))
}

// attemptPostponed tries each postponed write once. Those that are refused again stay postponed.
func (s *sequence) attemptPostponed(ctx context.Context) error {
	var steps plan.Plan
	for _, r := range s.postponed {
		steps = append(steps, r.Step)
	}
	s.postponed = nil
	for _, stage := range steps.Stages() {
		refusals, err := s.attempt(ctx, stage)
		if err != nil {
			return err
		}
		s.postponed = append(s.postponed, refusals...)
	}
	return nil
}

// workloadsAreReady reports whether each of the run's workloads that exists is ready.
func (s *sequence) workloadsAreReady(ctx context.Context) bool {
	for _, step := range s.Run {
		if step.Package.PodSpec() == nil {
			continue
		}
		o, err := s.Client.Get(ctx, step.Ref)
		if err != nil {
			return false
		}
		if o.Exists() && !ready.IsUp(o) {
			return false
		}
	}
	return true
}
