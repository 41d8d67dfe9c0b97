package envdiff

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// running is an object in one place. See [drift.Examination.InEffect].
type running struct {
	*drift.Examination
	edited, unedited *document.Node
}

func runningOf(v drift.Views, side *Side) running {
	e := drift.Examine(v, side.Options)
	edited, unedited := e.InEffect()
	return running{e, withoutEchoes(edited, side.Package), withoutEchoes(unedited, side.Package)}
}

// withoutEchoes takes out the object's name, by which it was paired, and the metadata that only repeat
// another difference: the labels with the chart's version, and the checksums of ConfigMaps and Secrets.
func withoutEchoes(n *document.Node, p release.Package) *document.Node {
	n = n.WithAt([]string{"metadata", "name"}, nil).WithAt([]string{"metadata", "namespace"}, nil)
	chart := strings.ReplaceAll(p.Name+"-"+p.Version, "+", "_")
	echoes := map[string]string{"helm.sh/chart": chart, "chart": chart, "app.kubernetes.io/version": p.AppVersion}
	for _, holder := range [][]string{nil, {"spec", "template"}, {"spec", "jobTemplate"}, {"spec", "jobTemplate", "spec", "template"}} {
		at := func(keys ...string) []string { return slices.Concat(holder, []string{"metadata"}, keys) }
		for key, text := range echoes {
			if n.GetText(at("labels", key)...) == text {
				n = n.WithAt(at("labels", key), nil)
			}
		}
		for _, f := range n.Get(at("annotations")...).Entries() {
			if strings.HasPrefix(f.Key, "checksum/") && holder != nil {
				n = n.WithAt(at("annotations", f.Key), nil)
			}
		}
	}
	return n
}

// compareFields returns the fields that differ in two objects, and notes their images.
func (c *comparison) compareFields(fromViews, toViews drift.Views, ignored diff.Patterns) (fields []Field) {
	from, to := runningOf(fromViews, c.from), runningOf(toViews, c.to)
	t := toViews.Type
	var changes []diff.Change
	for _, change := range manifest.Compare(from.edited, to.edited, t) {
		if rest, remains := ignored.Cut(change, manifest.Matcher(t)); remains {
			changes = append(changes, rest)
		}
	}
	changes = c.withoutAliases(changes, toViews.Ref().ID())

	for _, change := range changes {
		old, next, differs := runningValues(change, from, to)
		if !differs {
			continue
		}
		f := c.field(change, mask.Place{Path: change.Path, Old: from.edited, New: to.edited}, old, next)
		f.FromEdit, f.ToEdit = from.editAt(change.Path), to.editAt(reversed(change.Path))
		fields = append(fields, f)
	}
	if len(fields) > 0 {
		named := func(n *document.Node) []object.Object {
			return []object.Object{{Node: n.With("metadata", toViews.Ref().Object().Get("metadata"))}}
		}
		c.images = append(c.images, plan.ImagesBetween(named(from.edited), named(diff.Patch(from.edited, changes)), c.masker)...)
	}
	return fields
}

// field masks the two values of a change.
func (c *comparison) field(change diff.Change, at mask.Place, old, next *document.Node) Field {
	shown, masked := c.masker.Field(at, old, next)
	return Field{Path: c.masker.Path(change.Path.Dotted()), From: shown[0], To: shown[1], Order: change.Order, Masked: masked}
}

// runningValues looks a change up in the whole objects. A field that only one manifest sets
// may have that same value as its default in the other place, and 1000m is 1 once the server has it.
func runningValues(change diff.Change, from, to running) (old, next *document.Node, differs bool) {
	if change.Order {
		return change.Old, change.New, true
	}
	old, next = from.valueIn(from.Live(), change.Path), to.valueIn(to.Live(), reversed(change.Path))
	isScalar := cmp.Or(old, next).IsScalar() && cmp.Or(next, old).IsScalar()
	isAssigned := manifest.TypeAt(to.Type, change.Path).Assigned() || change.Path.Last().Key == "caBundle"
	switch {
	case document.Equal(old, next):
		return nil, nil, false
	case isScalar && !isAssigned:
		return old, next, true
	}
	return change.Old, change.New, !change.Old.IsZero() || !change.New.IsZero()
}

// valueIn returns the value at a path whose Old indexes are those of r.edited, in another form of the object.
func (r running) valueIn(other *document.Node, path diff.Path) *document.Node {
	_, value := manifest.Locate(path, r.edited, other, r.Type)
	return value
}

// editAt returns nil unless the field is as it is because of an edit.
func (r running) editAt(path diff.Path) *drift.Author {
	if document.Equal(path.InOld(r.edited), r.valueIn(r.unedited, path)) && !r.lostItem(path) {
		return nil
	}
	inLive, value := manifest.Locate(path, r.edited, r.Live(), r.Type)
	if value == nil {
		return &drift.Author{}
	}
	return cmp.Or(r.AuthorOf(inLive), &drift.Author{})
}

// lostItem is for an item that the object lacks. It reports whether an edit has removed one from that list.
func (r running) lostItem(path diff.Path) bool {
	if last := path.Last(); !last.IsItem || last.Old != diff.None {
		return false
	}
	list := path[:len(path)-1]
	isKeyless := path.Last().ID == nil
	return isKeyless && len(r.valueIn(r.unedited, list).Elements()) > len(list.InOld(r.edited).Elements())
}

// reversed returns the path as the comparison in the other direction would have it.
func reversed(path diff.Path) diff.Path {
	path = slices.Clone(path)
	for i, step := range path {
		path[i].Old, path[i].New = step.New, step.Old
	}
	return path
}

// withoutAliases drops the changes that only the aliases make, and notes them. A key or a list item
// that has an alias in its name shows as two changes, one that removes it and one that adds it.
func (c *comparison) withoutAliases(changes []diff.Change, of object.ID) (rest []diff.Change) {
	same := func(path diff.Path, old, next *document.Node) bool {
		if of.GroupKind == object.Secret && path.HasPrefix("data") {
			old, next = decoded(old), decoded(next)
			// The password staging is another one than the password prod.
			isOneWord := slices.Contains(c.aliases, alias{old.GetText(), next.GetText()})
			if isOneWord && !strings.Contains(strings.ToLower(path.Last().Key), "name") {
				return false
			}
		}
		return c.aliases.sameTrees(path.Dotted(), old, next)
	}
	dropped := make([]bool, len(changes))
	for i, one := range changes {
		switch one.Type {
		case diff.Modified:
			dropped[i] = same(one.Path, one.Old, one.New)
		case diff.Removed:
			for j, added := range changes {
				isFree := added.Type == diff.Added && !dropped[j]
				if !isFree || !areSiblings(one.Path, added.Path) {
					continue
				}
				if c.aliases.Same(one.Path.Last().Key, added.Path.Last().Key) && same(one.Path, one.Old, added.New) {
					dropped[i], dropped[j] = true, true
					break
				}
			}
		}
	}
	for i, one := range changes {
		switch {
		case !dropped[i]:
			rest = append(rest, one)
		case one.Type != diff.Added:
			c.byNamespace = append(c.byNamespace, of.String()+":"+c.masker.Path(one.Path.Dotted()))
		}
	}
	return rest
}

func areSiblings(a, b diff.Path) bool { return a[:len(a)-1].Dotted() == b[:len(b)-1].Dotted() }

// decoded returns a Secret's data as text.
func decoded(n *document.Node) *document.Node {
	return n.MapScalars(func(scalar *document.Node) *document.Node {
		text, err := base64.StdEncoding.DecodeString(scalar.GetText())
		if err != nil || scalar == nil {
			return scalar
		}
		return scalar.WithText(string(text))
	})
}
