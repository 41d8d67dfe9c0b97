package drift

import (
	"cmp"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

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

// placeOf returns where a change from the state to another view lies.
func (e *Examination) placeOf(c diff.Change, other object.Object) mask.Place {
	return mask.Place{Path: c.Path, Old: e.state.Node, New: other.Node}
}

// mask is the last step of a comparison. It also lets go of the objects, which a watcher must not keep.
func (f *Findings) mask(m *mask.Masker) {
	if m.Lifted {
		return
	}
	for i, r := range f.Resources {
		if r.Reason != "" {
			f.Resources[i].Reason = m.Text(r.Reason)
		}
		for j := range r.Fields {
			field := &r.Fields[j]
			field.Masked = maskViews(m, &field.place, &field.Path, &field.State, &field.Package, &field.Running)
		}
	}
	for i := range f.Additions {
		a := &f.Additions[i]
		a.Masked = maskViews(m, &a.place, &a.Path, &a.Running)
	}
	for i := range f.Accepted {
		a := &f.Accepted[i]
		a.Masked = maskViews(m, &a.place, &a.Path, &a.State, &a.Running)
	}
}

func maskViews(m *mask.Masker, at *mask.Place, path *string, views ...**document.Node) bool {
	plain := make([]*document.Node, len(views))
	for i, view := range views {
		plain[i] = *view
	}
	shown, masked := m.Field(*at, plain...)
	for i, view := range views {
		*view = shown[i]
	}
	*path, at.Old, at.New = m.Path(*path), nil, nil
	return masked
}
