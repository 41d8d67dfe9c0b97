// Package risk names what a change would break, so that a reviewer reads that first.
//
// It makes no request. The risks of objects follow from comparing their two versions, and
// those of values from engine/effect, which renders.
//
// A false alarm costs more than a miss, since people stop reading. So a rule speaks only of what it is
// sure of, and what could not be looked at is an [Unchecked], and never a guess in either direction.
package risk

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
)

// Kind is a kind of risk, as reports, --fail-if and the policy file spell it.
type Kind string

// The kinds.
const (
	// DeadValue is a value that had an effect in the old version, and has none in the new.
	DeadValue Kind = "dead-value"
	// UnusedValue is a value that has no effect, and whose key the package does not know.
	UnusedValue Kind = "unused-value"
	// Destroy is an object that is deleted.
	Destroy Kind = "destroy"
	// Replace is a change to an immutable field.
	Replace Kind = "replace"
	// Exposure is more being reachable or allowed than before.
	Exposure Kind = "exposure"
	// CRDData is a CRD that no longer fits the objects in the cluster.
	CRDData Kind = "crd-data"
	// RemovedAPI is an API version that is not served.
	RemovedAPI Kind = "removed-api"
)

// Kinds lists them all, in the order of a report.
var Kinds = []Kind{DeadValue, Destroy, Replace, CRDData, RemovedAPI, Exposure, UnusedValue}

// Risk is one thing that a change would break. Its JSON is a public format.
type Risk struct {
	Kind Kind `json:"kind"`
	// Message is a whole sentence, which names the value or the object itself.
	Message string `json:"message"`
	// Value is the path of a key, and never its content.
	Value string `json:"value,omitempty"`
	// Suggestion is the key, or the API version, to use instead.
	Suggestion string     `json:"suggestion,omitempty"`
	Object     object.Ref `json:"object,omitzero"`
	// AcceptedBy is the entry of the policy that accepts it.
	AcceptedBy *drift.Entry `json:"acceptedBy,omitempty"`
}

// Unchecked is a kind of risk that could not be ruled out. Its JSON is a public format.
type Unchecked struct {
	Kind Kind `json:"kind"`
	// Message says what was not checked, and why.
	Message string `json:"message"`
	// Values are the keys that were not checked, for the kinds that are about values.
	Values []string `json:"values,omitempty"`
}

// Report has the risks of one release. Its JSON is a public format.
type Report struct {
	Risks     []Risk      `json:"risks"`
	Accepted  []Risk      `json:"acceptedRisks,omitempty"`
	Unchecked []Unchecked `json:"uncheckedRisks,omitempty"`
}

// Add appends another report.
func (r *Report) Add(other Report) {
	r.Risks = append(r.Risks, other.Risks...)
	r.Accepted = append(r.Accepted, other.Accepted...)
	r.Unchecked = append(r.Unchecked, other.Unchecked...)
}

// NoneChecked is the report of checks that could not be made at all.
func NoneChecked(why string, kinds ...Kind) (r Report) {
	for _, kind := range kinds {
		r.Unchecked = append(r.Unchecked, Unchecked{Kind: kind, Message: document.Printable(why)})
	}
	return r
}

// Prefixed returns the report with a text before each message.
func (r Report) Prefixed(text string) (prefixed Report) {
	prefixed.Add(r)
	for _, list := range [][]Risk{prefixed.Risks, prefixed.Accepted} {
		for i := range list {
			list[i].Message = text + list[i].Message
		}
	}
	for i := range prefixed.Unchecked {
		prefixed.Unchecked[i].Message = text + prefixed.Unchecked[i].Message
	}
	return prefixed
}

// Has reports whether a risk of one of the kinds was found, and not accepted.
func (r Report) Has(kinds ...Kind) bool {
	return slices.ContainsFunc(r.Risks, func(found Risk) bool { return slices.Contains(kinds, found.Kind) })
}

// Options say how risks are judged.
type Options struct {
	// Policy has the entries that accept risks.
	Policy drift.Policy
	// KubeVersion, if set, is a Kubernetes version that must serve the objects' APIs too.
	KubeVersion string
}
