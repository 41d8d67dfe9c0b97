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
		isInside := fs.ValidPath(dir) && p.Location.Holds(dir)
		isExported := isInside && files[path.Join(dir, "hull.yaml")] != nil // .hullignore may leave it out.
		if isExported && !inner.mayReachOutside() {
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

// mayReachOutside reports whether a local dependency of the package may lie outside it.
func (p *Package) mayReachOutside() bool {
	return slices.ContainsFunc(p.Dependencies(), func(d Dependency) bool { return !d.Remote() && !strings.HasPrefix(d.Source, ".layers/") })
}

// ownFiles reads the files of the package's own directory that belong in its archive.
func (p *Package) ownFiles() (map[string][]byte, error) {
	at := p.Location
	rules, err := readIgnoreRules(at)
	if err != nil {
		return nil, err
	}
	var linkErr error
	names, err := at.List(".", func(name string, link bool) bool {
		if !rules.exports(name, at.IsDir(name), link) {
			return false
		}
		if link && !at.Holds(name) {
			linkErr = at.ErrorAt(name, errors.New("the link leads out of the package; copy its target in, or name it in "+ignoreFile))
		}
		return linkErr == nil
	})
	if err := cmp.Or(linkErr, err); err != nil {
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

// exports reports whether a file goes into the archive, or whether a directory is searched for such files.
func (rules ignoreRules) exports(name string, isDir, isLink bool) bool {
	switch {
	case name == "hull.yaml":
		return true
	case path.Base(name) == ".git", name == ignoreFile, strings.HasSuffix(name, ArchiveSuffix):
		return false
	case !rules.ignore(name, isDir):
		return true
	}
	// An ignored directory may hold a file that a later rule keeps.
	isRealDir := isDir && !isLink
	return isRealDir && rules.keepAny()
}

// withSources rewrites hull.yaml so that each moved dependency has its new path.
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
