package plan

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// Restored returns the object that a step of an undo must write: its snapshot, merged with what is running now.
//
// Writing the snapshot alone would erase what other programs have written since
// it was taken, such as a CA bundle that a controller has injected. So each field
// that differs goes back to the snapshot, unless managedFields says that another
// program wrote it and the release does not set it.
func Restored(step *Step, options drift.Options) object.Object {
	snapshot, now := step.State, step.Running
	if isGone(now) {
		return Recreated(snapshot)
	}
	r := newRestorer(step, options)

	// The status and the server's metadata describe the present, and finalizers belong to the controllers that set them.
	snapshot = snapshot.Set(now.Get("status"), "status")
	for _, key := range append(serverMetadata(), "finalizers") {
		snapshot = snapshot.Set(now.Get("metadata", key), "metadata", key)
	}
	if r.keepsReplicas() {
		snapshot = snapshot.Set(now.Get("spec", "replicas"), "spec", "replicas")
	}
	return object.Object{Node: r.value(nil, snapshot.Node, now.Node, step.Type)}
}

// restorer merges one snapshot with the running object.
type restorer struct {
	*drift.Examination
	hooksMayHaveEdited bool
	// ours and oursBefore are the release's entries in managedFields, now and in the snapshot.
	ours, oursBefore []managed.Entry
	// others are the entries of the programs whose writes must survive the undo.
	others []managed.Entry
}

func newRestorer(step *Step, options drift.Options) restorer {
	tool := options.Tool
	isOther := func(manager string) bool {
		// kubectl in a hook's script has the same manager's name as kubectl on
		// a laptop. Once a hook has run, such an edit counts as the run's, and is undone.
		mayBeHook := step.hooksMayHaveEdited && strings.HasPrefix(manager, "kubectl")
		return !tool.Manages(manager) && !mayBeHook
	}
	return restorer{
		Examination:        drift.Examine(step.Views, options),
		hooksMayHaveEdited: step.hooksMayHaveEdited,
		ours:               managed.Entries(step.Running, tool.Manages),
		oursBefore:         managed.Entries(step.State, tool.Manages),
		others:             managed.Entries(step.Running, isOther),
	}
}

// keepsReplicas reports whether the running number of replicas stays, because the run cannot have changed it.
//
// managedFields cannot answer that, since the server records no manager when it scales a workload whose replicas had none:
// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/managedfields/scalehandler.go
func (r restorer) keepsReplicas() bool {
	replicas := managed.Field(diff.Fields("spec", "replicas"), r.Running.Node, r.Type)
	if r.Running.Get("spec", "replicas") == nil || r.releaseSets(replicas) {
		return false
	}
	// With no autoscaler, a hook may have scaled the workload, such as to zero for a migration.
	return r.Autoscaler.Exists() || !r.hooksMayHaveEdited
}

// releaseSets reports whether the release owns a field, or did before the run.
func (r restorer) releaseSets(field fieldpath.Path) bool {
	return managed.AnyOwns(r.ours, field) || managed.AnyOwns(r.oursBefore, field)
}

// value returns what belongs at a path of the running object, given the value
// there in the snapshot and now. Nil stands for no value.
func (r restorer) value(path diff.Path, before, now *document.Node, t *schema.Type) *document.Node {
	if now == nil || document.Equal(before, now) {
		return before
	}
	field := managed.Field(path, r.Running.Node, r.Type)
	isNew := before == nil
	changedKind := !isNew && before.Kind != now.Kind
	switch {
	case !managed.AnyOwns(r.others, field):
		return before // No other program has written here, so the change is the run's.
	case isNew && !managed.AnyOwns(r.ours, field):
		return now // Another program added it.
	case isNew && path.Last().IsItem:
		return nil // The run added this item. What others wrote inside it would be invalid without the rest.
	case manifest.Whole(now, t) || changedKind:
		// Another program has overwritten a value that cannot be merged, so one side has to win.
		if r.releaseSets(field) && !r.leftToOthers(path) {
			return before
		}
		return now
	case now.Kind == document.List:
		return r.items(path, before, now, t)
	}
	return r.fields(path, before, now, t)
}

// leftToOthers reports whether a field is one whose running value the release never overwrites.
func (r restorer) leftToOthers(path diff.Path) bool {
	autoscaled := path.Is("spec", "replicas") && r.Autoscaler.Exists()
	return autoscaled || r.Leaves(path)
}

// fields merges a map key by key. Of two fields with one key, NewMap keeps the later.
func (r restorer) fields(path diff.Path, before, now *document.Node, t *schema.Type) *document.Node {
	fields := slices.Clone(before.Entries())
	for _, f := range now.Fields {
		f.Value = r.value(path.Then(diff.Field(f.Key)), before.Get(f.Key), f.Value, t.Field(f.Key))
		fields = append(fields, f)
	}
	return document.NewMap(fields...)
}

// items merges a keyed list item by item.
func (r restorer) items(path diff.Path, before, now *document.Node, t *schema.Type) *document.Node {
	var items []*document.Node
	for _, pair := range manifest.PairsByKey(t, before.Elements(), now.Items) {
		if item := r.value(path.Then(diff.Item(pair)), before.At(pair.Old), now.At(pair.New), t.Item()); item != nil {
			items = append(items, item)
		}
	}
	return document.NewList(items...)
}

// Recreated returns a snapshot as a manifest from which the object can be created again.
// It removes what belonged to the one instance that the snapshot was taken of.
func Recreated(o object.Object) object.Object {
	remove := func(keys ...string) {
		if o.Get(keys...) != nil {
			o = o.Set(nil, keys...)
		}
	}
	remove("status")
	for _, key := range serverMetadata() {
		remove("metadata", key)
	}
	switch {
	// The server derives a Job's selector from its UID, and refuses one with the old UID. See generateSelector in
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/batch/job/strategy.go#L226
	case object.Job.Is(o) && !o.Get("spec", "manualSelector").IsTrue():
		remove("spec", "selector")
		for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
			remove("metadata", "labels", label)
			remove("spec", "template", "metadata", "labels", label)
		}
	// The controller looks for no volume for a PVC that says its binding is complete:
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/volume/persistentvolume/pv_controller.go#L251
	case object.PersistentVolumeClaim.Is(o):
		const boundByController = "pv.kubernetes.io/bound-by-controller"
		if o.Annotation(boundByController) != "" {
			remove("spec", "volumeName")
		}
		remove("metadata", "annotations", "pv.kubernetes.io/bind-completed")
		remove("metadata", "annotations", boundByController)
	}
	return o
}

// serverMetadata returns the keys of metadata that the server maintains.
func serverMetadata() []string {
	return []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
		"managedFields",
	}
}
