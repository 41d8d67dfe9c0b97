package pack

import (
	"cmp"
	"regexp"
	"sync"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/data/document"
)

// The types of package.
const (
	Application = "application"
	Library     = "library"
)

// Metadata is what hull.yaml says about the package itself.
type Metadata struct {
	Name, Version, AppVersion, Description string
	// Type is Application or Library.
	Type string
	// KubeVersion is a SemVer constraint, or "".
	KubeVersion string
	Keywords    []string
	Maintainers []Maintainer
	Annotations map[string]string
}

// Maintainer is someone who looks after a package.
type Maintainer struct {
	Name, Email string
}

var namePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(@[a-z0-9][a-z0-9-]*/)?[a-z0-9][a-z0-9.-]*$`)
})

func (p *Package) parseManifest(data []byte) error {
	file := p.Location.Spell("hull.yaml")
	documents, err := document.ParseYAML(file, data, document.Options{Dialect: document.Core})
	if err != nil {
		return err
	}
	if len(documents) != 1 {
		return document.Errorf(document.Position{File: file}, "must hold one map with apiVersion, name and version")
	}
	var r reader
	top := r.record("hull.yaml", documents[0])
	p.manifest = documents[0]
	p.Metadata = readMetadata(top)
	p.VersionAt = documents[0].Get("version").Position()
	p.layers = readSources(top, "layers")
	p.requires = readSources(top, "requires")
	p.environments = readEnvironments(top)
	// An unknown field is reported first, since a misspelling also explains why a required field is missing.
	return cmp.Or(r.unknown(), r.err)
}

func readMetadata(top *record) Metadata {
	if top.required("apiVersion") != "hull/v1" {
		top.fail("apiVersion", "apiVersion must be hull/v1")
	}
	m := Metadata{
		Name:        top.required("name"),
		Version:     top.required("version"),
		AppVersion:  top.text("appVersion"),
		Description: top.text("description"),
		Type:        cmp.Or(top.text("type"), Application),
		KubeVersion: top.text("kubeVersion"),
		Keywords:    top.texts("keywords"),
		Annotations: map[string]string{},
	}
	if !namePattern().MatchString(m.Name) {
		top.fail("name", "the name %q must be lower-case letters, digits, - and ., optionally behind @scope/", m.Name)
	}
	if m.Type != Application && m.Type != Library {
		top.fail("type", "type must be %s or %s", Application, Library)
	}
	if m.KubeVersion != "" {
		if _, err := semver.NewConstraint(m.KubeVersion); err != nil {
			top.fail("kubeVersion", "kubeVersion must be a SemVer constraint, such as >=1.29")
		}
	}
	for _, item := range top.of("maintainers", document.List).Elements() {
		entry := top.record("a maintainer", item)
		m.Maintainers = append(m.Maintainers, Maintainer{entry.text("name"), entry.text("email")})
	}
	for _, f := range top.of("annotations", document.Map).Entries() {
		m.Annotations[f.Key] = top.scalar("an annotation", f.Value)
	}
	return m
}
