package drift

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// An operator that adds its finalizer with an Update sends the whole custom resource, as its Go types encode it.
// Their omitempty leaves out each false and empty field, which to the operator changes nothing.
// Kubernetes does not record who removed a field, so hull goes by the pattern: all such fields went, and an operator wrote last.

// withoutOmittedFields drops the changes that are an operator's omitempty. It reuses the slice.
func (e *Examination) withoutOmittedFields(changes []diff.Change) []diff.Change {
	removesEmpty := func(c diff.Change) bool { return c.New == nil && c.Old.IsZero() }
	if !slices.ContainsFunc(changes, removesEmpty) {
		return changes
	}
	// An Application has its own rule, since Argo CD's writes to its status would pass for an operator's.
	hasOperator := schema.Builtin(e.state.APIVersion(), e.state.Kind()) == nil && !object.ArgoApplication.Is(e.state)
	if !hasOperator || !e.operatorWroteLast() {
		return changes
	}
	spec := e.Type.Field("spec")
	finder := omitemptyFinder{schemaless: spec.Kind() != schema.Struct}
	finder.walk(diff.Fields("spec"), e.state.Get("spec"), spec)
	if slices.ContainsFunc(finder.found, e.stillHas) {
		return changes
	}
	return slices.DeleteFunc(changes, func(c diff.Change) bool {
		samePlace := func(path diff.Path) bool { return slices.EqualFunc(path, c.Path, sameStepInState) }
		return c.New == nil && slices.ContainsFunc(finder.found, samePlace)
	})
}

func sameStepInState(a, b diff.Step) bool { return a.Key == b.Key && a.Old == b.Old }

// stillHas reports whether a field of the state is running with an empty value, other than one that the server put back as its default.
func (e *Examination) stillHas(path diff.Path) bool {
	_, running := manifest.Locate(path, e.state.Node, e.running.Node, e.Type)
	if running == nil || !running.IsZero() {
		return false
	}
	return !document.Equal(running, manifest.TypeAt(e.Type, path).Default())
}

// operatorWroteLast reports whether the object's newest write is an Update by a program that applies no manifests.
func (e *Examination) operatorWroteLast() bool {
	var operator, person, installer string
	for _, entry := range e.entries() {
		switch {
		case entry.Subresource != "":
		case entry.Operation == managed.Apply, entry.IsBy(e.options.Tool), object.IsInstaller(entry.Manager):
			installer = max(installer, entry.Time)
		case e.options.isHuman(entry.Manager):
			person = max(person, entry.Time)
		default:
			operator = max(operator, entry.Time)
		}
	}
	// Times are whole seconds, and an operator often answers an install within the same one.
	return operator > person && operator >= installer
}

// omitemptyFinder collects the fields of a manifest that omitempty would leave out.
type omitemptyFinder struct {
	// schemaless says that the CRD declares no fields. Otherwise what it does not declare is a map or raw JSON, and is kept as it is.
	schemaless bool
	found      []diff.Path
}

func (o *omitemptyFinder) walk(path diff.Path, n *document.Node, t *schema.Type) {
	for i, item := range n.Elements() {
		o.walk(path.Then(diff.Item(diff.Pair{Old: i, New: i})), item, t.Item())
	}
	for _, f := range n.Entries() {
		child, childType := path.Then(diff.Field(f.Key)), t.Field(f.Key)
		isStructField := o.schemaless || t.Declares(f.Key)
		switch {
		case isPodSetting(f.Key, n, t):
		case !f.Value.IsZero():
			o.walk(child, f.Value, childType)
		case isStructField && omitsEmpty(f, childType):
			o.found = append(o.found, child)
		}
	}
}

// omitsEmpty reports whether a struct's field can be left out when it is empty.
func omitsEmpty(f document.Field, t *schema.Type) bool {
	key := strings.ToLower(f.Key)
	switch {
	case !f.Value.Is(document.Map):
		return isSet(f.Value) && !strings.HasSuffix(key, "replicas") // No replicas are seldom the default.
	case slices.Contains([]string{"labels", "annotations", "nodeselector"}, key):
		return true
	case strings.HasSuffix(key, "selector"): // An empty label selector selects all.
		return false
	}
	// Only a map is left out, and no struct. So selfSigned: {} means something.
	return t.Kind() == schema.Map
}

// isPodSetting reports whether a field of parent belongs to an embedded pod spec, where false is often not the same as unset.
func isPodSetting(key string, parent *document.Node, parentType *schema.Type) bool {
	inPodSpec := schema.Builtin("v1", "Pod").Field("spec").Field(key)
	// These names are a pod's wherever they stand.
	if strings.HasSuffix(strings.ToLower(key), "securitycontext") || inPodSpec.Kind() == schema.Boolean {
		return true
	}
	// Some kinds, such as Prometheus, mix a pod spec's fields with their own.
	hasContainers := cmp.Or(parent.Get("containers"), parent.Get("initContainers")) != nil || parentType.Declares("containers")
	return hasContainers && inPodSpec != nil
}
