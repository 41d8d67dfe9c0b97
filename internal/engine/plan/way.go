package plan

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/message"
)

// What has left the package goes on serving until the wait is over. This file has the exceptions.

// Autoscalers returns the deletions of what would scale a workload away from its new size.
func (p Plan) Autoscalers() Plan {
	keda := object.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}
	return p.Only(Delete).Where(func(s *Step) bool { return object.Autoscaler.Is(s.Running) || keda.Is(s.Running) })
}

// InTheWay returns the deletions that have to come before a write that the server objects to.
func (p Plan) InTheWay(write *Step, o Objection) Plan {
	switch o.Cause {
	case Taken:
		return p.Only(Delete).Where(func(s *Step) bool { return sharePort(s.Running, write.Package) })
	case Unanswered:
		return p.Only(Delete).Where(func(s *Step) bool { return s.intercepted(o) })
	case OverQuota:
		return p.Blocking(write.Package, o.Text)
	}
	return nil
}

// Blocking returns the deletions of the old workloads that keep a new one's pod
// from starting. why is what Kubernetes says of that pod.
func (p Plan) Blocking(workload object.Object, why string) Plan {
	quota, port, volume := message.QuotaExceeded(why), message.HostPortInUse(why), message.VolumeInUse(why)
	blocking := p.Only(Delete).Where(func(s *Step) bool {
		old := s.Running
		near := s.Ref.Namespace == workload.Namespace()
		return workload.PodSpec() != nil && old.PodSpec() != nil && (quota && near ||
			port && overlap(hostPorts(old), hostPorts(workload)) ||
			volume && near && overlap(mountedClaims(old), mountedClaims(workload)))
	})
	// The run may yet be undone.
	return blocking.with(func(s *Step) *Step {
		early := s.as(Delete, "")
		early.TakesClaims = false
		return early
	})
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(text string) bool { return text != "" && text != "0" && slices.Contains(b, text) })
}

// sharePort reports whether two Services ask for the same node port.
func sharePort(a, b object.Object) bool {
	ports := func(service object.Object) []string {
		found := []string{service.GetText("spec", "healthCheckNodePort")}
		for _, port := range service.Get("spec", "ports").Elements() {
			found = append(found, port.GetText("nodePort"))
		}
		return found
	}
	return object.Service.Is(a) && object.Service.Is(b) && overlap(ports(a), ports(b))
}

func hostPorts(workload object.Object) []string {
	key := "hostPort"
	if workload.PodSpec().Get("hostNetwork").IsTrue() {
		key = "containerPort"
	}
	var ports []string
	for _, container := range slices.Concat(workload.PodSpec().Get("initContainers").Elements(),
		workload.PodSpec().Get("containers").Elements()) {
		for _, port := range container.Get("ports").Elements() {
			ports = append(ports, port.GetText(key))
		}
	}
	return ports
}

func mountedClaims(workload object.Object) []string {
	var claims []string
	for _, volume := range workload.PodSpec().Get("volumes").Elements() {
		claims = append(claims, volume.GetText("persistentVolumeClaim", "claimName"))
	}
	for _, template := range workload.Get("spec", "volumeClaimTemplates").Elements() {
		claims = append(claims, template.GetText("metadata", "name")+"-"+workload.Name()+"-0")
	}
	return claims
}
