package risk

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// replaced returns a risk for each update of an immutable field. The server's answer decides, where there is one.
func (s Situation) replaced() []Risk {
	var risks []Risk
	for _, c := range s.where(Change.updates) {
		if c.Hook || c.Accepted {
			continue
		}
		// The table comes first, since for a StatefulSet the server names only "spec".
		fields := changedImmutableFields(c, s.crdOf(c.New))
		if len(fields) == 0 && !c.Immutable {
			continue
		}
		if len(fields) == 0 {
			fields = c.Fields
		}
		risks = append(risks, about(Replace, c.ref(), s.replacement(c, fields)))
	}
	return risks
}

func (s Situation) replacement(c Change, fields []string) string {
	changes := "changes an immutable field"
	if len(fields) > 0 {
		changes = "changes " + named("immutable field", fields)
	}
	if !c.Replaced {
		return changes + ", so it cannot be updated in place"
	}
	c.DeletesPVCs = false // A replacement keeps them.
	return changes + ", so it is replaced" + s.consequence(c)
}

// crdOf returns the CRD that will judge a write of the object, if that is known.
func (s Situation) crdOf(o object.Object) object.Object {
	kind := o.ID().GroupKind
	for _, c := range s.Changes {
		if object.CRD.Is(c.New) && object.Defines(c.New) == kind {
			return c.New
		}
	}
	for _, related := range s.Related {
		if object.CRD.Is(related) && object.Defines(related) == kind {
			return related
		}
	}
	return object.Object{}
}

func changedImmutableFields(c Change, crd object.Object) []string {
	t := schema.Builtin(c.New.APIVersion(), c.New.Kind())
	if crd.Exists() {
		_, version := object.SplitAPIVersion(c.New.APIVersion())
		t = schema.FromCRD(crd, version)
	}
	changed := changedByValue(c)
	fields := immutableFields(c.Old, crd)
	if len(fields) == 0 {
		return changed
	}

	plain := func(o object.Object) *document.Node { return canonical(manifest.Normalize(o, t).Node, t) }
	old, recorded, next := plain(c.Old), plain(c.Recorded), plain(c.New)
	for _, field := range fields {
		keys := strings.Split(field, ".")
		was, asked, asks := old.Get(keys...), recorded.Get(keys...), next.Get(keys...)
		// A CRD's rule is not asked where either side lacks the field.
		bothHaveIt := was != nil && asks != nil
		if crd.Exists() && !bothHaveIt {
			continue
		}
		takesBack := !holds(asks, asked) && holds(was, asked)
		differs := takesBack || !holds(was, asks)
		if differs && !mask.HoldsStandIn(asks) {
			changed = append(changed, field)
		}
	}
	return changed
}

// changedByValue returns the fields that may change, but not from the old value to the new.
func changedByValue(c Change) []string {
	differs := func(key string) bool {
		was, asks := c.Old.GetText("spec", key), c.New.GetText("spec", key)
		bothSet := was != "" && asks != ""
		return bothSet && was != asks
	}
	var fields []string
	switch {
	case object.Service.Is(c.New):
		if serviceType(c.Old) == "ExternalName" || serviceType(c.New) == "ExternalName" {
			return nil
		}
		isHeadless := func(o object.Object) bool { return o.GetText("spec", "clusterIP") == "None" }
		starts := isHeadless(c.New) && !isHeadless(c.Old)
		ends := isHeadless(c.Recorded) && !isHeadless(c.New)
		if slices.Contains([]bool{starts, ends, differs("clusterIP")}, true) {
			fields = append(fields, "spec.clusterIP")
		}
		staysBalanced := serviceType(c.Old) == loadBalancer && serviceType(c.New) == loadBalancer
		asksForClass := c.Old.GetText("spec", "loadBalancerClass") == "" && c.New.GetText("spec", "loadBalancerClass") != ""
		changesClass := asksForClass || differs("loadBalancerClass")
		if staysBalanced && changesClass {
			fields = append(fields, "spec.loadBalancerClass")
		}
	case object.PersistentVolumeClaim.Is(c.New):
		if shrinks(c.Old, c.New) {
			fields = append(fields, "spec.resources.requests.storage")
		}
		for _, key := range []string{"volumeName", "storageClassName"} {
			if differs(key) {
				fields = append(fields, "spec."+key)
			}
		}
	}
	return fields
}

func shrinks(old, new object.Object) bool {
	was, known := quantity(old.Get("spec", "resources", "requests", "storage"))
	asks, valid := quantity(new.Get("spec", "resources", "requests", "storage"))
	if !known || !valid {
		return false
	}
	return asks.Cmp(was) < 0
}

func quantity(n *document.Node) (resource.Quantity, bool) {
	if n == nil {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(n.Text)
	return q, err == nil
}

// canonical returns a value without what only spells it: nulls, empty collections, defaults, and the unit of a quantity.
// It returns nil if nothing is left.
func canonical(n *document.Node, t *schema.Type) *document.Node {
	switch {
	case n == nil, n.Is(document.Null):
		return nil
	case n.Is(document.Map):
		var fields []document.Field
		for _, f := range n.Fields {
			if value := canonical(f.Value, t.Field(f.Key)); value != nil && !t.IsDefault(f.Key, n) {
				fields = append(fields, document.Field{Key: f.Key, Value: value})
			}
		}
		if fields == nil {
			return nil
		}
		return document.NewMap(fields...)
	case n.Is(document.List):
		var items []*document.Node
		for _, item := range n.Items {
			if value := canonical(item, t.Item()); value != nil {
				items = append(items, value)
			}
		}
		if items == nil {
			return nil
		}
		return document.NewList(items...)
	case t.Kind() == schema.Quantity:
		if q, valid := quantity(n); valid {
			return document.NewFloat(q.AsApproximateFloat64())
		}
	case t.Kind() == schema.String:
		return document.NewString(n.Text)
	}
	return n
}

// holds reports whether whole has all that part has. The server and other programs may have added to a running object.
func holds(whole, part *document.Node) bool {
	switch {
	case part == nil:
		return true
	case part.Is(document.Map):
		return !slices.ContainsFunc(part.Fields, func(f document.Field) bool { return !holds(whole.Get(f.Key), f.Value) })
	case part.Is(document.List):
		return slices.EqualFunc(whole.Elements(), part.Items, holds)
	}
	return document.Equal(whole, part)
}
