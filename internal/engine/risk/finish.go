package risk

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
)

// Finished returns a release's report as it is shown: in order, with what the policy accepts set apart, and with secrets masked.
func (r Report) Finished(release object.Owner, policy drift.Policy, m *mask.Masker) Report {
	finished := Report{Risks: []Risk{}}
	said := map[string]int{}
	for _, found := range r.Risks {
		said[found.Message]++
	}
	for _, found := range slices.SortedStableFunc(slices.Values(r.Risks), inOrder) {
		if said[found.Message] > 1 && found.Object.Namespace != "" { // A chart may put the same Role in several namespaces.
			found.Message += " It is in namespace " + document.Printable(found.Object.Namespace) + "."
		}
		found.AcceptedBy = policy.ForRisk(string(found.Kind), release, found.Object.ID(), found.Value)
		found.Message = m.Text(found.Message)
		found.Value = m.Path(found.Value)
		found.Suggestion = m.Path(found.Suggestion)
		if found.AcceptedBy != nil {
			finished.Accepted = append(finished.Accepted, found)
		} else {
			finished.Risks = append(finished.Risks, found)
		}
	}
	for _, unchecked := range r.Unchecked {
		if unchecked.isAccepted(release, policy) {
			continue
		}
		unchecked.Message = m.Text(unchecked.Message)
		unchecked.Values = slices.Clone(unchecked.Values)
		for i, key := range unchecked.Values {
			unchecked.Values[i] = m.Path(key)
		}
		finished.Unchecked = append(finished.Unchecked, unchecked)
	}
	return finished
}

// isAccepted reports whether the policy would accept whatever the check could have found.
func (u Unchecked) isAccepted(release object.Owner, policy drift.Policy) bool {
	isOpen := func(value string) bool { return policy.ForRisk(string(u.Kind), release, object.ID{}, value) == nil }
	if len(u.Values) == 0 {
		return !isOpen("")
	}
	return !slices.ContainsFunc(u.Values, isOpen)
}

func inOrder(a, b Risk) int {
	byKind := cmp.Compare(slices.Index(Kinds, a.Kind), slices.Index(Kinds, b.Kind))
	return cmp.Or(byKind, cmp.Compare(a.Value, b.Value), a.Object.ID().Compare(b.Object.ID()))
}

// CheckPolicy refuses an entry whose risk is of no known kind.
func CheckPolicy(policy drift.Policy) error {
	for _, entry := range policy {
		if kind := entry.Risk(); !slices.Contains(Kinds, Kind(kind.Text)) {
			return document.Errorf(kind.Position(), "risk is one of %s, and not %q", Join(Kinds), kind.Text)
		}
	}
	return nil
}

// Join lists kinds in a sentence.
func Join(kinds []Kind) string {
	words := make([]string, len(kinds))
	for i, kind := range kinds {
		words[i] = string(kind)
	}
	return strings.Join(words, ", ")
}
