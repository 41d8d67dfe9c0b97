package deploy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
)

// This file saves a plan, and applies it later provided that it would still do what its reviewers saw.

// ErrRequiredAbsent refuses to save a plan that would have to install another release first.
var ErrRequiredAbsent = errors.New("a saved plan cannot install or change the releases that a package requires")

// StaleError means that a saved plan no longer says what would happen.
type StaleError struct {
	Reason string
}

func (e *StaleError) Error() string { return "the plan is stale: " + e.Reason }

func savePlan(ctx context.Context, r *Run, c Change) (*SavedPlan, error) {
	if len(c.Required) > 0 {
		return nil, ErrRequiredAbsent
	}
	cluster, err := identifyCluster(ctx, r)
	o := c.Options
	saved := &SavedPlan{
		Format: PlanFormat, Cluster: cluster, Namespace: c.History.Namespace, Name: c.History.Name, Base: c.History.base(),
		Changed: !c.KeepsRevision, Package: c.Package, Content: c.Content, Shown: stepDigests(c.Steps, r.driftOptions(c)),
		CreateNamespace: o.CreateNamespace, TakeOwnership: o.TakeOwnership, ForceReplace: o.ForceReplace, DeleteData: o.DeleteData,
		Ignore: o.Drift.Ignore.Strings(), Policy: o.Drift.Policy.Text(), Health: r.deployer.Health.List(),
	}
	saveBundle(r, c, saved)
	return saved, err
}

// Apply carries out a saved plan. It plans again from the saved content, and goes on only if that gives the same steps.
// It waits by the health rules that the plan was made with, unless the Deployer has some of its own.
func (d *Deployer) Apply(ctx context.Context, saved *SavedPlan, options Options) (*Result, error) {
	options, err := withSavedOptions(options, saved)
	if err != nil {
		return nil, err
	}
	withRules := *d
	if len(d.Health.List()) == 0 {
		withRules.Health, err = ready.NewRules(saved.Health)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan's policy: %w", err)
	}
	return performDespiteLoss(ctx, &withRules, func(ctx context.Context, r *Run) (*Result, error) {
		saved.Content.Teach(r.Masker)
		cluster, err := identifyCluster(ctx, r)
		if err != nil {
			return nil, err
		}
		if !cluster.is(saved.Cluster) {
			return nil, &StaleError{"it was made for another cluster, at " + saved.Cluster.Server}
		}
		h, err := openToChange(ctx, r, inspect.Target{Namespace: saved.Namespace, Name: saved.Name}, options)
		if err != nil {
			return nil, err
		}
		if h.base() != saved.Base {
			return nil, &StaleError{fmt.Sprintf("release %s has changed since, and is now at revision %d", h.Name, h.NextNumber()-1)}
		}

		c := withSavedBundle(installOrUpgrade(h, saved.Package, saved.Content, options), saved)
		c.approved = saved.Shown
		r.Client.Expect(slices.Concat(c.Content.HookObjects(), c.Content.CRDs, c.Content.Objects))
		if saved.Changed {
			if c, err = planSteps(ctx, r, c, plan.Make); err != nil {
				return nil, err
			}
			return makeRevision(ctx, r, c)
		}
		if c, err = planSteps(ctx, r, c, plan.Repair); err != nil {
			return nil, err
		}
		if err := checkApproved(r, c); err != nil {
			return nil, err
		}
		return keepRevision(ctx, r, c)
	})
}

// withSavedOptions takes the options that shape the steps from the plan, and leaves those about waiting to the caller.
func withSavedOptions(options Options, saved *SavedPlan) (_ Options, err error) {
	options.CreateNamespace = saved.CreateNamespace
	options.TakeOwnership = saved.TakeOwnership
	options.ForceReplace = saved.ForceReplace
	options.DeleteData = saved.DeleteData
	if options.Drift.Ignore, err = drift.ParseSelectors(saved.Ignore...); err != nil {
		return Options{}, err
	}
	policy, err := drift.ParsePolicy("the plan's policy", []byte(saved.Policy))
	if err != nil {
		return Options{}, err
	}
	options.Drift.Policy, _ = policy.On(time.Now())
	return options, nil
}

func identifyCluster(ctx context.Context, r *Run) (Cluster, error) {
	system, err := r.Client.Get(ctx, kube.Namespaces.Ref("", "kube-system"))
	if apierrors.IsForbidden(err) {
		err = nil
	}
	return Cluster{r.Client.Host(), system.UID()}, err
}

// base identifies the newest revision and its content, for SavedPlan.Base.
func (h *History) base() string {
	if h.Newest() == nil {
		return ""
	}
	return fmt.Sprintf("%d/%s", h.Newest().Number, h.Newest().Content.ID)
}

// stepDigests returns a digest for each object that a plan shows. It covers the action, the old and new value of
// each field, and the UID of an object that is to be deleted. The digests are stored, so what they cover is fixed.
func stepDigests(steps plan.Plan, options drift.Options) map[string]string {
	uids := map[object.ID]string{}
	for _, step := range steps.Only(plan.Delete, plan.Replace) {
		uids[step.Ref.ID()] = step.Running.UID()
	}
	options.Masker = &mask.Masker{ShowSecrets: true} // A changed secret makes the plan stale too.
	var p plan.Preview
	p.Describe(steps.Where(func(s *plan.Step) bool { return !s.ListedOnly }), options, nil, noSources)

	digests := map[string]string{}
	for _, resource := range p.Resources {
		id := resource.ID()
		hash := sha256.New()
		fmt.Fprintln(hash, resource.Action, uids[id])
		for _, f := range resource.Fields {
			fmt.Fprintf(hash, "%q %s %s\n", f.Path, f.From, f.To)
		}
		key := strings.Join([]string{id.Group, id.Kind, id.Namespace, id.Name}, "/")
		digests[key] = fmt.Sprintf("%x", hash.Sum(nil))
	}
	return digests
}

// checkApproved refuses a change from a saved plan if its steps are no longer those that the plan showed.
func checkApproved(r *Run, c Change) error {
	if c.approved == nil {
		return nil
	}
	current := stepDigests(c.Steps, r.driftOptions(c))
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(current)), slices.Sorted(maps.Keys(c.approved))) {
		if current[key] != c.approved[key] {
			parts := strings.Split(key+"///", "/") // The file may have been edited, and a key cut short.
			kind, name := parts[1], parts[3]
			return &StaleError{fmt.Sprintf("%s/%s has changed in the cluster since", kind, name)}
		}
	}
	return nil
}
