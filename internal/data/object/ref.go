package object

import (
	"cmp"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Ref names an object in one version of its API.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// ID drops the version.
func (r Ref) ID() ID {
	group, _ := SplitAPIVersion(r.APIVersion)
	if group == "extensions" {
		group = cmp.Or(leftExtensions[r.Kind], group)
	}
	return ID{GroupKind{group, r.Kind}, r.Namespace, r.Name}
}

// leftExtensions has the group to which each kind of the removed group extensions has moved. Its objects stayed the same.
var leftExtensions = map[string]string{
	"Ingress": "networking.k8s.io", "NetworkPolicy": "networking.k8s.io", "Deployment": "apps", "DaemonSet": "apps", "ReplicaSet": "apps",
}

// Object returns an object that has nothing but this identity.
func (r Ref) Object() Object {
	o := Object{}.SetText(r.APIVersion, "apiVersion").SetText(r.Kind, "kind").SetText(r.Name, "metadata", "name")
	if r.Namespace != "" {
		o = o.SetText(r.Namespace, "metadata", "namespace")
	}
	return o
}

func (r Ref) String() string { return r.ID().String() }

// SplitAPIVersion returns an empty group for the core API.
func SplitAPIVersion(apiVersion string) (group, version string) {
	if group, version, found := strings.Cut(apiVersion, "/"); found {
		return group, version
	}
	return "", apiVersion
}

// ID is an object's identity.
type ID struct {
	GroupKind
	Namespace, Name string
}

// String returns "Kind/name", safe for a terminal.
func (id ID) String() string { return document.Printable(id.Kind + "/" + id.Name) }

// Compare orders by kind, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Group, other.Group),
		cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}
