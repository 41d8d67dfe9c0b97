package mask

import (
	"slices"

	"hull.dev/hull/internal/data/document"
)

// Field masks the views of one field, such as its value in the package, the state and the cluster, and
// reports whether that hid anything. A view that lacks the field is nil.
//
// The first view is the one that the others are compared with. Where two secrets
// differ, their masks say so: [Before] is the first view's, and [After] any other.
func (m *Masker) Field(at Place, views ...*document.Node) (_ []*document.Node, masked bool) {
	if m.ShowSecrets {
		return views, false
	}
	k, done := m.read()
	defer done()
	shown := k.field(at.sites(), views)
	return shown, !slices.Equal(shown, views)
}

// Document masks a whole object, or a tree of values.
func (m *Masker) Document(n *document.Node) (_ *document.Node, masked bool) {
	shown, masked := m.Field(Place{New: n}, n)
	return shown[0], masked
}

// Path masks a printed path, since a template can use a secret as a key.
func (m *Masker) Path(path string) string {
	if m.ShowSecrets {
		return path
	}
	k, done := m.read()
	defer done()
	return k.key(without(path, k.derivedItemKeys(path)))
}

// derivedItemKeys finds the derived values that a printed path uses to name list items.
func (k *knowledge) derivedItemKeys(text string) (found []span) {
	if len(k.derived) == 0 {
		return nil
	}
	for _, at := range itemKey().FindAllStringSubmatchIndex(text, -1) {
		if _, derived := k.derivedLine(site{name: text[at[2]:at[3]]}, text[at[4]:at[5]]); derived {
			found = append(found, span{at[4], at[5]})
		}
	}
	return found
}

// itemKey is a field by which a path names a list's item, as in hostAliases[ip=10.0.0.1].
var itemKey = pattern(`[\[,](\w+)=([^,\]]+)`)

// key masks the known secrets in a map's key.
func (k *knowledge) key(text string) string { return without(text, k.search(text, everywhere)) }

// Notes masks the notes that a package prints.
func (m *Masker) Notes(notes string) string {
	shown, _ := m.Document(NotesDocument(notes))
	return m.Text(shown.GetText(notesKey))
}

const notesKey = "the notes"

// NotesDocument wraps a package's notes in a document, so that they can be searched like any other.
func NotesDocument(notes string) *document.Node {
	return document.NewMap().With(notesKey, document.NewString(notes))
}

// Reveals reports whether printing a copy of some values or patches would show a secret.
// The copy may lack the keys that made a value secret, so even an ordinary word counts.
func (m *Masker) Reveals(n *document.Node) bool {
	_, reveals := m.Document(n)
	if reveals || m.ShowSecrets {
		return reveals
	}
	k, done := m.read()
	defer done()
	site{}.eachScalar(n, func(_ site, scalar *document.Node) {
		if canBeSecret(scalar) && k.isKnownSecret(scalar.Text) {
			reveals = true
		}
	})
	return reveals
}

// field masks each view alone, and then the views against each other.
func (k *knowledge) field(sites [2]site, views []*document.Node) []*document.Node {
	shown := make([]*document.Node, len(views))
	texts := make([]*text, len(views))
	for i, view := range views {
		if view != nil && isMaskedAsText(sites, view) {
			texts[i] = k.textOf(sites, view)
		} else {
			shown[i] = k.tree(sites, view)
		}
	}
	hideReplacements(texts)
	label(texts)
	for i, t := range texts {
		if t != nil {
			shown[i] = k.shown(sites, t)
		}
	}
	keepApart(views, shown)
	return shown
}

// isMaskedAsText reports whether a value is masked as one text, and not child by child.
func isMaskedAsText(sites [2]site, n *document.Node) bool {
	if n.IsScalar() {
		return true
	}
	return sites[0].isSecretData(n) || sites[1].isSecretData(n)
}

// keepApart replaces the views with Before and After if masking has made two different ones look the same.
func keepApart(views, shown []*document.Node) {
	looksSame := func(i int) bool { return document.Equal(shown[i], shown[0]) && !document.Equal(views[i], views[0]) }
	for i := range views {
		if !looksSame(i) {
			continue
		}
		for j, view := range views {
			if document.Equal(view, views[0]) {
				shown[j] = view.WithText(Before)
			} else if view != nil {
				shown[j] = view.WithText(After)
			}
		}
		return
	}
}

// tree masks a value and all inside it. It returns n itself if nothing is secret, so callers can compare pointers.
func (k *knowledge) tree(sites [2]site, n *document.Node) *document.Node {
	switch {
	case n == nil:
		return nil
	case isMaskedAsText(sites, n):
		return k.shown(sites, k.textOf(sites, n))
	}
	old, next := sites[0].enter(n), sites[1].enter(n)
	fields, items := slices.Clone(n.Fields), slices.Clone(n.Items)
	for i, f := range fields {
		fields[i].Value = k.tree([2]site{old.field(n, f.Key), next.field(n, f.Key)}, f.Value)
		if !k.public[f.Value] {
			fields[i].Key = k.key(f.Key)
		}
	}
	for i, item := range items {
		items[i] = k.tree([2]site{old.item(n, i), next.item(n, i)}, item)
	}
	switch {
	case !slices.Equal(fields, n.Fields):
		return n.WithFields(fields)
	case !slices.Equal(items, n.Items):
		return n.WithItems(items)
	}
	return n
}
