// Package standin renders a source a second time, with stand-ins in place of its secrets.
//
// A template can fold, decode or cut a secret, so no search finds all that it makes of one. But
// whatever differs between the two renders came from a secret, and that is what reports mask.
//
// The record keeps the second render. A run that has no key can then make the same one, and
// [Settle] tells by it whether a field has changed, with no need to know the field's real value.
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
	// Deployed is the release's state, or is empty.
	Deployed *release.Content
	// AlsoGenerated counts a package's random values as secrets, so that a plan can do without them later.
	AlsoGenerated bool
}

// Render has render make the real render of in, and fills in its secrecy.
func (t Tracer) Render(ctx context.Context, in source.Input, render source.Renderer) (*source.Rendered, error) {
	var reads reads
	in = reads.watch(in)
	rendered, err := render(ctx, in)
	t.Masker.LearnTexts(slices.Concat(in.Secrets(), reads.texts)...)
	if err != nil {
		t.Masker.LearnPieces(err.Error())
		return nil, err
	}
	rendered.Secrecy = t.trace(ctx, in, rendered, &reads)
	rendered.Secrecy.Derived = append(rendered.Secrecy.Derived, t.traceFormer(ctx, in, rendered)...)
	rendered.InheritSecrecy(t.Deployed)
	return rendered, context.Cause(ctx)
}

func (t Tracer) trace(ctx context.Context, in source.Input, rendered *source.Rendered, reads *reads) release.Secrecy {
	secrecy := release.Secrecy{Texts: reads.texts}
	inputs, differ, err := withStandIns(in.Inputs)
	decrypted := differ || len(reads.files) > 0
	generated := t.AlsoGenerated && len(rendered.Generated) > 0
	if !decrypted && !generated && !reads.askedForSecret {
		if len(in.Encrypted) > 0 { // The helmfile has secrets, and none goes to this release.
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
		Objects: differing(&rendered.Content, &second.Content), Notes: second.Notes, Given: second.Given,
		Generated: second.Generated, Digest: digestOf(second), Files: reads.sortedFiles(),
	}
	secrecy.Derived = derivedIn(&rendered.Content, secrecy.StandIns)
	return secrecy
}

func digestOf(r *source.Rendered) string {
	hash := sha256.New()
	fmt.Fprintln(hash, r.Digest, r.Values)
	for _, p := range r.Inputs.Patches {
		fmt.Fprintf(hash, "%q", p.Content)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// traceFormer finds what is derived from values that the deployed revision had encrypted, and that are now given in the clear.
func (t Tracer) traceFormer(ctx context.Context, in source.Input, rendered *source.Rendered) []mask.Derived {
	former := slices.DeleteFunc(t.Deployed.SecretsBeyond(&rendered.Content), mask.IsOrdinary)
	if len(former) == 0 {
		return nil
	}
	var m mask.Masker
	m.LearnTexts(former...)
	overrides, found := slices.Clone(in.Overrides), false
	for i, o := range overrides {
		set, _ := t.Source.Grammar().Apply(nil, []values.Override{o}) // The render has read it.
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
	return derivedIn(&rendered.Content, &release.StandInRender{Objects: differing(&rendered.Content, &second.Content), Notes: second.Notes})
}

// renderWithStandIns leaves nothing to chance, so that the same inputs give the same render in any later run.
func (t Tracer) renderWithStandIns(ctx context.Context, in source.Input, first *source.Rendered) (*source.Rendered, error) {
	decrypt, lookup := in.Decrypt, in.Lookup
	in.Decrypt = func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		return sops.Plain{Text: f.StandIn(plain.Text)}, err
	}
	in.Fixed, in.SkipSchema = true, true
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
	// Some charts check the Secret that they find against their values, and a first install finds none.
	in.Lookup, in.IsUpgrade = lookupWithoutSecrets(lookup), false
	return t.Source.Render(ctx, in)
}

// MarkLocked is for a render in which [mask.Keyless] stand for the files that in has no key to.
// It readies that render for [Settle], which then leaves out only what those files give.
func (t Tracer) MarkLocked(ctx context.Context, in source.Input, rendered *source.Rendered, locked []*sops.File) error {
	in.Decrypt = in.Decrypter().Or(sops.StandingIn(mask.Recorded))
	second, err := t.Source.Render(ctx, in)
	if err != nil {
		return err
	}
	rendered.Secrecy.StandIns = &release.StandInRender{Objects: differing(&rendered.Content, &second.Content)}
	for _, f := range locked {
		rendered.Secrecy.StandIns.Files = append(rendered.Secrecy.StandIns.Files, FileOf(f))
	}
	return nil
}

// ErrUntraceable means that a render without keys cannot be judged, since the second one has failed.
var ErrUntraceable = errors.New("it does not render with stand-ins for its secrets, so it cannot be compared without them")
