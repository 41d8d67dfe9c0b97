package apply

import (
	"cmp"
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
	// lag is how long admission may take to hear of what an earlier write changed.
	lag = 5 * time.Second
	// retryEvery is the pause before a refused write is tried again.
	retryEvery = 250 * time.Millisecond
)

// Write applies the steps that write, stage by stage, and stops after a stage
// that fails. It returns an entry for each object that it may have changed.
func (a *Applier) Write(ctx context.Context, steps plan.Plan) (map[object.ID]Written, error) {
	s := &sequence{Applier: a, results: map[object.ID]Written{}}
	for _, stage := range steps.Where((*plan.Step).Writes).Stages() {
		if err := s.stage(ctx, stage); err != nil || len(s.refusals) > 0 {
			return s.results, cmp.Or(err, Join(s.refusals))
		}
	}
	return s.results, s.finish(ctx)
}

// WriteAll is Write, but goes on past what the server refuses.
func (a *Applier) WriteAll(ctx context.Context, steps plan.Plan) (map[object.ID]Written, error) {
	s := &sequence{Applier: a, results: map[object.ID]Written{}}
	var failures []error
	for _, stage := range steps.Where((*plan.Step).Writes).Stages() {
		if failures = append(failures, s.stage(ctx, stage)); ctx.Err() != nil {
			return s.results, context.Cause(ctx)
		}
	}
	return s.results, errors.Join(append(failures, s.finish(ctx))...)
}

// sequence is one pass over the stages.
type sequence struct {
	*Applier
	results map[object.ID]Written
	// refusals are final. postponed are those by the release's own webhooks and policies.
	refusals, postponed []*Refusal
}

// stage tries a refused write again while the run may yet lift the objection.
func (s *sequence) stage(ctx context.Context, steps plan.Plan) error {
	outlook := plan.Outlook{Steps: s.Run}
	for start, patience := time.Now(), lag; ; {
		refusals, err := s.attempt(ctx, steps)
		if err != nil {
			return err
		}
		steps = nil
		var inTheWay plan.Plan
		for _, r := range refusals {
			switch remedy := outlook.Remedy(r.Step, r.Objection); {
			case remedy == plan.AtTheEnd:
				s.postponed = append(s.postponed, r)
			case remedy == plan.NoRemedy || time.Since(start) > patience:
				s.refusals = append(s.refusals, r)
			default:
				steps = append(steps, r.Step)
				inTheWay = append(inTheWay, s.Run.DeletionsBefore(r.Step, r.Objection)...)
			}
		}
		if len(steps) == 0 {
			return nil
		}
		if len(inTheWay) > 0 { // Its pods, or its load balancer, take their time to go.
			patience = max(patience, s.Wait.Timeout)
		}
		if err := cmp.Or(s.Clear(ctx, inTheWay, s.results), kube.Sleep(ctx, retryEvery)); err != nil {
			return err
		}
	}
}

// attempt writes steps of one stage at once, and waits until the CRDs among them are served.
func (s *sequence) attempt(ctx context.Context, steps plan.Plan) ([]*Refusal, error) {
	written, refusals := make([]Written, len(steps)), make([]*Refusal, len(steps))
	err := parallel.Each(steps, func(i int, step *plan.Step) (err error) {
		written[i], err = s.write(ctx, step)
		if refusal, refused := errors.AsType[*Refusal](err); refused {
			refusals[i], err = refusal, nil
		}
		return err
	})
	var crds []object.Object
	for i, step := range steps {
		if s.results[step.Ref.ID()] = written[i]; object.CRD.Is(written[i].Answer) {
			crds = append(crds, written[i].Answer)
		}
	}
	if err == nil {
		err = ready.Wait(ctx, s.Client, crds, s.Wait)
	}
	return slices.DeleteFunc(refusals, func(r *Refusal) bool { return r == nil }), err
}

// finish tries the postponed writes until they pass, or the workloads that could mend them have been up for a while.
func (s *sequence) finish(ctx context.Context) error {
	start, lastDown := time.Now(), time.Now()
	for len(s.postponed) > 0 && time.Since(start) < max(s.Wait.Timeout, lag) && time.Since(lastDown) < 2*lag {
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
		if len(s.postponed) == 0 {
			break
		}
		if err := kube.Sleep(ctx, 4*retryEvery); err != nil {
			return err
		}
		if !s.workloadsAreUp(ctx) {
			lastDown = time.Now()
		}
	}
	return Join(slices.Concat(s.refusals, s.postponed))
}

func (s *sequence) workloadsAreUp(ctx context.Context) bool {
	return !slices.ContainsFunc(s.Run, func(step *plan.Step) bool {
		if step.Package.PodSpec() == nil {
			return false
		}
		o, err := s.Client.Get(ctx, step.Ref)
		return err != nil || o.Exists() && ready.Judge(o, ready.Started).State != ready.Ready
	})
}
