package pods

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
)

// The lists of a pod's containers.
const (
	containers          = "containers"
	initContainers      = "initContainers"
	ephemeralContainers = "ephemeralContainers"
)

// Edits are what was written to a pod's containers after it was created.
type Edits struct {
	// Images are those that were set.
	Images []Image
	// Ephemeral are the ephemeral containers that are running.
	Ephemeral []Image
}

// Image is the image of one container of a pod.
type Image struct {
	// List is the field of the pod's spec that has the container.
	List, Container string
	Running         string
	// Template is the image that the pod was made with. It is empty where the template lacks the container.
	Template string
	// Manager set the image at Time. Both may be empty.
	Manager, Time string
}

// WasEdited reports whether anyone but its creator has written to a pod's containers. It needs only the metadata.
func WasEdited(pod object.Object) bool { return len(editors(pod)) > 0 }

// editors returns the managers that own something of a pod's containers, and did not create it.
//
// An admission webhook is never among them. The server records the owners before it calls one, so an
// image that it rewrites stays the creator's, and a container that it injects is nobody's.
func editors(pod object.Object) (managers []string) {
	for _, entry := range pod.Get("metadata", "managedFields").Elements() {
		spec := entry.Get("fieldsV1", "f:spec")
		isCreator := spec.Get("f:restartPolicy") != nil // Every pod is created with this field, and it cannot change.
		ownsList := func(list string) bool { return spec.Get("f:"+list) != nil }
		if !isCreator && slices.ContainsFunc([]string{containers, initContainers, ephemeralContainers}, ownsList) {
			managers = append(managers, entry.GetText("manager"))
		}
	}
	return managers
}

// editsOf returns nil for a pod that is as it was created.
func editsOf(pod object.Object) *Edits {
	managers := editors(pod)
	if len(managers) == 0 && pod.Get("spec", ephemeralContainers) == nil {
		return nil
	}
	entries := managed.Entries(pod, func(manager string) bool { return slices.Contains(managers, manager) })
	edits := &Edits{}
	for _, list := range []string{initContainers, containers, ephemeralContainers} {
		for _, spec := range pod.Get("spec", list).Elements() {
			name := spec.GetText("name")
			by, owned := managed.Latest(entries, fieldpath.MakePathOrDie("spec", list, fieldpath.KeyByFields("name", name), "image"))
			image := Image{
				List: list, Container: strings.Clone(name), Running: strings.Clone(spec.GetText("image")),
				Manager: strings.Clone(by.Manager), Time: strings.Clone(by.Time),
			}
			switch {
			case list != ephemeralContainers && owned:
				edits.Images = append(edits.Images, image)
			case named(pod.Get("status", "ephemeralContainerStatuses"), name).Get("state", "running") != nil:
				edits.Ephemeral = append(edits.Ephemeral, image)
			}
		}
	}
	return edits
}

// TemplateHolder names the ReplicaSet or the ControllerRevision that has the template which the pod was made from.
// That may be older than its workload's. The pod of a Job or of a bare ReplicaSet has none.
func (p Pod) TemplateHolder() (ref object.Ref, found bool) {
	ref = object.Ref{APIVersion: "apps/v1", Kind: "ControllerRevision", Namespace: p.Workload.Namespace}
	switch p.Workload.GroupKind {
	case object.Deployment:
		ref.Kind, ref.Name = replicaSet.Kind, p.replicaSet
	case object.StatefulSet: // Its label has the whole name.
		ref.Name = p.template
	case object.DaemonSet:
		ref.Name = p.Workload.Name + "-" + p.template
	}
	return ref, ref.Name != ""
}

// templateIn returns the pod template of a ReplicaSet or a ControllerRevision, or nil.
func templateIn(holder object.Object) *document.Node {
	return cmp.Or(holder.Get("spec", "template"), holder.Get("data", "spec", "template"))
}

// changedImages returns the images that were set on the pod, except for those that are now as
// its own template or its workload's has them.
func (p Pod) changedImages(workload, holder object.Object) (changed []Image) {
	if p.Edits == nil {
		return nil
	}
	current := workload.PodSpec()
	own := cmp.Or(templateIn(holder).Get("spec"), current)
	for _, image := range p.Edits.Images {
		in := func(spec *document.Node) string { return named(spec.Get(image.List), image.Container).GetText("image") }
		image.Template = in(own)
		// The operator that injected a container may also upgrade it in place.
		injectorsOwn := image.Template == "" && !managed.IsHuman(image.Manager)
		setBack := image.Running == image.Template || image.Running == in(current)
		if !injectorsOwn && !setBack {
			changed = append(changed, image)
		}
	}
	return changed
}
