package inspect

import (
	"context"
	"maps"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/sys/parallel"
)

// listAutoscalers returns the autoscalers that could target any of the objects, whoever made them.
// It leaves out those that the user may not list.
func (s *Session) listAutoscalers(ctx context.Context, objects []object.Object) (map[object.ID]object.Object, error) {
	namespaces := map[string]bool{}
	for _, o := range objects {
		if o.Namespace() != "" && mayScale(o) {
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
	if len(namespaces) > kube.FewNamespaces {
		if err := list(""); err == nil {
			return found, nil
		}
		// The user may still have the right in each namespace.
	}
	err := parallel.Each(slices.Collect(maps.Keys(namespaces)), func(_ int, namespace string) error {
		if err := list(namespace); kube.Fatal(err) {
			return err
		}
		return nil
	})
	return found, err
}

// mayScale reports whether an autoscaler could target the object.
func mayScale(o object.Object) bool {
	if schema.Builtin(o.APIVersion(), o.Kind()) == nil {
		return true // A custom resource may give its replicas any name.
	}
	return o.ID().Group == "apps" || o.Get("spec", "replicas") != nil
}

// Scaled returns the autoscalers by the workloads that they target. Of several for one workload, the last by name counts.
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
