// Package manifests is the source for objects that are written out: a file, a folder of them, or a kustomization.
//
// An upgrade deletes each object that its source no longer has. So no file or
// document is skipped in silence, and input that looks cut off or misplaced is an error.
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
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// ErrNoFile means that there is nothing that could be a manifest.
var ErrNoFile = errors.New("there is no YAML or JSON file")

// Manifests are objects that are written out.
type Manifests struct {
	name string
	at   fetch.Location
	// kustomization is the name of that file, if there is one.
	kustomization string
	// read reads the files. plain caches its result, unless that depends on a render's keys or a helmfile's values.
	read  func(*reader) error
	plain *reader
	// overlaid caches the builds of a kustomization that has such a result, by the fields of their overlay.
	overlaid *parallel.Memo[string, *reader]
	// templates are the files that only a helmfile can render, and helmfile is nil outside one.
	templates map[string]string
	helmfile  *Helmfile
}

// Load reads a file, a kustomization, or a folder with those below it.
func Load(at fetch.Location) (source.Source, error) {
	m := &Manifests{name: path.Base(at.Dir)}
	info, err := at.Stat(".")
	switch {
	case err != nil || info == nil:
		return nil, cmp.Or(err, ErrNoFile)
	case isKustomization(at.Dir) && !info.IsDir():
		at.Dir, at.Name = path.Dir(at.Dir), path.Dir(at.Name)
		return Load(at)
	case !info.IsDir():
		m.name = strings.TrimSuffix(m.name, path.Ext(m.name))
		return m.loadFiles(at, []string{"."})
	}
	for _, name := range kustomizations {
		if found, _ := at.Stat(name); found != nil && !found.IsDir() {
			m.kustomization = name
			return m.load(at, func(r *reader) error { return r.addKustomization(name) })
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
	return m.loadFiles(at, names)
}

func (m *Manifests) loadFiles(at fetch.Location, names []string) (source.Source, error) {
	m.at = at
	names, err := m.readTemplates(names)
	if err != nil {
		return nil, err
	}
	return m.load(at, func(r *reader) error { return r.addFiles(names) })
}

// IsKustomization reports whether a source is one.
func IsKustomization(src source.Source) bool {
	m, isManifests := src.(*Manifests)
	return isManifests && m.kustomization != ""
}

// FromText reads a stream of documents.
func FromText(name string, text []byte) (source.Source, error) {
	return (&Manifests{name: name}).load(fetch.Location{Name: name}, func(r *reader) error { return r.add(name, name, text) })
}

// load reads the files once, so that their errors show early. It needs no key, since encrypted values get stand-ins.
func (m *Manifests) load(at fetch.Location, read func(*reader) error) (source.Source, error) {
	m.at, m.read = at, read
	if len(m.templates) > 0 {
		return m, nil
	}
	encrypted := false
	r := m.newReader(context.Background(), func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		encrypted = true
		return sops.StandingIn(mask.Keyless)(ctx, f)
	})
	err := read(r)
	switch {
	case encrypted: // An error may be due to the stand-ins, so the check waits for the render.
	case err != nil:
		return nil, err
	case len(r.documents) == 0:
		return nil, m.holdsNothing()
	default:
		m.plain, m.overlaid = r, &parallel.Memo[string, *reader]{}
	}
	return m, nil
}

func (m *Manifests) holdsNothing() error { return fmt.Errorf("%s holds no object", m.at.Name) }

func (m *Manifests) newReader(ctx context.Context, decrypt sops.Decrypter) *reader {
	return &reader{ctx: ctx, at: m.at, decrypt: decrypt, files: map[object.ID]string{}}
}

// Package is named after the folder or the file.
func (m *Manifests) Package() release.Package {
	return release.Package{Name: m.name, Version: "0.0.0", Manifests: true, Source: m.at.From}
}

// Bare returns the manifests themselves.
func (m *Manifests) Bare() source.Source { return m }

// ReleaseName is the package's name in lower case, with dashes. It may still be no valid name, as for a folder called _base.
func (m *Manifests) ReleaseName() string {
	return strings.ToLower(strings.NewReplacer(".", "-", "_", "-", " ", "-").Replace(m.name))
}

// Environment refuses any name but "", since manifests have no environments.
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

// Grammar is hull's own, though only a kustomization takes overrides.
func (m *Manifests) Grammar() values.Grammar { return values.Own }

// Tracer finds no value.
func (m *Manifests) Tracer(*release.Content, *document.Node) source.Tracer {
	return func(*document.Node) []document.Input { return nil }
}

// Render sorts the documents into objects, hooks and tests.
// Helm's hook annotations count, since piped input often comes from helm template.
func (m *Manifests) Render(ctx context.Context, in source.Input) (*source.Rendered, error) {
	if in.Profile != "" {
		return nil, m.lacks("profiles")
	}
	out := &source.Rendered{Content: release.Content{Inputs: in.Inputs}}
	if len(in.Overrides) > 0 {
		given, _, err := m.Values(ctx, in)
		if err != nil {
			return nil, err
		}
		out.Given, out.Values = given, given
	}
	r, err := m.readFor(ctx, in, out.Given)
	if err != nil {
		return nil, err
	}
	out.Templates, out.Warnings, out.Digest = m.fileNames(r.files), slices.Clone(r.warnings), r.digest
	documents := slices.Clone(r.documents)
	for i := range documents {
		documents[i].Objects = slices.Clone(documents[i].Objects) // The caller edits them in place.
	}
	helm.Sort(documents, &out.Content)
	return out, nil
}

// readFor returns the reading of the files for one render, whose values are given.
func (m *Manifests) readFor(ctx context.Context, in source.Input, given *document.Node) (_ *reader, err error) {
	h := cmp.Or(m.helmfile, &Helmfile{})
	r := m.newReader(ctx, m.at.Decrypter(in.Decrypter()))
	r.rendered = h.Rendered
	if in.StandIns && h.Secrecy != nil {
		r.rendered, r.digest = h.Secrecy.Rendered, h.Secrecy.Digest
	}
	if r.overlay, err = overlayOf(given); err != nil {
		return nil, err
	}
	if m.kustomization != "" {
		r.overlay = withText(r.overlay, "namespace", h.Namespace)
	}
	read := func() (*reader, error) {
		if err := m.read(r); err != nil {
			return nil, err
		}
		if len(r.documents) == 0 {
			return nil, m.holdsNothing()
		}
		return r, nil
	}
	switch {
	case m.plain == nil:
		return read()
	case r.overlay.IsZero():
		return m.plain, nil
	}
	return m.overlaid.Get(string(r.overlay.JSON()), read)
}

// RenderLike only renders, since manifests have no random values.
func (m *Manifests) RenderLike(ctx context.Context, render source.Renderer, in source.Input, _ *release.Content) (*source.Rendered, error) {
	return render(ctx, in)
}

// Probes returns none, for the same reason.
func (m *Manifests) Probes(context.Context, source.Renderer, source.Input, *source.Rendered) []object.Object {
	return nil
}
