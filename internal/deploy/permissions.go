package deploy

import (
	"cmp"
	"context"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
)

// checkPermissions asks the server whether the caller may carry out the steps and write the record.
func checkPermissions(ctx context.Context, r *Run, c Change, steps plan.Plan) error {
	return apply.CheckPermissions(ctx, r.Client, neededPermissions(c.History, steps))
}

func neededPermissions(h *History, steps plan.Plan) []apply.Need {
	var needs []apply.Need
	need := func(ref object.Ref, verbs ...string) {
		for _, verb := range verbs {
			needs = append(needs, apply.Need{Verb: verb, Ref: ref})
		}
	}
	// A server-side apply is a patch, also where it creates the object.
	verbs := map[plan.Action][]string{
		plan.Create:  {"create", "patch"},
		plan.Update:  {"patch"},
		plan.Replace: {"create", "patch", "delete"},
		plan.Delete:  {"delete"},
	}
	for _, step := range steps {
		need(cmp.Or(step.Package, step.Running).Ref(), verbs[step.Action]...)
	}
	if !h.Tool.Foreign {
		need(kube.Secrets.Ref(h.Namespace, ""), "create", "update", "delete", "list")
	}
	return needs
}

// withUnprovenPermission returns the steps whose permissions no dry run has proved. A replacement's dry run does not try the delete.
func withUnprovenPermission(steps plan.Plan, results apply.DryRunResults) plan.Plan {
	return steps.Where(func(s *plan.Step) bool { return !results.Passed[s.Ref.ID()] || s.Action == plan.Replace })
}
