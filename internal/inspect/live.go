package inspect

import (
	"context"
	"maps"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// Live is what the cluster holds of some objects.
type Live struct {
	readings map[object.Ref]kube.Reading
	// types is keyed by a Ref that has only the version and the kind.
	types map[object.Ref]*schema.Type
	// Autoscalers are those of the namespaces with a workload among the objects.
	Autoscalers map[object.ID]object.Object
}

// ReadLive reads the objects and those that others name, with their schemas.
func (s *Session) ReadLive(ctx context.Context, tool object.Tool, objects []object.Object, others ...object.Ref) (*Live, error) {
	refs := distinct(slices.Concat(object.Refs(objects), others))
	live := &Live{types: map[object.Ref]*schema.Type{}}
	for _, ref := range refs {
		live.types[kindOf(ref)] = nil
	}
	unreadable := map[object.Ref]error{}
	err := parallel.All(
		func() (err error) {
			live.readings, err = s.Client.Read(ctx, refs, tool.Selector())
			return err
		},
		func() (err error) {
			live.Autoscalers, err = s.autoscalers(ctx, objects)
			return err
		},
		func() error {
			for kind := range live.types {
				if live.types[kind], unreadable[kind] = s.Client.Type(ctx, kind.APIVersion, kind.Kind); kube.Fatal(unreadable[kind]) {
					return unreadable[kind]
				}
			}
			return nil
		})
	for ref, reading := range live.readings {
		// Without its schema, an object's defaults would read as edits.
		if reading.Object.Exists() && unreadable[kindOf(ref)] != nil {
			live.readings[ref] = kube.Reading{Err: unreadable[kindOf(ref)]}
		} else if object.Autoscaler.Is(reading.Object) && err == nil {
			live.Autoscalers[ref.ID()] = reading.Object
		}
	}
	return live, err
}

func kindOf(ref object.Ref) object.Ref { return object.Ref{APIVersion: ref.APIVersion, Kind: ref.Kind} }

func distinct(refs []object.Ref) []object.Ref {
	seen := make(map[object.Ref]bool, len(refs))
	return slices.DeleteFunc(refs, func(ref object.Ref) bool {
		repeated := seen[ref]
		seen[ref] = true
		return repeated
	})
}

// autoscalers leaves out those that the caller may not list.
func (s *Session) autoscalers(ctx context.Context, objects []object.Object) (map[object.ID]object.Object, error) {
	namespaces := map[string]bool{}
	for _, o := range objects {
		custom := schema.Builtin(o.APIVersion(), o.Kind()) == nil // Its replicas may have any name.
		if (custom || o.ID().Group == "apps" || o.Get("spec", "replicas") != nil) && o.Namespace() != "" {
			namespaces[o.Namespace()] = true
		}
	}
	var mu sync.Mutex
	found := map[object.ID]object.Object{}
	list := func(namespace string) error {
		listed, err := s.Client.List(ctx, kube.Autoscalers, kube.Query{Namespace: namespace})
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(found, object.Index(listed))
		return err
	}
	if len(namespaces) > kube.FewNamespaces && list("") == nil {
		return found, nil
	}
	return found, parallel.Each(slices.Collect(maps.Keys(namespaces)), func(_ int, namespace string) error {
		if err := list(namespace); kube.Fatal(err) {
			return err
		}
		return nil
	})
}

// Scaled returns the autoscalers by the workloads that they target.
func Scaled(autoscalers map[object.ID]object.Object) map[object.ID]object.Object {
	targets := map[object.ID]object.Object{}
	for _, id := range slices.SortedFunc(maps.Keys(autoscalers), object.ID.Compare) {
		target := autoscalers[id].Get("spec", "scaleTargetRef")
		ref := object.Ref{
			APIVersion: target.GetText("apiVersion"), Kind: target.GetText("kind"), Namespace: id.Namespace, Name: target.GetText("name"),
		}
		targets[ref.ID()] = autoscalers[id]
	}
	return targets
}

// Running returns an object that was asked for, or the zero one.
func (live *Live) Running(ref object.Ref) object.Object { return live.readings[ref].Object }

// Views sets each of refs beside its record. Of two refs to one object, the first counts.
func (live *Live) Views(refs []object.Ref, record *release.Record, autoscaled map[object.ID]object.Object) map[object.ID]drift.Views {
	state := object.Index(slices.Concat(record.Content.CRDs, record.Content.Objects))
	accepted := object.Index(record.Outcome.Accepted)
	attempted := map[object.ID][]object.Object{}
	for _, attempt := range record.Attempts {
		for _, o := range attempt.Content.Objects {
			attempted[o.ID()] = append(attempted[o.ID()], o)
		}
	}
	views := make(map[object.ID]drift.Views, len(refs))
	for _, ref := range slices.Backward(refs) {
		id := ref.ID()
		reading := live.readings[ref]
		views[id] = drift.Views{
			State: state[id], Accepted: accepted[id], Running: reading.Object, Unreadable: reading.Err,
			Type: live.types[kindOf(ref)], Autoscaler: autoscaled[id], Attempted: attempted[id],
		}
	}
	if record.Release != nil && !record.Release.Tool.Recordless {
		noteSyncs(views, record)
	}
	return views
}
