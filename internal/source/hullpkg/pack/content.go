package pack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch"
)

// Content is a package with its layers and the user's choice merged in.
type Content struct {
	// Values are what templates see: layers and requires are left out.
	Values *document.Node
	// Sources are the trees that Values is merged from, weakest first, without the overrides. Some may be nil.
	Sources []*document.Node
	// Each of these is in path order.
	Templates, Hooks, Tests, CRDs []*File
	// Partials are the files whose name starts with _, weakest first.
	Partials []*File
	// Strays are the other files of those directories. Their Data is not read.
	Strays   []*File
	Requires []Requirement

	// packages are the layers in order, then the root package.
	packages []fetch.Location
	size     int

	// used grows with each file that is read.
	used   release.Used
	usedMu sync.Mutex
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

// isRendered tells the templates and partials of a folder from its strays.
func isRendered(name string) bool {
	lower := strings.ToLower(name)
	return isYAML(lower) || path.Ext(lower) == ".json"
}

func (c *Content) collect(ctx context.Context, profileDir *fetch.Location) (err error) {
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
func (c *Content) gather(ctx context.Context, dir string, packages []fetch.Location) ([]*File, error) {
	byPath := map[string]*File{}
	for _, at := range packages {
		names, err := at.List(dir, func(string, bool) bool { return ctx.Err() == nil })
		if err != nil {
			return nil, err
		}
		slices.Sort(names)
		for _, name := range names {
			if !isRendered(name) {
				if !strings.HasPrefix(path.Base(name), ".") {
					c.Strays = append(c.Strays, &File{Path: name, Name: at.Spell(name)})
				}
				continue
			}
			data, err := at.Read(name)
			if err != nil {
				return nil, err
			}
			c.size += len(data)
			if c.size > MaxTotalSize {
				return nil, at.ErrorAt(name, fmt.Errorf("the package is larger than the limit of %d MiB", MaxTotalSize>>20))
			}
			file := &File{Path: name, Name: at.Spell(name), Data: data, Replaces: byPath[name]}
			if dir != "crds" && strings.HasPrefix(path.Base(name), "_") {
				c.Partials = append(c.Partials, file)
			} else {
				byPath[name] = file
			}
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b *File) int { return strings.Compare(a.Path, b.Path) }), ctx.Err()
}

// Digest is a hash of the files that are rendered.
func (c *Content) Digest() string {
	hash := sha256.New()
	for _, file := range slices.Concat(c.Templates, c.Hooks, c.Tests, c.CRDs, c.Partials) {
		fmt.Fprintf(hash, "%q %x\n", file.Path, sha256.Sum256(file.Data))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// ReadFile returns a file by its path in the package or, failing that, in the
// last layer that has it. Neither .. nor a symbolic link leads out of a package.
func (c *Content) ReadFile(name string) (data []byte, found bool, err error) {
	name = path.Clean(name)
	if !fs.ValidPath(name) {
		return nil, false, errLeaves
	}
	for _, at := range slices.Backward(c.packages) {
		if !at.Holds(name) {
			return nil, false, at.ErrorAt(name, errLeaves)
		}
		info, err := at.Stat(name)
		if err != nil {
			return nil, false, err
		}
		if info != nil && !info.IsDir() {
			c.noteUse(name)
			data, err = at.Read(name)
			return data, err == nil, err
		}
	}
	return nil, false, nil
}

func (c *Content) noteUse(file string) {
	c.usedMu.Lock()
	defer c.usedMu.Unlock()
	c.used.Files = append(c.used.Files, file)
}

// Used returns the optional parts of the package that have been read so far.
func (c *Content) Used() release.Used {
	c.usedMu.Lock()
	defer c.usedMu.Unlock()
	used := c.used
	used.Files = slices.Compact(slices.Sorted(slices.Values(used.Files)))
	return used
}

// MaxTotalSize is the most bytes of templates, hooks, tests and CRDs, layers included.
const MaxTotalSize = 64 << 20

var errLeaves = errors.New("the path leaves the package")

// layout is what a package holds for hull's own use.
var layout = []string{
	"hull.yaml", "hull.lock", "values.yaml", "values.yml", "values.schema.json", ".hullignore", ".git", ".layers",
	"templates", "hooks", "tests", "crds", "profiles",
}

// FileNames returns the sorted paths of the package's and its layers' own
// files: all but hull.yaml, templates/ and the rest of the layout.
func (c *Content) FileNames() ([]string, error) {
	var all []string
	for _, at := range c.packages {
		names, err := at.List(".", func(name string, link bool) bool {
			if slices.Contains(layout, name) {
				return false
			}
			return !link || at.Holds(name)
		})
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
