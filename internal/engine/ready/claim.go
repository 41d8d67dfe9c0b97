package ready

import (
	"context"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// Assess is Judge for a caller who can ask the cluster. It knows a claim that is right to be pending.
func Assess(ctx context.Context, client *kube.Client, o object.Object, goal Goal) Health {
	health := Judge(o, goal)
	if health.State == Progressing && isUnboundClaim(o) && bindsOnFirstUse(ctx, client, o) {
		return Health{o.Ref(), Ready, "binds when a pod first uses it"}
	}
	return health
}

func isUnboundClaim(o object.Object) bool {
	return object.PersistentVolumeClaim.Is(o) && o.GetText("status", "phase") == "Pending" && !o.Terminating()
}

// bindsOnFirstUse reads the claim's class or, where the caller may not, its events.
func bindsOnFirstUse(ctx context.Context, client *kube.Client, claim object.Object) bool {
	const mode = "WaitForFirstConsumer"
	name := claim.GetText("spec", "storageClassName")
	// Once a node or a volume is chosen, it should bind.
	if name == "" || claim.GetText("spec", "volumeName") != "" || claim.Annotation("volume.kubernetes.io/selected-node") != "" {
		return false
	}
	class, err := client.Get(ctx, object.Ref{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", Name: name})
	if err == nil {
		return class.GetText("volumeBindingMode") == mode
	}
	query := kube.Query{Namespace: claim.Namespace(), Fields: "reason=" + mode + ",involvedObject.uid=" + claim.UID()}
	events, _ := client.List(ctx, kube.Events, query)
	return len(events) > 0
}
