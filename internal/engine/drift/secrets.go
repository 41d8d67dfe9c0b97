package drift

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

// This package has no rule of its own for what is secret. It compares real
// values, and passes each finding through the masker as its last step.

// MaskerFor returns the release's masker, which then also knows the secrets in each view of the objects.
func (o Options) MaskerFor(objects ...Views) *mask.Masker {
	m := cmp.Or(o.Masker, &mask.Masker{})
	var documents []*document.Node
	for _, v := range objects {
		documents = append(documents, v.Package.Node, v.State.Node, v.Running.Node)
	}
	m.LearnDocuments(documents...)
	return m
}

// placeOf returns what the masker needs to know of a change from the state to another view.
func (e *Examination) placeOf(c diff.Change, other object.Object) mask.Place {
	return mask.Place{Path: c.Path, Old: e.state.Node, New: other.Node}
}

// mask masks every finding in place, and sets Masked on those in whose values it hides something.
func (f *Findings) mask(m *mask.Masker) {
	if m.ShowSecrets {
		return
	}
	for i, r := range f.Resources {
		if r.Reason != "" {
			f.Resources[i].Reason = m.Text(r.Reason)
		}
		for j := range r.Fields {
			field := &r.Fields[j]
			field.Masked = maskFinding(m, &field.place, &field.Path, &field.State, &field.Package, &field.Running)
		}
	}
	for i := range f.Additions {
		a := &f.Additions[i]
		a.Masked = maskFinding(m, &a.place, &a.Path, &a.Running)
	}
	for i := range f.Accepted {
		a := &f.Accepted[i]
		a.Masked = maskFinding(m, &a.place, &a.Path, &a.State, &a.Running)
	}
	for _, restart := range slices.Concat(f.NeedsRestart, f.ToRestart) {
		for i := range restart.Keys {
			restart.Keys[i].Key = m.Path(restart.Keys[i].Key)
		}
	}
}

// maskFinding replaces one finding's path and values with their masked forms, and reports whether it hid a value.
func maskFinding(m *mask.Masker, at *mask.Place, path *string, values ...**document.Node) bool {
	plain := make([]*document.Node, len(values))
	for i, value := range values {
		plain[i] = *value
	}
	shown, masked := m.Field(*at, plain...)
	for i, value := range values {
		*value = shown[i]
	}
	*path = m.Path(*path)
	// The place points to the whole objects, secrets included. A watcher keeps findings for long, and must not keep those.
	at.Old, at.New = nil, nil
	return masked
}
