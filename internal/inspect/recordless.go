package inspect

import (
	"cmp"
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
	"hull.dev/hull/internal/sys/parallel"
)

// EachGroup is EachRelease for the tools that keep no record. It calls visit from several goroutines at once.
func (s *Session) EachGroup(
	ctx context.Context, groups []applied.Group, options drift.Options, lists *PodLists, visit func(Comparison),
) error {
	const atOnce = 4
	return parallel.Some(atOnce, groups, func(_ int, group applied.Group) error {
		c, err := s.ForRelease().gatherGroup(ctx, group, options, lists)
		if err != nil {
			return err
		}
		visit(c)
		return nil
	})
}

// gatherGroup reads a group's objects. The state of each is in its last-applied annotation. For
// one that has none, the state is only its name, which still tells whether it is missing.
func (s *Session) gatherGroup(ctx context.Context, group applied.Group, options drift.Options, lists *PodLists) (Comparison, error) {
	names := make([]object.Object, len(group.Refs))
	for i, ref := range group.Refs {
		names[i] = ref.Object()
	}
	live, err := s.readWithPods(ctx, lists, group.Tool, names)
	if err != nil {
		return Comparison{}, err
	}
	var views []drift.Views
	for _, v := range live.besideState(group.Refs, names, Scaled(live.Autoscalers)) {
		gone := !v.Running.Exists() && v.Unreadable == nil
		if _, listed := group.Inventory.Items[v.Ref().ID()]; gone && !listed {
			continue // It was deleted since it was seen, and no inventory says that it should exist.
		}
		views = append(views, memberViews(group, v))
	}
	for _, ref := range group.Others {
		item := group.Inventory.Items[ref.ID()]
		views = append(views, unappliedViews(ref, item.Verdict, item.Pending))
	}
	c := s.newComparison(views, s.recordlessOptions(group.Owner, options))
	c.noInventory = group.Tool != object.Kubectl && len(group.Inventory.Items) == 0
	c.accept(drift.PolicyOf(group.Inventory.IgnoreRules))
	return s.withPods(ctx, lists, c)
}

// memberViews completes the views of one of a group's objects, whose state is only its name so far.
func memberViews(group applied.Group, v drift.Views) drift.Views {
	ref := v.Ref()
	item, listed := group.Inventory.Items[ref.ID()]
	verdict := item.Verdict
	if !v.Running.Exists() {
		verdict = item.IfAbsent
	}
	isKnown := listed && v.Unreadable == nil
	if isKnown && !group.HasApplied(ref.ID(), v.Running) {
		return unappliedViews(ref, verdict, item.Pending)
	}
	v.Verdict = drift.Verdict{Ref: ref, Text: verdict, Pending: item.Pending}
	if state := applied.StateOf(v.Running, group.Tool); sameVersion(state, v.Running) {
		v.State = state
	} else {
		v.Stateless = true
	}
	return v
}

func unappliedViews(ref object.Ref, verdict string, pending bool) drift.Views {
	v := drift.Views{State: ref.Object(), Stateless: true, Unapplied: true}
	v.Verdict = drift.Verdict{Ref: ref, Text: verdict, Pending: pending}
	return v
}

// readWithPods is ReadLive, and lists the pods meanwhile.
func (s *Session) readWithPods(ctx context.Context, lists *PodLists, tool object.Tool, objects []object.Object) (live *Live, err error) {
	err = parallel.All(
		func() (err error) {
			live, err = s.ReadLive(ctx, tool, objects)
			return err
		},
		func() error { return s.ListPods(ctx, lists, objects) })
	return live, err
}

// gatherManifests compares manifests that have no release. The state of each object is
// its last-applied annotation. For one that has none, the manifest is assumed to be the state.
func (s *Session) gatherManifests(ctx context.Context, request DriftRequest) (Comparison, error) {
	owner := object.Owner{Tool: object.Kubectl, Namespace: request.Namespace, Name: request.Name}
	baseline := &release.Record{Release: &release.Release{Owner: owner}} // They render as for a release that is not installed.
	view, err := s.renderPackage(ctx, request, baseline)
	if err != nil {
		return Comparison{}, err
	}
	// The render can be finished only with the states, and reading those takes the namespaces. So place a copy first.
	placed := slices.Clone(view.Objects)
	if err := s.placePackage(ctx, placed, view, baseline); err != nil {
		return Comparison{}, err
	}
	live, err := s.readWithPods(ctx, request.Pods, owner.Tool, placed)
	if err != nil {
		return Comparison{}, err
	}
	var states []object.Object
	for _, o := range placed {
		if running := live.Running(o.Ref()); running.Exists() {
			s.LearnOwners(ctx, running)
			states = append(states, cmp.Or(lastApplied(running), running))
		}
	}
	if err := s.finishPackage(ctx, view, states, baseline); err != nil {
		return Comparison{}, err
	}

	assumed := live.besideState(object.Refs(view.Objects), view.Objects, Scaled(live.Autoscalers))
	views := view.markLocked(withPackage(assumed, view.Objects))
	for i, v := range views {
		if state := lastApplied(v.Running); sameVersion(state, v.Package) {
			views[i].State = withoutAddedAnnotations(state, v.Package)
		} else {
			views[i].Assumed = true
		}
	}
	c := s.newComparison(views, s.recordlessOptions(owner, request.Options))
	c.Uncompared = view.Uncompared
	baseline.Content.Objects = view.Objects
	c.baseline = baseline
	return s.withPods(ctx, request.Pods, c)
}

// sameVersion reports whether there is a state, and it has the API version of what it is to be compared with.
func sameVersion(state, other object.Object) bool {
	return state.Exists() && state.APIVersion() == other.APIVersion()
}

// lastApplied returns the state of an object, whichever tool with no record applied it, or the zero Object.
func lastApplied(running object.Object) object.Object {
	seen, _ := applied.See(running)
	return applied.StateOf(running, seen.Owner.Tool)
}

// withoutAddedAnnotations takes out the empty map of annotations that kubectl adds to its copy of a manifest.
func withoutAddedAnnotations(state, manifest object.Object) object.Object {
	if state.Get("metadata", "annotations").IsZero() && manifest.Get("metadata", "annotations").IsZero() {
		return state.Set(manifest.Get("metadata", "annotations"), "metadata", "annotations")
	}
	return state
}
