package deploy

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// This file describes a plan to engine/risk, and object_risks_read.go reads what that needs beyond the plan.

// objectRisks returns the risks that follow from a change's objects. It makes no request for a change that writes nothing.
func objectRisks(ctx context.Context, r *Run, c Change, dryRuns apply.DryRunResults) risk.Report {
	report := removedAPIs(ctx, r, c)
	if c.KeepsRevision {
		return report
	}
	s := situationOfRisks(ctx, r, c, slices.Concat(stepChanges(r, c, dryRuns), hookChanges(c)))
	report.Add(s.Assess())
	report.Add(s.CRDData(listerOf(ctx, r)))
	return report
}

// uninstallRisks returns what an uninstall would destroy, ready to be shown.
func uninstallRisks(ctx context.Context, r *Run, c Change) risk.Report {
	report := situationOfRisks(ctx, r, c, stepChanges(r, c, apply.DryRunResults{})).Assess()
	// The pods go too, so the end of a network policy lays nothing open.
	report.Risks = slices.DeleteFunc(report.Risks, func(found risk.Risk) bool { return found.Kind != risk.Destroy })
	return report.Finished(c.History.Owner, c.Options.Risks.Policy, r.Masker)
}

// stepChanges says what becomes of each object that has a step.
func stepChanges(r *Run, c Change, dryRuns apply.DryRunResults) []risk.Change {
	options := r.driftOptions(c)
	var changes []risk.Change
	for _, step := range c.Steps {
		change := risk.Change{Old: step.Running, New: step.Running, Recorded: step.State, Hook: step.Hook(), DeletesPVCs: step.DeletesPVCs}
		switch {
		case step.Action == plan.Delete:
			change.New = object.Object{}
		case step.Writes():
			change.New, _ = drift.ExamineWrite(step.Views, options).WithValuesLeftAlone()
			change.Accepted = dryRuns.Passed[step.Ref.ID()]
			change.Replaced = step.Action == plan.Replace
		}
		// A Job that has cleaned itself up only runs again.
		if step.Writes() && step.Expired() {
			change.Old, change.Accepted = step.State, true
		}
		for _, refusal := range dryRuns.Refusals {
			if refusal.Step.Ref == step.Ref && refusal.ServerError.Cause == plan.Immutable {
				change.Immutable, change.Fields = true, refusal.Fields()
			}
		}
		if step.Action == plan.Delete {
			change.Generated = holdsRandomValues(step.State, c.History.deployed.Content)
		}
		if change.Old.Exists() || change.New.Exists() {
			changes = append(changes, change)
		}
	}
	return changes
}

// hookChanges compares the hooks with the recorded ones, since their objects are mostly gone once they have run.
func hookChanges(c Change) []risk.Change {
	if c.Options.NoHooks {
		return nil
	}
	hasStep := func(o object.Object) bool { return c.Steps.Find(o.ID()) != nil }
	deployed := c.History.deployed.Content
	recorded, next := object.Index(deployed.AllObjects()), object.Index(c.Content.HookObjects())
	var changes []risk.Change
	for _, o := range slices.DeleteFunc(object.Distinct(c.Content.HookObjects()), hasStep) {
		changes = append(changes, risk.Change{Old: recorded[o.ID()], Recorded: recorded[o.ID()], New: o, Hook: true})
	}
	for _, o := range slices.DeleteFunc(object.Distinct(deployed.HookObjects()), hasStep) {
		if !next[o.ID()].Exists() {
			changes = append(changes, risk.Change{Old: o, Recorded: o, Hook: true})
		}
	}
	return changes
}

// holdsRandomValues reports whether a recorded Secret has a random value.
// A package's record names the object in the key of each such value, and a chart's has a probe of the object.
func holdsRandomValues(secret object.Object, content release.Content) bool {
	if !object.Secret.Is(secret) {
		return false
	}
	for key := range content.Generated {
		if strings.Contains(key, `"Secret"`) && strings.Contains(key, strconv.Quote(secret.Name())) {
			return true
		}
	}
	isItsProbe := func(probe object.Object) bool { return object.Secret.Is(probe) && probe.Name() == secret.Name() }
	return slices.ContainsFunc(content.Probes, isItsProbe)
}

// removedAPIs finds the objects that this cluster, or the Kubernetes of the options, does not serve. Each has one risk at most.
func removedAPIs(ctx context.Context, r *Run, c Change) risk.Report {
	own := slices.Concat(c.Content.CRDs, c.Content.Objects)
	all := slices.Concat(own, c.Content.HookObjects())
	var here risk.Report
	for i, o := range all {
		missing := notServed(ctx, r, o)
		if missing == nil || isAbout(here, risk.RemovedAPI, o.Ref()) {
			continue
		}
		// An operator may register a hook's kind during the run.
		mayCome := i >= len(own) && !risk.IsBuiltin(o.Ref())
		switch {
		case missing.Instead != nil:
			here.Risks = append(here.Risks, risk.NotServed(o.Ref(), missing.Instead.APIVersion))
		case !mayCome:
			here.Risks = append(here.Risks, risk.NotServed(o.Ref(), ""))
		}
	}
	report := risk.RemovedAPIs(all, c.Options.Risks.KubeVersion)
	report.Risks = slices.DeleteFunc(report.Risks, func(found risk.Risk) bool { return isAbout(here, found.Kind, found.Object) })
	report.Add(here)
	return report
}

// notServed returns nil unless the cluster is sure to lack the object's API version. [placeContent] has cached the answer.
func notServed(ctx context.Context, r *Run, o object.Object) *kube.NotServedError {
	_, err := r.Client.Resolve(ctx, o.APIVersion(), o.Kind())
	missing, _ := errors.AsType[*kube.NotServedError](err)
	return missing
}

func isAbout(report risk.Report, kind risk.Kind, ref object.Ref) bool {
	return slices.ContainsFunc(report.Risks, func(found risk.Risk) bool { return found.Kind == kind && found.Object == ref })
}

// refusedFor returns the kinds of risk that explain the refusals, or nil if one of those has another cause.
func refusedFor(refusals []*apply.Refusal, report risk.Report) []risk.Kind {
	var kinds []risk.Kind
	for _, refusal := range refusals {
		kind := kindOfRefusal(refusal)
		if !isAbout(report, kind, refusal.Step.Ref) {
			return nil
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// kindOfRefusal returns "" for a refusal that is no kind of risk.
func kindOfRefusal(refusal *apply.Refusal) risk.Kind {
	_, isUnserved := errors.AsType[*kube.NotServedError](refusal.Err)
	fields := refusal.Fields()
	isOther := func(field string) bool { return !strings.HasPrefix(field, "status.storedVersions") }
	switch {
	case isUnserved:
		return risk.RemovedAPI
	case len(fields) > 0 && !slices.ContainsFunc(fields, isOther):
		return risk.CRDData
	case refusal.ServerError.Cause == plan.Immutable:
		return risk.Replace
	}
	return ""
}
