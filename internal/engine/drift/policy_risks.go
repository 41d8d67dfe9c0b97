package drift

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// An entry with the field risk accepts risks of a plan, and no drift. engine/risk knows their kinds.

// Risk returns the kind of risk that the entry accepts, as it was written, or nil for an entry about drift.
func (e *Entry) Risk() *document.Node { return e.written.Get("risk") }

// checkRiskFields refuses the fields that only the other sort of entry has, since they would narrow nothing.
func checkRiskFields(entry *document.Node) error {
	isForRisk := entry.Get("risk") != nil
	if path := entry.Get("path"); path != nil && isForRisk {
		return document.Errorf(path.Position(), "path is for drift; narrow an entry for a risk with object or value")
	}
	if value := entry.Get("value"); value != nil && !isForRisk {
		return document.Errorf(value.Position(), "an entry with value also needs risk, such as dead-value")
	}
	return nil
}

// ForRisk returns the first entry that accepts a risk, or nil. A risk may have no object, or no value.
func (p Policy) ForRisk(kind string, release object.Owner, id object.ID, value string) *Entry {
	covering := p.covering(release, id)
	i := slices.IndexFunc(covering, func(e *Entry) bool {
		needsObject := e.written.Get("object") != nil
		if needsObject && id.Kind == "" {
			return false
		}
		return e.written.GetText("risk") == kind && e.coversValue(value)
	})
	if i < 0 {
		return nil
	}
	return covering[i]
}

// coversValue reports whether a key is the entry's own, or lies below it.
func (e *Entry) coversValue(key string) bool {
	own := e.written.GetText("value")
	return own == "" || strings.HasPrefix(key+".", own+".")
}
