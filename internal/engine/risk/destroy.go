package risk

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// destroyed returns a risk for each object that is deleted.
func (s Situation) destroyed() []Risk {
	var risks []Risk
	for _, c := range s.where(Change.deletes) {
		if !c.Hook {
			risks = append(risks, about(Destroy, c.ref(), "is deleted"+s.consequence(c)))
		}
	}
	return risks
}

// consequence says what goes with an object, as the end of a sentence. It is empty if that is nothing but the object.
func (s Situation) consequence(c Change) string {
	switch c.Old.ID().GroupKind {
	case object.CRD:
		return withObjects(c)
	case object.Namespace:
		return withContents(c.Contents)
	case object.PersistentVolumeClaim:
		return s.withVolume(c.Old)
	case object.PersistentVolume:
		return withStorage(c.Old)
	case object.StatefulSet:
		return withPods(c.Old) + withPVCs(c)
	case object.Service:
		return s.withAddress(c.Old)
	case object.Secret:
		return withSecretContent(c)
	}
	if hosts := without(hostsOf(c.Old), []string{anyHost}); len(hosts) > 0 && !c.Replaced {
		return ", with its routes for " + some(s.shown(c.Old, hosts...))
	}
	return withPods(c.Old)
}

func withObjects(c Change) string {
	kind := object.Defines(c.Old).Kind
	switch {
	case c.Contents == nil:
		return ", with every " + kind + " in the cluster"
	case len(c.Contents) == 0:
		return ", and the cluster has no " + kind
	}
	var names []string
	for _, ref := range c.Contents {
		names = append(names, qualifiedName(ref))
	}
	return ", with " + counted(len(names), kind) + ": " + some(names)
}

// qualifiedName names one among the objects of a kind in all namespaces.
func qualifiedName(ref object.Ref) string {
	if ref.Namespace == "" {
		return ref.Name
	}
	return ref.Namespace + "/" + ref.Name
}

func withContents(contents []object.Ref) string {
	switch {
	case contents == nil:
		return ", with everything in it"
	case len(contents) == 0:
		return ", and holds nothing else"
	}
	counts := map[string]int{}
	for _, ref := range contents {
		counts[ref.Kind]++
	}
	var phrases []string
	for kind, n := range counts {
		phrases = append(phrases, counted(n, kind))
	}
	return ", with all else in it: " + series(distinct(phrases))
}

func volumeOf(pvc object.Object) object.Ref {
	return object.Ref{APIVersion: "v1", Kind: object.PersistentVolume.Kind, Name: pvc.GetText("spec", "volumeName")}
}

// wantedVolumes names the volumes of the PVCs that are deleted, since their reclaim policy decides about the data.
func (s Situation) wantedVolumes() []object.Ref {
	var volumes []object.Ref
	for _, c := range s.ofKind(object.PersistentVolumeClaim) {
		if volume := volumeOf(c.Old); c.deletes() && volume.Name != "" {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

func reclaimPolicy(volume object.Object) string {
	return volume.GetText("spec", "persistentVolumeReclaimPolicy")
}

func (s Situation) withVolume(pvc object.Object) string {
	if pvc.GetText("status", "phase") == "Pending" && volumeOf(pvc).Name == "" {
		return ", and has no volume yet"
	}
	volume := s.Related[volumeOf(pvc).ID()]
	switch policy := reclaimPolicy(volume); policy {
	case "":
		return ", with its data unless its volume has the reclaim policy Retain"
	case "Retain":
		return ", and its data stays in " + volume.Ref().String() + ", which has the reclaim policy Retain"
	default:
		return ", with its data, since " + volume.Ref().String() + " has the reclaim policy " + policy
	}
}

func withStorage(volume object.Object) string {
	if reclaimPolicy(volume) == "Delete" {
		return ", and its reclaim policy Delete may take the data with it"
	}
	return ", and the storage behind it stays"
}

func withPods(workload object.Object) string {
	switch {
	case object.Pod.Is(workload), podSpec(workload) == nil:
		return ""
	case cronJobs.Is(workload):
		return ", with its Jobs"
	case workload.UID() == "", object.Job.Is(workload): // Only a running workload counts its pods.
		return ", with its pods"
	}
	pods := max(workload.Number("status", "replicas"), workload.Number("status", "currentNumberScheduled"))
	if pods == 0 {
		return ""
	}
	return ", with its " + counted(int(pods), "pod")
}

func withPVCs(c Change) string {
	if !isStateful(c.Old) {
		return ""
	}
	policy := c.Old.GetText("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if c.DeletesPVCs && policy == "Delete" {
		return ", and its retention policy deletes its PVCs"
	}
	return ", and its PVCs stay"
}

func (s Situation) withAddress(service object.Object) string {
	if serviceType(service) == loadBalancer {
		ingress := service.Get("status", "loadBalancer", "ingress")
		addresses := slices.Concat(textsAt(ingress, "ip"), textsAt(ingress, "hostname"))
		if len(addresses) == 0 {
			return ", with its load balancer and that one's address"
		}
		return ", with its load balancer at " + some(s.shown(service, addresses...))
	}
	switch ip := service.GetText("spec", "clusterIP"); {
	case ip == "None", serviceType(service) == "ExternalName":
		return ", with its DNS name"
	case ip == "":
		return ", with its cluster IP"
	default:
		return ", with its cluster IP " + some(s.shown(service, ip))
	}
}

func withSecretContent(c Change) string {
	manifest := cmp.Or(c.Recorded, c.Old)
	isOthers := func(f document.Field) bool {
		return manifest.Get("data", f.Key) == nil && manifest.Get("stringData", f.Key) == nil
	}
	switch {
	case c.Generated:
		return ", with generated content that no render gives again"
	case slices.ContainsFunc(c.Old.Get("data").Entries(), isOthers):
		return ", with content that the package did not put there"
	}
	return ", with its content"
}
