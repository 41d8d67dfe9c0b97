// Package ignore evaluates the rules by which Argo CD and Flux are told to ignore fields: an Application's
// ignoreDifferences, a HelmRelease's driftDetection.ignore, and a Kustomization's ignore. It makes no requests.
package ignore

import (
	"errors"
	"fmt"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Rule is one item of such a list.
type Rule struct {
	// Reason names the list and whose it is, and At is the item's path there.
	Reason, At string
	// Selects reports whether the rule is for a manifest.
	Selects func(object.Object) bool
	// IgnoresObject says that it ignores all of an object, and also that one is missing.
	IgnoresObject bool
	// Managers are the field managers whose fields it ignores.
	Managers []string

	pointers    Places
	expressions []expression
}

// RulesOf reads the rules of an Application, a HelmRelease or a Kustomization. It finds none in any other object.
// Unevaluated names each rule, or part of one, that it has left out, and says why.
func RulesOf(settings object.Object) (rules []*Rule, unevaluated []string) {
	var list *document.Node
	var name string
	read, tool := (*Rule).readFlux, object.Flux
	switch settings.ID().GroupKind {
	case object.ArgoApplication:
		list, name = settings.Get("spec", "ignoreDifferences"), "ignoreDifferences"
		read, tool = (*Rule).readArgo, object.ArgoCD
	case object.FluxHelmRelease:
		list, name = settings.Get("spec", "driftDetection", "ignore"), "driftDetection.ignore"
	case object.FluxKustomization:
		list, name = settings.Get("spec", "ignore"), "ignore"
	}
	for i, written := range list.Elements() {
		rule := &Rule{
			Reason: fmt.Sprintf("%s of the %s %s %s", name, tool.Title, settings.Kind(), settings.Name()),
			At:     fmt.Sprintf("spec.%s[%d]", name, i),
		}
		for _, err := range read(rule, written) {
			unevaluated = append(unevaluated, rule.locate(err).Error())
		}
		if rule.Selects != nil {
			rules = append(rules, rule)
		}
	}
	return rules, unevaluated
}

func (r *Rule) locate(err error) error { return fmt.Errorf("%s, at %s: %w", r.Reason, r.At, err) }

// Places returns what the rule ignores in an object. An expression that fails selects nothing, and the others still count.
func (r *Rule) Places(o object.Object) (Places, error) {
	places := append(Places{}, r.pointers...)
	var errs []error
	for _, e := range r.expressions {
		found, err := e.places(o)
		if err != nil {
			errs = append(errs, r.locate(err))
		}
		places = append(places, found...)
	}
	return places, errors.Join(errs...)
}

// addPointers reads a list of JSON pointers, and returns an error for each that is none.
func (r *Rule) addPointers(list *document.Node) (errs []error) {
	for _, pointer := range list.Elements() {
		if place := Place(pointer.Text); place.isPointer() {
			r.pointers = append(r.pointers, place)
		} else {
			errs = append(errs, fmt.Errorf("%q is no JSON pointer, since it does not start with /", pointer.Text))
		}
	}
	return errs
}
