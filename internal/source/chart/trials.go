package chart

import (
	"cmp"
	"context"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// ForTrials parses each text only once, since an edit of the values leaves most templates' output as it was.
func (c *Chart) ForTrials() source.Renderer {
	trials := *c
	trials.parsedOutput = &parsedFiles{}
	return trials.Render
}

// applyEdits changes the merged overrides in place.
func applyEdits(given map[string]any, edits []values.Entry) {
	for _, edit := range edits {
		applyEdit(given, edit.Keys, edit.Value)
	}
}

func applyEdit(given map[string]any, keys []string, value *document.Node) {
	inner, isMap := given[keys[0]].(map[string]any)
	switch {
	case len(keys) == 1 && value == nil:
		delete(given, keys[0])
	case len(keys) > 1 && isMap:
		applyEdit(inner, keys[1:], value)
	case value != nil:
		given[keys[0]] = document.NewMap().WithAt(keys[1:], value).Native()
	}
}

// Vocabulary covers the subcharts too, whether or not they are enabled.
func (c *Chart) Vocabulary(context.Context, source.Input) (source.Vocabulary, error) {
	loaded, err := c.load()
	if err != nil {
		return source.Vocabulary{}, err
	}
	return vocabularyOf(loaded)
}

func vocabularyOf(c *helmchart.Chart) (v source.Vocabulary, err error) {
	if v.Defaults, err = document.FromNative(c.Values); err != nil {
		return v, err
	}
	schema, _ := document.FromJSON(c.Schema) // With no schema, no key is declared.
	v.Declared = source.DeclaredIn(schema)
	for _, f := range slices.Concat(c.Templates, c.Files) {
		v.Texts = append(v.Texts, f.Data)
	}
	for _, dependency := range c.Metadata.Dependencies {
		v.Texts = append(v.Texts, []byte(".Values."+dependency.Condition))
	}
	for _, sub := range c.Dependencies() {
		inner, err := vocabularyOf(sub)
		if err != nil {
			return v, err
		}
		v.Texts = append(v.Texts, inner.Texts...)
		for _, key := range keysOf(sub, c) {
			v.Defaults = v.Defaults.With(key, values.MergeDefaults(inner.Defaults, v.Defaults.Get(key)))
			v.Declared = v.Declared.With(key, values.MergeDefaults(inner.Declared, v.Declared.Get(key)))
			v.Roots = append(v.Roots, values.Child("", key))
			for _, root := range inner.Roots {
				v.Roots = append(v.Roots, values.Child("", key)+"."+root)
			}
		}
	}
	return v, nil
}

// keysOf returns the keys under which a parent's values hold a subchart's: its aliases, or else its name.
func keysOf(sub, parent *helmchart.Chart) (keys []string) {
	for _, dependency := range parent.Metadata.Dependencies {
		if dependency.Name == sub.Name() {
			keys = append(keys, cmp.Or(dependency.Alias, dependency.Name))
		}
	}
	if keys == nil {
		return []string{sub.Name()}
	}
	return keys
}
