package object

import (
	"slices"
	"strings"
)

// Tool is a program that applies objects: an installer, which keeps records of its releases, or one such as
// kubectl, which keeps none. Where it can, code asks for a tool's traits, and not which one it is. Its JSON is its name.
type Tool struct {
	// Name is also the name of its field manager. Title is for use in a sentence.
	Name, Title string
	// Unit is its word for the objects that it applies together.
	Unit  string
	Marks Marks
	// Managers has the prefixes of its other field managers, separated by spaces. It is no slice, so that tools can be compared.
	Managers string
	// RecordLabel, followed by = and a release's name, selects the Secrets of that release's record.
	RecordLabel string

	// Foreign says that hull only reads its records: it takes no lock there, and adds no revision.
	Foreign bool
	// AsRendered says that its records have objects as they were rendered, with no namespace or policy filled in.
	AsRendered bool
	// Embedded says that other programs use it as a library. A field manager whose name contains its name then counts as its own.
	Embedded bool
	// Unforced says that its apply fails on a field that has another owner.
	Unforced bool
	// Recordless says that it keeps no record of a release. An object's state is then in its last-applied annotation, or nowhere.
	Recordless bool
}

// Marks are the label and annotations in which a tool names an object's release. They
// are in the object's own metadata, never in a selector or a pod template.
type Marks struct {
	Label, Value string
	// SharedLabel says that packages set the label themselves, so it proves nothing and is never removed.
	SharedLabel bool
	// Name and Namespace are the annotations that name the release.
	Name, Namespace string
}

func (m Marks) has(section, key string) bool {
	switch section {
	case "labels":
		return key == m.Label
	case "annotations":
		return key == m.Name || key == m.Namespace
	}
	return false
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

	// marking lists the tools of release/installers. hull is first, since an object that it took over may still carry Helm's marks.
	marking = []Tool{Hull, Helm}
)

// The tools that keep no record.
var (
	Kubectl = Tool{
		Name: "kubectl", Title: "kubectl", Unit: "applied by", Managers: "kubectl-client-side-apply kubectl-last-applied",
		Foreign: true, Recordless: true,
	}
	ArgoCD = Tool{
		Name: "argocd", Title: "Argo CD", Unit: "Argo CD Application", Managers: "argocd-controller argocd-application-controller",
		Foreign: true, Recordless: true,
	}
	Flux = Tool{
		Name: "flux", Title: "Flux", Unit: "Flux Kustomization", Managers: "kustomize-controller",
		Foreign: true, Recordless: true,
	}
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
	if manager == t.Name {
		return t != ArgoCD // The program argocd is its CLI, which people run.
	}
	for prefix := range strings.FieldsSeq(t.Managers) {
		if strings.HasPrefix(manager, prefix) {
			return true
		}
	}
	return t.Embedded && strings.Contains(strings.ToLower(manager), t.Name)
}

// IsInstaller reports whether a field manager is hull or Helm.
func IsInstaller(manager string) bool {
	return slices.ContainsFunc(marking, func(t Tool) bool { return t.Manages(manager) })
}

// MarkedBy returns the tool that has a key of metadata's "labels" or "annotations" among its marks.
func MarkedBy(section, key string) (Tool, bool) {
	for _, t := range marking {
		if t.Marks.has(section, key) {
			return t, true
		}
	}
	return Tool{}, false
}
