package deploy

import (
	"cmp"
	"context"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// job is one action on one release.
type job struct {
	*run
	history *history
	options Options
	action  release.Action
	pkg     release.Package
	// manager is the field manager to write as, where that is not the installer's own name.
	manager string
}

func (r *run) begin(action release.Action, h *history, pkg release.Package, options Options) *job {
	return &job{run: r, history: h, options: options, action: action, pkg: pkg}
}

// driftOptions say what counts as drift in this release.
func (c *job) driftOptions() drift.Options { return c.OptionsFor(c.history.deployed, c.options.Drift) }

func (c *job) waitOptions() ready.Options {
	return ready.Options{Timeout: c.options.Timeout, Selector: c.history.Tool.Selector(), Progress: c.Waiting, Patient: c.deployer.Patient}
}

// newApplier returns what writes the release's objects. Steps are all that the job is to do.
func (c *job) newApplier(client *kube.Client, steps plan.Plan) *apply.Applier {
	return &apply.Applier{
		Client: client, Owner: c.history.Marks(), Manager: c.manager, Run: steps, Lenient: c.options.Lenient || c.history.ClientSide(),
		Drift: c.driftOptions(), Wait: c.waitOptions(),
	}
}

// target is for the commands that the job offers.
func (c *job) target() offer.Target { return c.deployer.Offer.In(c.history.Namespace) }

func (c *job) namespaceRef() object.Ref { return kube.Namespaces.Ref("", c.history.Namespace) }

// leave ends a job that has nothing to do. It writes only to clear a dead run's lock.
func (c *job) leave(ctx context.Context) (*Result, error) {
	result := c.unchanged(nil)
	if c.history.Lock == nil || c.options.DryRun != "" {
		return result, nil
	}
	return result, c.locked(ctx, func(context.Context, *store.Writer) error { return nil })
}

// needs lists the permissions for the steps and for the record.
func (c *job) needs(steps plan.Plan) []apply.Need {
	var needs []apply.Need
	need := func(ref object.Ref, verbs ...string) {
		for _, verb := range verbs {
			needs = append(needs, apply.Need{Verb: verb, Ref: ref})
		}
	}
	verbs := map[plan.Action][]string{
		plan.Create: {"create", "patch"}, plan.Update: {"patch"}, plan.Replace: {"create", "patch", "delete"}, plan.Delete: {"delete"},
	}
	for _, step := range steps {
		need(cmp.Or(step.Package, step.Running).Ref(), verbs[step.Action]...)
	}
	if !c.history.Tool.Foreign {
		need(kube.Secrets.Ref(c.history.Namespace, ""), "create", "update", "delete", "list")
	}
	return needs
}
