// Package manifests is the source for objects that are written out: a file, a folder of them, or a kustomization.
//
// A release loses whatever its source lacks. So nothing here is passed over in
// silence, and input that looks cut off or misplaced is an error.
package manifests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// ErrNoFile means that there is nothing that could be a manifest.
var ErrNoFile = errors.New("there is no YAML or JSON file")

const templateEnding = ".gotmpl"

// Manifests are parsed documents.
type Manifests struct {
	name      string
	from      release.Origin
	documents []helm.Document
	files     map[object.ID]string
}

// Load reads a file, a kustomization, or a folder with those below it.
func Load(at fetch.Location) (source.Source, error) {
	m := &Manifests{name: path.Base(at.Dir), from: at.From, files: map[object.ID]string{}}
	info, err := at.Stat(".")
	switch {
	case err != nil || info == nil:
		return nil, cmp.Or(err, ErrNoFile)
	case isKustomization(at.Dir):
		at.Dir, at.Name = path.Dir(at.Dir), path.Dir(at.Name)
		return Load(at)
	case !info.IsDir():
		m.name = strings.TrimSuffix(m.name, path.Ext(m.name))
		return m.read(at, []string{"."})
	}
	for _, name := range kustomizations {
		if found, _ := at.Stat(name); found != nil {
			text, err := kustomize(at)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", at.Spell(name), err)
			}
			return m.checked(at.Name, m.add(at.Spell(name)+" (built)", name, text))
		}
	}
	names, err := at.List(".", func(name string, _ bool) bool { return !strings.HasPrefix(path.Base(name), ".") })
	names = slices.DeleteFunc(names, func(name string) bool {
		name = strings.TrimSuffix(name, templateEnding)
		return !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))) && !isKustomization(name)
	})
	if err != nil || len(names) == 0 {
		return nil, cmp.Or(err, ErrNoFile)
	}
	slices.Sort(names)
	return m.read(at, names)
}

// FromText reads a stream of documents.
func FromText(name string, text []byte) (source.Source, error) {
	m := &Manifests{name: name, files: map[object.ID]string{}}
	return m.checked(name, m.add(name, name, text))
}

func (m *Manifests) read(at fetch.Location, names []string) (source.Source, error) {
	for _, name := range names {
		if isKustomization(name) {
			return nil, fmt.Errorf("%s is a kustomization; name its own folder", at.Spell(name))
		}
		text, err := at.Read(name)
		switch {
		case err != nil:
		case strings.HasSuffix(at.Spell(name), templateEnding):
			err = fmt.Errorf("%s is a template, and plain manifests are not rendered; make the folder a chart", at.Spell(name))
		case len(text) == 0 && name != ".":
			err = fmt.Errorf("%s is empty, as a failed command leaves a file; delete it, or put a comment in it", at.Spell(name))
		default:
			err = m.add(at.Spell(name), path.Base(at.Spell(name)), text)
		}
		if err != nil {
			return nil, err
		}
	}
	return m.checked(at.Name, nil)
}

func (m *Manifests) checked(name string, err error) (source.Source, error) {
	if err == nil && len(m.documents) == 0 {
		err = fmt.Errorf("%s holds no object", name)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Manifests) add(spelt, file string, text []byte) error {
	nodes, err := document.ParseYAML(spelt, text, document.Options{Dialect: document.Kubectl})
	for _, n := range nodes {
		switch {
		case n.Is(document.Null):
			continue
		case sops.Encrypted(n), n.Get("data", "sops_mac") != nil: // The second is a generator's, from an encrypted .env file.
			return document.Errorf(n.Position(), "this document is encrypted with SOPS, and would be applied as its ciphertext")
		case !object.Is(n):
			return document.Errorf(n.Position(), "this document is no Kubernetes object: it has no apiVersion or no kind")
		}
		d, err := helm.DocumentOf(n)
		if err != nil {
			return &document.Error{At: n.Position(), Err: err}
		}
		for _, o := range d.Objects {
			m.files[o.ID()] = file
		}
		if len(d.Objects) > 0 {
			m.documents = append(m.documents, d)
		}
	}
	return err
}

// Package is named after the folder or the file.
func (m *Manifests) Package() release.Package {
	return release.Package{Name: m.name, Version: "0.0.0", Manifests: true, Source: m.from}
}

// ReleaseName is the package's name as a DNS label.
func (m *Manifests) ReleaseName() string {
	return strings.ToLower(strings.NewReplacer(".", "-", "_", "-", " ", "-").Replace(m.name))
}

// Environment refuses any but "".
func (m *Manifests) Environment(name string) (source.Environment, error) {
	if name != "" {
		return source.Environment{}, m.lacks("environments")
	}
	return source.Environment{}, nil
}

func (m *Manifests) lacks(what string) error {
	return fmt.Errorf("%s is plain manifests, which have no %s; change them with a patch", m.name, what)
}

// CheckInstallable refuses nothing.
func (m *Manifests) CheckInstallable(string) error { return nil }

// Grammar is hull's own, though no override is taken.
func (m *Manifests) Grammar() values.Grammar { return values.Own }

// Values are none.
func (m *Manifests) Values(context.Context, release.Inputs) (*document.Node, []*document.Node, error) {
	return nil, nil, m.lacks("values")
}

// Tracer finds no value.
func (m *Manifests) Tracer(*release.Content, *document.Node) source.Tracer {
	return func(*document.Node) []document.Input { return nil }
}

// Render deals the documents out. Helm's hook annotations count, since much that is piped in comes from helm template.
func (m *Manifests) Render(_ context.Context, in source.Input) (*source.Rendered, error) {
	if len(in.Overrides) > 0 || in.Profile != "" {
		return nil, m.lacks("values")
	}
	out := &source.Rendered{Content: release.Content{Inputs: in.Inputs}, Templates: m.files}
	documents := slices.Clone(m.documents)
	for i := range documents {
		documents[i].Objects = slices.Clone(documents[i].Objects) // The caller edits them in place.
	}
	helm.Sort(documents, &out.Content)
	return out, nil
}

// RenderLike has nothing to steady.
func (m *Manifests) RenderLike(ctx context.Context, render source.Renderer, in source.Input, _ *release.Content) (*source.Rendered, error) {
	return render(ctx, in)
}

// Probes are none.
func (m *Manifests) Probes(context.Context, source.Renderer, source.Input, *source.Rendered) []object.Object {
	return nil
}
