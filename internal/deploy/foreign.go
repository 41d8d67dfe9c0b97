package deploy

import (
	"context"
	"fmt"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// This file is about a workflow that finds its release in another installer's hands.

// ForeignReleaseError refuses a change to a release that is another installer's.
type ForeignReleaseError struct {
	object.Owner
}

func (e *ForeignReleaseError) Error() string {
	return fmt.Sprintf("release %s in namespace %s is managed by %s", e.Name, e.Namespace, e.Tool.Title)
}

// refuseForeign returns the error for another installer's release. If Argo CD or Flux has since taken the objects over,
// the error says that instead: to send the user to the installer would undo the other tool's deploys.
func refuseForeign(ctx context.Context, r *Run, h *History) error {
	takeover, _ := r.Takeover(ctx, h.latest())
	if takeover != nil {
		return &inspect.OutdatedError{Owner: h.Owner, Takeover: takeover}
	}
	return &ForeignReleaseError{h.Owner}
}

// openToChange is [openHistory] for the workflows that work only on hull's own releases. It adopts or refuses any other.
func openToChange(ctx context.Context, r *Run, target inspect.Target, options Options) (*History, error) {
	h, err := openHistory(ctx, r, target, options)
	if err != nil || !h.Tool.Foreign {
		return h, err
	}
	err = adoptFirst(ctx, r, h, options)
	return h, err
}

// adoptFirst takes a release over from Helm if --adopt was given, and has the run start over on hull's new record.
// A dry run goes on with Helm's record.
func adoptFirst(ctx context.Context, r *Run, h *History, options Options) error {
	if !options.Adopt || h.Tool != object.Helm {
		return refuseForeign(ctx, r, h)
	}
	_, err := r.deployer.Adopt(ctx, inspect.Target{Namespace: h.Namespace, Name: h.Name}, options)
	if err != nil {
		return fmt.Errorf("take %s over from Helm: %w", h.Name, err)
	}
	if !options.isDryRun() {
		r.Note("Took release %s over from Helm.", h.Name)
		return inspect.ErrStartOver
	}
	if !r.deployer.ForStack { // A stack's dry run is only a check before the real one.
		r.Note("Release %s would be taken over from Helm first.", h.Name)
	}
	return nil
}

// installerAtWork is the error for another installer's release whose newest revision is pending.
func installerAtWork(head *release.Release) error {
	return fmt.Errorf("revision %d of %s is pending: %s is at work on it, or was killed; wait for it, or clear it with %s rollback",
		head.Newest().Number, head.Name, head.Tool.Title, head.Tool.Name)
}
