package object

import "strings"

// The annotations that hold an object's resource policy.
const (
	Policy     = "hull.dev/resource-policy"
	HelmPolicy = "helm.sh/resource-policy"
)

// HasKeepPolicy reports whether the object's resource policy forbids deleting it. As in Helm, case and spaces do not count.
func (o Object) HasKeepPolicy() bool {
	for _, domain := range []string{"hull.dev", "hull.sh", "helm.sh"} {
		if strings.EqualFold(strings.TrimSpace(o.Annotation(domain+"/resource-policy")), "keep") {
			return true
		}
	}
	return false
}

// HoldsData reports whether deleting an object of this kind destroys more than the object.
func (k GroupKind) HoldsData() bool {
	switch k {
	case CRD, Namespace, PersistentVolumeClaim:
		return true
	}
	return false
}
