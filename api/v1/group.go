// Package v1 is the hull.dev/v1 API. A HullRelease asks the controller to keep
// a release installed from a package.
//
// +kubebuilder:object:generate=true
// +groupName=hull.dev
package v1

import (
	_ "embed"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 object crd paths=. output:crd:dir=.
//go:generate cp hull.dev_hullreleases.yaml ../../deploy/crds/

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "hull.dev", Version: "v1"}

// AddToScheme registers the API's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &HullRelease{}, &HullReleaseList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

//go:embed hull.dev_hullreleases.yaml
var crd string

// CRD returns the CustomResourceDefinition of HullRelease, as YAML.
func CRD() string { return crd }
