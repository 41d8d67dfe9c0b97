// Package applied accounts for the objects that are in no release: those of
// kubectl, Argo CD and Flux, and those that no tool applied. It makes no
// requests, and an object's metadata is all that it needs to see.
package applied

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
)

// Seen is what an object's metadata says of its origin.
type Seen struct {
	// Ref has the version in which the object was applied, where that is known.
	object.Ref
	// Owner has no tool if none applied the object, and no name or namespace if the object does not tell.
	Owner object.Owner
	// Maker is a field manager, and Created a time.
	Maker, Created string
}

// See reports false for an object that is nobody's business here: a release's, a record, or one that Kubernetes or its owner made.
func See(o object.Object) (Seen, bool) {
	seen := Seen{Ref: o.Ref(), Owner: ownerOf(o), Maker: managed.Maker(o).Manager, Created: o.GetText("metadata", "creationTimestamp")}
	if state := StateOf(o, seen.Owner.Tool); state.Exists() {
		seen.APIVersion = state.APIVersion()
	}
	switch {
	case slices.ContainsFunc(managed.Managers(o), object.IsInstaller) && seen.Owner.Tool != object.ArgoCD && seen.Owner.Tool != object.Flux:
		return seen, false
	case seen.Owner.Tool.Name != "":
		return seen, true
	}
	return seen, o.Get("metadata", "ownerReferences").IsZero() && !isRecord(o) && !madeByKubernetes(o)
}

func ownerOf(o object.Object) object.Owner {
	writes := func(tool object.Tool) bool { return slices.ContainsFunc(managed.Managers(o), tool.Manages) }
	// Operators copy the metadata of an object to those that they make for it.
	owned := !o.Get("metadata", "ownerReferences").IsZero()
	fluxName := o.Label("kustomize.toolkit.fluxcd.io/name")
	if app, tracked := trackedBy(o); tracked {
		return app
	}
	switch {
	case fluxName != "" && writes(object.Flux):
		return object.Owner{Tool: object.Flux, Namespace: o.Label("kustomize.toolkit.fluxcd.io/namespace"), Name: fluxName}
	case writes(object.ArgoCD) && !owned:
		return argoApplication(cmp.Or(o.Label("argocd.argoproj.io/instance"), o.Label("app.kubernetes.io/instance")))
	case appliedByKubectl(o):
		return object.Owner{Tool: object.Kubectl, Namespace: o.Namespace(), Name: object.Kubectl.Name}
	}
	return object.Owner{}
}

func appliedByKubectl(o object.Object) bool {
	if lastApplied(o).Exists() {
		return true
	}
	return slices.ContainsFunc(o.Get("metadata", "managedFields").Elements(), func(entry *document.Node) bool {
		return entry.GetText("manager") == object.Kubectl.Name && entry.GetText("operation") == managed.Apply
	})
}

// trackedBy reads APP:GROUP/KIND:NAMESPACE/NAME. An annotation that names another object is a copy.
func trackedBy(o object.Object) (object.Owner, bool) {
	app, rest, _ := strings.Cut(o.Annotation("argocd.argoproj.io/tracking-id"), ":")
	place, isKind := strings.CutPrefix(rest, o.ID().Group+"/"+o.Kind()+":")
	namespace, name, _ := strings.Cut(place, "/")
	// A cluster-scoped object has the namespace of the Application's destination there.
	return argoApplication(app), isKind && name == o.Name() && (namespace == o.Namespace() || o.Namespace() == "")
}

// argoApplication reads NAME or, for an Application outside Argo CD's own namespace, NAMESPACE_NAME.
func argoApplication(text string) object.Owner {
	if namespace, name, found := strings.Cut(text, "_"); found {
		return object.Owner{Tool: object.ArgoCD, Namespace: namespace, Name: name}
	}
	return object.Owner{Tool: object.ArgoCD, Name: text}
}

// lastApplied returns the manifest in the annotation, if it is that of this object.
func lastApplied(o object.Object) object.Object {
	text := o.Annotation(object.LastApplied)
	if text == "" {
		return object.Object{}
	}
	n, _ := document.FromJSON([]byte(text)) // Anything else names no object.
	state := object.Object{Node: n}
	elsewhere := o.Namespace() != "" && cmp.Or(state.Namespace(), o.Namespace()) != o.Namespace()
	if !object.Is(n) || state.ID().GroupKind != o.ID().GroupKind || state.Name() != o.Name() || elsewhere {
		return object.Object{}
	}
	return state.Set(o.Get("metadata", "namespace"), "metadata", "namespace").Set(nil, "metadata", "annotations", object.LastApplied)
}

// StateOf returns what a tool last applied, or the zero Object if the annotation cannot be relied on.
func StateOf(o object.Object, tool object.Tool) object.Object {
	state := lastApplied(o)
	if !state.Exists() || !tool.Recordless {
		return object.Object{}
	}
	entries := managed.Entries(o, managed.Everyone)
	writer, _ := managed.Latest(entries, managed.LastApplied)
	overtaken := slices.ContainsFunc(entries, func(e managed.Entry) bool {
		installs := slices.ContainsFunc([]object.Tool{object.Hull, object.Helm, object.Kubectl, object.ArgoCD, object.Flux}, e.IsBy)
		byHand := e.Manager == object.Kubectl.Name && tool != object.Kubectl
		return installs && !byHand && !e.SameWriter(writer) && (e.Time > writer.Time || e.Time == writer.Time && e.Operation == managed.Apply)
	})
	if writer.Manager == "" || writer.Operation != managed.Update || !writer.IsBy(tool) || overtaken {
		return object.Object{}
	}
	return state
}

// WriterOf returns the field manager that applied StateOf.
func WriterOf(o object.Object) string {
	writer, _ := managed.Latest(managed.Entries(o, managed.Everyone), managed.LastApplied)
	return writer.Manager
}

func isRecord(o object.Object) bool {
	helms := strings.HasPrefix(o.Name(), "sh.helm.release.v1.") && o.Label("owner") != ""
	return helms || o.Label("hull.dev/record") != "" || o.Label("applyset.kubernetes.io/id") != ""
}

// kubernetes has the field managers of the control plane and the nodes.
var kubernetes = []string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubeadm", "k3s", "cloud-controller-manager",
	"clusterrole-aggregation-controller", "api-priority-and-fairness-config-producer-v1",
}

func madeByKubernetes(o object.Object) bool {
	if o.Kind() == "ServiceAccount" && (o.Name() == "default" || o.Namespace() == "kube-system" && managed.Maker(o).Manager == "") {
		return true // These have no field, and so no manager.
	}
	provisioned := o.Annotation("pv.kubernetes.io/provisioned-by") != ""
	return provisioned || slices.Contains(kubernetes, managed.Maker(o).Manager)
}

// transient has the kinds that programs make as they run. Nobody applies one.
var transient = []object.GroupKind{
	{Kind: "Event"}, {Kind: "Node"}, {Group: "events.k8s.io", Kind: "Event"}, {Group: "coordination.k8s.io", Kind: "Lease"},
	{Group: "storage.k8s.io", Kind: "CSINode"}, {Group: "storage.k8s.io", Kind: "VolumeAttachment"},
	{Group: "networking.k8s.io", Kind: "IPAddress"}, {Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"},
}

// Covers reports whether a kind is worth listing.
func Covers(kind object.GroupKind) bool { return !slices.Contains(transient, kind) }
