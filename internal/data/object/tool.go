package object

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Tool is an installer: a program that manages releases. Code asks for its
// traits, and never which one it is. Its JSON is its name.
type Tool struct {
	// Name is also its field manager's, and Title is how a sentence spells it.
	Name, Title string
	// Unit is its word for the objects that it applies together.
	Unit  string
	Marks Marks
	// Managers are the starts of the names of its other field managers, between spaces.
	Managers string
	// RecordLabel, followed by = and a release's name, selects the Secrets of that release's record.
	RecordLabel string

	// Foreign says that hull only reads its records: it takes no lock there, and adds no revision.
	Foreign bool
	// AsRendered says that its records have objects as they were rendered, with no namespace or policy filled in.
	AsRendered bool
	// Embedded says that it also runs inside other programs, whose field managers have its name in theirs.
	Embedded bool
	// Unforced says that its apply fails on a field that has another owner.
	Unforced bool
	// Recordless says that it keeps no record of a release. An object's state is then in its last-applied annotation, or nowhere.
	Recordless bool
}

// Marks are where a tool writes an object's owner. They stand in the object's
// own metadata, never in a selector or a pod template.
type Marks struct {
	Label, Value string
	// SharedLabel says that packages set the label themselves, so it proves nothing and is never removed.
	SharedLabel bool
	// Name and Namespace are the annotations that name the release.
	Name, Namespace string
}

// Hull and Helm are the tools whose marks hull reads and writes, since a release can move between them.
var (
	Hull = Tool{
		Name: "hull", Title: "hull", Unit: "release", RecordLabel: "hull.dev/release",
		Marks: Marks{Label: "managedBy", Value: "hull", Name: "hull.dev/release-name", Namespace: "hull.dev/release-namespace"},
	}
	Helm = Tool{
		Name: "helm", Title: "Helm", Unit: "release", Managers: "fleetagent", RecordLabel: "owner=helm,name",
		Marks: Marks{
			Label: "app.kubernetes.io/managed-by", Value: "Helm", SharedLabel: true,
			Name: "meta.helm.sh/release-name", Namespace: "meta.helm.sh/release-namespace",
		},
		Foreign: true, AsRendered: true, Embedded: true, Unforced: true,
	}

	// marking has hull first, since an object that it took over may still carry Helm's marks.
	marking = []Tool{Hull, Helm}
)

// The tools that keep no record.
var (
	Kubectl = Tool{
		Name: "kubectl", Title: "kubectl", Unit: "applied by", Managers: "kubectl-client-side-apply kubectl-last-applied",
		Foreign: true, Recordless: true,
	}
	ArgoCD = Tool{Name: "argocd", Title: "Argo CD", Unit: "Argo CD Application", Managers: "argocd-", Foreign: true, Recordless: true}
	Flux   = Tool{Name: "flux", Title: "Flux", Unit: "Flux Kustomization", Managers: "kustomize-controller", Foreign: true, Recordless: true}
)

func (t Tool) String() string { return t.Name }

// MarshalText gives the tool's name.
func (t Tool) MarshalText() ([]byte, error) { return []byte(t.Name), nil }

// Selector returns the label selector for the objects that the tool has marked, or "" if it sets no label.
func (t Tool) Selector() string {
	if t.Marks.Label == "" {
		return ""
	}
	return t.Marks.Label + "=" + t.Marks.Value
}

// Unmark returns a copy of o without the tool's marks.
func (t Tool) Unmark(o Object) Object {
	if !t.Marks.SharedLabel {
		o = o.Set(nil, "metadata", "labels", t.Marks.Label)
	}
	return o.Set(nil, "metadata", "annotations", t.Marks.Name).Set(nil, "metadata", "annotations", t.Marks.Namespace)
}

// Manages reports whether a field manager is the tool.
func (t Tool) Manages(manager string) bool {
	for start := range strings.FieldsSeq(t.Managers) {
		if strings.HasPrefix(manager, start) {
			return true
		}
	}
	return manager == t.Name || t.Embedded && strings.Contains(strings.ToLower(manager), t.Name)
}

// IsInstaller reports whether a field manager is hull or Helm.
func IsInstaller(manager string) bool {
	return slices.ContainsFunc(marking, func(t Tool) bool { return t.Manages(manager) })
}

// MarkedBy returns the tool that has a key of metadata's "labels" or "annotations" among its marks.
func MarkedBy(section, key string) (Tool, bool) {
	for _, t := range marking {
		if section == "labels" && key == t.Marks.Label || section == "annotations" && (key == t.Marks.Name || key == t.Marks.Namespace) {
			return t, true
		}
	}
	return Tool{}, false
}

// Owner is the release that an object belongs to.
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
		if name := o.Annotation(tool.Marks.Name); name != "" {
			return Owner{tool, o.Annotation(tool.Marks.Namespace), name}, true
		}
	}
	return Owner{}, false
}
