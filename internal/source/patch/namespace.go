package patch

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// namespaceKey is the only key of a patch that gives a namespace to each object that has none. That is
// a helmfile's forceNamespace. As a patch it is in the record, so that a later upgrade moves no object.
const namespaceKey = "defaultNamespace"

// DefaultNamespace returns such a patch. It must come before the others, and name is for messages.
func DefaultNamespace(name, namespace string) release.Patch {
	text := document.NewMap().With(namespaceKey, document.NewString(namespace)).YAML()
	return release.Patch{File: name, Content: string(text), Helmfile: true}
}

func parseNamespace(entry *document.Node) (patch, error) {
	p := patch{at: entry.Position(), namespace: entry.GetText(namespaceKey)}
	if len(validation.IsDNS1123Label(p.namespace)) > 0 {
		return p, document.Errorf(p.at, "this is not the name of a namespace")
	}
	return p, checkKeys(entry, "a patch that sets a namespace", namespaceKey)
}

// setNamespace gives the namespace even to a cluster-scoped object, as helmfile does. A deploy takes it off again.
// See https://github.com/helmfile/chartify/blob/v0.26.4/set_namespace.go.
func setNamespace(rendered *source.Rendered, namespace string) {
	files := maps.Clone(rendered.Templates) // The source may share its map between renders.
	for _, objects := range rendered.Lists() {
		for i, o := range objects {
			if o.Namespace() != "" {
				continue
			}
			objects[i] = o.SetText(namespace, "metadata", "namespace")
			if file, known := files[o.ID()]; known {
				files[objects[i].ID()] = file
			}
		}
	}
	rendered.Templates = files
}

// NamespaceOver returns the source with only a [DefaultNamespace] applied, and leaves the other patches to a later [Over].
// It goes under a post-renderer, since helmfile leaves the objects that such a program adds in the release's namespace.
func NamespaceOver(src source.Source) source.Source { return inNamespace{src} }

type inNamespace struct{ source.Source }

func (n inNamespace) Render(ctx context.Context, in source.Input) (*source.Rendered, error) {
	setsNamespace := func(p release.Patch) bool { return p.Helmfile && strings.HasPrefix(p.Content, namespaceKey+":") }
	if slices.IndexFunc(in.Patches, setsNamespace) != 0 {
		return n.Source.Render(ctx, in)
	}
	return renderPatched(ctx, n.Source, in, 1)
}
