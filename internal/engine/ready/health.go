// Package ready waits for objects to become ready or to be gone, and says why they do not.
//
// A verdict comes from an object's status alone, and has one of four bases: a rule of the user's own, a rule that
// ships with hull, the standard check, or a guess. The standard check is mostly kstatus, the library that Helm and
// Flux use. [Rules.Judge] goes by all four, and is for reports. [Rules.Required] leaves out the shipped rules and
// the guess, and is what a wait insists on.
//
// [Wait] repeats a verdict until all objects are ready, and [Explain] adds the reason from an object's pods and events.
package ready

import (
	"cmp"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

// State is how far an object has come.
type State string

// The states, as reports spell them.
const (
	Ready       State = "ready"
	Progressing State = "progressing"
	Failed      State = "failed"
	Missing     State = "missing"
	Unknown     State = "unknown"
)

// Basis is what a verdict goes by. It is empty for an object that was not there to be judged.
type Basis string

// The bases, as reports spell them.
const (
	OwnRule     Basis = "own-rule"
	ShippedRule Basis = "shipped-rule"
	Standard    Basis = "standard"
	Guess       Basis = "guess"
)

// Health is the verdict on one object.
type Health struct {
	object.Ref
	State   State  `json:"state"`
	Message string `json:"message,omitempty"`
	By      Basis  `json:"by,omitempty"`
}

func (h Health) String() string { return h.Ref.String() + ": " + document.Printable(h.Message) }

// Masked returns the verdict as a report shows it: without secrets, and with a long message cut short.
func (h Health) Masked(m *mask.Masker) Health {
	h.Message = shorten(m.Text(h.Message), maxShownMessage)
	return h
}

// Goal is what counts as done for the kinds that run to an end.
type Goal int

// The goals.
const (
	// Started counts a Job as ready as soon as it exists.
	Started Goal = iota
	// JobsFinished waits for Jobs to complete.
	JobsFinished
	// Finished is for hooks. It waits for Jobs and Pods to complete and for CRDs to be served.
	// The standard check then waits for nothing else.
	Finished
)

// IsUp reports whether a workload passes the standard check. It is for decisions about its pods, which no rule has a say in.
func IsUp(workload object.Object) bool {
	state, _ := judgeStandard(workload, Started)
	return state == Ready
}

// Required is the verdict that a wait insists on: that of the user's rule for the kind, or else of the standard check.
// No rule spares a hook's Job or Pod from running to its end.
func (r Rules) Required(o object.Object, goal Goal) Health {
	mustFinish := goal == Finished && o.RunsToEnd()
	if own := r.ruleFor(o); own != nil && !mustFinish {
		state, message := own.judge(o)
		return verdict(o, state, message, OwnRule)
	}
	state, message := judgeStandard(o, goal)
	return verdict(o, state, message, Standard)
}

// Judge is the verdict that a report gives. It goes by the user's rule for the kind, or else by the shipped one.
// With neither, the standard check decides, and a custom resource that passes it must also pass the guess.
// An object that is being deleted is never ready.
func (r Rules) Judge(o object.Object, goal Goal) Health {
	var health Health
	if r.ruleFor(o) == nil && IsCustom(o) {
		health = judgeCustom(o, goal)
	} else {
		health = r.Required(o, goal)
	}
	if health.State == Ready && o.Terminating() {
		health.State, health.Message = Progressing, o.Deletion()
	}
	return health
}

// GoesByShippedRule reports whether [Rules.Judge] would go by a shipped rule. It does not judge the object.
func (r Rules) GoesByShippedRule(o object.Object) bool {
	if r.ruleFor(o) != nil || !IsCustom(o) {
		return false
	}
	return shippedRuleFor(o) != nil
}

var apiService = object.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

// IsCustom reports whether an object is a custom resource. An APIService counts too,
// since the standard check does not know its condition Available.
func IsCustom(o object.Object) bool {
	kind := o.ID().GroupKind
	return kind == apiService || !schema.IsBuiltin(kind)
}

// judgeCustom judges a custom resource for which the user has no rule.
func judgeCustom(o object.Object, goal Goal) Health {
	if shipped := shippedRuleFor(o); shipped != nil {
		state, message := judgeShipped(shipped, o)
		return verdict(o, state, message, ShippedRule)
	}
	current := withoutOldConditions(o)
	state, message := judgeStandard(current, goal)
	if state != Ready {
		return verdict(o, state, cmp.Or(whyNotCurrent(o), ownMessage(current), message), Standard)
	}
	state, message = guess(o)
	return verdict(o, state, message, Guess)
}

func verdict(o object.Object, state State, message string, by Basis) Health {
	return Health{Ref: o.Ref(), State: state, Message: shorten(message, maxMessage), By: by}
}
