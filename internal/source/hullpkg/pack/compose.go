package pack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// MaxLayers is how many layers a package may have, at all depths together.
const MaxLayers = 256

// Choice is what the user adds to a package.
type Choice struct {
	// Profile overrides the profile that the environment names.
	Profile, Environment string
	Overrides            []values.Override
	// Edits come after the overrides. One with no value puts the default back.
	Edits []values.Entry
	// Decrypt is for the files of the profile and the environment.
	Decrypt sops.Decrypter
}

// Requirement is a package that must be installed as a release of its own.
type Requirement struct {
	Name string
	// Location is for Load, which is also what reports a source that cannot be read.
	Location fetch.Location
	// Values is the map under requires.NAME, and is never nil.
	Values *document.Node

	key string
}

// Compose merges the selected layers, the package and the user's choice into
// one. It does not check the values: Content.Validate does.
func (p *Package) Compose(ctx context.Context, choice Choice) (*Content, error) {
	c := composer{overrides: choice.Overrides, edits: choice.Edits}
	profileDir, err := c.readOverlays(p, choice, decrypting(ctx, choice.Decrypt))
	if err != nil {
		return nil, err
	}
	if err := c.addPackage(ctx, []*Package{p}, p.defaults, nil); err != nil {
		return nil, err
	}
	merged, err := c.overlay(c.defaults, c.pins...)
	if err != nil {
		return nil, err
	}
	for i, r := range c.requires {
		if c.requires[i].Values, err = section(merged, "requires", r.key); err != nil {
			return nil, err
		}
	}
	content := &Content{
		Values: merged.With("layers", nil).With("requires", nil), Sources: slices.Concat(c.sources, c.pins, c.overlays),
		Requires: c.requires, packages: c.packages,
		used: release.Used{Profile: choice.Profile, Environment: choice.Environment, RemoteLayers: c.remoteLayers},
	}
	if err := content.collect(ctx, profileDir); err != nil {
		return nil, err
	}
	return content, nil
}

// composer is one call of Compose.
type composer struct {
	// overlays are the profile and the environment, weakest first.
	overlays  []*document.Node
	overrides []values.Override
	edits     []values.Entry

	// layers and tally count the layers and their values, for the limits.
	layers int
	tally  values.Tally

	// These grow with each package that is added, weakest first.
	packages     []fetch.Location
	defaults     *document.Node
	pins         []*document.Node
	sources      []*document.Node
	requires     []Requirement
	remoteLayers []string
}

func (c *composer) readOverlays(p *Package, choice Choice, read valuesReader) (profileDir *fetch.Location, err error) {
	env, err := p.Environment(choice.Environment)
	if err != nil {
		return nil, err
	}
	var overlay *document.Node
	if name := cmp.Or(choice.Profile, env.Profile); name != "" {
		if overlay, profileDir, err = p.profile(name, read); err != nil {
			return nil, err
		}
		c.overlays = append(c.overlays, overlay)
	}
	if len(env.ValueFiles) > maxValueFiles {
		return nil, fmt.Errorf("environment %s has more than the limit of %d valueFiles", choice.Environment, maxValueFiles)
	}
	for _, name := range env.ValueFiles {
		if overlay, err = p.readValueFile(name, read); err != nil {
			return nil, fmt.Errorf("valueFiles of environment %s: %w", choice.Environment, err)
		}
		if err := c.tally.Add(overlay); err != nil {
			return nil, err
		}
		c.overlays = append(c.overlays, overlay)
	}
	c.overlays = append(c.overlays, env.values...)
	return profileDir, nil
}

const maxValueFiles = 64

// overlay merges the pins, the profile, the environment and the command line over defaults, in that order.
func (c *composer) overlay(defaults *document.Node, pins ...*document.Node) (*document.Node, error) {
	for _, overlay := range slices.Concat(pins, c.overlays) {
		defaults = values.Merge(defaults, overlay)
	}
	merged, err := values.Own.Apply(defaults, c.overrides)
	for _, edit := range c.edits {
		merged = merged.WithAt(edit.Keys, cmp.Or(edit.Value, defaults.Get(edit.Keys...)))
	}
	return merged, err
}

// addPackage adds the last package of chain, after its own layers. chain leads to it from the
// root. defaults and pins already include what its parent sets under layers.NAME.
func (c *composer) addPackage(ctx context.Context, chain []*Package, defaults, pins *document.Node) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p := chain[len(chain)-1]
	if len(p.layers)+len(p.requires) > 0 {
		view, err := c.overlay(defaults, pins)
		if err != nil {
			return err
		}
		// The user's layers.NAME is meant for the layers of the package they named.
		settings := defaults
		if len(chain) == 1 {
			settings = view
		}
		if err := eachSelected(p.layers, view, func(s source) error { return c.addLayer(ctx, chain, s, settings) }); err != nil {
			return err
		}
		if err := eachSelected(p.requires, view, func(s source) error { return c.require(p, s) }); err != nil {
			return err
		}
	}
	c.packages = append(c.packages, p.Location)
	c.defaults = values.MergeDefaults(c.defaults, defaults)
	c.pins = append(c.pins, pins)
	c.sources = append(c.sources, unmarked(p.defaults))
	return nil
}

func eachSelected(sources []source, view *document.Node, do func(source) error) error {
	for _, s := range sources {
		on, err := s.selected(view)
		if on {
			err = do(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *composer) addLayer(ctx context.Context, chain []*Package, s source, settings *document.Node) error {
	c.layers++
	if c.layers > MaxLayers {
		return document.Errorf(s.at, "more than the limit of %d layers", MaxLayers)
	}
	if s.Remote() {
		c.remoteLayers = append(c.remoteLayers, s.key)
	}
	layer, err := Load(s.locate(chain[len(chain)-1].Location))
	if errors.Is(err, ErrNotPackage) {
		// ErrNotPackage is not wrapped, since callers would take it to mean the package that the user named.
		return document.Errorf(s.at, "layer %s: %s", s.key, err.Error())
	}
	if err != nil {
		return err
	}
	cycle := slices.ContainsFunc(chain, func(p *Package) bool { return p.Location.Same(layer.Location) })
	chain = append(slices.Clip(chain), layer)
	if cycle {
		names := make([]string, len(chain))
		for i, p := range chain {
			names[i] = p.Name
		}
		return document.Errorf(s.at, "layers form a cycle: %s", strings.Join(names, " → "))
	}
	overlay, err := section(settings, "layers", s.key)
	if err != nil {
		return err
	}
	for _, tree := range []*document.Node{layer.defaults, overlay} {
		if err := c.tally.Add(tree); err != nil {
			return err
		}
	}
	err = c.addPackage(ctx, chain, values.Merge(unmarked(layer.defaults), unmarked(overlay)), pinned(overlay.With("layers", nil)))
	c.sources = append(c.sources, unmarked(overlay))
	return err
}

// require adds a required package. It replaces an earlier one of that name, since both would be the same release.
func (c *composer) require(p *Package, s source) error {
	c.requires = slices.DeleteFunc(c.requires, func(r Requirement) bool { return r.Name == s.Name })
	c.requires = append(c.requires, Requirement{Name: s.Name, Location: s.locate(p.Location), key: s.key})
	if len(c.requires) > MaxLayers {
		return document.Errorf(s.at, "more than the limit of %d required packages", MaxLayers)
	}
	return nil
}

// section returns the map at layers.NAME or requires.NAME.
func section(all *document.Node, list, name string) (*document.Node, error) {
	n := all.Get(list, name)
	switch {
	case n == nil || n.Kind == document.Null:
		return document.NewMap(), nil
	case n.Kind != document.Map:
		return nil, document.Errorf(values.WithoutValue(n.Position()), "%s.%s must be a map of values, not a %s", list, name, n.Kind)
	}
	return n, nil
}

// Validate checks the values against the root package's values.schema.json, if it has one.
func (c *Content) Validate(ctx context.Context) error {
	const name = "values.schema.json"
	root := c.packages[len(c.packages)-1]
	schema, err := root.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return values.Validate(ctx, c.Values, root.Spell(name), schema)
}
