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
	// What the tool itself ignores cannot be the cause of its verdict.
	acceptedByUser := slices.ContainsFunc(f.Accepted, func(a Accepted) bool { return a.rule == nil })
	hasFinding := len(f.Resources)+len(f.Additions) > 0 || acceptedByUser
	if hasFinding || e.ignoresAnEdit() {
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

// ignoresAnEdit reports whether the object would have a finding but for the ignored patterns.
func (e *Examination) ignoresAnEdit() bool {
	if len(e.ignored) == 0 || !e.Running.Exists() {
		return false
	}
	unfiltered := *e
	unfiltered.ignored = nil
	return len(unfiltered.Drift())+len(unfiltered.AddedByHand()) > 0
}
