package ready

import (
	"context"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// Assess is [Rules.Judge] for a caller who can ask the cluster. It also counts a pending PVC as ready if its class binds on first use.
func (r Rules) Assess(ctx context.Context, client *kube.Client, o object.Object, goal Goal) Health {
	return r.allowUnboundPVC(ctx, client, o, r.Judge(o, goal))
}

// AssessRequired is [Rules.Required] with the same allowance for a PVC as in [Rules.Assess].
func (r Rules) AssessRequired(ctx context.Context, client *kube.Client, o object.Object, goal Goal) Health {
	return r.allowUnboundPVC(ctx, client, o, r.Required(o, goal))
}

// allowUnboundPVC calls a pending PVC ready if its class binds on first use. Such a PVC stays pending until a
// pod mounts it, which may never happen in this release. A user's rule for PVCs replaces this allowance too.
func (r Rules) allowUnboundPVC(ctx context.Context, client *kube.Client, o object.Object, health Health) Health {
	isPending := health.State == Progressing && isUnboundPVC(o)
	if !isPending || r.ruleFor(o) != nil {
		return health
	}
	bindsLater := bindsOnFirstUse(ctx, client, o)
	if bindsLater {
		health.State, health.Message = Ready, "binds when a pod first uses it"
	}
	return health
}

func isUnboundPVC(o object.Object) bool {
	if !object.PersistentVolumeClaim.Is(o) || o.Terminating() {
		return false
	}
	return o.GetText("status", "phase") == "Pending"
}

// bindsOnFirstUse reads the PVC's StorageClass or, where the caller may not, the PVC's events.
func bindsOnFirstUse(ctx context.Context, client *kube.Client, pvc object.Object) bool {
	const mode = "WaitForFirstConsumer"
	className := pvc.GetText("spec", "storageClassName")
	// Once a volume or a node is chosen, the PVC should bind.
	isChosen := pvc.GetText("spec", "volumeName") != "" || pvc.Annotation("volume.kubernetes.io/selected-node") != ""
	if className == "" || isChosen {
		return false
	}
	class, err := client.Get(ctx, object.Ref{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Name: className})
	if err == nil {
		return class.GetText("volumeBindingMode") == mode
	}
	query := kube.Query{Namespace: pvc.Namespace(), Fields: "reason=" + mode + ",involvedObject.uid=" + pvc.UID()}
	events, _ := client.List(ctx, kube.Events, query)
	return len(events) > 0
}
