package managed

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/object"
)

// IsHuman reports whether a field manager is a tool that people drive by hand.
func IsHuman(manager string) bool {
	name := strings.ToLower(manager)
	switch name {
	case "k9s", "lens", "openlens", "freelens", "dashboard", "dashboard-api", "kubernetes-dashboard", "headlamp", "oc":
		return true
	// Argo CD's page and CLI write through its server. With --core, the CLI writes by itself.
	case ArgoServer, "argocd":
		return true
	// A client with no name of its own goes by its User-Agent: a web console passes the browser's on, and Lens sends its library's.
	case "mozilla", "node-fetch", "openapi-generator", "swagger-codegen", "curl", "wget", "go-http-client", "python-requests",
		"python-urllib", "postmanruntime":
		return true
	}
	return strings.HasPrefix(name, "kubectl")
}

// kubernetesManagers are the field managers of the control plane and the nodes.
var kubernetesManagers = []string{
	"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubeadm", "k3s", "cloud-controller-manager",
	"clusterrole-aggregation-controller", "api-priority-and-fairness-config-producer-v1",
}

// IsKubernetes reports whether a field manager is a part of the control plane or of a node.
func IsKubernetes(manager string) bool { return slices.Contains(kubernetesManagers, manager) }

// LastApplied is the field of the annotation in which a client-side apply keeps its manifest.
var LastApplied = fieldpath.MakePathOrDie("metadata", "annotations", object.LastApplied)

// IsBy reports whether an entry is an installer's own write.
func (e Entry) IsBy(tool object.Tool) bool {
	switch {
	case e.Subresource != "", e.ofApplicationController:
		return false
	case tool != object.Kubectl:
		return tool.Manages(e.Manager)
	case e.Manager == tool.Name: // kubectl scale and rollout undo write under this name too.
		return e.Operation == Apply || e.Fields.Has(LastApplied)
	case tool.Manages(e.Manager):
		return true
	}
	// Under any other name, the last-applied annotation tells. kubectl apply may be given a
	// --field-manager, and kubectl create --save-config starts what later applies go on with.
	mayHaveApplied := e.Manager == "kubectl-create" || !IsHuman(e.Manager)
	return mayHaveApplied && e.Fields.Has(LastApplied)
}

// By returns an installer's own entries.
func By(o object.Object, tool object.Tool) []Entry {
	return slices.DeleteFunc(Entries(o, Everyone), func(e Entry) bool { return !e.IsBy(tool) })
}

// Writers returns an object's entries without their fields, which are costly to read.
func Writers(o object.Object) []Entry {
	var writers []Entry
	for _, n := range o.Get("metadata", "managedFields").Elements() {
		writers = append(writers, writerOf(n, o))
	}
	return writers
}

// LastWrite returns when an installer last wrote an object, or "" if the server has not noted that.
func LastWrite(o object.Object, tool object.Tool) (when string) {
	for _, e := range Writers(o) {
		if tool.Manages(e.Manager) {
			when = max(when, e.Time)
		}
	}
	return when
}

// Maker returns the entry whose last write is the oldest, without its fields.
// Short of an audit log, that is the best guess at who created the object.
func Maker(o object.Object) (maker Entry) {
	for _, e := range Writers(o) {
		isOldest := maker.Manager == "" || e.Time < maker.Time
		isOfStatus := e.Subresource != "" || e.ofApplicationController
		if isOldest && !isOfStatus {
			maker = e
		}
	}
	return maker
}

// Managers returns the name in each of an object's entries.
func Managers(o object.Object) []string {
	var names []string
	for _, n := range o.Get("metadata", "managedFields").Elements() {
		names = append(names, n.GetText("manager"))
	}
	return names
}
