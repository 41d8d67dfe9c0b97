package deploy

import (
	"context"
	"maps"
	"slices"
	"sync"

	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/schema"
)

// survey is what the cluster holds of some objects.
type survey struct {
	readings map[object.Ref]kube.Reading
	// types is keyed by a Ref that has only the version and the kind.
	types map[object.Ref]*schema.Type
	// autoscalers are those of the namespaces with a workload among the objects.
	autoscalers map[object.ID]object.Object
}

// survey reads the objects and those that others name, with their schemas.
func (r *run) survey(ctx context.Context, tool object.Tool, objects []object.Object, others ...object.Ref) (*survey, error) {
	refs := distinct(slices.Concat(object.Refs(objects), others))
	s := &survey{types: map[object.Ref]*schema.Type{}}
	for _, ref := range refs {
		s.types[kindOf(ref)] = nil
	}
	unreadable := map[object.Ref]error{}
	err := parallel.All(
		func() (err error) {
			s.readings, err = r.client.Read(ctx, refs, tool.Selector())
			return err
		},
		func() (err error) {
			s.autoscalers, err = r.autoscalers(ctx, objects)
			return err
		},
		func() error {
			for kind := range s.types {
				if s.types[kind], unreadable[kind] = r.client.Type(ctx, kind.APIVersion, kind.Kind); kube.Fatal(unreadable[kind]) {
					return unreadable[kind]
				}
			}
			return nil
		})
	for ref, reading := range s.readings {
		// Without its schema, an object's defaults would read as edits.
		if reading.Object.Exists() && unreadable[kindOf(ref)] != nil {
			s.readings[ref] = kube.Reading{Err: unreadable[kindOf(ref)]}
		} else if object.Autoscaler.Is(reading.Object) && err == nil {
			s.autoscalers[ref.ID()] = reading.Object
		}
	}
	return s, err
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
func (r *run) autoscalers(ctx context.Context, objects []object.Object) (map[object.ID]object.Object, error) {
	namespaces := map[string]bool{}
	for _, o := range objects {
		if o.Get("spec", "replicas") != nil && o.Namespace() != "" {
			namespaces[o.Namespace()] = true
		}
	}
	var mu sync.Mutex
	found := map[object.ID]object.Object{}
	list := func(namespace string) error {
		listed, err := r.client.List(ctx, kube.Autoscalers, kube.Query{Namespace: namespace})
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

// scaled returns the workloads that the autoscalers target.
func scaled(autoscalers map[object.ID]object.Object) map[object.ID]bool {
	targets := map[object.ID]bool{}
	for _, hpa := range autoscalers {
		target := hpa.Get("spec", "scaleTargetRef")
		ref := object.Ref{APIVersion: target.GetText("apiVersion"), Kind: target.GetText("kind"), Namespace: hpa.Namespace(), Name: target.GetText("name")}
		targets[ref.ID()] = true
	}
	return targets
}

// views sets each of refs beside its record. Of two refs to one object, the first counts.
func (s *survey) views(refs []object.Ref, record *release.Record, autoscaled map[object.ID]bool) map[object.ID]drift.Views {
	state := object.Index(slices.Concat(record.Content.CRDs, record.Content.Objects))
	accepted := object.Index(record.Outcome.Accepted)
	views := make(map[object.ID]drift.Views, len(refs))
	for _, ref := range slices.Backward(refs) {
		id, reading := ref.ID(), s.readings[ref]
		views[id] = drift.Views{
			State: state[id], Accepted: accepted[id], Running: reading.Object, Unreadable: reading.Err,
			Type: s.types[kindOf(ref)], Autoscaled: autoscaled[id],
		}
	}
	return views
}

func refsOf(holdings []release.Holding) []object.Ref {
	refs := make([]object.Ref, len(holdings))
	for i, holding := range holdings {
		refs[i] = holding.Ref
	}
	return refs
}
