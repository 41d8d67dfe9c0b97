package pack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// ArchiveSuffix ends the name of a package's archive.
const ArchiveSuffix = ".hull.tgz"

// FlatName returns the package's name as a file can have it: @shop/web gives shop-web.
func (p *Package) FlatName() string { return strings.NewReplacer("@", "", "/", "-").Replace(p.Name) }

// Export returns the files of the package's archive. A dependency on a path
// outside the package is copied into .layers/, so that the archive stands alone.
func (p *Package) Export() (map[string][]byte, error) { return p.export(nil) }

func (p *Package) export(chain []*Package) (map[string][]byte, error) {
	if slices.ContainsFunc(chain, func(outer *Package) bool { return outer.Location.Same(p.Location) }) {
		return nil, fmt.Errorf("%s depends on itself", p.Name)
	}
	files, err := p.ownFiles()
	if err != nil {
		return nil, err
	}
	moved := map[string]string{}
	for _, s := range slices.Concat(p.layers, p.requires) {
		if s.Remote() {
			continue
		}
		inner, err := Load(s.locate(p.Location))
		if err != nil {
			return nil, err
		}
		dir := path.Clean(s.Source)
		alreadyInside := fs.ValidPath(dir) && p.Location.Holds(dir) && files[path.Join(dir, "hull.yaml")] != nil
		if alreadyInside && !inner.leansOnPaths() {
			continue
		}
		copied, err := inner.export(append(chain, p))
		if err != nil {
			return nil, err
		}
		dir = path.Join(".layers", strings.NewReplacer("/", "-", "..", "-").Replace(s.key))
		if s.Required {
			dir += "-required"
		}
		moved[s.Source] = dir
		for name, data := range copied {
			files[path.Join(dir, name)] = data
		}
	}
	if len(moved) > 0 {
		files["hull.yaml"], err = withSources(files["hull.yaml"], moved)
	}
	return files, err
}

// leansOnPaths reports whether a dependency of the package may lie outside it.
func (p *Package) leansOnPaths() bool {
	return slices.ContainsFunc(p.Dependencies(), func(d Dependency) bool { return !d.Remote() && !strings.HasPrefix(d.Source, ".layers/") })
}

func (p *Package) ownFiles() (map[string][]byte, error) {
	at := p.Location
	rules, err := readIgnoreRules(at)
	if err != nil {
		return nil, err
	}
	var leaving error
	names, err := at.List(".", func(name string, link bool) bool {
		info, _ := at.Stat(name)
		isDir := info != nil && info.IsDir()
		never := path.Base(name) == ".git" || name == ignoreFile || strings.HasSuffix(name, ArchiveSuffix)
		// An ignored directory may hold a file that a later rule keeps.
		wanted := name == "hull.yaml" || !never && (!rules.ignore(name, isDir) || isDir && !link && rules.keepAny())
		if wanted && link && !at.Holds(name) {
			leaving = at.Fault(name, errors.New("the link leads out of the package; copy its target in, or name it in "+ignoreFile))
		}
		return wanted && leaving == nil
	})
	if err := cmp.Or(leaving, err); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range names {
		if files[name], err = at.Read(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func withSources(manifest []byte, moved map[string]string) ([]byte, error) {
	documents, err := document.ParseYAML("hull.yaml", manifest, document.Options{})
	if err != nil {
		return nil, err
	}
	top := documents[0]
	for _, list := range []string{"layers", "requires"} {
		entries := slices.Clone(top.Get(list).Elements())
		for i, entry := range entries {
			if dir := moved[entry.GetText("source")]; dir != "" {
				entries[i] = entry.With("source", document.NewString(dir))
			}
		}
		if len(entries) > 0 {
			top = top.With(list, document.NewList(entries...))
		}
	}
	return top.YAML(), nil
}
