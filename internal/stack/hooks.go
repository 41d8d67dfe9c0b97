package stack

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/stack/helmfile"
)

// This file says which of a helmfile's hooks run when, and which word they see. All of it is as in helmfile,
// whose apply is a diff and then a sync, so that the hooks around a write see sync under both commands.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state.go#L1030-L1240.

// deleteWord is what a release's hooks see under Destroy, except for prepare.
const deleteWord Command = "delete"

// prepare runs the prepare hooks of a file, and then those of its releases that are to be installed.
func (s *Runner) prepare(ctx context.Context, t turn) error {
	if err := s.triggerFile(ctx, t, "prepare", nil); err != nil {
		return err
	}
	for _, r := range filter(t.releases, (*helmfile.Release).Wanted) {
		if err := trigger(ctx, r, "prepare", s.Command, nil); err != nil {
			return r.WrapError(err)
		}
	}
	if t.beginsStage { // The hooks may have rewritten a chart, or the kubeconfig.
		s.shared = shared{}
	}
	return nil
}

// triggerFile runs a file's own hooks. An untrusted checkout may run none, which matters only if the file has a release to open.
func (s *Runner) triggerFile(ctx context.Context, t turn, event string, failure error) error {
	if s.Machine.Checkout != nil && len(t.releases) == 0 {
		return nil
	}
	return t.file.Trigger(ctx, helmfile.Event{Name: event, Command: string(s.Command), Err: failure})
}

func trigger(ctx context.Context, r *helmfile.Release, event string, word Command, failure error) error {
	return r.Trigger(ctx, helmfile.Event{Name: event, Command: string(word), Err: failure})
}

// preapply runs the preapply hooks of all a file's releases, the unchanged too, and each before those of its needs.
func preapply(ctx context.Context, releases []*helmfile.Release) error {
	for _, r := range inOrder(releases, needsLast) {
		if err := trigger(ctx, r, "preapply", Apply, nil); err != nil {
			return r.WrapError(err)
		}
	}
	return nil
}

// cleanUp runs the cleanup hooks of releases that are not written to. One that fails is only a warning.
func (s *Runner) cleanUp(ctx context.Context, releases []*helmfile.Release, word Command) {
	for _, r := range releases {
		s.warnOf(r, trigger(context.WithoutCancel(ctx), r, "cleanup", word, nil))
	}
}

func (s *Runner) warnOf(r *helmfile.Release, err error) {
	if err != nil {
		s.Machine.Warn(r.WrapError(err).Error())
	}
}

// runsHooks reports whether a release's hooks run around its workflow. Under sync they do even if nothing changes.
// They never do for the uninstall of a release whose objects Argo CD or Flux has taken over.
func (s *Runner) runsHooks(step *step) bool {
	if step.planned == nil { // It is absent already, or could not be planned before its needs were there.
		return step.err != nil
	}
	if step.planned.Outdated {
		return false
	}
	return step.planned.Changed || s.Command == Sync
}

// hooksRunBefore reports whether a hook that may change the cluster or the checkout runs between a release's plan and its turn.
func hooksRunBefore(r *helmfile.Release, earlier []*step) bool {
	if slices.ContainsFunc(earlier, func(e *step) bool { return e.HasHook("preapply", "presync", "postsync") }) {
		return true
	}
	hasPreapply := func(sibling *helmfile.Release) bool { return isActive(sibling) && sibling.HasHook("preapply") }
	return r.HasHook("presync") || slices.ContainsFunc(r.File.Releases, hasPreapply)
}

// withWriteHooks runs the workflow that deploys or uninstalls a release, between that release's hooks.
func (s *Runner) withWriteHooks(ctx context.Context, step *step, workflow func() error) error {
	r := step.Release
	switch {
	case !s.runsHooks(step):
		return workflow()
	case s.Command == Destroy:
		return withUninstallHooks(ctx, r, deleteWord, workflow)
	}

	err := trigger(ctx, r, "presync", Sync, nil)
	if err == nil && s.removes(r) {
		err = withUninstallHooks(ctx, r, Sync, workflow)
	} else if err == nil {
		err = workflow()
	}
	// These two run whatever has happened, since they may undo what presync did.
	ctx = context.WithoutCancel(ctx)
	afterErr := errors.Join(trigger(ctx, r, "postsync", Sync, err), trigger(ctx, r, "cleanup", Sync, nil))
	if s.removes(r) {
		s.warnOf(r, afterErr)
		return err
	}
	return errors.Join(err, afterErr)
}

func withUninstallHooks(ctx context.Context, r *helmfile.Release, word Command, uninstall func() error) error {
	if err := trigger(ctx, r, "preuninstall", word, nil); err != nil {
		return err
	}
	if err := uninstall(); err != nil {
		return err
	}
	return trigger(ctx, r, "postuninstall", word, nil)
}
