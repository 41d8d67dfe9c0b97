package inspect

import (
	"context"
	"fmt"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/standin"
)

// Render has render make the content of a new revision, and finds what is secret in it.
// With stand-ins, what depends on one is then settled against the deployed content.
func (s *Session) Render(ctx context.Context, src source.Source, in source.Input, deployed *release.Content, render source.Renderer) (
	*source.Rendered, error,
) {
	rendered, err := s.tracer(src, deployed).Render(ctx, in, render)
	if err == nil && s.UsesStandIns() && rendered.Unrepeatable && rendered.Secrecy.StandIns != nil {
		var repeat *source.Rendered
		in.Skew = 1 // So that the clock shows too.
		if repeat, err = render(ctx, in); err == nil {
			standin.Redraw(&rendered.Content, &repeat.Content)
		}
	}
	if err != nil {
		return nil, s.explain(err, in)
	}
	return rendered, s.learnRender(rendered, deployed, in)
}

// RenderLike is Render for a comparison with the deployed content, which keeps its random values.
func (s *Session) RenderLike(ctx context.Context, src source.Source, in source.Input, deployed *release.Content) (*source.Rendered, error) {
	like := *deployed
	if s.UsesStandIns() {
		like.Values = nil // A chart would be rendered with them.
	}
	rendered, err := s.tracer(src, deployed).Render(ctx, in, func(ctx context.Context, in source.Input) (*source.Rendered, error) {
		return src.RenderLike(ctx, src.Render, in, &like)
	})
	if err != nil {
		return nil, s.explain(err, in)
	}
	return rendered, s.learnRender(rendered, deployed, in)
}

// explain keeps a contributor from looking for a mistake in values that only the stand-ins have spoilt.
func (s *Session) explain(err error, in source.Input) error {
	if !s.UsesStandIns() || len(in.Encrypted) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThe encrypted values are stand-ins here. If a template has refused one, %s", err, plainFileAdvice)
}

const plainFileAdvice = "move the values that it checks to a plain file"

func (s *Session) learnRender(rendered *source.Rendered, deployed *release.Content, in source.Input) error {
	s.learnFormerSecrets(&rendered.Content, deployed)
	if s.UsesStandIns() {
		if rendered.Secrecy.Untraceable {
			return standin.ErrUntraceable
		}
		own := append(rendered.Documents(), rendered.Values)
		s.settle(rendered, deployed, in.Namespace)
		s.Masker.LearnPublic(scalarsOnlyIn(&rendered.Content, deployed), own)
	}
	rendered.Teach(s.Masker)
	s.explainMasks(&rendered.Content, in.Name)
	return nil
}

// explainMasks says why a report shows no value at all.
func (s *Session) explainMasks(content *release.Content, name string) {
	if content.Secrecy.Untraceable && !s.Masker.Lifted {
		s.Warn("reports mask all the values of %s, since a template fails with stand-ins for the encrypted ones; %s", name, plainFileAdvice)
	}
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
