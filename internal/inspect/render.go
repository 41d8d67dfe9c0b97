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

// Render calls render to make the content of a new revision, and finds what is secret in it.
// If the session uses stand-ins, each field that depends on one then takes its value from the deployed content.
func (s *Session) Render(ctx context.Context, src source.Source, in source.Input, deployed *release.Content, render source.Renderer) (
	*source.Rendered, error,
) {
	rendered, err := s.tracer(src, deployed).Render(ctx, in, render)
	if err != nil {
		return nil, s.explain(err, in)
	}
	if s.UsesStandIns() && mixesRandomAndSecret(rendered) {
		// A new revision gets new random values, though no stand-in shows that. A second render finds the fields that have one.
		in.Skew = 1 // The clock is moved, so that times differ too.
		repeat, err := render(ctx, in)
		if err != nil {
			return nil, s.explain(err, in)
		}
		standin.CopyRandomFields(&rendered.Content, &repeat.Content)
	}
	err = s.learnRender(rendered, deployed, in)
	return rendered, err
}

// mixesRandomAndSecret reports whether a render has both stand-ins and random values that cannot be replayed.
func mixesRandomAndSecret(rendered *source.Rendered) bool {
	return rendered.Unrepeatable && rendered.Secrecy.StandIns != nil
}

// RenderLike is Render for a comparison with the deployed content, whose random values it reuses.
func (s *Session) RenderLike(ctx context.Context, src source.Source, in source.Input, deployed *release.Content) (*source.Rendered, error) {
	like := *deployed
	if s.UsesStandIns() {
		like.Values = nil // They hold the real secrets, and a chart would be rendered with them.
	}
	rendered, err := s.tracer(src, deployed).Render(ctx, in, func(ctx context.Context, in source.Input) (*source.Rendered, error) {
		return src.RenderLike(ctx, src.Render, in, &like)
	})
	if err != nil {
		return nil, s.explain(err, in)
	}
	err = s.learnRender(rendered, deployed, in)
	return rendered, err
}

// explain adds to a render's error that a lookup or stand-ins may be its cause, so that nobody looks for a mistake in the real values.
func (s *Session) explain(err error, in source.Input) error {
	if len(s.Missed()) > 0 {
		err = &MissedLookupError{err}
	}
	if !s.UsesStandIns() || len(in.Encrypted) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThe encrypted values are stand-ins here. If a template has refused one, %s", err, plainFileAdvice)
}

const plainFileAdvice = "move the values that it checks to a plain file"

// learnRender teaches the masker a render's secrets. If the session uses stand-ins, it first replaces those.
func (s *Session) learnRender(rendered *source.Rendered, deployed *release.Content, in source.Input) error {
	s.learnFormerSecrets(&rendered.Content, deployed)
	if s.UsesStandIns() {
		if rendered.Secrecy.Untraceable {
			return standin.ErrUntraceable
		}
		own := append(rendered.Documents(), rendered.Values)
		s.replaceStandIns(rendered, deployed, in.Namespace)
		// An untrusted author could test guesses at a secret if the masker hid the author's own texts.
		s.Masker.LearnPublic(scalarsOnlyIn(&rendered.Content, deployed), own)
	}
	rendered.Teach(s.Masker)
	s.explainMasks(&rendered.Content, in.Name)
	return nil
}

// explainMasks warns if every value of a release is masked, and says why.
func (s *Session) explainMasks(content *release.Content, name string) {
	if content.Secrecy.Untraceable && !s.Masker.ShowSecrets {
		s.Warn("reports mask all the values of %s, since a template fails with stand-ins for the encrypted ones; %s", name, plainFileAdvice)
	}
}

func (s *Session) tracer(src source.Source, deployed *release.Content) standin.Tracer {
	return standin.Tracer{Source: src, Masker: s.Masker, Deployed: deployed, AlsoGenerated: s.inspector.ForStack}
}

// replaceStandIns gives each field that depends on a stand-in its deployed value, and lists it as not compared.
func (s *Session) replaceStandIns(rendered *source.Rendered, deployed *release.Content, namespace string) {
	rendered.Uncompared = standin.Align(&rendered.Content, deployed, namespace, s.Masker)
	for i, f := range rendered.Uncompared.Fields {
		rendered.Uncompared.Fields[i].Path = s.Masker.Path(f.Path)
	}
}

// learnFormerSecrets masks the deployed revision's values at the keys that are encrypted in the render.
// Its record does not mark them as secret if the plugin helm-secrets decrypted them.
func (s *Session) learnFormerSecrets(rendered, deployed *release.Content) {
	standIns := rendered.Secrecy.StandIns
	if standIns == nil {
		return
	}
	for _, c := range diff.Compare(rendered.Given, standIns.Given, diff.Options{}) {
		former := c.Path.InOld(deployed.Given)
		if c.Type == diff.Modified && former.IsScalar() {
			s.Masker.LearnTexts(former.Text)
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
