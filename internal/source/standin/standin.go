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
	"errors"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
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
		Generated: second.Generated, Files: reads.sortedFiles(),
	}
	secrecy.Derived = derivedIn(&rendered.Content, secrecy.StandIns)
	return secrecy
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

// reads is what the renders of one input have read, beyond that input.
type reads struct {
	mu             sync.Mutex
	files          map[release.EncryptedFile]bool
	texts          []string
	askedForSecret bool
	found          parallel.Memo[object.Ref, *document.Node]
}

// watch also gives each render the same answers from the cluster.
func (r *reads) watch(in source.Input) source.Input {
	decrypt, lookup := in.Decrypter(), in.Lookup
	r.files = map[release.EncryptedFile]bool{}
	in.Decrypt = func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		r.mu.Lock()
		defer r.mu.Unlock()
		if file := FileOf(f); !r.files[file] {
			r.files[file], r.texts = true, append(r.texts, plain.Secrets...)
		}
		return plain, err
	}
	if lookup == nil {
		return in
	}
	in.Lookup = func(apiVersion, kind, namespace, name string) (*document.Node, error) {
		ref := object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
		r.mu.Lock()
		r.askedForSecret = r.askedForSecret || isSecret(ref)
		r.mu.Unlock()
		return r.found.Get(ref, func() (*document.Node, error) { return lookup(apiVersion, kind, namespace, name) })
	}
	return in
}

func (r *reads) sortedFiles() (files []release.EncryptedFile) {
	for file := range r.files {
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b release.EncryptedFile) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest, b.Digest))
	})
	return files
}

// FileOf returns what a record keeps of an encrypted file.
func FileOf(f *sops.File) release.EncryptedFile {
	return release.EncryptedFile{Name: f.Address, Digest: f.Digest(), Opaque: f.Opaque || f.Nameless}
}

// ErrUntraceable means that a render without keys cannot be judged, since the second one has failed.
var ErrUntraceable = errors.New("it does not render with stand-ins for its secrets, so it cannot be compared without them")
