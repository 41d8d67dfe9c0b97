package plan

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
)

// DescribeHooks fills in how the hooks and tests change from one revision's content to another's.
// It sets MatchesFailOn if such a change matches options.FailOn.
func (p *Preview) DescribeHooks(
	from, to *release.Content, typeOf func(object.Object) *schema.Type, options drift.Options, sources Sources,
) {
	hooks := Preview{From: p.From, Package: p.Package}
	hooks.Describe(hookChanges(withRandomNamesOf(from, to), to, typeOf), options, nil, sources)
	for i := range hooks.Resources {
		hooks.Resources[i].Restarts = false
	}
	p.HookChanges = hooks.Resources
	p.Images = append(p.Images, hooks.Images...)
	p.MatchesFailOn = p.MatchesFailOn || hooks.MatchesFailOn
}

// hookChanges returns steps that are only described, and never carried out. A hook's
// objects may not be in the cluster, so the old manifest stands in for the running object.
func hookChanges(from, to *release.Content, typeOf func(object.Object) *schema.Type) Plan {
	before := object.Index(from.HookObjects())
	oldSchedules, newSchedules := schedulesOf(from), schedulesOf(to)
	var steps Plan
	for id, o := range object.Index(to.HookObjects()) {
		old := before[id]
		step := &Step{Action: Update, Ref: o.Ref(), Views: drift.Views{Package: o, State: old, Type: typeOf(o)}}
		step.Running = manifest.Normalize(old, step.Type)
		step.Accepted = step.Running
		switch {
		case !old.Exists():
			step.Action = Create
			step.Reason = newSchedules[id]
		case oldSchedules[id] != newSchedules[id]:
			step.Reason = oldSchedules[id] + " → " + newSchedules[id]
		case document.Equal(old.Node, o.Node):
			continue
		}
		steps = append(steps, step)
	}
	for id, old := range before {
		if _, stays := newSchedules[id]; !stays {
			steps = append(steps, &Step{Action: Delete, Ref: old.Ref(), Views: drift.Views{Running: old}, Reason: oldSchedules[id]})
		}
	}
	return steps
}

// schedulesOf says of each object of a hook or a test when it runs, as in "at pre-upgrade, weight 5".
func schedulesOf(content *release.Content) map[object.ID]string {
	schedules := map[object.ID]string{}
	for i, hook := range slices.Concat(content.Hooks, content.Tests) {
		text := "at " + strings.Join(hook.Phases, ", ")
		if i >= len(content.Hooks) {
			text = "as a test"
		}
		if hook.Weight != 0 {
			text += fmt.Sprintf(", weight %d", hook.Weight)
		}
		if len(hook.DeletePolicies) > 0 {
			text += ", deleted on " + strings.Join(hook.DeletePolicies, ", ")
		}
		if hook.TimeoutSeconds > 0 {
			text += fmt.Sprintf(", within %gs", hook.TimeoutSeconds)
		}
		for _, o := range hook.Objects {
			schedules[o.ID()] = strings.TrimPrefix(schedules[o.ID()]+" and "+text, " and ")
		}
	}
	return schedules
}
