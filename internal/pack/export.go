package pack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hull.dev/hull/internal/document"
)

const (
	ignoreFile = ".hullignore"
	// ArchiveSuffix ends the name of a package's archive.
	ArchiveSuffix = ".hull.tgz"
)

// FlatName returns the package's name as a file can have it: @shop/web gives shop-web.
func (p *Package) FlatName() string { return strings.NewReplacer("@", "", "/", "-").Replace(p.Name) }

// Export returns the files of the package's archive. A dependency on a path
// outside the package is copied into .layers/, so that the archive stands alone.
func (p *Package) Export() (map[string][]byte, error) { return p.export(nil) }

func (p *Package) export(chain []*Package) (map[string][]byte, error) {
	if slices.ContainsFunc(chain, func(outer *Package) bool { return outer.Location.same(p.Location) }) {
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
		if dir := path.Clean(s.Source); fs.ValidPath(dir) && p.Location.holds(dir) && files[path.Join(dir, "hull.yaml")] != nil && !inner.leansOnPaths() {
			continue
		}
		copied, err := inner.export(append(chain, p))
		if err != nil {
			return nil, err
		}
		dir := path.Join(".layers", strings.NewReplacer("/", "-", "..", "-").Replace(s.key))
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
	rules, err := at.read(ignoreFile)
	if err == nil {
		rules, err = document.Decode(at.spell(ignoreFile), rules)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var leaving error
	names, err := at.list(".", func(name string, link bool) bool {
		info, _ := at.stat(name)
		wanted := name == "hull.yaml" || path.Base(name) != ".git" && name != ignoreFile && !strings.HasSuffix(name, ArchiveSuffix) &&
			(info != nil && info.IsDir() && strings.Contains("\n"+string(rules), "\n!") || !ignored(string(rules), name, info != nil && info.IsDir()))
		if wanted && link && !at.holds(name) {
			leaving = at.fault(name, errors.New("the link leads out of the package; copy its target in, or name it in "+ignoreFile))
		}
		return wanted && leaving == nil
	})
	if err := cmp.Or(leaving, err); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range names {
		if files[name], err = at.read(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// ignored goes by the last rule that fits the path or a directory above it.
func ignored(rules, name string, isDir bool) (out bool) {
	for line := range strings.Lines(rules) {
		rule, keeps := strings.CutPrefix(strings.TrimSpace(line), "!")
		rule, onlyDirs := strings.CutSuffix(rule, "/")
		if rule == "" || rule[0] == '#' {
			continue
		}
		if !strings.Contains(rule, "/") {
			rule = "**/" + rule
		}
		rule = strings.TrimPrefix(rule, "/")
		if doublestar.MatchUnvalidated(rule, name) && (isDir || !onlyDirs) || doublestar.MatchUnvalidated(rule+"/**/*", name) {
			out = !keeps
		}
	}
	return out
}

func withSources(manifest []byte, moved map[string]string) ([]byte, error) {
	documents, err := document.ParseYAML("hull.yaml", manifest, document.Options{})
	if err != nil {
		return nil, err
	}
	move := func(n *document.Node, key string) *document.Node {
		if dir := moved[n.GetText(key)]; dir != "" {
			return n.With(key, document.NewString(dir))
		}
		return n
	}
	top := move(documents[0], "base")
	for _, list := range []string{"layers", "requires", "dependencies"} {
		entries := slices.Clone(top.Get(list).Elements())
		for i, entry := range entries {
			entries[i] = move(move(entry, "source"), "repository")
		}
		if len(entries) > 0 {
			top = top.With(list, document.NewList(entries...))
		}
	}
	return top.YAML(), nil
}
