package deploy

import (
	"context"
	"errors"

	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// NoteRefusal is for an upgrade that failed before it came to Deploy, as on a file that is not there. It returns the cause.
func (d *Deployer) NoteRefusal(ctx context.Context, target inspect.Target, options Options, cause error) error {
	options.LockTimeout = 0
	_, _ = perform(ctx, d, func(ctx context.Context, r *run) (struct{}, error) {
		h, err := r.openOwn(ctx, target, options)
		if err == nil {
			// The cause may quote a value, and nothing is known here of which are secret.
			err = r.noteRefusal(ctx, h, options, errors.New("its package or its values could not be read"))
		}
		return struct{}{}, err
	})
	return cause
}

// noteRefusal puts an upgrade that failed before its first write on record, so
// that a rollback after it does not go back too far. It returns the cause.
func (r *run) noteRefusal(ctx context.Context, h *history, options Options, cause error) error {
	attempt := r.attempt(cause)
	known := h.Refused != nil && h.Refused.Reason == attempt.Reason
	if known || h.Tool.Foreign || !h.isDeployed() || options.DryRun != "" || ctx.Err() != nil || errors.Is(cause, inspect.ErrStartOver) {
		return cause
	}
	// Whoever may not write the record cannot roll back either.
	if w, err := r.lock(ctx, h, release.Upgrade); err == nil {
		return errors.Join(cause, r.unlock(ctx, w, func(head *release.Release) { head.Refused = attempt }))
	}
	return cause
}
