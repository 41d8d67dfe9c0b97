package pack

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Bundle returns the files that it takes to render the package again. Unlike Export, it starts from what a render
// reads, and not from what the folder holds. Encrypted files stay encrypted.
//
// Each layer and each file of an environment moves to .layers/, wherever it was. So a folder and its archive have one bundle.
func (p *Package) Bundle(used release.Used) (map[string][]byte, error) {
	s := &bundle{used: used, files: map[string][]byte{}}
	manifest, err := s.addPackage(".", []*Package{p})
	if err != nil {
		return nil, err
	}
	env, err := p.Environment(used.Environment)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(s.addFiles(".", p.Location, "values.schema.json"), s.addProfile(p, cmp.Or(used.Profile, env.Profile)))
	if err != nil {
		return nil, err
	}
	environments, err := s.addEnvironments(p, manifest.Get("environments"))
	s.files["hull.yaml"] = manifest.With("environments", environments).YAML()
	return s.files, err
}

// bundle is one call of Bundle.
type bundle struct {
	used  release.Used
	files map[string][]byte
	// layers and valueFiles count those that have been added, and so give each a folder.
	layers, valueFiles int
}

// addPackage adds the last package of chain below dir, but for its hull.yaml. It returns that, with the new places of its layers.
func (s *bundle) addPackage(dir string, chain []*Package) (*document.Node, error) {
	p := chain[len(chain)-1]
	at := p.Location
	read := slices.DeleteFunc(slices.Clone(s.used.Files), func(name string) bool {
		isInside := fs.ValidPath(name) && at.Holds(name)
		return !isInside || at.IsDir(name)
	})
	if err := s.addFiles(dir, at, append(read, "values.yaml", "values.yml")...); err != nil {
		return nil, err
	}
	if err := s.addTemplates(dir, at, "templates", "hooks", "tests", "crds"); err != nil {
		return nil, err
	}

	manifest := p.manifest
	var layers, requires []*document.Node
	for i, entry := range manifest.Get("layers").Elements() {
		place, err := s.addLayer(dir, chain, p.layers[i])
		if err != nil {
			return nil, err
		}
		layers = append(layers, entry.With("source", document.NewString(place)))
	}
	// A required package is a release with a record of its own, so no render follows its source.
	for _, entry := range manifest.Get("requires").Elements() {
		requires = append(requires, entry.With("source", document.NewString(".layers/required")))
	}
	return manifest.With("layers", document.NewList(layers...)).With("requires", document.NewList(requires...)), nil
}

// addLayer adds a layer of the package in dir, and returns its new source. A local one is added even if it is
// switched off, since other values may switch it on. One that cannot be loaded fails only the render that needs it.
func (s *bundle) addLayer(dir string, chain []*Package, entry source) (place string, err error) {
	if entry.Remote() && !slices.Contains(s.used.RemoteLayers, entry.key) {
		return registry.Redacted(entry.Source), nil
	}
	s.layers++
	place = path.Join(".layers", strconv.Itoa(s.layers))
	if s.layers > MaxLayers {
		return place, nil
	}
	layer, err := Load(entry.locate(chain[len(chain)-1].Location))
	if err != nil || slices.ContainsFunc(chain, func(outer *Package) bool { return outer.Location.Same(layer.Location) }) {
		return place, nil //nolint:nilerr // See above.
	}
	manifest, err := s.addPackage(path.Join(dir, place), append(slices.Clip(chain), layer))
	if err != nil {
		return "", err
	}
	s.files[path.Join(dir, place, "hull.yaml")] = manifest.With("environments", nil).YAML()
	return place, nil
}

func (s *bundle) addProfile(p *Package, name string) error {
	if name == "" {
		return nil
	}
	base := path.Join("profiles", name)
	if !p.Location.IsDir(base) {
		return s.addFiles(".", p.Location, base+".yaml", base+".yml")
	}
	s.files[base+"/.keep"] = nil // The folder may have neither values nor templates.
	return cmp.Or(s.addFiles(".", p.Location, base+"/values.yaml", base+"/values.yml"), s.addTemplates(".", p.Location, base+"/templates"))
}

// addEnvironments adds the valueFiles of the used environment and of those that it inherits from. It returns just these entries.
func (s *bundle) addEnvironments(p *Package, declared *document.Node) (kept *document.Node, err error) {
	for name := s.used.Environment; name != ""; name = p.environments[name].inherits {
		var places []*document.Node
		for _, file := range p.environments[name].ValueFiles {
			s.valueFiles++
			place := path.Join(".layers/values", strconv.Itoa(s.valueFiles), path.Base(file)) // Stand-ins depend on the file's name.
			_, err := p.readValueFile(file, func(at fetch.Location, name string) (_ *document.Node, err error) {
				s.files[place], err = at.Read(name)
				return nil, err
			})
			if err != nil {
				return nil, err
			}
			places = append(places, document.NewString(place))
		}
		kept = kept.With(name, declared.Get(name).With("valueFiles", document.NewList(places...)))
	}
	return kept, nil
}

// addTemplates adds the YAML and JSON below some folders of a package.
func (s *bundle) addTemplates(dir string, at fetch.Location, folders ...string) error {
	for _, folder := range folders {
		names, err := at.List(folder, func(string, bool) bool { return true })
		if err != nil {
			return err
		}
		if err := s.addFiles(dir, at, slices.DeleteFunc(names, func(name string) bool { return !isRendered(name) })...); err != nil {
			return err
		}
	}
	return nil
}

// addFiles adds those of the files that a package has.
func (s *bundle) addFiles(dir string, at fetch.Location, names ...string) error {
	for _, name := range names {
		data, err := at.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		s.files[path.Join(dir, name)] = data
	}
	return nil
}
