package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/object"
)

// Verdict is Argo CD's or Flux's word that an object is not as git has it. Its JSON is a public format.
type Verdict struct {
	object.Ref
	Text string `json:"verdict"`
	// Pending says that the next sync may be all that is lacking.
	Pending bool `json:"pending"`
}

// collectVerdict reports the tool's verdict on an object, unless one of the object's own findings explains it.
// The verdict may be about a commit that waits for its sync, so it makes the command exit with 2 only under Strict.
func (f *Findings) collectVerdict(e *Examination) {
	if e.Verdict.Text == "" || e.ignoresAbsence() {
		return
	}
	hasFinding := len(f.Resources)+len(f.Additions) > 0
	if hasFinding || e.toleratedEditExplainsVerdict() {
		return
	}
	if entry := e.AcceptsAbsence(); entry != nil {
		f.addAccepted(Accepted{Ref: e.Ref(), Status: OutOfSync, Entry: entry})
		return
	}
	f.OutOfSync = append(f.OutOfSync, e.Verdict)
	f.Summary.OutOfSync++
	if e.options.Strict {
		f.Summary.strict++
		f.checkFailOn(e, diff.Change{Type: diff.Removed})
	}
}

// toleratedEditExplainsVerdict reports whether the user ignores or accepts an edit that Argo CD would see.
// It sees no field outside the manifest, and none that it is told to ignore.
func (e *Examination) toleratedEditExplainsVerdict() bool {
	if !e.Running.Exists() {
		return e.AcceptsAbsence() != nil && !e.Unapplied
	}
	all := *e
	all.ignored = nil
	all.policy = slices.DeleteFunc(slices.Clone(e.policy), func(entry *Entry) bool { return entry.rule == nil })
	if !e.Stateless {
		return len(all.Drift()) > 0
	}
	// With no state, an edit of the manifest's fields looks like an addition. A label or an annotation most likely is one.
	return slices.ContainsFunc(all.AddedByHand(), func(c diff.Change) bool { return !c.Path.HasPrefix("metadata") })
}
