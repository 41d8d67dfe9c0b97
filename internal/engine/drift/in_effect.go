package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// InEffect returns the running object, cut down to the fields that its manifest sets or a person has added.
// So it has no default, and nothing that the cluster assigns. unedited is the same without the drift and the additions.
// Nothing is ignored or accepted here.
func (e *Examination) InEffect() (edited, unedited *document.Node) {
	plain := *e
	plain.ignored, plain.policy = nil, nil
	edits := slices.Concat(plain.allDrift(), plain.allAdditions())
	plain.Accepted = object.Object{} // What admission has changed is running too.
	changes := slices.DeleteFunc(plain.differences(), func(c diff.Change) bool { return e.exempt(c.Path) })

	isAmong := func(others []diff.Change, c diff.Change) bool {
		return slices.ContainsFunc(others, func(other diff.Change) bool { return overlap(other.Path, c.Path) })
	}
	for _, c := range edits {
		// An addition may lie inside a list item that the manifest lacks, and a patch can only add the whole item.
		if i := slices.IndexFunc(c.Path, func(s diff.Step) bool { return s.IsItem && s.Old == diff.None }); i >= 0 {
			c.Path = c.Path[:i+1]
			c.New = c.Path.InNew(e.running.Node)
		}
		if !isAmong(changes, c) {
			changes = append(changes, c)
		}
	}
	edited = diff.Patch(e.state.Node, changes)
	edits = slices.DeleteFunc(edits, e.isFromAttempt)
	unedited = diff.Patch(e.state.Node, slices.DeleteFunc(changes, func(c diff.Change) bool { return isAmong(edits, c) }))
	if e.AutoscalerOwnsReplicas() {
		edited, unedited = edited.WithAt(e.Replicas(), nil), unedited.WithAt(e.Replicas(), nil)
	}
	if e.TakenOver() { // It differs from the record because Argo CD or Flux has applied something newer.
		return edited, edited
	}
	return edited, unedited
}

// AuthorOf returns the manager that last wrote a field, or nil. The path's New indexes are those of [Examination.Live].
func (e *Examination) AuthorOf(path diff.Path) *Author {
	return e.author(e.othersEntries(), path)
}
