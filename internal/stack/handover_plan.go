package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/parallel"
)

// handovers is what a run knows of the moves. It grows with each stage that is planned.
type handovers struct {
	parties []*party
	moves   []move
	// hasOrphans says that the releases which have left the files are among the parties.
	hasOrphans bool
}

func (h *handovers) partyOf(r *helmfile.Release) *party {
	return h.parties[slices.IndexFunc(h.parties, func(p *party) bool { return p.release == r })]
}

// unplanned returns a release of a later stage, or nil. What that renders is not certain until its prepare hooks have run.
// With unknown, it returns only one that could not be rendered at all.
func (h *handovers) unplanned(unknown bool) *party {
	for _, p := range h.parties {
		isLater := p.chosen && p.step == nil
		isUncertain := p.survey == nil || !unknown
		mayReceive := p.receives && isUncertain
		if isLater && mayReceive {
			return p
		}
	}
	return nil
}

// planMoves finds the objects that change hands, and plans the steps that give or receive them again.
func (s *Runner) planMoves(ctx context.Context, steps []*step) []*step {
	if s.Command == Destroy {
		return steps
	}
	s.surveySteps(ctx, steps)
	s.surveyOthers(ctx, steps)
	s.handovers.moves = findMoves(s.handovers.parties)

	order := newSchedule(releasesOfSteps(steps), needsFirst)
	stepOf := func(i int) *step { return s.handovers.partyOf(order.releases[i]).step }
	order.run(context.WithoutCancel(ctx), s.concurrentReads(), func(i int, r *helmfile.Release) error {
		var earlier []*step
		for _, j := range order.before(i) {
			earlier = append(earlier, stepOf(j))
		}
		s.planWithMoves(ctx, stepOf(i), earlier)
		return nil
	})
	s.holdBackUninstalls(steps)
	s.warnOfUnseen(steps)
	return steps
}

func releasesOfSteps(steps []*step) (releases []*helmfile.Release) {
	for _, step := range steps {
		releases = append(releases, step.Release)
	}
	return releases
}

const howObjectsMove = "An object moves by itself only from a release of this stack that no longer renders it. " +
	"To take it from any other, set takeOwnership: true"

// planWithMoves plans a step again if it has a part in a move, or if it failed for want of what a receiver before it creates.
func (s *Runner) planWithMoves(ctx context.Context, step *step, earlier []*step) {
	p, moves := s.handovers.partyOf(step.Release), s.handovers.moves
	handover := handoverOf(p, moves)
	handover.Undecided = p.deletes(moves) && s.handovers.unplanned(s.removes(step.Release)) != nil
	step.request.Handover = handover

	again := newStep(step.Release, earlier, step.planning)
	lackedObjects := step.err != nil && len(again.ahead) > len(step.ahead)
	if len(again.ahead) > len(step.ahead) {
		step.ahead = again.ahead
	}
	step.follows = step.follows || again.follows
	isOutdated := lackedObjects || len(handover.Leaving)+len(handover.Arriving) > 0
	if step.isOpen && isOutdated {
		step.err = s.planRequest(ctx, step)
	}

	if _, foreign := errors.AsType[*plan.ForeignError](step.err); foreign {
		step.err = fmt.Errorf("%w\n%s", step.err, howObjectsMove)
	}
	for _, m := range moves {
		if m.to == p && m.rival != nil {
			step.err = fmt.Errorf("%s leaves the release %s, but both %s and %s render it", m.Ref, m.from.name, p.name, m.rival.name)
			step.planned = nil
		}
	}
}

// surveySteps makes a party of each release in the files, and gives those of some steps their surveys.
func (s *Runner) surveySteps(ctx context.Context, steps []*step) {
	if s.handovers.parties == nil {
		chosen, _ := s.Chosen() // The run has got this far, so that has succeeded.
		for _, r := range releasesOf(s.Files) {
			p := &party{name: r.Name, release: r, chosen: slices.Contains(chosen, r)}
			isEnabled := r.Enabled || p.chosen
			p.receives = r.Wanted() && isEnabled
			s.handovers.parties = append(s.handovers.parties, p)
		}
	}
	_ = parallel.Some(s.concurrentReads(), steps, func(_ int, step *step) error {
		p := s.handovers.partyOf(step.Release)
		p.step, p.survey, p.err = step, nil, step.err
		if step.planned != nil {
			s.setSurvey(p, step.planned.Survey, nil)
		} else if step.isOpen && !s.removes(step.Release) {
			survey, err := s.survey(ctx, step.Release, &step.request)
			s.setSurvey(p, survey, err)
		}
		return nil
	})
}

// surveyOthers looks at the releases that have no step, if a step drops an object or meets one that is not its own.
func (s *Runner) surveyOthers(ctx context.Context, steps []*step) {
	gives, takes := slices.ContainsFunc(steps, s.losesObjects), slices.ContainsFunc(steps, meetsOthersObjects)
	others := slices.DeleteFunc(slices.Clone(s.handovers.parties), func(p *party) bool {
		if p.step != nil || p.survey != nil {
			return true
		}
		if p.release == nil { // An orphan that could not be read.
			return true
		}
		// A pipeline need not reach any cluster but its own.
		isNear := slices.ContainsFunc(steps, func(step *step) bool { return step.Context() == p.release.Context() })
		mayReceive := gives && p.receives
		matters := takes || mayReceive
		isInReach := isNear || p.chosen
		return !matters || !isInReach
	})
	_ = parallel.Some(s.concurrentReads(), others, func(_ int, p *party) error {
		survey, err := s.survey(ctx, p.release, nil)
		s.setSurvey(p, survey, err)
		return nil
	})
	if takes && !s.handovers.hasOrphans {
		s.surveyOrphans(ctx)
	}
}

// losesObjects is false for a step that only goes on keeping what an earlier revision has dropped.
func (s *Runner) losesObjects(step *step) bool {
	survey := s.handovers.partyOf(step.Release).survey
	isLost := func(d deploy.Dropped) bool { return d.Deleted || d.State.Exists() }
	return survey != nil && slices.ContainsFunc(survey.Drops, isLost)
}

func meetsOthersObjects(step *step) bool {
	if step.planned == nil {
		_, foreign := errors.AsType[*plan.ForeignError](step.err)
		return foreign || operatorCouldFix(step.err) // The plan has stopped before it could tell.
	}
	return step.planned.TakesOver
}

// surveyOrphans leaves out what it cannot read. The receiver then refuses the object as another release's.
func (s *Runner) surveyOrphans(ctx context.Context) {
	s.handovers.hasOrphans = true
	orphans, _ := s.findOrphans(ctx)
	for _, o := range orphans {
		d := *o.cluster.Deployer
		d.Secrets = s.Secrets
		p := &party{name: o.Name}
		survey, err := d.Survey(ctx, deploy.Request{Target: inspect.Target{Namespace: o.Namespace, Name: o.Name}, Options: s.Options})
		s.setSurvey(p, survey, err)
		s.handovers.parties = append(s.handovers.parties, p)
	}
}

// survey opens the release, unless it is given a request that has the chart.
func (s *Runner) survey(ctx context.Context, r *helmfile.Release, request *deploy.Request) (*deploy.Survey, error) {
	d, target, err := s.deployer(ctx, r)
	if err != nil {
		return nil, err
	}
	if request == nil && s.saved != nil { // It is not selected, and no object of a saved plan moves to or from such a release.
		return nil, nil
	}
	if request == nil {
		request = &deploy.Request{Target: target, Options: s.Options}
	}
	lacksSource := request.Source == nil && r.Wanted()
	if request.Saved == nil && lacksSource {
		opened, err := s.open(ctx, r)
		if err != nil {
			return nil, err
		}
		request.Source, request.Values = opened.Source, opened.Values
	}
	return d.Survey(ctx, *request)
}

func (s *Runner) setSurvey(p *party, survey *deploy.Survey, err error) {
	p.survey, p.err = survey, err
	if survey == nil {
		return
	}
	// Helm would delete an object that it has on record, so its release gives one away only as it is adopted.
	staysHelms := survey.Owner.Tool.Foreign && !p.chosen
	p.gives = !staysHelms && s.otherStackOf(survey.Labels) == ""
}

// holdBackUninstalls puts off the uninstall of each release that gives objects away, and of those that it needs.
// If a receiver is not selected, they stay installed.
func (s *Runner) holdBackUninstalls(steps []*step) {
	order := newSchedule(filter(releasesOfSteps(steps), s.removes), needsLast)
	for i, r := range order.releases {
		step := s.handovers.partyOf(r).step
		if step.planned == nil {
			continue
		}
		for _, m := range s.handovers.moves {
			if m.from.step != step || m.earlier {
				continue
			}
			step.late = true
			if !m.to.chosen {
				step.staysFor = fmt.Sprintf("%s moves to %s, which is not selected", m.Ref, m.to.name)
			}
		}
		step.late = step.late || step.request.Handover.Undecided
		for _, j := range order.before(i) {
			user := s.handovers.partyOf(order.releases[j]).step
			if user.File != r.File {
				continue
			}
			step.late = step.late || user.late
			if user.staysFor != "" {
				step.staysFor = user.Name + " stays, and needs it"
			}
		}
		if step.staysFor != "" {
			s.Machine.Warn(fmt.Sprintf("%s stays installed, since %s", step.Name, step.staysFor))
			withoutUninstall(&step.planned.Preview)
		}
	}
}

// withoutUninstall turns the plan of an uninstall into one that changes nothing.
func withoutUninstall(p *plan.Preview) {
	p.Changed, p.MatchesFailOn = false, false
	p.Summary, p.Report = plan.Summary{}, risk.Report{}
	p.Resources = slices.DeleteFunc(p.Resources, func(r plan.Resource) bool { return r.Action != plan.Move })
}

// warnOfUnseen names the releases that are not selected, and that may want an object which a step deletes.
func (s *Runner) warnOfUnseen(steps []*step) {
	deletes := func(step *step) bool { return s.handovers.partyOf(step.Release).deletes(s.handovers.moves) }
	if !slices.ContainsFunc(steps, deletes) {
		return
	}
	for _, p := range s.handovers.parties {
		isUnseen := p.receives && p.err != nil
		if isUnseen && !p.chosen {
			s.Machine.Warn(fmt.Sprintf("cannot tell whether %s, which is not selected, wants objects that are deleted: %v", p.name, p.err))
		}
	}
}
