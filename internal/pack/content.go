package pack

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/document"
)

// Content is a package with its layers and the user's choice folded in.
type Content struct {
	// Values are what templates see: layers and requires are left out.
	Values *document.Node
	// Sources are the trees that Values is merged from, weakest first, without the overrides. Some may be nil.
	Sources []*document.Node
	// Each of these is in path order.
	Templates, Hooks, Tests, CRDs []*File
	// Partials are the files whose name starts with _, weakest first.
	Partials []*File
	Requires []Requirement

	// packages are the layers in order, then the root package.
	packages []Location
	size     int
}

// File is a file of a package, of a layer or of a profile.
type File struct {
	// Path is relative to its package or profile, as in templates/web.yaml.
	Path string
	// Name is how messages spell it.
	Name string
	Data []byte
	// Replaces is the file of a layer that had the same Path, if any.
	Replaces *File
}

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

func (c *Content) collect(ctx context.Context, profileDir *Location) (err error) {
	withProfile := c.packages
	if profileDir != nil {
		withProfile = append(slices.Clip(c.packages), *profileDir)
	}
	if c.Templates, err = c.gather(ctx, "templates", withProfile); err != nil {
		return err
	}
	if c.Hooks, err = c.gather(ctx, "hooks", c.packages); err != nil {
		return err
	}
	if c.Tests, err = c.gather(ctx, "tests", c.packages); err != nil {
		return err
	}
	c.CRDs, err = c.gather(ctx, "crds", c.packages)
	return err
}

// gather reads one directory of each package, and sets the partials aside.
func (c *Content) gather(ctx context.Context, dir string, packages []Location) ([]*File, error) {
	byPath := map[string]*File{}
	for _, at := range packages {
		names, err := at.list(dir, func(string, bool) bool { return ctx.Err() == nil })
		if err != nil {
			return nil, err
		}
		slices.Sort(names)
		for _, name := range names {
			if !isYAML(name) && (dir != "crds" || path.Ext(name) != ".json") {
				continue
			}
			data, err := at.read(name)
			if err != nil {
				return nil, err
			}
			if c.size += len(data); c.size > MaxTotalSize {
				return nil, at.fault(name, fmt.Errorf("the package is larger than the limit of %d MiB", MaxTotalSize>>20))
			}
			file := &File{Path: name, Name: at.spell(name), Data: data, Replaces: byPath[name]}
			if dir != "crds" && strings.HasPrefix(path.Base(name), "_") {
				c.Partials = append(c.Partials, file)
			} else {
				byPath[name] = file
			}
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b *File) int { return strings.Compare(a.Path, b.Path) }), ctx.Err()
}

// ReadFile returns a file by its path in the package or, failing that, in the
// last layer that has it. Neither .. nor a symbolic link leads out of a package.
func (c *Content) ReadFile(name string) (data []byte, found bool, err error) {
	if name = path.Clean(name); !fs.ValidPath(name) {
		return nil, false, errLeaves
	}
	for _, at := range slices.Backward(c.packages) {
		if !at.holds(name) {
			return nil, false, at.fault(name, errLeaves)
		}
		info, err := at.stat(name)
		if err != nil {
			return nil, false, err
		}
		if info != nil && !info.IsDir() {
			data, err = at.read(name)
			return data, err == nil, err
		}
	}
	return nil, false, nil
}

var errLeaves = errors.New("the path leaves the package")

// holds reports whether a path is inside the package once its links are followed.
func (l Location) holds(name string) bool {
	resolved, err := l.resolve(name)
	return err == nil && (l.Dir == "." || strings.HasPrefix(resolved+"/", l.Dir+"/"))
}

// layout is what a package holds for hull's own use.
var layout = []string{
	"hull.yaml", "hull.lock", "values.yaml", "values.schema.json", ".hullignore", ".git", ".layers",
	"templates", "hooks", "tests", "crds", "profiles",
}

// FileNames returns the sorted paths of the package's and its layers' own
// files: all but hull.yaml, templates/ and the rest of the layout.
func (c *Content) FileNames() ([]string, error) {
	var all []string
	for _, at := range c.packages {
		names, err := at.list(".", func(name string, link bool) bool {
			return !slices.Contains(layout, name) && (!link || at.holds(name))
		})
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
