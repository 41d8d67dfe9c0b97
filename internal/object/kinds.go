package object

// GroupKind is a kind of object, whatever the version.
type GroupKind struct {
	Group, Kind string
}

// The kinds that hull treats in a way of their own.
var (
	Namespace             = GroupKind{"", "Namespace"}
	Secret                = GroupKind{"", "Secret"}
	ConfigMap             = GroupKind{"", "ConfigMap"}
	Pod                   = GroupKind{"", "Pod"}
	PersistentVolumeClaim = GroupKind{"", "PersistentVolumeClaim"}
	Job                   = GroupKind{"batch", "Job"}
	ClusterRole           = GroupKind{"rbac.authorization.k8s.io", "ClusterRole"}
	CRD                   = GroupKind{"apiextensions.k8s.io", "CustomResourceDefinition"}
	Autoscaler            = GroupKind{"autoscaling", "HorizontalPodAutoscaler"}
)

// LastApplied is the annotation in which kubectl keeps a copy of what it applied.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Is reports whether the object is of the given kind.
func (k GroupKind) Is(o Object) bool { return o.Kind() == k.Kind && o.ID().GroupKind == k }

// Defines returns the kind that a CustomResourceDefinition introduces.
func Defines(crd Object) GroupKind {
	return GroupKind{crd.GetText("spec", "group"), crd.GetText("spec", "names", "kind")}
}
