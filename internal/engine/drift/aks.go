package drift

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
)

// aksTerms are what AKS adds to the namespaceSelector of every webhook, and puts back when they are removed.
// See https://github.com/Azure/AKS/issues/1771.
var aksTerms = []*document.Node{notIn("kubernetes.azure.com/managedby", "aks"), notIn("control-plane", "true")}

func notIn(key, value string) *document.Node {
	return document.NewMap().With("key", document.NewString(key)).With("operator", document.NewString("NotIn")).
		With("values", document.NewList(document.NewString(value)))
}

// withoutAKSTerms returns the running object without those aksTerms that its state lacks.
func (e *Examination) withoutAKSTerms() object.Object {
	webhooks := e.running.Get("webhooks").Elements()
	if len(webhooks) == 0 || e.running.ID().Group != "admissionregistration.k8s.io" {
		return e.running
	}
	at := []string{"namespaceSelector", "matchExpressions"}
	inState := map[string][]*document.Node{}
	for _, webhook := range e.state.Get("webhooks").Elements() {
		inState[webhook.GetText("name")] = webhook.Get(at...).Elements()
	}
	webhooks = slices.Clone(webhooks)
	for i, webhook := range webhooks {
		terms := webhook.Get(at...).Elements()
		// Elsewhere, a term for control-plane may well be someone's edit.
		isAKS := hasTerm(terms, aksTerms[0]) || slices.Contains(managed.Managers(e.running), "admissionsenforcer")
		if !isAKS {
			continue
		}
		terms = slices.DeleteFunc(slices.Clone(terms), func(term *document.Node) bool {
			return hasTerm(aksTerms, term) && !hasTerm(inState[webhook.GetText("name")], term)
		})
		if len(terms) > 0 {
			webhooks[i] = webhook.WithAt(at, document.NewList(terms...))
		} else {
			webhooks[i] = webhook.WithAt(at, nil)
		}
	}
	return e.running.Set(document.NewList(webhooks...), "webhooks")
}

func hasTerm(terms []*document.Node, term *document.Node) bool {
	return slices.ContainsFunc(terms, func(other *document.Node) bool { return document.Equal(other, term) })
}
