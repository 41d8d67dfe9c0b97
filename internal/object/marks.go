package object

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/document"
)

// Tool is a program that manages releases.
type Tool string

// The tools whose releases hull knows. Each is also its field manager's name.
const (
	Hull Tool = "hull"
	Helm Tool = "helm"
)

// Owner is the release that an object belongs to.
type Owner struct {
	Tool            Tool
	Namespace, Name string
}

func (w Owner) String() string {
	return document.Printable(fmt.Sprintf("the %s release %s in namespace %s", w.Tool, w.Name, w.Namespace))
}

// marks are where a tool writes an object's owner. They stand in the object's
// own metadata, never in a selector or a pod template.
type marks struct {
	label, value    string
	name, namespace string
}

func (t Tool) marks() marks {
	if t == Helm {
		return marks{"app.kubernetes.io/managed-by", "Helm", "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"}
	}
	return marks{"managedBy", "hull", "hull.dev/release-name", "hull.dev/release-namespace"}
}

// Selector returns the label selector for the objects that the tool has marked.
func (t Tool) Selector() string { return t.marks().label + "=" + t.marks().value }

// IsMark reports whether a key of metadata's "labels" or "annotations" is one of the tool's marks.
func (t Tool) IsMark(section, key string) bool {
	m := t.marks()
	return section == "labels" && key == m.label || section == "annotations" && (key == m.name || key == m.namespace)
}

// Mark returns a copy of o that names its owner.
func (w Owner) Mark(o Object) Object {
	m := w.Tool.marks()
	return o.SetText(m.value, "metadata", "labels", m.label).
		SetText(w.Name, "metadata", "annotations", m.name).
		SetText(w.Namespace, "metadata", "annotations", m.namespace)
}

// Unmark returns a copy of o without the tool's marks. Helm's label stays, since charts set it themselves.
func (t Tool) Unmark(o Object) Object {
	m := t.marks()
	if t == Hull {
		o = o.Set(nil, "metadata", "labels", m.label)
	}
	return o.Set(nil, "metadata", "annotations", m.name).Set(nil, "metadata", "annotations", m.namespace)
}

// Manages reports whether a field manager is the tool. Helm's SDK also runs inside Flux and Terraform.
func (t Tool) Manages(manager string) bool {
	return manager == string(t) || t == Helm && strings.Contains(strings.ToLower(manager), string(Helm))
}

// Owner returns the release that the object's marks name. hull's marks win,
// since an object that hull took over may still carry Helm's.
func (o Object) Owner() (Owner, bool) {
	for _, tool := range []Tool{Hull, Helm} {
		if name := o.Annotation(tool.marks().name); name != "" {
			return Owner{tool, o.Annotation(tool.marks().namespace), name}, true
		}
	}
	return Owner{}, false
}

// Kept reports whether the object's resource policy forbids deleting it.
func (o Object) Kept() bool {
	for _, domain := range []string{"hull.dev", "hull.sh", "helm.sh"} {
		if o.Annotation(domain+"/resource-policy") == "keep" {
			return true
		}
	}
	return false
}

// HoldsData reports whether deleting an object of this kind destroys more than the object.
func (k GroupKind) HoldsData() bool { return k == CRD || k == Namespace || k == PersistentVolumeClaim }
