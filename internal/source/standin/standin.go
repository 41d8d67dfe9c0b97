// Package standin renders a source a second time, with stand-ins in place of its secrets.
//
// A stand-in is a fixed text that follows from a secret's file and key alone. A template can hash,
// decode or cut a secret, so no search finds everything that it makes from one. But whatever
// differs between the real render and the one with stand-ins came from a secret. Such a
// field is called derived, and reports mask it.
//
// The record stores the render with stand-ins. A run that has no decryption key can make the same
// render, and [Align] compares the two to tell whether a derived field has changed. That
// works without knowing the field's real value.
package standin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Tracer finds what is secret in renders of one source.
type Tracer struct {
	Source source.Source
	// Masker is told of each secret as soon as it is known, so that a render's error is covered too.
	Masker *mask.Masker
	// Deployed is the content of the deployed revision. It is empty if there is none.
	Deployed *release.Content
	// AlsoGenerated counts a package's random values as secrets, so that a plan can do without them later.
	AlsoGenerated bool
}

// Render calls render for the real render of in, and fills in the result's Secrecy.
func (t Tracer) Render(ctx context.Context, in source.Input, render source.Renderer) (*source.Rendered, error) {
	var reads reads
	if holder, isHolder := t.Source.Bare().(source.SecretHolder); isHolder {
		texts, held := holder.HeldSecrets()
		reads.texts, reads.held = slices.Clone(texts), held
	}
	in = reads.watch(in)
	rendered, err := render(ctx, in)
	t.Masker.LearnTexts(slices.Concat(in.Secrets(), reads.texts)...)
	if err != nil {
		t.Masker.LearnPieces(err.Error())
		return nil, err
	}
	rendered.Secrecy = t.trace(ctx, in, rendered, &reads)
	rendered.Secrecy.Derived = append(rendered.Secrecy.Derived, t.traceFormerSecrets(ctx, in, rendered)...)
	rendered.InheritSecrecy(t.Deployed)
	return rendered, context.Cause(ctx)
}

// trace makes the render with stand-ins, if the real one has used any secret, and compares the two.
func (t Tracer) trace(ctx context.Context, in source.Input, rendered *source.Rendered, reads *reads) release.Secrecy {
	secrecy := release.Secrecy{Texts: reads.texts}
	inputs, differ, err := withStandIns(in.Inputs)
	decrypted := differ || reads.hasSecrets()
	generated := t.AlsoGenerated && len(rendered.Generated) > 0
	usesSecrets := decrypted || generated
	if !usesSecrets && !reads.askedForSecret {
		if len(in.Encrypted) > 0 { // The helmfile has secrets, but none goes to this release. So both renders are the same.
			secrecy.StandIns = &release.StandInRender{Notes: rendered.Notes, Given: rendered.Given}
		}
		return secrecy
	}
	var second *source.Rendered
	if err == nil {
		in.Inputs = inputs
		second, err = t.renderWithStandIns(ctx, in, rendered)
	}
	if err != nil {
		secrecy.Untraceable = decrypted
		return secrecy
	}
	secrecy.StandIns = &release.StandInRender{
		Objects: differingObjects(&rendered.Content, &second.Content), Notes: second.Notes, Given: second.Given,
		Generated: second.Generated, Digest: digestOf(second), Files: reads.sortedFiles(),
	}
	secrecy.Derived = derivedIn(&rendered.Content, secrecy.StandIns)
	return secrecy
}

// digestOf is a hash of the templates, values and patches of a render.
func digestOf(r *source.Rendered) string {
	hash := sha256.New()
	fmt.Fprintln(hash, r.Digest, r.Values)
	for _, p := range r.Inputs.Patches {
		fmt.Fprintf(hash, "%q", p.Content)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// traceFormerSecrets finds the fields that derive from a value which the deployed revision had
// encrypted, and which this run is given in plain text. Such a value is still a secret.
func (t Tracer) traceFormerSecrets(ctx context.Context, in source.Input, rendered *source.Rendered) []mask.Derived {
	former := slices.DeleteFunc(t.Deployed.SecretsBeyond(&rendered.Content), mask.IsOrdinary)
	if len(former) == 0 {
		return nil
	}
	var m mask.Masker
	m.LearnTexts(former...)
	overrides, found := slices.Clone(in.Overrides), false
	for i, o := range overrides {
		set, _ := t.Source.Grammar().Apply(nil, []values.Override{o}) // The render has parsed it, so it has no error.
		overrides[i].Secrets, overrides[i].StandIn = m.FoundIn(set), nil
		found = found || len(overrides[i].Secrets) > 0
	}
	if !found {
		return nil
	}
	in.Overrides = overrides
	in.Inputs, _, _ = withStandIns(in.Inputs)
	second, err := t.renderWithStandIns(ctx, in, rendered)
	if err != nil { // What was derived before is still inherited.
		return nil
	}
	standIns := &release.StandInRender{Objects: differingObjects(&rendered.Content, &second.Content), Notes: second.Notes}
	return derivedIn(&rendered.Content, standIns)
}

// renderWithStandIns also fixes the random values, so that the same inputs give the same render in any later run.
func (t Tracer) renderWithStandIns(ctx context.Context, in source.Input, first *source.Rendered) (*source.Rendered, error) {
	decrypt, lookup := in.Decrypt, in.Lookup
	in.Decrypt = func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		return sops.Plain{Text: f.StandIn(plain.Text)}, err
	}
	in.Fixed, in.StandIns, in.SkipSchema = true, true, true
	in.Generated = cmp.Or(t.Deployed.Secrecy.StandIns, &release.StandInRender{}).Generated
	in.Deployed, in.Regenerate, in.Replay = nil, nil, nil
	if lookup == nil {
		return t.Source.Render(ctx, in)
	}
	in.Lookup = lookupAfterDeploy(lookup, first, in.Namespace)
	second, err := t.Source.Render(ctx, in)
	if err == nil {
		return second, nil
	}
	// Some charts fail if the Secret that they look up disagrees with their values.
	// So try again as a first install, which finds no Secret.
	in.Lookup = lookupWithoutSecrets(lookup)
	in.IsUpgrade = false
	return t.Source.Render(ctx, in)
}

// MarkLocked is for a render that lacked the keys of some files, and used [mask.Keyless] in place of their values.
// It prepares that render for [Align], which then leaves only the fields from those files uncompared.
func (t Tracer) MarkLocked(ctx context.Context, in source.Input, rendered *source.Rendered, locked []*sops.File) error {
	in.Decrypt = in.Decrypter().Or(sops.StandingIn(mask.Recorded))
	second, err := t.Source.Render(ctx, in)
	if err != nil {
		return err
	}
	rendered.Secrecy.StandIns = &release.StandInRender{Objects: differingObjects(&rendered.Content, &second.Content)}
	for _, f := range locked {
		rendered.Secrecy.StandIns.Files = append(rendered.Secrecy.StandIns.Files, FileOf(f))
	}
	return nil
}

// ErrUntraceable means that a render without keys cannot be compared, because the render with stand-ins has failed.
var ErrUntraceable = errors.New("it does not render with stand-ins for its secrets, so it cannot be compared without them")
