package pack

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/hullpkg/expr"
	"hull.dev/hull/internal/values"
)

// A source is an entry of layers or requires.
type source struct {
	Dependency
	// key is the entry's name in values: its alias, if it has one.
	key       string
	enabled   *document.Node
	condition string
	tags      []string
	at        document.Position
}

func readSources(top *record, list string) []source {
	var sources []source
	taken := map[string]bool{}
	for _, item := range top.of(list, document.List).Elements() {
		entry := top.record("an entry of "+list, item)
		s := source{
			Dependency: Dependency{
				Name: entry.required("name"), Source: entry.required("source"),
				Version: entry.text("version"), Ref: entry.text("ref"), Required: list == "requires",
			},
			enabled:   entry.get("enabled"),
			condition: entry.text("condition"),
			tags:      entry.texts("tags"),
			at:        item.Position(),
		}
		s.key = cmp.Or(entry.text("alias"), s.Name)
		if taken[s.key] {
			entry.fail("name", "two entries of %s are called %q; give one an alias", list, s.key)
		}
		taken[s.key] = true
		sources = append(sources, s)
	}
	return sources
}

// selected reports whether the merged values switch the entry on. enabled overrides condition, which overrides tags.
func (s source) selected(view *document.Node) (bool, error) {
	switch {
	case s.enabled != nil:
		return expr.Truthy(s.enabled), nil
	case s.condition != "":
		value, err := values.Find(view, s.condition)
		if err != nil {
			return false, document.Errorf(s.at, "the condition of %s: %w", s.key, err)
		}
		return expr.Truthy(value), nil
	case len(s.tags) > 0:
		return slices.ContainsFunc(s.tags, func(tag string) bool { return expr.Truthy(view.Get("tags", tag)) }), nil
	}
	return true, nil
}

func isRemote(address string) bool {
	return strings.Contains(strings.TrimPrefix(address, "file://"), "://") || strings.HasPrefix(address, "git::")
}

// locate returns where the entry's package is. It leaves the fetching, and any
// error, to Load, since a required package is needed only if its release is absent.
func (s source) locate(from fetch.Location) fetch.Location {
	return fetch.Deferred(func() (at fetch.Location, err error) {
		switch {
		case !s.Remote():
			at, err = from.Join(strings.TrimPrefix(s.Source, "file://"))
		case from.Fetch == nil:
			err = errors.New("it is remote, and only local ones are allowed here")
		default:
			at, err = from.Fetch(s.Request())
		}
		if err != nil {
			return at, document.Errorf(s.at, "the source of %s: %w", s.key, err)
		}
		return at, nil
	})
}

// Conditions returns the paths of the values that switch layers and requirements.
func (p *Package) Conditions() []string {
	var paths []string
	for _, s := range slices.Concat(p.layers, p.requires) {
		if s.condition != "" {
			paths = append(paths, s.condition)
		}
	}
	return paths
}
