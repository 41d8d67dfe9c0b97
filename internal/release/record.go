package release

import (
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Record is a revision with its blobs.
type Record struct {
	Release  *Release
	Revision Revision
	Content  Content
	// Outcome is empty if the revision's run was killed, or is under way.
	Outcome Outcome
	// Attempts are the records of the release's [Release.Attempts], where a comparison has asked for them.
	Attempts []*Record
	// Memory is about how many bytes Content and Outcome take, by [EstimateMemory].
	Memory int64
	// Err is a *CorruptError if the blobs cannot be read.
	Err error
	// ContentLost and OutcomeLost say which blob that is. The other has been read.
	ContentLost, OutcomeLost bool
}

// Inventory returns the inventory: what the release may have had in the cluster after this revision.
func (r *Record) Inventory() []InventoryEntry {
	if r.Revision.Outcome.ID == "" || r.OutcomeLost {
		return r.Content.Inventory
	}
	return r.Outcome.Inventory
}

// CorruptError is a record that cannot be read.
type CorruptError struct {
	object.Owner
	Err error
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("the record of release %s in namespace %s cannot be read: %v", document.Printable(e.Name), e.Namespace, e.Err)
}

func (e *CorruptError) Unwrap() error { return e.Err }

// Finish checks a record that has just been decoded, given the decoder's error. It sets r.Err if anything is wrong.
func (r *Record) Finish(err error) {
	broken := func(o object.Object) bool { return !object.Is(o.Node) || o.Name() == "" }
	if err == nil && slices.ContainsFunc(slices.Concat(r.Content.Lists()...), broken) {
		err = errors.New("its manifest holds something that is not an object")
	}
	if err != nil {
		r.Err = &CorruptError{r.Release.Owner, fmt.Errorf("revision %d: %w", r.Revision.Number, err)}
	}
}

// LeftOver returns the objects that the failed Attempts may have created, and that the deployed revision does not have.
func (r *Record) LeftOver() []object.Ref {
	if len(r.Attempts) == 0 {
		return nil
	}
	known := map[object.ID]bool{}
	for _, item := range r.Inventory() {
		known[item.ID()] = true
	}
	var refs []object.Ref
	for _, attempt := range r.Attempts {
		for _, item := range attempt.Inventory() {
			created := !item.Hook && !item.Borrowed
			if created && !known[item.ID()] {
				refs = append(refs, item.Ref)
			}
			known[item.ID()] = true
		}
	}
	return refs
}
