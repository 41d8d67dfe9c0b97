package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
)

// This file is about what a reconcile cannot put right by writing objects: a pod that was edited, and one that holds an older value.

// restartManager is no installer, so that no later apply removes the annotation, and rolls the pods again for that.
var restartManager = object.Tool{Name: "hull-restart"}

// restarts is what a reconcile did about the pods.
type restarts struct {
	done, left []drift.Restart
	// rolling are the workloads that were restarted, as the server stored them.
	rolling []object.Object
	// unchecked says why some pods are not known, or is empty.
	unchecked string
}

// handlePods finds the workloads that need a restart after the journal's writes, and restarts them if it may.
func handlePods(ctx context.Context, r *Run, p repair, j *Journal, mayRestart bool) (restarts, error) {
	if p.History.Tool.Recordless {
		return restarts{}, nil // The repair has one object alone; see restartApplied.
	}
	options := r.driftOptions(p.Change)
	views, replaced, predicted := viewsAfter(p, j, options)
	record, head := *p.History.deployed, *p.History.Release
	head.Overwrites = slices.Concat(head.Overwrites, p.overwrites, overwritesOf(ctx, r, p.pods, predicted, record.Revision.Number))
	record.Release = &head
	unchecked, err := r.CheckPods(ctx, p.pods, &record, views)
	if err != nil {
		return restarts{}, err
	}
	hasToSelectPod := len(options.Only) > 0 && !p.selectsObject
	if hasToSelectPod && !options.Only.CoversAny(views) {
		selectors := document.Printable(strings.Join(options.Only.Strings(), ", "))
		return restarts{}, fmt.Errorf("release %s has no object for %s", head.Name, selectors)
	}
	for i, v := range views {
		views[i].Pods = slices.DeleteFunc(v.Pods, func(pod pods.Checked) bool {
			return replaced[v.Ref().ID()] && pods.WhyNoRollout(v.Running, pod.Name) == ""
		})
	}

	found := drift.ComparePods(views, options)
	did, err := restartEach(ctx, r, p.Options, found.ToRestart, func(drift.Restart) bool { return mayRestart })
	did.unchecked = unchecked
	for _, addition := range found.Additions {
		isReplaced := slices.ContainsFunc(did.done, func(one drift.Restart) bool { return one.Ref == *addition.Workload })
		if !options.Strict && !isReplaced {
			r.Advise(inspect.EphemeralStays, "The ephemeral container in %s stays", addition.Ref)
		}
	}
	return did, err
}

// viewsAfter returns the views of the repair's objects as its writes have left them or, in a dry run, would. Replaced has the workloads
// whose pods those writes replace anyway, and predicted the writes to ConfigMaps and Secrets that a dry run would make.
func viewsAfter(p repair, j *Journal, options drift.Options) (views []drift.Views, replaced map[object.ID]bool, predicted []pods.Write) {
	replaced = map[object.ID]bool{}
	views = slices.Clone(p.views)
	for i, v := range views {
		id := v.Ref().ID()
		step := j.Steps.Find(id)
		if step == nil || !step.Writes() {
			continue
		}
		switch {
		case pods.IsWorkload(id):
			// The server's answer would look like a rollout under way, since its controller has not seen it yet.
			after, newTemplate := withoutDrift(v, options)
			if template := j.answer(step).Get("spec", "template"); template != nil {
				after = after.Set(template, "spec", "template")
			}
			views[i].Running = after
			// A rollout that is put back returns to the pods that it has not replaced yet.
			rollsAll := newTemplate && !pods.IsRolling(v.Running)
			replaced[id] = rollsAll || step.Action == plan.Replace
		case !pods.IsConfig(id):
		case p.Options.isDryRun():
			views[i].Running, _ = withoutDrift(v, options)
			predicted = append(predicted, pods.Predicted(v.State, v.Running, views[i].Running))
		default:
			views[i].Running = j.answer(step)
		}
	}
	return views, replaced, predicted
}

// withoutDrift returns a running object with the drift undone that is outside its lists, and reports whether any is in a pod template.
func withoutDrift(v drift.Views, options drift.Options) (after object.Object, inTemplate bool) {
	if !v.Running.Exists() {
		return v.Running, false
	}
	e := drift.Examine(v, options)
	changes := e.Drift()
	if options.Strict {
		changes = append(changes, e.AddedByHand()...)
	}
	after = v.Running
	for _, change := range changes {
		inTemplate = inTemplate || change.Path.HasPrefix("spec", "template")
		var keys []string
		for _, step := range change.Path {
			keys = append(keys, step.Key)
		}
		if change.Path.Is(keys...) {
			after = after.Set(change.Old, keys...)
		}
	}
	return after, inTemplate
}

// restartEach restarts the allowed workloads if the options say so, and leaves those that no rollout would put right.
func restartEach(ctx context.Context, r *Run, options Options, all []drift.Restart, allowed func(drift.Restart) bool) (restarts, error) {
	var did restarts
	var errs []error
	for _, one := range all {
		wanted := options.Restart && allowed(one)
		if !wanted || one.Blocked != "" {
			did.left = append(did.left, one)
			continue
		}
		rolling, err := restart(ctx, r.Client, one.Ref, options.DryRun)
		if err != nil {
			errs = append(errs, fmt.Errorf("restart %s: %w", one.Ref, err))
			did.left = append(did.left, one)
			continue
		}
		did.done = append(did.done, one)
		did.rolling = append(did.rolling, rolling)
	}
	return did, errors.Join(errs...)
}

// restart sets the annotation that kubectl rollout restart does, so that the workload replaces its pods by its own strategy.
func restart(ctx context.Context, client *kube.Client, ref object.Ref, dryRun DryRun) (object.Object, error) {
	running, err := client.Get(ctx, ref)
	if err != nil || dryRun == ClientDryRun {
		return running, err
	}
	// With whole seconds, a restart right after another would change nothing.
	now := document.NewString(time.Now().UTC().Format(time.RFC3339Nano))
	const annotations = "/spec/template/metadata/annotations"
	assignment := kube.Assignment{Pointer: annotations + diff.Pointer(drift.RestartedAt), Value: now}
	if running.Get("spec", "template", "metadata", "annotations") == nil {
		assignment = kube.Assignment{Pointer: annotations, Value: document.NewMap().With(drift.RestartedAt, now)}
	}
	return client.Patch(ctx, ref, []kube.Assignment{assignment}, kube.WriteOptions{Manager: restartManager, DryRun: dryRun != ""})
}

// withRestarted returns the steps to wait for, with one for each restarted workload. It puts the server's answers into the journal.
func (did restarts) withRestarted(steps plan.Plan, j *Journal) plan.Plan {
	for _, o := range did.rolling {
		steps = steps.Where(func(s *plan.Step) bool { return s.Ref.ID() != o.ID() })
		steps = append(steps, &plan.Step{Action: plan.Update, Ref: o.Ref(), Views: drift.Views{Package: o, Running: o}})
		if j.Written == nil {
			j.Written = map[object.ID]apply.Written{}
		}
		j.Written[o.ID()] = apply.Written{Answer: o}
	}
	return steps
}

// addTo completes a result.
func (did restarts) addTo(result *Result, options Options) *Result {
	result.Restarted, result.NeedsRestart, result.PodsUnchecked = did.done, did.left, did.unchecked
	result.Changed = result.Changed || len(did.done) > 0
	if len(did.rollable()) > 0 && !options.Restart {
		words := slices.Concat([]string{"reconcile", result.Name}, options.RepeatFlags(), []string{"--restart"})
		result.RestartLine = result.Target.Line("hull", words...)
	}
	return result
}

// rollable names the workloads that were left, and that a restart would put right.
func (did restarts) rollable() (refs []object.Ref) {
	for _, one := range did.left {
		if one.Blocked == "" {
			refs = append(refs, one.Ref)
		}
	}
	return refs
}

// RepeatFlags returns the flags that make another reconcile select the same drift.
func (o Options) RepeatFlags() []string {
	return slices.Concat(o.Drift.IgnoreFlags(), offer.Switch("--strict", o.Drift.Strict),
		offer.Flag("--human-manager", o.Drift.HumanManagers...), offer.Flag("--only", o.Drift.Only.Strings()...))
}

// restartApplied is handlePods for a tool that keeps no record, after its objects were put back.
// It restarts a workload only if the user has named it, one of its pods, or what it holds an older value of.
func (d *Deployer) restartApplied(ctx context.Context, group applied.Group, options Options, lists *inspect.PodLists) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *Run) (*Result, error) {
		var found drift.Release
		err := r.EachGroup(ctx, []applied.Group{group}, options.Drift, lists, func(c inspect.Comparison) { found = c.Findings() })
		if err != nil {
			return nil, err
		}
		did, err := restartEach(ctx, r, options, found.ToRestart, func(one drift.Restart) bool { return one.NamedBy(options.Drift.Only) })
		head := &release.Release{Owner: group.Owner}
		record := &release.Record{Release: head}
		c := onDeployed(release.Reconcile, &History{Release: head, deployed: record, newest: record}, options)
		if !options.isDryRun() && len(did.rolling) > 0 {
			j := newJournal(c)
			waitErr := awaitReady(ctx, r, c, j, did.withRestarted(nil, j))
			err = errors.Join(err, waitErr)
		}
		result := did.addTo(unchangedResult(r, c, nil), options)
		if left := did.rollable(); len(left) > 0 { // There is no release to name. A command has one namespace.
			words := []string{"reconcile"}
			for _, ref := range left {
				if ref.Namespace == left[0].Namespace {
					words = append(words, "--only", ref.String())
				}
			}
			result.RestartLine = d.Offer.In(left[0].Namespace).Line("hull", append(words, "--restart")...)
		}
		return result, err
	})
}
