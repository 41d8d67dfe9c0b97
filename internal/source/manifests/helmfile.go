package manifests

import (
	"maps"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source"
)

// templateEnding marks a manifest that is a template of a helmfile. Only that can render it, so it is an error elsewhere.
const templateEnding = ".gotmpl"

// Helmfile is what a release of a helmfile adds to its manifests.
type Helmfile struct {
	// Namespace, if set, is where a kustomization's objects go, and the subjects of its bindings.
	Namespace string
	// Rendered has the text for each of the [Templates].
	Rendered map[string]string
	// Secrecy is nil if no secret could have gone into those.
	Secrecy *Secrecy
}

// Secrecy is what the rendered templates have from a helmfile's secrets.
type Secrecy struct {
	Texts []string
	// Rendered has the templates as they come out with stand-ins for the secrets. It is nil if they fail with those.
	Rendered map[string]string
	// Digest is a hash of the templates, and of all that they see but the secrets.
	Digest string
}

// Templates returns the text of each manifest that is a template, by the name that messages give it.
func Templates(src source.Source) map[string]string {
	if m, isManifests := src.(*Manifests); isManifests {
		return m.templates
	}
	return nil
}

// InHelmfile returns manifests as a release of a helmfile has them. Any other source is returned as it is.
func InHelmfile(src source.Source, h Helmfile) source.Source {
	m, isManifests := src.(*Manifests)
	if !isManifests {
		return src
	}
	own := *m
	own.helmfile = &h
	return &own
}

// HeldSecrets makes the manifests a [source.SecretHolder].
func (m *Manifests) HeldSecrets() (texts []string, held bool) {
	if m.helmfile == nil || m.helmfile.Secrecy == nil {
		return nil, false
	}
	return m.helmfile.Secrecy.Texts, true
}

// readTemplates takes the templates among some files. What web.yaml.gotmpl renders takes the place of a web.yaml
// beside it, so it returns the files without those. See https://github.com/helmfile/chartify/blob/v0.26.4/chartify.go#L265.
func (m *Manifests) readTemplates(names []string) ([]string, error) {
	m.templates = map[string]string{}
	for _, name := range names {
		spelt := m.at.Spell(name)
		if path.Ext(spelt) != templateEnding {
			continue
		}
		text, err := m.at.Read(name)
		if err == nil {
			text, err = document.Decode(spelt, text)
		}
		if err != nil {
			return nil, err
		}
		if document.IsBlank(text) {
			return nil, blankFile(spelt)
		}
		m.templates[spelt] = string(text)
	}
	return slices.DeleteFunc(names, func(name string) bool { return m.templates[m.at.Spell(name)+templateEnding] != "" }), nil
}

// fileNames returns the file of each object, as output names it. helmfile wraps the
// manifests in a chart, so under it they have the names of that chart's templates.
func (m *Manifests) fileNames(paths map[object.ID]string) map[object.ID]string {
	names := maps.Clone(paths)
	for id, file := range names {
		switch {
		case m.helmfile == nil:
			names[id] = path.Base(file)
		case m.kustomization != "":
			names[id] = path.Join(m.name, "templates", "kustomized.yaml")
		default:
			names[id] = path.Join(m.name, "templates", strings.TrimSuffix(file, templateEnding))
		}
	}
	return names
}
