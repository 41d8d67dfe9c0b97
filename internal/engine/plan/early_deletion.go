package plan

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/message"
)

// An object that the package dropped is normally deleted last, so that it goes
// on serving until its successor is ready. This file finds those that must go earlier.

// Autoscalers returns the deletions of autoscalers. They come before the writes, or an autoscaler would overwrite the new replicas.
func (p Plan) Autoscalers() Plan {
	keda := object.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}
	return p.Only(Delete).Where(func(s *Step) bool { return object.Autoscaler.Is(s.Running) || keda.Is(s.Running) })
}

// DeletionsBefore returns the deletions that must come before a write that the server has refused.
func (p Plan) DeletionsBefore(refused *Step, e ServerError) Plan {
	switch e.Cause {
	case Allocated:
		return p.Only(Delete).Where(func(s *Step) bool { return shareNodePort(s.Running, refused.Package) })
	case WebhookDown:
		return p.Only(Delete).Where(func(s *Step) bool { return s.isSourceOf(e) })
	case OverQuota:
		return p.Blocking(refused.Package, e.Text)
	}
	return nil
}

// Blocking returns the deletions of the old workloads that keep a new workload's
// pod from starting. why is what Kubernetes says of that pod.
func (p Plan) Blocking(workload object.Object, why string) Plan {
	blocking := p.Only(Delete).Where(func(s *Step) bool { return s.blocks(workload, why) })
	// The run may still fail and be undone, so a StatefulSet that goes early leaves its PVCs.
	return blocking.mapSteps(func(s *Step) *Step { return s.withAction(Delete, "").withoutDeletingPVCs() })
}

// blocks reports whether the step's pods hold the quota, the host port or the volume that a workload's pod waits for.
func (s *Step) blocks(workload object.Object, why string) bool {
	old := s.Running
	if workload.PodSpec() == nil || old.PodSpec() == nil {
		return false
	}
	if message.HostPortInUse(why) && overlap(hostPorts(old), hostPorts(workload)) {
		return true
	}
	if s.Ref.Namespace != workload.Namespace() {
		return false
	}
	holdsVolume := message.VolumeInUse(why) && overlap(mountedPVCs(old), mountedPVCs(workload))
	return holdsVolume || message.QuotaExceeded(why)
}

// overlap reports whether two lists of names or ports have one in common. "" and "0" mean that none is set.
func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(text string) bool {
		isSet := text != "" && text != "0"
		return isSet && slices.Contains(b, text)
	})
}

// shareNodePort reports whether two objects are Services that ask for the same node port.
func shareNodePort(a, b object.Object) bool { return overlap(nodePorts(a), nodePorts(b)) }

func nodePorts(service object.Object) []string {
	if !object.Service.Is(service) {
		return nil
	}
	ports := []string{service.GetText("spec", "healthCheckNodePort")}
	for _, port := range service.Get("spec", "ports").Elements() {
		ports = append(ports, port.GetText("nodePort"))
	}
	return ports
}

func hostPorts(workload object.Object) []string {
	pod := workload.PodSpec()
	key := "hostPort"
	if pod.Get("hostNetwork").IsTrue() {
		key = "containerPort"
	}
	var ports []string
	for _, container := range slices.Concat(pod.Get("initContainers").Elements(), pod.Get("containers").Elements()) {
		for _, port := range container.Get("ports").Elements() {
			ports = append(ports, port.GetText(key))
		}
	}
	return ports
}

// mountedPVCs returns the names of the PVCs that a workload mounts. Of a StatefulSet's own, it has those of the first pod.
func mountedPVCs(workload object.Object) []string {
	var names []string
	for _, volume := range workload.PodSpec().Get("volumes").Elements() {
		names = append(names, volume.GetText("persistentVolumeClaim", "claimName"))
	}
	for _, template := range workload.Get("spec", "volumeClaimTemplates").Elements() {
		names = append(names, template.GetText("metadata", "name")+"-"+workload.Name()+"-0")
	}
	return names
}
