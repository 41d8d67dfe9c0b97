package inspect

import (
	"context"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/standin"
)

// Render has render make a release's next content, and finds what is secret in it.
// With stand-ins, what depends on one is then settled against the deployed content.
func (s *Session) Render(ctx context.Context, src source.Source, in source.Input, deployed *release.Content, render source.Renderer) (
	*source.Rendered, error,
) {
	rendered, err := s.tracer(src, deployed).Render(ctx, in, render)
	if err != nil {
		return nil, err
	}
	s.learnFormerSecrets(&rendered.Content, deployed)
	if s.UsesStandIns() {
		if rendered.Secrecy.Untraceable {
			return nil, standin.ErrUntraceable
		}
		own := append(rendered.Documents(), rendered.Values)
		s.settle(rendered, deployed, in.Namespace)
		s.Masker.LearnPublic(scalarsOnlyIn(&rendered.Content, deployed), own)
	}
	rendered.Teach(s.Masker)
	return rendered, nil
}

// RenderLike is Render for a comparison with the deployed content, which keeps its random values.
func (s *Session) RenderLike(ctx context.Context, src source.Source, in source.Input, deployed *release.Content) (*source.Rendered, error) {
	like := *deployed
	if s.UsesStandIns() {
		like.Values = nil // A chart would be rendered with them.
	}
	return s.Render(ctx, src, in, deployed, func(ctx context.Context, in source.Input) (*source.Rendered, error) {
		return src.RenderLike(ctx, src.Render, in, &like)
	})
}

func (s *Session) tracer(src source.Source, deployed *release.Content) standin.Tracer {
	return standin.Tracer{Source: src, Masker: s.Masker, Deployed: deployed, AlsoGenerated: s.inspector.ForStack}
}

func (s *Session) settle(rendered *source.Rendered, deployed *release.Content, namespace string) {
	rendered.Uncompared = standin.Settle(&rendered.Content, deployed, namespace, s.Masker)
	for i, f := range rendered.Uncompared.Fields {
		rendered.Uncompared.Fields[i].Path = s.Masker.Path(f.Path)
	}
}

// learnFormerSecrets learns what the deployed revision has at the keys that are encrypted now. It may have got them from helm-secrets.
func (s *Session) learnFormerSecrets(rendered, deployed *release.Content) {
	if second := rendered.Secrecy.StandIns; second != nil {
		for _, c := range diff.Compare(rendered.Given, second.Given, diff.Options{}) {
			if former := c.Path.InOld(deployed.Given); c.Type == diff.Modified && former.IsScalar() {
				s.Masker.LearnTexts(former.Text)
			}
		}
	}
}

// scalarsOnlyIn returns the values of a render that were not taken from the record.
func scalarsOnlyIn(rendered, deployed *release.Content) (scalars []*document.Node) {
	recorded := map[*document.Node]bool{}
	for n := range document.NewList(deployed.Documents()...).All() {
		recorded[n] = true
	}
	for n := range document.NewList(rendered.Documents()...).All() {
		if n.IsScalar() && !recorded[n] {
			scalars = append(scalars, n)
		}
	}
	return scalars
}
