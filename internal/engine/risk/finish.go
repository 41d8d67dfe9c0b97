package risk

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/mask"
)

// Finished returns the report as it is shown: in order, and with secrets masked.
func (r Report) Finished(m *mask.Masker) Report {
	finished := Report{Risks: []Risk{}}
	for _, found := range slices.SortedStableFunc(slices.Values(r.Risks), inOrder) {
		found.Message = m.Text(found.Message)
		finished.Risks = append(finished.Risks, found)
	}
	for _, unchecked := range r.Unchecked {
		unchecked.Message = m.Text(unchecked.Message)
		finished.Unchecked = append(finished.Unchecked, unchecked)
	}
	return finished
}

func inOrder(a, b Risk) int {
	byKind := cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind))
	return cmp.Or(byKind, cmp.Compare(a.Value, b.Value), a.Object.ID().Compare(b.Object.ID()))
}
