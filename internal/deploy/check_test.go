package deploy

import (
	"testing"

	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
)

func refused(cause plan.Cause, steps ...*plan.Step) []*apply.Refusal {
	var refusals []*apply.Refusal
	for _, step := range steps {
		refusals = append(refusals, &apply.Refusal{Step: step, ServerError: plan.ServerError{Cause: cause}})
	}
	return refusals
}

func TestForceReplace(t *testing.T) {
	config, pvc := stepFor(plan.Update, configMap("a")), stepFor(plan.Update, named("v1", "PersistentVolumeClaim", "data"))
	forced := Change{Options: Options{ForceReplace: true}}
	for about, c := range map[string]struct {
		change Change
		step   *plan.Step
		cause  plan.Cause
		want   plan.Action
	}{
		"an immutable field":  {forced, config, plan.Immutable, plan.Replace},
		"without the flag":    {Change{}, config, plan.Immutable, plan.Update},
		"a PVC":               {forced, pvc, plan.Immutable, plan.Update},
		"an invalid manifest": {forced, config, plan.Malformed, plan.Update},
	} {
		steps, left := forceReplace(c.change, plan.Plan{c.step}, refused(c.cause, c.step))
		if steps[0].Action != c.want || (len(left) == 0) != (c.want == plan.Replace) {
			t.Errorf("%s: got %s, and %d refusals", about, steps[0].Action, len(left))
		}
	}
}

func TestSkipForRollback(t *testing.T) {
	config, pvc := stepFor(plan.Update, configMap("a")), stepFor(plan.Update, named("v1", "PersistentVolumeClaim", "data"))
	steps := plan.Plan{config, pvc}
	skipping, ok := skipForRollback(release.Rollback, steps, refused(plan.Immutable, pvc))
	if !ok || skipping[0].Action != plan.Update || !skipping[1].Skipped() {
		t.Errorf("a rollback does not go on without its PVC: %v", skipping)
	}

	for about, c := range map[string]struct {
		action  release.Action
		refused plan.Plan
	}{
		"an upgrade":            {release.Upgrade, plan.Plan{pvc}},
		"nothing is refused":    {release.Rollback, nil},
		"nothing would be left": {release.Rollback, steps},
		"a hook is refused":     {release.Rollback, plan.Plan{stepFor(plan.Create, job("hook"))}},
	} {
		if _, ok := skipForRollback(c.action, steps, refused(plan.Immutable, c.refused...)); ok {
			t.Errorf("%s: it skips", about)
		}
	}
}
