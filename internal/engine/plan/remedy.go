package plan

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/message"
)

// A dry run sees the cluster as it is before the run. So it fails for a pod whose
// ServiceAccount the same run creates, though the real write would succeed. This
// file tells such errors from those that must stop the run.

// Remedy says whether, and when, a refused write is worth trying again.
type Remedy int

// The remedies.
const (
	// NoRemedy means that nothing in the run fixes the error.
	NoRemedy Remedy = iota
	// RetryInStage means that something which comes before the write may fix the error.
	RetryInStage
	// RetryAtEnd means that the release's own webhook or policy refuses the write, and that the rest of the run may repair that.
	RetryAtEnd
)

// RunAhead is all that a run is going to do which could fix an error.
type RunAhead struct {
	// Steps are all of the run's, including those of its hooks.
	Steps Plan
	// HookPods are the Jobs and Pods of the pre hooks that have yet to run. They may do anything.
	HookPods []object.Object
}

// Remedy says what the run can do about the error with which the server refused a step.
func (l RunAhead) Remedy(refused *Step, e ServerError) Remedy {
	others := l.Steps.Where(func(s *Step) bool { return s.Ref != refused.Ref })
	writes := others.Where((*Step).Writes)
	writesWorkload := writes.has(func(s *Step) bool { return s.Package.PodSpec() != nil })
	// deniers are the release's own webhook configurations and policies that the error names.
	deniers := others.Where(func(s *Step) bool { return s.isSourceOf(e) })
	// The run may bring the webhook's pods up, change their code, or change the rules.
	mayRepairDenier := e.Cause == WebhookDown || writesWorkload
	switch {
	case e.Cause == Immutable && refused.Action == Replace:
		return RetryInStage // The old object is deleted first.
	case writes.has(func(s *Step) bool { return s.defines(refused.Ref) }):
		return RetryInStage // The CRD is written first, and brings another schema.
	case e.Cause == Malformed:
		return NoRemedy
	case len(others.DeletionsBefore(refused, e)) > 0:
		return RetryInStage
	case len(deniers) > 0 && mayRepairDenier, deniers.has((*Step).Writes):
		return RetryAtEnd
	case slices.ContainsFunc(l.HookPods, func(program object.Object) bool { return program.Ref() != refused.Ref }):
		return RetryInStage
	case e.Cause == UnknownKind && writesWorkload:
		return RetryInStage // The workload may be an operator that registers the kind.
	case writes.has(func(s *Step) bool { return s.mayFix(refused, e) }):
		return RetryInStage
	case len(deniers) > 0 && len(writes) > 0:
		return RetryInStage // A policy may take its parameters from any object.
	}
	return NoRemedy
}

// defines reports whether the step's manifest is the CRD of an object.
func (s *Step) defines(ref object.Ref) bool {
	return object.CRD.Is(s.Package) && object.Defines(s.Package) == ref.ID().GroupKind
}

// isSourceOf reports whether the step's object is the webhook configuration or the admission policy that an error comes from.
func (s *Step) isSourceOf(e ServerError) bool {
	if s.Ref.ID().Group != "admissionregistration.k8s.io" || !s.Running.Exists() {
		return false
	}
	isNamed := func(webhook *document.Node) bool { return message.NamesWebhook(e.Text, webhook.GetText("name")) }
	return message.NamesPolicy(e.Text, s.Ref.Name) || slices.ContainsFunc(s.Running.Get("webhooks").Elements(), isNamed)
}

// mayFix reports whether writing the step may end the error with which another was refused.
func (s *Step) mayFix(refused *Step, e ServerError) bool {
	switch e.Cause {
	case Allocated:
		// The step's Service gives up the node port.
		return shareNodePort(s.Running, refused.Package) && !shareNodePort(s.Package, refused.Package)
	case OverQuota:
		return s.mayFreeQuota(refused)
	case Denied:
		createsMissing := s.Action == Create && message.Missing(e.Text, s.Ref.Kind, s.Ref.Name)
		return createsMissing || s.governsAdmission(refused, e.Text)
	}
	return false
}

// mayFreeQuota reports whether the step may raise a quota, or give back a load balancer or a node port that counts against one.
func (s *Step) mayFreeQuota(refused *Step) bool {
	if s.Ref.Namespace != refused.Ref.Namespace {
		return false
	}
	if s.Ref.Kind == "ResourceQuota" {
		return true
	}
	bothAreServices := object.Service.Is(s.Package) && object.Service.Is(refused.Package)
	return s.Action == Update && bothAreServices
}

// governsAdmission reports whether the step's object is one that Kubernetes' own admission reads to judge the refused one.
func (s *Step) governsAdmission(refused *Step, errorText string) bool {
	sameNamespace := s.Ref.Namespace == refused.Ref.Namespace
	isPod, isPVC := object.Pod.Is(refused.Package), object.PersistentVolumeClaim.Is(refused.Package)
	switch s.Ref.Kind {
	case "LimitRange":
		hasLimits := isPod || isPVC
		return sameNamespace && hasLimits
	case "ResourceQuota":
		return sameNamespace && message.AboutQuota(errorText)
	case "StorageClass": // It may start to allow expansion.
		return isPVC
	case "PriorityClass", "RuntimeClass", "ServiceAccount":
		return isPod && message.Mentions(errorText, s.Ref.Name)
	case "Namespace": // Its labels set the Pod Security level, and select webhooks.
		return s.Action == Update && s.Ref.Name == refused.Ref.Namespace
	case "Role", "ClusterRole": // The new rules may be ones that the caller can grant.
		return message.Escalation(errorText) && refused.Package.GetText("roleRef", "name") == s.Ref.Name
	}
	return false
}
