package drift

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
)

// Replicas returns the keys of the field that scaling sets. A custom kind may have one of its own,
// which shows in the entry that the server notes for a write to the scale subresource.
func (e *Examination) Replicas() []string {
	keys := []string{"spec", "replicas"}
	if e.Running.Get(keys...) != nil {
		return keys
	}
	for _, entry := range e.entries() {
		if entry.Subresource != "scale" {
			continue
		}
		entry.Fields.Leaves().Iterate(func(field fieldpath.Path) {
			keys = nil
			for _, element := range field {
				if element.FieldName != nil {
					keys = append(keys, *element.FieldName)
				}
			}
		})
	}
	return keys
}

// AutoscalerOwnsReplicas reports whether the replicas are an autoscaler's to
// set. A person who scales to zero takes them back: that turns the autoscaler off.
func (e *Examination) AutoscalerOwnsReplicas() bool {
	if !e.Autoscaler.Exists() {
		return false
	}
	if replicas := e.Running.Get(e.Replicas()...); replicas == nil || !replicas.IsZero() {
		return true
	}
	if _, owned := managed.Latest(e.entries(), e.replicasField()); owned {
		_, byHand := managed.Latest(e.people(), e.replicasField())
		return !byHand
	}
	// KEDA, which owns the autoscalers that it makes, scales to zero itself.
	least := e.Autoscaler.Get("spec", "minReplicas")
	return least != nil && least.IsZero() || !e.Autoscaler.Get("metadata", "ownerReferences").IsZero()
}

func (e *Examination) replicasField() fieldpath.Path {
	return managed.Field(diff.Fields(e.Replicas()...), e.Running.Node, e.Type)
}

// scaledUnseen finds a kubectl scale of replicas that had no owner, for which the server notes no author.
func (e *Examination) scaledUnseen() []diff.Change {
	replicas := e.Running.Get("spec", "replicas")
	set := e.state.Get("spec", "replicas")
	if !replicas.Is(document.Number) || set != nil && !set.Is(document.Null) || e.AutoscalerOwnsReplicas() ||
		e.Type.Field("spec").IsDefault("replicas", e.Running.Get("spec")) {
		return nil
	}
	if _, owned := managed.Latest(e.entries(), e.replicasField()); owned || len(e.entries()) == 0 {
		return nil
	}
	return []diff.Change{{Type: diff.Added, Path: diff.Fields("spec", "replicas"), New: replicas}}
}

// autoscaledByHand returns the replicas, if their autoscaler is one that a person made and no tool applies.
func (e *Examination) autoscaledByHand() []diff.Change {
	hpa := e.Autoscaler
	_, marked := hpa.Owner()
	if marked || !e.options.isHuman(managed.Maker(hpa).Manager) || !e.AutoscalerOwnsReplicas() {
		return nil
	}
	applies := func(tool object.Tool) bool { return len(managed.By(hpa, tool)) > 0 }
	replicas := e.Running.Get(e.Replicas()...)
	if replicas == nil || slices.ContainsFunc([]object.Tool{object.Kubectl, e.options.Tool}, applies) {
		return nil
	}
	return e.withoutIgnored([]diff.Change{{Type: diff.Added, Path: diff.Fields(e.Replicas()...), New: replicas}}, e.ignored)
}
