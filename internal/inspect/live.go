package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// Live is some objects as they are running, with all else that a comparison needs from the cluster.
type Live struct {
	readings map[object.Ref]kube.Reading
	types    map[versionKind]*schema.Type
	// Autoscalers are those of the namespaces with a workload among the objects.
	Autoscalers map[object.ID]object.Object
}

// versionKind names a schema.
type versionKind struct{ apiVersion, kind string }

func kindOf(ref object.Ref) versionKind { return versionKind{ref.APIVersion, ref.Kind} }

// ReadLive reads the running form of some manifests and of any others, with their schemas. The tool's label keeps the lists short.
// An object that cannot be read does not fail the call: its views say why.
func (s *Session) ReadLive(ctx context.Context, tool object.Tool, objects []object.Object, others ...object.Ref) (*Live, error) {
	refs := distinct(slices.Concat(object.Refs(objects), others))
	live := &Live{}
	var typeErrors map[versionKind]error
	err := parallel.All(
		func() (err error) {
			live.readings, err = s.Client.Read(ctx, refs, tool.Selector())
			return err
		},
		func() (err error) {
			live.Autoscalers, err = s.listAutoscalers(ctx, objects)
			return err
		},
		func() (err error) {
			live.types, typeErrors, err = s.readTypes(ctx, refs)
			return err
		})
	if err != nil {
		return nil, err
	}
	for ref, reading := range live.readings {
		if err := typeErrors[kindOf(ref)]; err != nil && reading.Object.Exists() {
			// Without its schema, an object's defaults would show as edits.
			live.readings[ref] = kube.Reading{Err: err}
		} else if object.Autoscaler.Is(reading.Object) {
			live.Autoscalers[ref.ID()] = reading.Object
		}
	}
	return live, nil
}

// readTypes returns the schema of each kind or, in unreadable, why there is none.
func (s *Session) readTypes(ctx context.Context, refs []object.Ref) (
	types map[versionKind]*schema.Type, unreadable map[versionKind]error, err error,
) {
	types, unreadable = map[versionKind]*schema.Type{}, map[versionKind]error{}
	for _, ref := range refs {
		kind := kindOf(ref)
		if _, known := types[kind]; known {
			continue
		}
		types[kind], err = s.Client.Type(ctx, ref.APIVersion, ref.Kind)
		if kube.Fatal(err) {
			return nil, nil, err
		}
		unreadable[kind] = err
	}
	return types, unreadable, nil
}

func distinct(refs []object.Ref) []object.Ref {
	seen := make(map[object.Ref]bool, len(refs))
	return slices.DeleteFunc(refs, func(ref object.Ref) bool {
		repeated := seen[ref]
		seen[ref] = true
		return repeated
	})
}

// Running returns an object that was asked for, or the zero one.
func (live *Live) Running(ref object.Ref) object.Object { return live.readings[ref].Object }

// Views sets each running object beside what a record has of it. Of two refs to one object, the first counts.
func (live *Live) Views(refs []object.Ref, record *release.Record, autoscaled map[object.ID]object.Object) map[object.ID]drift.Views {
	views := live.besideState(refs, slices.Concat(record.Content.CRDs, record.Content.Objects), autoscaled)
	for _, o := range record.Outcome.Accepted {
		if v, wanted := views[o.ID()]; wanted {
			v.Accepted = o
			views[o.ID()] = v
		}
	}
	for _, attempt := range record.Attempts {
		for _, o := range attempt.Content.Objects {
			if v, wanted := views[o.ID()]; wanted {
				v.Attempted = append(v.Attempted, o)
				views[o.ID()] = v
			}
		}
	}
	if record.Release != nil && !record.Release.Tool.Recordless {
		noteSyncs(views, record)
	}
	return views
}

// besideState sets each running object beside its state, if that is among the given ones.
func (live *Live) besideState(refs []object.Ref, states []object.Object, autoscaled map[object.ID]object.Object) map[object.ID]drift.Views {
	state := object.Index(states)
	views := make(map[object.ID]drift.Views, len(refs))
	for _, ref := range slices.Backward(refs) {
		id, reading := ref.ID(), live.readings[ref]
		views[id] = drift.Views{
			State: state[id], Running: reading.Object, Unreadable: reading.Err, Type: live.types[kindOf(ref)], Autoscaler: autoscaled[id],
		}
	}
	return views
}

// releaseViews returns the views of a release's objects, of what its failed revisions have left over, and of what its package renders.
func (live *Live) releaseViews(record *release.Record, rendered []object.Object, autoscaled map[object.ID]object.Object) []drift.Views {
	views := live.Views(slices.Concat(object.Refs(record.Content.Objects), record.LeftOver()), record, autoscaled)
	maps.DeleteFunc(views, func(_ object.ID, v drift.Views) bool {
		return !v.State.Exists() && !isLeftOver(v.Running, record.Release)
	})
	return withPackage(views, rendered)
}

// isLeftOver reports whether a failed revision did create an object that it was going to, and the object is still there.
func isLeftOver(running object.Object, head *release.Release) bool {
	owner, _ := running.Owner()
	return owner == head.Marks() && !running.Terminating()
}

// withPackage adds what a package renders to the views. It marks an object as unreadable if the
// cluster has answered in another API version than the state's, since their fields cannot be compared.
func withPackage(views map[object.ID]drift.Views, rendered []object.Object) []drift.Views {
	for id, v := range views {
		both := v.State.Exists() && v.Running.Exists()
		if both && v.Running.APIVersion() != v.State.APIVersion() {
			v.Unreadable = fmt.Errorf("the cluster no longer serves it in %s, but in %s", v.State.APIVersion(), v.Running.APIVersion())
			views[id] = v
		}
	}
	for _, o := range rendered {
		v := views[o.ID()]
		v.Package = o
		views[o.ID()] = v
	}
	return slices.Collect(maps.Values(views))
}
