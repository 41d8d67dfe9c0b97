package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// This file reads the cluster into a plan.Situation, from which the plan then follows without a request.

// readRelease reads all objects that the release has or is to have. It also returns the objects of earlier hooks that are still there.
func readRelease(ctx context.Context, r *Run, c Change) (plan.Situation, []release.InventoryEntry, error) {
	hooks := c.History.hookInventory()
	situation, err := readSituation(ctx, r, c, c.Content, c.History.objectInventory(), refsOf(hooks)...)
	if err != nil {
		return plan.Situation{}, nil, err
	}
	isGone := func(entry release.InventoryEntry) bool {
		v := situation.Views[entry.ID()]
		return !v.Running.Exists() && v.Unreadable == nil
	}
	return situation, slices.DeleteFunc(hooks, isGone), nil
}

// readSituation reads the wanted objects, those of the inventory, and any others that the caller needs views of.
// The plan will apply the first, and prune those of the inventory that are not among them.
func readSituation(
	ctx context.Context, r *Run, c Change, wanted release.Content, inventory []release.InventoryEntry, others ...object.Ref,
) (plan.Situation, error) {
	state := c.History.deployed
	if c.Action == release.Uninstall {
		state = c.History.latest()
	}
	objects := slices.Concat(wanted.CRDs, wanted.Objects)
	for _, entry := range inventory {
		others = append(others, entry.KeptFor...)
	}
	refs := append(refsOf(inventory), others...)
	live, err := r.ReadLive(ctx, c.History.Tool, slices.Concat(objects, state.Content.Objects), refs...)
	if err != nil {
		return plan.Situation{}, err
	}

	// A Secret's annotation may name PVCs that the record does not: an earlier uninstall kept it for them. Read those too.
	if recalled, grew := recallPVCs(inventory, live.Running); grew {
		return readSituation(ctx, r, c, wanted, recalled, others...)
	}
	noteUnservedKinds(ctx, r, inventory)

	scaled := inspect.Scaled(autoscalersAfter(live.Autoscalers, inventory, objects))
	views := live.Views(slices.Concat(object.Refs(objects), refs), state, scaled)
	outdated := slices.ContainsFunc(slices.Collect(maps.Values(views)), drift.Views.Outdates)
	if outdated {
		if err := r.NoteInventories(ctx, views); err != nil {
			return plan.Situation{}, err
		}
	}
	for _, v := range views {
		r.Masker.LearnDocuments(v.Running.Node)
	}

	situation := plan.Situation{
		Owner:         c.History.Marks(),
		Action:        c.Action,
		Objects:       wanted.Objects,
		CRDs:          wanted.CRDs,
		Hooks:         wanted.HookObjects(),
		Inventory:     inventory,
		Views:         views,
		HookPVCs:      droppedHookPVCs(state.Content, slices.Concat(objects, c.Content.HookObjects()), views),
		Chart:         c.Package.Chart,
		Downgrade:     isOlder(c.Package, state.Revision.Package),
		Rewrite:       c.History.needsRewrite(),
		TakeOwnership: c.Options.TakeOwnership,
		Handover:      c.Options.Handover,
		Outdated:      outdated,
		DeleteData:    c.Options.DeleteData,
		Drift:         r.driftOptions(c),
		Target:        r.deployer.Offer,
	}
	situation.DroppedStatefulSets, err = droppedStatefulSets(ctx, r, c.History, situation)
	return situation, err
}

// recallPVCs ties each Secret of the inventory to the PVCs that its annotation names, and reports whether that adds any.
func recallPVCs(inventory []release.InventoryEntry, running func(object.Ref) object.Object) (_ []release.InventoryEntry, grew bool) {
	recalled := make([]release.InventoryEntry, len(inventory))
	for i, entry := range inventory {
		recalled[i] = plan.WithAnnotatedPVCs(entry, running(entry.Ref))
		if len(recalled[i].KeptFor) != len(entry.KeptFor) {
			grew = true
		}
	}
	return recalled, grew
}

// noteUnservedKinds tells the user of the inventory's objects whose CRD has been removed.
func noteUnservedKinds(ctx context.Context, r *Run, inventory []release.InventoryEntry) {
	for _, entry := range inventory {
		_, err := r.Client.Resolve(ctx, entry.APIVersion, entry.Kind)
		if isUnknownKind(err) && !entry.Hook {
			r.Note("%s counts as gone: %v.", entry.Ref, err)
		}
	}
}

// isUnknownKind reports whether the error is for a kind that the cluster serves in no version at all.
func isUnknownKind(err error) bool {
	missing, ok := errors.AsType[*kube.NotServedError](err)
	return ok && missing.Instead == nil
}

// autoscalersAfter returns the autoscalers that there will be after the change, since those decide whose replicas hull leaves alone.
func autoscalersAfter(
	running map[object.ID]object.Object, inventory []release.InventoryEntry, wanted []object.Object,
) map[object.ID]object.Object {
	autoscalers := map[object.ID]object.Object{}
	maps.Copy(autoscalers, running)
	for _, entry := range inventory {
		delete(autoscalers, entry.ID())
		// An HPA also goes with the object that owns it, such as KEDA's ScaledObject.
		maps.DeleteFunc(autoscalers, func(_ object.ID, hpa object.Object) bool {
			owned := hpa.Namespace() == entry.Namespace && hpa.OwnedBy(entry.Object())
			return owned && !slices.Contains(object.Refs(wanted), entry.Ref)
		})
	}
	for _, o := range wanted {
		if object.Autoscaler.Is(o) {
			autoscalers[o.ID()] = o
		}
	}
	return autoscalers
}

// droppedHookPVCs returns the running PVCs that the state's hooks made, and that the package no longer has.
func droppedHookPVCs(state release.Content, wanted []object.Object, views map[object.ID]drift.Views) []object.Object {
	var pvcs []object.Object
	for _, o := range state.HookObjects() {
		running := views[o.ID()].Running
		if object.PersistentVolumeClaim.Is(running) && !slices.Contains(object.Refs(wanted), o.Ref()) {
			pvcs = append(pvcs, running)
		}
	}
	return pvcs
}

// isOlder reports whether pkg is an earlier version of the same package.
func isOlder(pkg, than release.Package) bool {
	version, err := semver.NewVersion(pkg.Version)
	other, otherErr := semver.NewVersion(than.Version)
	if err != nil || otherErr != nil {
		return false
	}
	return pkg.Name == than.Name && version.LessThan(other)
}

// droppedStatefulSets returns the StatefulSets that the package no longer has, each with the PVCs of its volumeClaimTemplates.
// A set that has been deleted already is known by its recorded manifest, since its PVCs may still be there.
func droppedStatefulSets(ctx context.Context, r *Run, h *History, s plan.Situation) ([]plan.DroppedStatefulSet, error) {
	var sets []plan.DroppedStatefulSet
	pvcsIn := map[string][]object.Object{} // By namespace.
	for _, entry := range s.Inventory {
		id := entry.ID()
		isSet := func(o object.Object) bool { return o.ID() == id }
		if id.GroupKind != object.StatefulSet || slices.ContainsFunc(slices.Concat(s.Objects, s.Hooks), isSet) {
			continue
		}
		v := s.Views[id]
		set := plan.DroppedStatefulSet{Object: cmp.Or(v.Running, v.State, object.Index(h.newest.Content.Objects)[id])}
		if set.Get("spec", "volumeClaimTemplates").IsZero() {
			continue
		}
		if pvcsIn[entry.Namespace] == nil {
			pvcs, err := r.Client.List(ctx, kube.PVCs, kube.Query{Namespace: entry.Namespace})
			set.Unlisted = apierrors.IsForbidden(err)
			if err != nil && !set.Unlisted {
				return nil, fmt.Errorf("list the PVCs of %s: %w", entry.Ref, err)
			}
			pvcsIn[entry.Namespace] = pvcs
		}
		set.PVCs = object.PVCsOf(set.Object, pvcsIn[entry.Namespace])
		sets = append(sets, set)
	}
	return sets, nil
}
