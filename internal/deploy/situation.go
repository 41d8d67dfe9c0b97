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

// situation reads what is wanted, what is held and some others, for a plan to be made from.
func (c *rollout) situation(
	ctx context.Context, wanted release.Content, holdings []release.Holding, others ...object.Ref,
) (plan.Situation, error) {
	state := c.history.deployed
	if c.action == release.Uninstall {
		state = c.history.latest()
	}
	objects := slices.Concat(wanted.CRDs, wanted.Objects)
	refs := refsOf(holdings)
	for _, held := range holdings {
		others = append(others, held.KeptFor...)
	}
	refs = append(refs, others...)
	live, err := c.ReadLive(ctx, c.history.Tool, slices.Concat(objects, state.Content.Objects), refs...)
	if err != nil {
		return plan.Situation{}, err
	}

	// A Secret may have been kept by an uninstall whose record is gone.
	recalled := slices.Clone(holdings)
	for i, held := range holdings {
		recalled[i] = plan.Recall(held, live.Running(held.Ref))
	}
	if !slices.EqualFunc(recalled, holdings, func(a, b release.Holding) bool { return len(a.KeptFor) == len(b.KeptFor) }) {
		return c.situation(ctx, wanted, recalled, others...)
	}

	// It is the autoscalers after the change that have a say in it.
	autoscalers := maps.Clone(live.Autoscalers)
	for _, held := range holdings {
		delete(autoscalers, held.ID())
		maps.DeleteFunc(autoscalers, func(_ object.ID, hpa object.Object) bool {
			return hpa.Namespace() == held.Namespace && hpa.OwnedBy(held.Object()) && !slices.Contains(object.Refs(objects), held.Ref)
		})
		if _, err := c.Client.Resolve(ctx, held.APIVersion, held.Kind); isGone(err) && !held.Hook {
			c.Note("%s counts as gone: %v.", held.Ref, err)
		}
	}
	for _, o := range objects {
		if object.Autoscaler.Is(o) {
			autoscalers[o.ID()] = o
		}
	}
	situation := plan.Situation{
		Owner: c.history.Marks(), Action: c.action,
		Objects: wanted.Objects, CRDs: wanted.CRDs, Hooks: wanted.HookObjects(), Holdings: holdings,
		Views: live.Views(slices.Concat(object.Refs(objects), refs), state, inspect.Scaled(autoscalers)),
		Chart: c.pkg.Chart, Downgrade: isOlder(c.pkg, state.Revision.Package),
		Rewrite:       c.history.needsRewrite(),
		TakeOwnership: c.options.TakeOwnership, DeleteData: c.options.DeleteData, Drift: c.driftOptions(), Target: c.deployer.Offer,
		Claimed: c.options.Claimed,
	}
	situation.Outdated = slices.ContainsFunc(slices.Collect(maps.Values(situation.Views)), drift.Views.Outdates)
	if situation.Outdated {
		if err := c.NoteListed(ctx, situation.Views); err != nil {
			return plan.Situation{}, err
		}
	}
	for _, o := range state.Content.HookObjects() {
		claim := situation.Views[o.ID()].Running
		dropped := object.PersistentVolumeClaim.Is(claim) &&
			!slices.Contains(object.Refs(slices.Concat(objects, c.content.HookObjects())), o.Ref())
		if dropped {
			situation.HookClaims = append(situation.HookClaims, claim)
		}
	}
	for _, v := range situation.Views {
		c.Masker.LearnDocuments(v.Running.Node)
	}
	situation.Sets, err = c.leavingSets(ctx, situation)
	return situation, err
}

func isOlder(pkg, than release.Package) bool {
	version, err := semver.NewVersion(pkg.Version)
	other, otherErr := semver.NewVersion(than.Version)
	return err == nil && otherErr == nil && pkg.Name == than.Name && version.LessThan(other)
}

// leavingSets finds the claims of the StatefulSets that are not wanted. A set that is gone already is known by its manifest.
func (c *rollout) leavingSets(ctx context.Context, s plan.Situation) ([]plan.Set, error) {
	var sets []plan.Set
	listed := map[string][]object.Object{}
	for _, held := range s.Holdings {
		isHeld := func(o object.Object) bool { return o.ID() == held.ID() }
		if held.ID().GroupKind != object.StatefulSet || slices.ContainsFunc(slices.Concat(s.Objects, s.Hooks), isHeld) {
			continue
		}
		v := s.Views[held.ID()]
		set := plan.Set{Object: cmp.Or(v.Running, v.State, object.Index(c.history.newest.Content.Objects)[held.ID()])}
		if set.Get("spec", "volumeClaimTemplates").IsZero() {
			continue
		}
		if listed[held.Namespace] == nil {
			var err error
			listed[held.Namespace], err = c.Client.List(ctx, kube.Claims, kube.Query{Namespace: held.Namespace})
			if set.Unlisted = apierrors.IsForbidden(err); err != nil && !set.Unlisted {
				return nil, fmt.Errorf("list the claims of %s: %w", held.Ref, err)
			}
		}
		set.Claims = object.ClaimsOf(set.Object, listed[held.Namespace])
		sets = append(sets, set)
	}
	return sets, nil
}

// isGone reports whether a kind is served in no version at all.
func isGone(err error) bool {
	missing, ok := errors.AsType[*kube.NotServedError](err)
	return ok && missing.Instead == nil
}
