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

// checkObject holds an object of a built-in kind to its schema.
func (l *linter) checkObject(o object.Object) {
	t := schema.Builtin(o.APIVersion(), o.Kind())
	if t == nil {
		// Only Kubernetes itself has groups without a dot.
		if !strings.Contains(o.ID().Group, ".") || slices.Contains(schema.BuiltinAPIs(), o.APIVersion()) {
			l.add(Error, document.Errorf(o.Get("kind").Position(), "Kubernetes has no %s in %s", o.Kind(), o.APIVersion()))
		}
		return
	}
	l.checkValue(o, nil, o.Node, t)
	manifest.WithoutShadowed(o, t, func(shadowed, later *document.Node) {
		if !document.Equal(shadowed, later) {
			l.add(Warning, document.Errorf(later.Position(), "%s sets the variable %s twice, and the later counts", o.ID(), later.GetText("name")))
		}
	})
}

func (l *linter) checkValue(o object.Object, path diff.Path, n *document.Node, t *schema.Type) {
	if wanted := unmet(n, t.Kind()); wanted != "" {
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

// unmet says what a value should be, or nothing if it is. Any scalar does for a string, since hull applies it as its text.
func unmet(n *document.Node, kind schema.Kind) string {
	_, whole := n.Int()
	fits, wanted := true, ""
	switch kind {
	case schema.String, schema.Bytes:
		fits = n.IsScalar()
		wanted = "a string"
	case schema.Integer:
		fits, wanted = whole, "a whole number"
	case schema.Number:
		fits = n.Is(document.Number)
		wanted = "a number"
	case schema.Boolean:
		fits = n.Is(document.Bool)
		wanted = "true or false"
	case schema.IntOrString:
		fits = whole || n.Is(document.String)
		wanted = "a whole number or a string"
	case schema.Quantity:
		_, err := resource.ParseQuantity(strings.TrimSpace(n.Text))
		fits = err == nil
		wanted = "a quantity such as 500m or 1Gi"
	case schema.List:
		fits = n.Is(document.List)
		wanted = "a list"
	case schema.Struct, schema.Map:
		fits = n.Is(document.Map)
		wanted = "a map"
	}
	if fits || n.Is(document.Null) {
		return ""
	}
	return wanted
}
