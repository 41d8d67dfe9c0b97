package manifests

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values/sops"
)

// reader collects the documents of one reading of the files.
type reader struct {
	ctx     context.Context
	at      fetch.Location
	decrypt sops.Decrypter
	// overlay has the fields that are laid over a kustomization.
	overlay *document.Node
	// rendered has the text of each template, and digest says what went into those.
	rendered map[string]string
	digest   string

	documents []helm.Document
	files     map[object.ID]string
	warnings  []error
}

func (r *reader) addFiles(names []string) error {
	for _, name := range names {
		spelt := r.at.Spell(name)
		if isKustomization(name) {
			return fmt.Errorf("%s is a kustomization; name its own folder", spelt)
		}
		file := name
		if name == "." {
			file = path.Base(spelt)
		}
		rendered, isRendered := r.rendered[spelt]
		text, err := r.at.Read(name)
		switch {
		case err != nil:
		case isRendered: // It may have nothing for this environment.
			err = r.add(spelt+" (rendered)", file, []byte(rendered))
		case strings.HasSuffix(spelt, templateEnding):
			err = fmt.Errorf("%s is a template, which only hull stack renders, with the state values of a helmfile", spelt)
		case name != "." && document.IsBlank(text):
			err = blankFile(spelt)
		default:
			err = r.add(spelt, file, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func blankFile(spelt string) error {
	return fmt.Errorf("%s is empty, perhaps because the command that wrote it failed; delete it, or put a comment in it", spelt)
}

func (r *reader) addKustomization(name string) error {
	text, err := kustomize(r.at, r.overlay, r.decryptForKustomize)
	if err != nil {
		return fmt.Errorf("%s: %w", r.at.Spell(name), err)
	}
	return r.add(r.at.Spell(name)+" (built)", name, text)
}

// add parses one file. spelt is its name in messages, and file its path in the folder.
func (r *reader) add(spelt, file string, text []byte) error {
	repeated := func(warning error) { r.warnings = append(r.warnings, fmt.Errorf("%w; the last value counts", warning)) }
	nodes, err := document.ParseManifests(spelt, text, document.Options{Duplicate: repeated})
	if err == nil {
		nodes, err = r.decryptObjects(nodes)
	}
	if err != nil {
		return err
	}
	for _, n := range nodes {
		if !object.Is(n) {
			return document.Errorf(n.Position(), "this document is no Kubernetes object: it has no apiVersion or no kind")
		}
		d, err := helm.DocumentOf(n)
		if err != nil {
			return &document.Error{At: n.Position(), Err: err}
		}
		for _, o := range d.Objects {
			r.files[o.ID()] = file
		}
		if len(d.Objects) > 0 {
			r.documents = append(r.documents, d)
		}
	}
	return nil
}

// decryptObjects decrypts the documents that need it, and drops the empty ones.
func (r *reader) decryptObjects(nodes []*document.Node) (plain []*document.Node, err error) {
	for _, n := range nodes {
		if sops.NeedsDecrypting(n) {
			if n, err = sops.DecryptObject(r.ctx, r.decrypt, n); err != nil {
				return nil, err
			}
		}
		if n != nil && !n.Is(document.Null) {
			plain = append(plain, n)
		}
	}
	return plain, nil
}

// decryptForKustomize decrypts a file that kustomize reads: manifests, a patch, or the input of a generator.
// This cannot wait until after the build, since the name of a generated Secret has a hash of the plain text.
func (r *reader) decryptForKustomize(name string, data []byte) ([]byte, error) {
	file, err := sops.Open(name, data)
	if file == nil {
		return data, err
	}
	nodes, _ := document.ParseYAML(name, data, document.Options{Dialect: document.Kubectl}) // A .env file is no YAML.
	isManifest := func(n *document.Node) bool { return object.Is(n) && n.Get("metadata") != nil }
	if !slices.ContainsFunc(nodes, isManifest) {
		plain, err := r.decrypt(r.ctx, file)
		return plain.Text, err
	}
	if !slices.ContainsFunc(nodes, sops.NeedsDecrypting) {
		return data, nil
	}
	nodes, err = r.decryptObjects(nodes)
	return document.JoinYAML(nodes), err
}
