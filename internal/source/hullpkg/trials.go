package hullpkg

import (
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// ForTrials has nothing to save, since a package's templates give objects, and no text to parse.
func (s Source) ForTrials() source.Renderer { return s.Render }

// Vocabulary has the defaults of the layers that in switches on, with those of its profile and its environment.
func (s Source) Vocabulary(ctx context.Context, in source.Input) (source.Vocabulary, error) {
	content, err := s.Pack.Compose(ctx, ChoiceOf(in))
	if err != nil {
		return source.Vocabulary{}, err
	}
	v := source.Vocabulary{Declared: source.DeclaredIn(s.Pack.Schema())}
	for _, tree := range content.Sources {
		v.Defaults = values.MergeDefaults(v.Defaults, tree)
	}
	for _, f := range slices.Concat(content.Partials, content.Templates, content.Hooks, content.Tests) {
		v.Texts = append(v.Texts, f.Data)
	}
	for _, condition := range s.Pack.Conditions() {
		v.Texts = append(v.Texts, []byte("values."+condition))
	}
	// These have the local layers that are switched off. A package that cannot be exported still has the texts above.
	files, _ := s.Files()
	v.Texts = slices.AppendSeq(v.Texts, maps.Values(files))
	return v, nil
}
