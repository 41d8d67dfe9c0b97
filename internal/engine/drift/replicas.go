package drift

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
)

// Replicas returns the keys of the field that scaling sets, which is normally spec.replicas.
// A custom kind may use another, and the entry in managedFields for its scale subresource shows which.
func (e *Examination) Replicas() []string {
	keys := []string{"spec", "replicas"}
	if e.Running.Get(keys...) != nil {
		return keys
	}
	for _, entry := range e.entries() {
		if entry.Subresource == "scale" {
			entry.Fields.Leaves().Iterate(func(field fieldpath.Path) { keys = keysOf(field) })
		}
	}
	return keys
}

func keysOf(field fieldpath.Path) []string {
	var keys []string
	for _, element := range field {
		if element.FieldName != nil {
			keys = append(keys, *element.FieldName)
		}
	}
	return keys
}

func (e *Examination) replicasField() fieldpath.Path {
	return managed.Field(diff.Fields(e.Replicas()...), e.Running.Node, e.Type)
}

// AutoscalerOwnsReplicas reports whether the replicas are an autoscaler's to set.
// A person who scales to zero takes them back, since an autoscaler does not act on a workload at zero.
func (e *Examination) AutoscalerOwnsReplicas() bool {
	if !e.Autoscaler.Exists() {
		return false
	}
	if !isZero(e.Running.Get(e.Replicas()...)) {
		return true
	}
	if managed.AnyOwns(e.entries(), e.replicasField()) {
		return !managed.AnyOwns(e.humanEntries(), e.replicasField())
	}
	// Nothing says who scaled to zero. The autoscaler may have if its minimum is
	// zero, or if it has an owner: KEDA owns the autoscalers that it makes, and scales to zero itself.
	return isZero(e.Autoscaler.Get("spec", "minReplicas")) || !e.Autoscaler.Get("metadata", "ownerReferences").IsZero()
}

// isZero is false for a field that is absent.
func isZero(n *document.Node) bool { return n != nil && n.IsZero() }

// scaledWithoutAuthor finds a kubectl scale of a workload whose manifest sets no replicas.
// The server records no manager when it scales a field that had none, so a number that is not the default is the only sign:
// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/managedfields/scalehandler.go
func (e *Examination) scaledWithoutAuthor() []diff.Change {
	replicas := e.Running.Get("spec", "replicas")
	switch {
	case !replicas.Is(document.Number), isSet(e.state.Get("spec", "replicas")), e.AutoscalerOwnsReplicas():
		return nil
	case e.Type.Field("spec").IsDefault("replicas", e.Running.Get("spec")):
		return nil
	case len(e.entries()) == 0: // managedFields was wiped, so a missing owner means nothing.
		return nil
	case managed.AnyOwns(e.entries(), e.replicasField()):
		return nil
	}
	return []diff.Change{{Type: diff.Added, Path: diff.Fields("spec", "replicas"), New: replicas}}
}

// autoscaledByHand returns the replicas as an addition, if a person made their autoscaler and no tool applies it.
func (e *Examination) autoscaledByHand() []diff.Change {
	hpa := e.Autoscaler
	_, inRelease := hpa.Owner()
	madeByHand := !inRelease && e.options.isHuman(managed.Maker(hpa).Manager)
	if !madeByHand || !e.AutoscalerOwnsReplicas() {
		return nil
	}
	isApplied := len(managed.By(hpa, object.Kubectl)) > 0 || len(managed.By(hpa, e.options.Tool)) > 0
	replicas := e.Running.Get(e.Replicas()...)
	if isApplied || replicas == nil {
		return nil
	}
	return e.withoutIgnored([]diff.Change{{Type: diff.Added, Path: diff.Fields(e.Replicas()...), New: replicas}}, e.ignored)
}
