package inspect

import (
	"context"
	"fmt"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/manifest"
)

// Place prepares rendered objects for a cluster, in place. It gives a namespaced object the namespace if it has none,
// removes that of a cluster-scoped one, and converts scalars to the types that the schema wants.
// For a kind that the cluster does not serve, it asks unresolved whether that is namespaced.
func (s *Session) Place(
	ctx context.Context, objects []object.Object, namespace string, unresolved func(object.Object, error) (bool, error),
) error {
	for i, o := range objects {
		resource, err := s.Client.Resolve(ctx, o.APIVersion(), o.Kind())
		if err != nil && !kube.Fatal(err) {
			resource.Namespaced, err = unresolved(o, err)
		}
		if err != nil {
			return err
		}
		t, err := s.Client.Type(ctx, o.APIVersion(), o.Kind())
		if kube.Fatal(err) {
			return err
		}
		objects[i] = inNamespace(manifest.Stringify(o, t), namespace, resource.Namespaced)
		if err := drift.CheckAnnotation(objects[i]); err != nil {
			return err
		}
		manifest.WithoutShadowed(objects[i], t, func(shadowed, later *document.Node) { s.warnShadowed(o, shadowed, later) })
	}
	return nil
}

// warnShadowed warns of an environment variable that a container sets twice, with different values.
func (s *Session) warnShadowed(o object.Object, shadowed, later *document.Node) {
	if document.Equal(shadowed, later) {
		return
	}
	err := fmt.Errorf("%s sets the variable %s twice, and the last value wins", o.ID(), document.Printable(later.GetText("name")))
	s.Warn("%v", &document.Error{At: later.Position(), Err: err})
}

func inNamespace(o object.Object, namespace string, namespaced bool) object.Object {
	switch {
	case !namespaced && o.Get("metadata", "namespace") != nil:
		return o.Set(nil, "metadata", "namespace")
	case namespaced && o.Namespace() == "":
		return o.SetText(namespace, "metadata", "namespace")
	}
	return o
}
