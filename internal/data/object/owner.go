package object

import (
	"cmp"
	"fmt"

	"hull.dev/hull/internal/data/document"
)

// Owner names the release that an object belongs to or, for a tool with no record, its Application or the like.
type Owner struct {
	Tool            Tool
	Namespace, Name string
}

func (w Owner) String() string {
	return document.Printable(fmt.Sprintf("the %s release %s in namespace %s", w.Tool, w.Name, w.Namespace))
}

// Compare orders releases by namespace, then by name, and then by tool. Every list of releases has this order.
func (w Owner) Compare(other Owner) int {
	return cmp.Or(cmp.Compare(w.Namespace, other.Namespace), cmp.Compare(w.Name, other.Name), cmp.Compare(w.Tool.Name, other.Tool.Name))
}

// Mark returns a copy of o that names its owner.
func (w Owner) Mark(o Object) Object {
	m := w.Tool.Marks
	if m == (Marks{}) {
		return o
	}
	return o.SetText(m.Value, "metadata", "labels", m.Label).
		SetText(w.Name, "metadata", "annotations", m.Name).
		SetText(w.Namespace, "metadata", "annotations", m.Namespace)
}

// Owner returns the release that the object's marks name.
func (o Object) Owner() (Owner, bool) {
	for _, tool := range marking {
		if owner, marked := tool.OwnerOf(o); marked {
			return owner, true
		}
	}
	return Owner{}, false
}

// OwnerOf returns the release that the tool's own marks on an object name.
func (t Tool) OwnerOf(o Object) (Owner, bool) {
	name := o.Annotation(t.Marks.Name)
	if name == "" {
		return Owner{}, false
	}
	return Owner{t, o.Annotation(t.Marks.Namespace), name}, true
}
