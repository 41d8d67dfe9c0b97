package release

import (
	"time"

	"hull.dev/hull/internal/data/object"
)

// Overwrite notes that hull has written over some keys of a ConfigMap or a Secret, whose values
// no deployed revision had. A container that started between Since and Until still holds those values.
type Overwrite struct {
	object.Ref
	Keys []string `json:"keys"`
	// Digests tell whether a later value is the same again. A key whose value may be secret has none.
	Digests map[string]string `json:"digests,omitzero"`
	// Since is when the keys are known to have had those values, and Until when hull overwrote them.
	Since Moment `json:"since"`
	Until Moment `json:"until"`
	// Revision is the one whose values hull wrote.
	Revision int `json:"revision"`
	// Failed is the revision that the values came from, if the write was its undo. It is 0 for an edit.
	Failed int `json:"failed,omitzero"`
}

// Moment is a time in the cluster. Its times are whole seconds, so a resourceVersion orders what happened within one.
type Moment struct {
	Time    time.Time `json:"time"`
	Version string    `json:"resourceVersion,omitzero"`
}
