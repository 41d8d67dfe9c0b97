package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/ignore"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// PolicyOf returns a policy that accepts what an Argo CD Application, a Flux HelmRelease or a Kustomization is told to ignore.
// Unevaluated names each rule, or part of one, that hull cannot evaluate, and that accepts nothing.
func PolicyOf(settings object.Object) (policy Policy, unevaluated []string) {
	rules, unevaluated := ignore.RulesOf(settings)
	for _, rule := range rules {
		policy = append(policy, &Entry{Reason: rule.Reason, At: rule.At, namespace: "*", release: "*", rule: rule})
	}
	return policy, unevaluated
}

// ignoredPlaces are what one rule selects in the two views of an object.
type ignoredPlaces struct {
	state, running ignore.Places
	// err says that a part of the rule has failed on the running object.
	err error
}

// placesOf evaluates a rule on first use, since most objects have no difference to accept.
func (e *Examination) placesOf(rule *ignore.Rule) ignoredPlaces {
	places, known := e.places[rule]
	if !known {
		places.state, _ = rule.Places(e.state) // The state may well lack what the rule looks into.
		places.running, places.err = rule.Places(e.running)
		e.places[rule] = places
	}
	return places
}

// ruleCovers reports whether a tool's rule ignores all of a change.
func (e *Examination) ruleCovers(rule *ignore.Rule, c diff.Change) bool {
	subject := e.state
	if e.Stateless && e.Running.Exists() {
		subject = e.Running
	}
	if !rule.Selects(subject) {
		return false
	}
	if rule.IgnoresObject || len(c.Path) == 0 {
		return rule.IgnoresObject
	}
	inRunning, _ := manifest.Locate(c.Path, e.state.Node, e.running.Node, e.Type)
	if c.New != nil && e.ownedByOneOf(rule.Managers, inRunning) {
		return true
	}
	// The tools cut the places out of each view, and compare what is left.
	places := e.placesOf(rule)
	oldIsCut := c.Old == nil || places.state.Cover(ignore.Place(c.Path.OldPointer()), comparedValue(c, c.Old))
	newIsCut := c.New == nil || places.running.Cover(ignore.Place(inRunning.NewPointer()), comparedValue(c, c.New))
	return oldIsCut && newIsCut
}

// comparedValue returns one side of a change, or nil if that is only the order of a list's keys.
func comparedValue(c diff.Change, side *document.Node) *document.Node {
	if c.Order {
		return nil
	}
	return side
}

func (e *Examination) ownedByOneOf(managers []string, path diff.Path) bool {
	if len(managers) == 0 {
		return false
	}
	field := managed.Field(path, e.running.Node, e.Type)
	return slices.ContainsFunc(e.entries(), func(entry managed.Entry) bool {
		return slices.Contains(managers, entry.Manager) && entry.Fields.Has(field)
	})
}

// failedRules says which rules could not be evaluated on the object, of those that were needed.
func (e *Examination) failedRules() (failures []string) {
	for _, places := range e.places {
		if places.err != nil {
			failures = append(failures, places.err.Error())
		}
	}
	slices.Sort(failures)
	return failures
}
