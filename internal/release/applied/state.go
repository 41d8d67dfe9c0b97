package applied

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release/installers"
)

// applyingTools are all the tools that apply manifests, with a record or without.
var applyingTools = append(installers.Tools(), object.Kubectl, object.ArgoCD, object.Flux)

// StateOf returns the manifest that a tool with no record last applied, from the object's last-applied annotation.
// It returns the zero Object unless that tool wrote the annotation, and no tool has applied the object since.
func StateOf(o object.Object, tool object.Tool) object.Object {
	state := lastApplied(o)
	if !state.Exists() || !tool.Recordless {
		return object.Object{}
	}
	entries := managed.Entries(o, managed.Everyone)
	writer, _ := managed.Latest(entries, managed.LastApplied)
	clientSide := writer.Manager != "" && writer.Operation == managed.Update
	if !clientSide || !writer.IsBy(tool) {
		return object.Object{}
	}
	if slices.ContainsFunc(entries, func(e managed.Entry) bool { return supersedes(e, writer, tool) }) {
		return object.Object{}
	}
	return state
}

// supersedes reports whether an entry is a later apply than the one by which a tool wrote the annotation.
func supersedes(e, writer managed.Entry, tool object.Tool) bool {
	if e.SameWriter(writer) || !slices.ContainsFunc(applyingTools, e.IsBy) {
		return false
	}
	if e.Manager == object.Kubectl.Name && tool != object.Kubectl {
		return false // That is an edit by hand to another tool's object, and so is drift.
	}
	if e.Manager == managed.ArgoController && tool == object.ArgoCD {
		return false // That is a step of the same sync, since one with Replace=true removes the annotation.
	}
	if e.Time == writer.Time { // Times are in whole seconds, so the order is unknown. A server-side apply is taken for the later.
		return e.Operation == managed.Apply
	}
	return e.Time > writer.Time
}

// WriterOf returns the field manager that applied StateOf.
func WriterOf(o object.Object) string {
	writer, _ := managed.Latest(managed.Entries(o, managed.Everyone), managed.LastApplied)
	return writer.Manager
}

// lastApplied returns the manifest in the annotation, unless that was copied from another object.
func lastApplied(o object.Object) object.Object {
	text := o.Annotation(object.LastApplied)
	if text == "" {
		return object.Object{}
	}
	n, _ := document.FromJSON([]byte(text)) // Text that is not JSON describes no object.
	state := object.Object{Node: n}
	if !describes(state, o) {
		return object.Object{}
	}
	state = withoutHookFinalizer(state)
	return state.Set(o.Get("metadata", "namespace"), "metadata", "namespace").Set(nil, "metadata", "annotations", object.LastApplied)
}

// describes reports whether a manifest is that of an object.
func describes(manifest, o object.Object) bool {
	if !object.Is(manifest.Node) {
		return false
	}
	// A manifest may leave its namespace out, or name one for a cluster-scoped object.
	bothNamespaced := manifest.Namespace() != "" && o.Namespace() != ""
	if bothNamespaced && manifest.Namespace() != o.Namespace() {
		return false
	}
	return manifest.ID().GroupKind == o.ID().GroupKind && manifest.Name() == o.Name()
}
