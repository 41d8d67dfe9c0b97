package helmfile

import (
	"cmp"
	"fmt"
	"slices"

	"dario.cat/mergo"
)

// withBases lays a part over its bases. Here lists are joined, and not replaced as between parts.
func (l *loader) withBases(f *File, path string, own *state, seen environment) (*state, error) {
	if len(own.Bases) == 0 {
		return own, nil
	}
	if path != f.Path {
		return nil, fmt.Errorf("%s is a base, and may have no bases of its own", path)
	}
	var layers []*state
	for _, name := range own.Bases {
		basePath, err := l.findBase(f, name)
		if err != nil {
			return nil, fmt.Errorf("%s: bases: %w", path, err)
		}
		base := &File{Path: f.Path, env: seen} // The paths in a base start in the folder of the file that uses it.
		if err := l.readParts(base, basePath, environment{}); err != nil {
			return nil, err
		}
		layers = append(layers, base.state)
	}

	all := &state{Environments: map[string]environmentSpec{}}
	for _, layer := range append(layers, own) {
		for name, spec := range layer.Environments {
			all.Environments[name] = all.Environments[name].under(spec)
		}
		layer.Environments = nil
		if err := mergo.Merge(all, layer, mergo.WithAppendSlice, mergo.WithOverride); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (l *loader) findBase(f *File, name string) (string, error) {
	paths, err := l.find(l.ctx, f.Dir(), name, MissingFile{})
	if err != nil {
		return "", err
	}
	if len(paths) != 1 || paths[0] == f.Path {
		return "", fmt.Errorf("%s must match exactly one file, other than this one", shownPath("", name))
	}
	return paths[0], nil
}

// under joins two definitions of one environment, so that the later one's values win.
func (e environmentSpec) under(later environmentSpec) environmentSpec {
	merged := environmentSpec{
		Values:        slices.Concat(e.Values, later.Values),
		Secrets:       slices.Concat(e.Secrets, later.Secrets),
		KubeContext:   cmp.Or(later.KubeContext, e.KubeContext),
		MergeStrategy: cmp.Or(later.MergeStrategy, e.MergeStrategy),
		MissingFile:   later.or(e.MissingFile),
	}
	if merged.MergeStrategy == fallback {
		merged.Values = slices.Concat(later.Values, e.Values)
	}
	return merged
}

// or takes from weaker what m does not say.
func (m MissingFile) or(weaker MissingFile) MissingFile {
	return MissingFile{Handler: cmp.Or(m.Handler, weaker.Handler), Config: cmp.Or(m.Config, weaker.Config)}
}
