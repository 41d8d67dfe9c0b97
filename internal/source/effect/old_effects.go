package effect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/values"
)

// findOldEffects notes what each value did in the old version: the difference that it made to the default.
func (c *check) findOldEffects(ctx context.Context, group []*value) {
	if len(group) == 0 {
		return
	}
	old, err := openVersion(ctx, c.Old.Source, c.budget, c.oldInputs()...)
	for _, v := range group {
		v.oldGap = c.oldGapOf(v, err)
	}
	if err != nil {
		return
	}
	c.inBoth = namesInBoth(old.base, c.newVersion.base)
	noteOldEffects(ctx, old, group, removed)

	// Two values may back each other up, as a registry does that is set both globally and for one image.
	// Then neither is missed alone, but both together are, and the stronger one shows itself when it is changed.
	rest := slices.DeleteFunc(group, (*value).hadEffect)
	if len(rest) < 2 {
		return
	}
	if together, _ := old.effect(ctx, editsOf(rest, removed)); len(together) > 0 {
		noteOldEffects(ctx, old, rest, changed)
	}
}

func noteOldEffects(ctx context.Context, old *version, group []*value, other variant) {
	findMattering(ctx, old, group, other, func(v *value, difference change, err error) {
		switch {
		case errors.Is(err, errRejected):
			v.oldRequired = true
		case err != nil:
			v.oldGap = err
		default:
			v.oldEffect = difference.reversed()
		}
	})
}

func (c *check) sawStandIns() bool {
	isSecret := func(o values.Override) bool { return o.StandIn != nil || len(o.Secrets) > 0 }
	hasSecrets := c.secrets.decrypted.Load() || slices.ContainsFunc(c.Input.Overrides, isSecret)
	inThisRun := c.StandIns && hasSecrets
	return inThisRun || c.secrets.stoodIn.Load()
}

// oldGapOf says why a value may have had an effect that no trial of the old version shows, or returns nil.
func (c *check) oldGapOf(v *value, renderErr error) error {
	if renderErr != nil {
		return cmp.Or(c.Old.doubtOf(v, false), errOldFails)
	}
	if c.sawStandIns() {
		return errStandIns
	}
	return c.Old.doubtOf(v, false)
}
