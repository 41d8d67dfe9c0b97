package apply

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/schema"
)

// Check asks the server, with dry runs, whether it would take each write. It
// changes nothing in the cluster. With replace, a step whose object cannot be
// changed in place becomes one that replaces it.
//
// Only a refusal that the plan's own earlier stages cannot cure counts: a
// namespace, a role or a CRD that is still to come is no fault.
func (a *Applier) Check(ctx context.Context, steps plan.Plan, coming []object.Ref, replace bool) ([]*Refusal, error) {
	writes := steps.Where((*plan.Step).Writes)
	coming = slices.Clone(coming)
	changingKinds := map[object.GroupKind]bool{}
	for _, step := range writes {
		if object.CRD.Is(step.Package) {
			changingKinds[object.Defines(step.Package)] = true
		}
		if step.Action == plan.Create {
			coming = append(coming, step.Ref)
		}
	}

	refusals := make([]*Refusal, len(writes))
	err := parallel.Each(writes, func(i int, step *plan.Step) error {
		if changingKinds[step.Ref.ID().GroupKind] {
			return nil
		}
		w := a.prepare(step)
		_, err := a.dryRun(ctx, w, step)
		if step.Vetted = err == nil; err == nil || kube.Fatal(err) {
			return err
		}
		if !awaits(err, step.Ref, coming) {
			refusals[i] = &Refusal{Step: step, Err: err, Immutable: step.Running.Exists() && a.immutable(ctx, w, err)}
		}
		if refusals[i] != nil && refusals[i].Immutable && replace && step.Replaceable() {
			step.Action, refusals[i] = plan.Replace, nil
		}
		return nil
	})
	return slices.DeleteFunc(refusals, func(r *Refusal) bool { return r == nil }), err
}

func (a *Applier) dryRun(ctx context.Context, w write, step *plan.Step) (object.Object, error) {
	options := kube.WriteOptions{Manager: a.Owner.Tool, DryRun: true}
	if !w.transfer.blocking {
		return a.Client.Apply(ctx, w.body, options)
	}

	// A dry run cannot build on a transfer that has not happened. So the result
	// of both is worked out here, and tried as a plain patch.
	removals := make([]diff.Change, len(w.obstacles))
	for i, path := range w.obstacles {
		removals[i] = diff.Change{Type: diff.Removed, Path: inRunning(path)}
	}
	expected := overlay(diff.Patch(w.examination.Live(), removals), w.body.Node, step.Type)
	var assignments []kube.Assignment
	for _, f := range expected.Fields {
		if f.Key != "metadata" && f.Key != "status" {
			assignments = append(assignments, kube.Assignment{Pointer: "/" + f.Key, Value: f.Value})
		}
	}
	for _, key := range []string{"labels", "annotations"} {
		if value := expected.Get("metadata", key); value != nil {
			assignments = append(assignments, kube.Assignment{Pointer: "/metadata/" + key, Value: value})
		}
	}
	return a.Client.Patch(ctx, step.Ref, assignments, options)
}

// inRunning makes a path's new indexes its old ones too.
func inRunning(path diff.Path) diff.Path {
	path = slices.Clone(path)
	for i := range path {
		path[i].Old = path[i].New
	}
	return path
}

// overlay merges as a server-side apply does.
func overlay(base, top *document.Node, t *schema.Type) *document.Node {
	if manifest.Whole(top, t) || !base.Is(top.Kind) {
		return top
	}
	if top.Kind == document.Map {
		fields := slices.Clone(base.Fields)
		for _, f := range top.Fields {
			fields = append(fields, document.Field{Key: f.Key, Value: overlay(base.Get(f.Key), f.Value, t.Field(f.Key))})
		}
		return document.NewMap(fields...)
	}
	items := slices.Clone(base.Items)
	for _, pair := range manifest.PairsByKey(t, base.Items, top.Items) {
		if pair.Old == diff.None {
			items = append(items, top.Items[pair.New])
		} else if pair.New != diff.None {
			items[pair.Old] = overlay(items[pair.Old], top.Items[pair.New], t.Item())
		}
	}
	return document.NewList(items...)
}

// awaits reports whether the server misses something that is about to be created.
// Admission says so in words alone, such as: serviceaccount "web" not found.
func awaits(err error, self object.Ref, coming []object.Ref) bool {
	message := strings.ToLower(err.Error())
	if !strings.Contains(message, "not found") && !strings.Contains(message, "was found") && !strings.Contains(message, "not exist") {
		return false
	}
	return slices.ContainsFunc(coming, func(ref object.Ref) bool {
		return ref != self && strings.Contains(message, strings.ToLower(ref.Kind)) && strings.Contains(message, ref.Name)
	})
}

// immutable reports whether the manifest is refused only because the object exists.
func (a *Applier) immutable(ctx context.Context, w write, err error) bool {
	if !apierrors.IsInvalid(err) {
		return false
	}
	// A create is validated before its name, or a Service's port or address, is found taken.
	_, err = a.Client.Create(ctx, w.body, kube.WriteOptions{Manager: a.Owner.Tool, DryRun: true})
	return apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err) && strings.Contains(err.Error(), "is already allocated")
}
