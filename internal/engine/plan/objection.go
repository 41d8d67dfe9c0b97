package plan

import (
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/message"
)

// Cause is the kind of an objection.
type Cause int

// The causes.
const (
	// Denied is by admission, or by anything else that depends on what the cluster holds.
	Denied Cause = iota
	// Malformed is a manifest that is invalid whatever the cluster holds.
	Malformed
	// Immutable is a valid manifest that cannot be reached from the running object.
	Immutable
	// Taken is a node port or an address that another Service has.
	Taken
	OverQuota
	// Unanswered is a webhook that is down.
	Unanswered
	// UnknownKind is one that the cluster serves in no version.
	UnknownKind
)

// Objection is why the server would not take a write.
type Objection struct {
	Cause Cause
	Text  string
}

// Remedy is what a run can do about an objection.
type Remedy int

// The remedies.
const (
	// NoRemedy means that nothing in the run lifts the objection.
	NoRemedy Remedy = iota
	// AtItsTurn means that what comes before the write may lift it.
	AtItsTurn
	// AtTheEnd means that the release's own webhook or policy objects, and that the rest of the run may mend that.
	AtTheEnd
)

// Outlook is what a run has in store that could lift an objection.
type Outlook struct {
	// Steps are all of the run's, with those of its hooks.
	Steps Plan
	// Programs are the Jobs and Pods of the pre hooks that have yet to run. They may do anything.
	Programs []object.Object
}

// Remedy judges an objection to a step.
func (l Outlook) Remedy(step *Step, o Objection) Remedy {
	others := l.Steps.Where(func(s *Step) bool { return s.Ref != step.Ref })
	some := func(holds func(*Step) bool) bool { return slices.ContainsFunc(others, holds) }
	writesWorkload := some(func(s *Step) bool { return s.Writes() && s.Package.PodSpec() != nil })
	switch {
	case o.Cause == Immutable && step.Action == Replace, some(func(s *Step) bool { return s.Writes() && s.defines(step.Ref) }):
		return AtItsTurn
	case o.Cause == Malformed:
		return NoRemedy
	case len(others.InTheWay(step, o)) > 0:
		return AtItsTurn
	case some(func(s *Step) bool { return s.intercepted(o) && (o.Cause == Unanswered || s.Writes() || writesWorkload) }):
		return AtTheEnd
	case slices.ContainsFunc(l.Programs, func(program object.Object) bool { return program.Ref() != step.Ref }):
		return AtItsTurn
	case o.Cause == UnknownKind && writesWorkload: // An operator may register it.
		return AtItsTurn
	case some(func(s *Step) bool { return s.Writes() && s.lifts(step, o) }):
		return AtItsTurn
	case some(func(s *Step) bool { return s.intercepted(o) }) && some((*Step).Writes): // A policy may take its parameters from any object.
		return AtItsTurn
	}
	return NoRemedy
}

func (s *Step) defines(ref object.Ref) bool {
	return object.CRD.Is(s.Package) && object.Defines(s.Package) == ref.ID().GroupKind
}

// intercepted reports whether the step's object is the webhook or the policy that objects.
func (s *Step) intercepted(o Objection) bool {
	if s.Ref.ID().Group != "admissionregistration.k8s.io" || !s.Running.Exists() {
		return false
	}
	named := message.NamesPolicy(o.Text, s.Ref.Name)
	return named || slices.ContainsFunc(s.Running.Get("webhooks").Elements(), func(hook *document.Node) bool {
		return message.NamesWebhook(o.Text, hook.GetText("name"))
	})
}

// lifts reports whether writing the step may end the objection to another.
func (s *Step) lifts(blocked *Step, o Objection) bool {
	near := s.Ref.Namespace == blocked.Ref.Namespace
	switch {
	case o.Cause == Taken:
		return sharePort(s.Running, blocked.Package) && !sharePort(s.Package, blocked.Package)
	case o.Cause == OverQuota:
		return near && (s.Ref.Kind == "ResourceQuota" || s.Action == Update && object.Service.Is(s.Package) && object.Service.Is(blocked.Package))
	case o.Cause != Denied:
		return false
	// Admission says what it misses in words alone, such as: serviceaccount "web" not found.
	case s.Action == Create && message.Missing(o.Text, s.Ref.Kind, s.Ref.Name):
		return true
	}
	admitted := object.Pod.Is(blocked.Package) || object.PersistentVolumeClaim.Is(blocked.Package)
	switch s.Ref.Kind {
	case "LimitRange":
		return near && admitted
	case "ResourceQuota":
		return near && message.AboutQuota(o.Text)
	case "StorageClass":
		return object.PersistentVolumeClaim.Is(blocked.Package)
	case "PriorityClass", "RuntimeClass", "ServiceAccount":
		return object.Pod.Is(blocked.Package) && message.Mentions(o.Text, s.Ref.Name)
	case "Namespace":
		return s.Action == Update && s.Ref.Name == blocked.Ref.Namespace
	case "Role", "ClusterRole":
		return message.Escalation(o.Text) && blocked.Package.GetText("roleRef", "name") == s.Ref.Name
	}
	return false
}

// Replacing returns the plan with each object replaced that cannot be changed in place, and may be.
func (p Plan) Replacing(objections map[object.ID]Objection) Plan {
	return p.with(func(s *Step) *Step {
		if s.Action == Update && objections[s.Ref.ID()].Cause == Immutable && s.Replaceable() {
			return s.as(Replace, "")
		}
		return s
	})
}

// Skipping returns the plan of a rollback that leaves some objects as they are, each for its reason.
// A workload among them may need what the newer revision brought, so nothing is pruned then.
func (p Plan) Skipping(reasons map[object.ID]string) Plan {
	skipped := p.Keeping(reasons)
	i := slices.IndexFunc(skipped, func(s *Step) bool { return s.Skipped() && !s.HoldsData() })
	return skipped.with(func(s *Step) *Step {
		if i >= 0 && s.Action == Delete {
			return s.as(Keep, fmt.Sprintf("%s cannot go back, and may need it", skipped[i].Ref))
		}
		return s
	})
}

// Skipped reports whether a rollback leaves the object as it is, since it cannot go back.
func (s *Step) Skipped() bool { return s.Action == Keep && s.Package.Exists() }
