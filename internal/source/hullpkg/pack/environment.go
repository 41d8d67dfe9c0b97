package pack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
)

// Environment is a named place to deploy to, and what is different there.
type Environment struct {
	Namespace string
	// Cluster is a kubeconfig context.
	Cluster    string
	Profile    string
	ValueFiles []string

	// values holds the inline values of each environment that this one inherits from, and then its own.
	values []*document.Node
}

type declaredEnvironment struct {
	Environment
	inherits string
	at       document.Position
}

func readEnvironments(top *record) map[string]declaredEnvironment {
	environments := map[string]declaredEnvironment{}
	for _, f := range top.of("environments", document.Map).Entries() {
		entry := top.record("an environment", f.Value)
		environments[f.Key] = declaredEnvironment{
			Environment: Environment{
				Namespace:  entry.text("namespace"),
				Cluster:    entry.text("cluster"),
				Profile:    entry.text("profile"),
				ValueFiles: entry.texts("valueFiles"),
				values:     []*document.Node{entry.of("values", document.Map)},
			},
			inherits: entry.text("inherits"),
			at:       f.Value.Position(),
		}
	}
	return environments
}

// Environments returns the names of the package's environments, sorted.
func (p *Package) Environments() []string { return slices.Sorted(maps.Keys(p.environments)) }

// Environment returns an environment with all that it inherits. "" gives the zero one.
func (p *Package) Environment(name string) (Environment, error) {
	const longestChain = 100
	var env Environment
	var chain []string
	for at := (document.Position{File: p.Location.Spell("hull.yaml")}); name != ""; {
		parent, found := p.environments[name]
		switch {
		case !found:
			return Environment{}, document.Errorf(at, "unknown environment %q; %s", name, choices(p.Environments()))
		case slices.Contains(chain, name):
			return Environment{}, document.Errorf(at, "environments inherit in a cycle: %s", strings.Join(append(chain, name), " → "))
		case len(chain) == longestChain:
			return Environment{}, document.Errorf(at, "environments inherit deeper than the limit of %d", longestChain)
		}
		env = Environment{
			Namespace:  cmp.Or(env.Namespace, parent.Namespace),
			Cluster:    cmp.Or(env.Cluster, parent.Cluster),
			Profile:    cmp.Or(env.Profile, parent.Profile),
			ValueFiles: slices.Concat(parent.ValueFiles, env.ValueFiles),
			values:     slices.Concat(parent.values, env.values),
		}
		chain = append(chain, name)
		name = parent.inherits
		at = parent.at
	}
	return env, nil
}

func choices(names []string) string {
	if len(names) == 0 {
		return "the package has none"
	}
	return "the package has " + document.Printable(strings.Join(names, ", "))
}

// readValueFile looks in the package first. For a local package, it then looks in the working directory.
func (p *Package) readValueFile(name string, read valuesReader) (*document.Node, error) {
	file, err := p.Location.Join(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	overlay, err := read(file, ".")
	if errors.Is(err, fs.ErrNotExist) && p.Location.IsLocal() {
		if file, err = fetch.Local(name); err != nil {
			return nil, err
		}
		return read(file, ".")
	}
	return overlay, err
}

// Profiles returns the names of the package's profiles, sorted.
func (p *Package) Profiles() []string {
	entries, _ := fs.ReadDir(p.Location.FS, path.Join(p.Location.Dir, "profiles")) // No directory, no profiles.
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if p.Location.IsDir("profiles/" + name) {
			names = append(names, name)
		} else if isYAML(name) {
			names = append(names, strings.TrimSuffix(name, path.Ext(name)))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// profile returns a profile's values, and its directory if it has one.
func (p *Package) profile(name string, read valuesReader) (overlay *document.Node, dir *fetch.Location, err error) {
	isDots := name == "." || name == ".."
	if isDots || strings.ContainsAny(name, `/\`) {
		return nil, nil, fmt.Errorf("the profile %q must be a name in profiles/, not a path", name)
	}
	base := "profiles/" + name
	info, err := p.Location.Stat(base)
	if err != nil {
		return nil, nil, err
	}
	if info != nil && info.IsDir() {
		at, err := p.Location.Join(base)
		if err != nil {
			return nil, nil, err
		}
		overlay, err = readDefaults(at, read)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return overlay, &at, err
	}
	for _, extension := range []string{".yaml", ".yml"} {
		overlay, err = read(p.Location, base+extension)
		if !errors.Is(err, fs.ErrNotExist) {
			return overlay, nil, err
		}
	}
	return nil, nil, fmt.Errorf("unknown profile %q; %s", name, choices(p.Profiles()))
}
