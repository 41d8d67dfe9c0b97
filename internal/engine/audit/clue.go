package audit

import (
	"time"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/object"
)

// Change is what happened to an object, or to a field of it.
type Change int

// The changes.
const (
	FieldSet Change = iota
	FieldRemoved
	ObjectCreated
	// ObjectDeleted is for one that is gone, and ObjectTerminating for one that a finalizer still holds.
	ObjectDeleted
	ObjectTerminating
)

// Clue is what the cluster knows of a change.
type Clue struct {
	Object object.ID
	Change Change
	// Since is a time before which the change cannot have been made. For ObjectCreated it is the time of the change.
	Since time.Time

	// The rest is for a field.

	Field fieldpath.Path
	// Value is the [Digest] of the running value.
	Value string
	// Owner is nil unless one manager has written the whole value.
	Owner *Owner
	// Installer is the tool whose own writes are no edits.
	Installer object.Tool
	// LastWrite is the latest time in the object's managedFields, and LastEdit the latest outside the status.
	LastWrite, LastEdit time.Time
}

// Owner is an entry of managedFields.
type Owner struct {
	Manager, Subresource string
	// Time is when it last changed any of its fields. It is zero for Scale.
	Time time.Time
	// OwnsNoOther says that it has no other field, and that its time moves only when it takes one, as is not so for an apply.
	OwnsNoOther bool
}
