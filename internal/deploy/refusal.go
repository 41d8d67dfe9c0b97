package deploy

import (
	"context"
	"errors"

	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// Pipelines run `hull upgrade || hull rollback`. If the upgrade failed before its first write, that rollback would leave a
// healthy revision for an older one. So such an upgrade is noted on the record, and the rollback then stays where it is.

// NoteRefusal notes an upgrade that failed before it came to Deploy, as on a missing values file. It returns the cause.
func (d *Deployer) NoteRefusal(ctx context.Context, target inspect.Target, options Options, cause error) error {
	options.LockTimeout = 0
	_, _ = perform(ctx, d, func(ctx context.Context, r *Run) (struct{}, error) {
		h, err := openOwnHistory(ctx, r, target, options)
		if err == nil {
			// The cause may quote a value, and nothing is known here of which are secret.
			err = recordRefusal(ctx, r, h, options, errors.New("its package or its values could not be read"))
		}
		return struct{}{}, err
	})
	return cause
}

// recordRefusal notes an upgrade that failed before its first write. It returns the cause.
func recordRefusal(ctx context.Context, r *Run, h *History, options Options, cause error) error {
	attempt := refusedUpgrade(r, cause)
	switch {
	case h.Tool.Foreign || !h.isDeployed(): // hull has nothing to roll back.
		return cause
	case options.isDryRun(), ctx.Err() != nil, errors.Is(cause, inspect.ErrStartOver): // No upgrade has been refused.
		return cause
	case h.Refused != nil && h.Refused.Reason == attempt.Reason:
		return cause
	}
	w, err := lock(ctx, r, h, release.Upgrade)
	if err != nil { // Whoever may not write the record cannot roll back either.
		return cause
	}
	err = unlock(ctx, r, w, func(head *release.Release) { head.Refused = attempt })
	return errors.Join(cause, err)
}

func refusedUpgrade(r *Run, cause error) *release.RefusedUpgrade {
	return &release.RefusedUpgrade{By: r.deployer.Actor, Time: recordTime(), Reason: storedReason(r, cause)}
}
