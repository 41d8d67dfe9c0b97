package kube

import (
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
)

// Resource is where the cluster serves a kind.
type Resource struct {
	APIVersion, Kind, Plural string
	Namespaced               bool
}

// The kinds that every cluster serves need no discovery.
var (
	Secrets    = Resource{"v1", "Secret", "secrets", true}
	ConfigMaps = Resource{"v1", "ConfigMap", "configmaps", true}
	Pods       = Resource{"v1", "Pod", "pods", true}
	Events     = Resource{"v1", "Event", "events", true}
	Namespaces = Resource{"v1", "Namespace", "namespaces", false}
	PVCs       = Resource{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", true}

	Autoscalers = Resource{"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", true}
)

// Ref names an object of the resource.
func (r Resource) Ref(namespace, name string) object.Ref {
	return object.Ref{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: namespace, Name: name}
}

// GroupKind returns the resource's kind, whatever the version.
func (r Resource) GroupKind() object.GroupKind { return r.Ref("", "").ID().GroupKind }

// path returns the URL of an object or, without a name, of its collection.
func (r Resource) path(namespace, name string) (string, error) {
	// Names come from templates and records. None may lead to another URL.
	for _, segment := range append(strings.SplitN(r.APIVersion, "/", 2), r.Plural, namespace, name) {
		isRelative := segment == "." || segment == ".."
		if isRelative || strings.ContainsAny(segment, "/%") {
			return "", apierrors.NewBadRequest(fmt.Sprintf("%q cannot be a name: it is . or .., or holds / or %%", segment))
		}
	}
	path := groupPath(r.APIVersion)
	if r.Namespaced && namespace != "" {
		path += "/namespaces/" + namespace
	}
	return strings.TrimRight(path+"/"+r.Plural+"/"+name, "/"), nil
}

func groupPath(apiVersion string) string {
	if group, _ := object.SplitAPIVersion(apiVersion); group == "" {
		return "/api/" + apiVersion
	}
	return "/apis/" + apiVersion
}
