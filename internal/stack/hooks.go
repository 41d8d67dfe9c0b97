package stack

import (
	"context"
	"errors"

	"hull.dev/hull/internal/stack/helmfile"
)

// withHooks chooses the releases, and calls do between the prepare hooks and the cleanup hooks.
// The cleanup hooks run even after a failure or an interruption.
func (s *Runner) withHooks(ctx context.Context, do func(chosen []*helmfile.Release) error) error {
	chosen, err := s.Chosen()
	if err != nil {
		return err
	}
	err = s.triggerAll(ctx, chosen, s.event("prepare", nil))
	if err == nil {
		err = do(chosen)
	}
	cleanupErr := s.triggerAll(context.WithoutCancel(ctx), chosen, s.event("cleanup", err))
	return errors.Join(err, cleanupErr)
}

// triggerAll runs the hooks of the files that have a chosen release, and then those of the releases. It stops at the first failure.
func (s *Runner) triggerAll(ctx context.Context, chosen []*helmfile.Release, event helmfile.Event) error {
	for _, file := range s.Files {
		if len(inFile(chosen, file)) == 0 {
			continue
		}
		if err := file.Trigger(ctx, event); err != nil {
			return err
		}
	}
	for _, r := range filter(chosen, (*helmfile.Release).Wanted) {
		if err := r.Trigger(ctx, event); err != nil {
			return r.WrapError(err)
		}
	}
	return nil
}

func (s *Runner) event(name string, err error) helmfile.Event {
	return helmfile.Event{Name: name, Command: s.Command, Err: err}
}

// runsHooks reports whether the file's hooks run around a release's workflow. They do if it may change
// something, but not for the uninstall of a release whose objects Argo CD or Flux has taken over.
func runsHooks(step *step) bool {
	if step.planned == nil { // It could not be planned before its needs were there.
		return true
	}
	return step.planned.Changed && !step.planned.Outdated
}
