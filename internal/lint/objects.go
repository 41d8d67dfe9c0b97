package lint

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// checkObject checks an object of a built-in kind against its schema.
func (l *linter) checkObject(o object.Object) {
	t := schema.Builtin(o.APIVersion(), o.Kind())
	if t == nil {
		// An unknown kind may be a custom resource, but not in an API of Kubernetes itself. A CRD's group must have a dot.
		if !strings.Contains(o.ID().Group, ".") || slices.Contains(schema.BuiltinAPIs(), o.APIVersion()) {
			l.add(Error, document.Errorf(o.Get("kind").Position(), "Kubernetes has no %s in %s", o.Kind(), o.APIVersion()))
		}
		return
	}
	l.checkValue(o, nil, o.Node, t)
	manifest.WithoutShadowed(o, t, func(shadowed, later *document.Node) {
		if !document.Equal(shadowed, later) {
			name := later.GetText("name")
			l.add(Warning, document.Errorf(later.Position(), "%s sets the variable %s twice, and the last value wins", o.ID(), name))
		}
	})
}

func (l *linter) checkValue(o object.Object, path diff.Path, n *document.Node, t *schema.Type) {
	if wanted, fits := checkType(n, t.Kind()); !fits && !n.Is(document.Null) {
		l.add(Error, document.Errorf(n.Position(), "%s: %s must be %s", o.ID(), path, wanted))
		return
	}
	for _, f := range n.Fields {
		if child := path.Then(diff.Field(f.Key)); t.Prunes(f.Key) {
			l.add(Error, document.Errorf(f.Value.Position(), "%s: unknown field %s", o.ID(), child))
		} else {
			l.checkValue(o, child, f.Value, t.Field(f.Key))
		}
	}
	for i, item := range n.Items {
		l.checkValue(o, path.Then(diff.Item(diff.Pair{Old: i})), item, t.Item())
	}
}

// checkType says what a value of a kind must be, and whether n is that. Any scalar will do for a string, because hull
// applies it as its text.
func checkType(n *document.Node, kind schema.Kind) (wanted string, fits bool) {
	_, isWhole := n.Int()
	switch kind {
	case schema.String, schema.Bytes:
		return "a string", n.IsScalar()
	case schema.Integer:
		return "a whole number", isWhole
	case schema.Number:
		return "a number", n.Is(document.Number)
	case schema.Boolean:
		return "true or false", n.Is(document.Bool)
	case schema.IntOrString:
		return "a whole number or a string", isWhole || n.Is(document.String)
	case schema.Quantity:
		_, err := resource.ParseQuantity(strings.TrimSpace(n.Text))
		return "a quantity such as 500m or 1Gi", err == nil
	case schema.List:
		return "a list", n.Is(document.List)
	case schema.Struct, schema.Map:
		return "a map", n.Is(document.Map)
	}
	return "", true
}
