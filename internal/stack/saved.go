package stack

import (
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/stack/helmfile"
)

// A saved plan takes the place of the helmfile and its charts. The run is otherwise the same: it plans each release again,
// now from its saved content, and a plan that is not the reviewed one is an error like any other, so nothing is written.

// save returns the run's plan, in which no step has an error.
func (s *Runner) save(orphans []orphan) (*SavedPlan, error) {
	for _, m := range s.handovers.moves {
		for _, p := range []*party{m.from, m.to} {
			if p.release != nil && !p.chosen {
				return nil, fmt.Errorf("%s moves from %s to %s, so a saved plan must select both", m.Ref, m.from.name, m.to.name)
			}
		}
	}
	chosen, err := s.Chosen()
	if err != nil {
		return nil, err
	}
	saved := &SavedPlan{Format: PlanFormat, Identity: s.Identity, Selective: s.Selective, Context: s.Context}
	for _, o := range orphans {
		saved.Left = append(saved.Left, o.saved())
	}
	for _, r := range chosen {
		var one *deploy.SavedPlan
		if step := s.handovers.partyOf(r).step; step.planned != nil {
			if err := checkLookups(step); err != nil {
				return nil, r.WrapError(err)
			}
			one = step.planned.Saved
		}
		saved.Releases = append(saved.Releases, one)
	}
	saved.Helmfile, err = s.Save(chosen)
	return saved, err
}

// checkLookups refuses to save what a template has made up, such as a password, for want of an object that an earlier release creates.
func checkLookups(step *step) error {
	for _, o := range step.ahead {
		isMissed := func(ref object.Ref) bool { return ref.ID() == o.ID() }
		if slices.ContainsFunc(step.planned.Missed, isMissed) {
			return fmt.Errorf("it looks up %s, which an earlier release has yet to create, so its plan cannot be saved; "+
				"apply that release first", o.Ref())
		}
	}
	return nil
}

// Follow makes a saved plan what the run applies. The Runner's stack must have been restored from it.
func (s *Runner) Follow(saved *SavedPlan) error {
	bothNameOne := s.Context != "" && saved.Context != ""
	if bothNameOne && s.Context != saved.Context {
		return fmt.Errorf("it was made for the context %s, and not for %s", saved.Context, s.Context)
	}
	s.Identity, s.Selective, s.Context = saved.Identity, saved.Selective, saved.Context
	s.Needs = SkipNeeds
	chosen, err := s.Chosen()
	if err != nil {
		return err
	}
	if len(chosen) != len(saved.Releases) {
		return errNotWhole
	}
	s.saved = &following{left: saved.Left, plans: map[*helmfile.Release]*deploy.SavedPlan{}}
	for i, r := range chosen {
		if r.Wanted() && saved.Releases[i] == nil {
			return errNotWhole
		}
		s.saved.plans[r] = saved.Releases[i]
	}
	return nil
}

// following is the saved plan that a run applies.
type following struct {
	// plans has nil for a release that is to be uninstalled, and was absent already.
	plans map[*helmfile.Release]*deploy.SavedPlan
	left  []savedOrphan
}

// planSaved is planOne's part for a release of a saved plan, which is not opened.
func (s *Runner) planSaved(ctx context.Context, step *step) error {
	saved := s.saved.plans[step.Release]
	if saved != nil && saved.Namespace != step.request.Namespace {
		return fmt.Errorf("the plan is for namespace %s, and the kubeconfig now leads to %s", saved.Namespace, step.request.Namespace)
	}
	step.request.Saved = saved
	step.isOpen = true
	return s.planRequest(ctx, step)
}

// checkPresence refuses a saved plan if a release that it uninstalls has gone since, or one that it found absent has come.
func (s *Runner) checkPresence(step *step) error {
	if s.saved == nil {
		return nil
	}
	wasInstalled, isInstalled := step.request.Saved != nil, step.planned != nil
	switch {
	case wasInstalled == isInstalled:
		return nil
	case isInstalled:
		return &deploy.StaleError{Reason: "release " + step.Name + " has been installed since"}
	}
	return &deploy.StaleError{Reason: "release " + step.Name + " has been uninstalled since"}
}

// checkLeft refuses to prune a release that a saved plan did not list as it is now.
func (s *Runner) checkLeft(orphans []orphan) error {
	if s.saved == nil {
		return nil
	}
	for _, o := range orphans {
		if !slices.Contains(s.saved.left, o.saved()) {
			return &deploy.StaleError{Reason: "--prune would uninstall release " + o.Name + ", which is new or has changed since"}
		}
	}
	return nil
}
