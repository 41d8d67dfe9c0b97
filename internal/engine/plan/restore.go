package plan

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// Restored returns what a step that restores has to write over its running object.
// What other programs have written since stays, unless it is in a field that the release sets.
func Restored(step *Step, options drift.Options) object.Object {
	v, tool := step.Views, options.Tool
	if !v.Running.Exists() || v.Running.Terminating() {
		return Recreated(v.State)
	}
	r := restorer{
		Examination: drift.Examine(v, options),
		ours:        managed.Entries(v.Running, tool.Manages),
		oursBefore:  managed.Entries(v.State, tool.Manages),
		// A hook's script and a person go by the same name.
		theirs: managed.Entries(v.Running, func(manager string) bool {
			return !tool.Manages(manager) && (!step.afterPrograms || !strings.HasPrefix(manager, "kubectl"))
		}),
	}
	before := v.State.Set(v.Running.Get("status"), "status")
	for _, key := range append(serverMetadata(), "finalizers") {
		before = before.Set(v.Running.Get("metadata", key), "metadata", key)
	}
	// The server notes no manager for scaling a workload whose replicas had none.
	replicas := managed.Field(diff.Fields("spec", "replicas"), v.Running.Node, v.Type)
	_, set := managed.Latest(slices.Concat(r.ours, r.oursBefore), replicas)
	if now := v.Running.Get("spec", "replicas"); now != nil && !set && (v.Autoscaler.Exists() || !step.afterPrograms) {
		before = before.Set(now, "spec", "replicas")
	}
	return object.Object{Node: r.value(nil, before.Node, v.Running.Node, v.Type)}
}

func serverMetadata() []string {
	return []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
		"managedFields",
	}
}

// Recreated returns a running object without what belonged to that one instance of it.
func Recreated(o object.Object) object.Object {
	drop := func(keys []string, within ...string) {
		for _, key := range keys {
			if path := append(slices.Clip(within), key); o.Get(path...) != nil {
				o = o.Set(nil, path...)
			}
		}
	}
	drop([]string{"status"})
	drop(serverMetadata(), "metadata")
	switch {
	case object.Job.Is(o) && !o.Get("spec", "manualSelector").IsTrue():
		labels := []string{"controller-uid", "batch.kubernetes.io/controller-uid"}
		drop([]string{"selector"}, "spec")
		drop(labels, "metadata", "labels")
		drop(labels, "spec", "template", "metadata", "labels")
	case object.PersistentVolumeClaim.Is(o):
		if o.Annotation("pv.kubernetes.io/bound-by-controller") != "" {
			drop([]string{"volumeName"}, "spec")
		}
		drop([]string{"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller"}, "metadata", "annotations")
	}
	return o
}

type restorer struct {
	*drift.Examination
	ours, oursBefore, theirs []managed.Entry
}

// value returns what belongs at a path of the running object.
func (r restorer) value(path diff.Path, before, now *document.Node, t *schema.Type) *document.Node {
	if now == nil || document.Equal(before, now) {
		return before
	}
	field := managed.Field(path, r.Running.Node, r.Type)
	owned := func(entries []managed.Entry) bool {
		return slices.ContainsFunc(entries, func(e managed.Entry) bool { return e.Owns(field) })
	}
	switch {
	case !owned(r.theirs):
		return before
	case before == nil && !owned(r.ours):
		return now
	case before == nil && path.Last().IsItem:
		return nil
	case manifest.Whole(now, t) || before != nil && before.Kind != now.Kind:
		yielded := r.Leaves(path) || path.Is("spec", "replicas") && r.Autoscaler.Exists()
		if !yielded && (owned(r.ours) || owned(r.oursBefore)) {
			return before
		}
		return now
	case now.Kind == document.List:
		return r.items(path, before, now, t)
	}
	fields := slices.Clone(before.Entries())
	for _, f := range now.Fields {
		f.Value = r.value(path.Then(diff.Field(f.Key)), before.Get(f.Key), f.Value, t.Field(f.Key))
		fields = append(fields, f)
	}
	return document.NewMap(fields...)
}

func (r restorer) items(path diff.Path, before, now *document.Node, t *schema.Type) *document.Node {
	var items []*document.Node
	for _, pair := range manifest.PairsByKey(t, before.Elements(), now.Items) {
		if item := r.value(path.Then(diff.Item(pair)), before.At(pair.Old), now.At(pair.New), t.Item()); item != nil {
			items = append(items, item)
		}
	}
	return document.NewList(items...)
}

// ReplaceableToRestore reports whether an undo may delete an object that cannot go back in place:
// the run has replaced it, or has made plain data immutable.
func (s *Step) ReplaceableToRestore() bool {
	plainData := object.ConfigMap.Is(s.Running) || object.Secret.Is(s.Running)
	return s.Replaceable() && (plainData || s.Running.UID() != s.State.UID())
}
