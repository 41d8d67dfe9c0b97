package deploy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
)

// This file tells whether a saved plan would still do what its reviewers saw.

// StaleError means that a saved plan no longer says what would happen.
type StaleError struct {
	Reason string
}

func (e *StaleError) Error() string { return "the plan is stale: " + e.Reason }

func checkCluster(ctx context.Context, r *Run, saved *SavedPlan) error {
	cluster, err := identifyCluster(ctx, r)
	if err == nil && !cluster.is(saved.Cluster) {
		return &StaleError{"it was made for another cluster, at " + saved.Cluster.Server}
	}
	return err
}

// checkBase refuses a release that has had another revision since. An adoption makes none, and only gives the content its ID.
func checkBase(h *History, saved *SavedPlan) error {
	newest := h.NextNumber() - 1
	onlyAdopted := h.Adopted == newest && saved.Base == fmt.Sprintf("%d/", newest)
	if h.base() == saved.Base || onlyAdopted {
		return nil
	}
	return &StaleError{fmt.Sprintf("release %s has changed since, and is now at revision %d", h.Name, newest)}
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
	if c.Options.Saved == nil {
		return nil
	}
	approved := c.Options.Saved.Shown
	steps, expected := c.Steps, slices.Sorted(maps.Keys(approved))
	if c.Options.SavedIsChecked {
		steps, expected = c.Steps.Only(plan.Delete, plan.Replace), nil
	}
	current := stepDigests(steps, r.driftOptions(c))
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(current)), expected) {
		if current[key] != approved[key] {
			parts := strings.Split(key+"///", "/") // The file may have been edited, and a key cut short.
			kind, name := parts[1], parts[3]
			return &StaleError{fmt.Sprintf("%s/%s has changed in the cluster since", kind, name)}
		}
	}
	return nil
}

// checkSavedUninstall refuses an uninstall that is not the one which a saved plan showed.
func checkSavedUninstall(ctx context.Context, r *Run, c Change) error {
	saved := c.Options.Saved
	if saved == nil {
		return nil
	}
	return cmp.Or(checkCluster(ctx, r, saved), checkBase(c.History, saved), checkApproved(r, c))
}
