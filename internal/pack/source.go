package pack

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/expr"
	"hull.dev/hull/internal/values"
)

// A source is an entry of layers or requires.
type source struct {
	name, address string
	// key is the entry's name in values: its alias, if it has one.
	key       string
	enabled   *document.Node
	condition string
	tags      []string
	at        document.Position
}

func readLayers(top *record) []source {
	base, _ := top.get("base"), top.get("dependencies")
	if top.get("layers") != nil {
		return readSources(top, "layers", "source")
	}
	var layers []source
	if base != nil {
		layers = []source{{name: "base", key: "base", address: top.required("base"), at: base.Position()}}
	}
	return append(layers, readSources(top, "dependencies", "repository")...)
}

func readSources(top *record, list, addressField string) []source {
	var sources []source
	taken := map[string]bool{}
	for _, item := range top.of(list, document.List).Elements() {
		entry := top.record("an entry of "+list, item)
		s := source{
			name:      entry.required("name"),
			address:   entry.required(addressField),
			enabled:   entry.get("enabled"),
			condition: entry.text("condition"),
			tags:      entry.texts("tags"),
			at:        item.Position(),
		}
		s.key = cmp.Or(entry.text("alias"), s.name)
		// These choose among the versions of a remote source. A path has only one.
		entry.text("version")
		entry.text("ref")
		if taken[s.key] {
			entry.fail("name", "two entries of %s are called %q; give one an alias", list, s.key)
		}
		taken[s.key] = true
		sources = append(sources, s)
	}
	return sources
}

// selected reports whether the entry is switched on by these values.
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

// locate leaves any error for Load to report.
func (s source) locate(from Location) Location {
	dir := strings.TrimPrefix(s.address, "file://")
	if strings.Contains(dir, "://") || strings.HasPrefix(dir, "git::") {
		// The address is left out: it may hold credentials.
		return Location{unreachable: document.Errorf(s.at,
			"%s has a remote source, and hull reads only local ones; copy the package and give its path", s.key)}
	}
	at, err := from.join(dir)
	if err != nil {
		at.unreachable = document.Errorf(s.at, "the source of %s: %w", s.key, err)
	}
	return at
}
