package source

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// NewSecrets returns the Secrets into which a render may have drawn a password.
func (r *Rendered) NewSecrets(namespace string) []object.Ref {
	if len(r.Draws) == 0 {
		return nil
	}
	var refs []object.Ref
	for _, o := range r.AllObjects() {
		if object.Secret.Is(o) {
			refs = append(refs, refIn(o, namespace))
		}
	}
	return refs
}

func refIn(o object.Object, namespace string) object.Ref {
	ref := o.Ref()
	ref.Namespace = cmp.Or(ref.Namespace, namespace)
	return ref
}

// TakeUp renders again with the passwords that the kept Secrets hold, in place of
// those that the first render drew. A value that was given is no draw, so it wins.
//
// No record need say what was drawn: each draw is looked for in the rendered
// Secret, and what stands in its place in the kept one is replayed. Then every
// use of the password gets the old one, and so does a checksum.
//
// A password is never guessed: it counts only if it stands in the same key of the same
// Secret, between the same text. If a new one would replace a kept one, that is an error.
func TakeUp(ctx context.Context, src Source, in Input, first *Rendered, kept []object.Object) (*Rendered, error) {
	t := takeUp{ctx: ctx, src: src, in: in, kept: object.Index(kept)}
	if len(t.differing(first)) == 0 {
		return first, nil
	}
	entries, err := t.steadyEntries(first, first.Draws)
	if err != nil {
		return nil, err
	}
	found, err := recoverDraws(first.Draws, entries)
	if err != nil {
		return nil, err
	}
	draws := maps.Clone(first.Draws)
	maps.Copy(draws, found)
	rendered, err := t.render(draws, in.Generated)
	if err != nil {
		return nil, err
	}
	return rendered, t.keepDerived(rendered, draws, found)
}

type takeUp struct {
	ctx  context.Context
	src  Source
	in   Input
	kept map[object.ID]object.Object
}

func (t takeUp) render(replay map[string]string, generated map[string]*document.Node) (*Rendered, error) {
	t.in.Replay, t.in.Generated = replay, generated
	return t.src.Render(t.ctx, t.in)
}

// steadyEntries returns the entries that differ from the kept ones. Each knows which of its parts change even with the same draws.
func (t takeUp) steadyEntries(rendered *Rendered, draws map[string]string) ([]entry, error) {
	again, err := t.render(draws, t.in.Generated)
	if err != nil {
		return nil, err
	}
	entries, data := t.differing(rendered), secretData(again, t.in.Namespace)
	for i, e := range entries {
		entries[i].again = data[e.place]
	}
	return entries, nil
}

// keepDerived covers the entries that still differ. One that is made of a draw which cannot be read back,
// as by a hash, keeps its old text. It is an error if any other would get a password that it did not have.
func (t takeUp) keepDerived(rendered *Rendered, draws, found map[string]string) error {
	entries, err := t.steadyEntries(rendered, draws)
	if err != nil {
		return err
	}
	var samples []map[place]string
	for _, replay := range []map[string]string{found, found, nil} {
		sample, err := t.render(replay, t.in.Deployed)
		if err != nil {
			return err
		}
		samples = append(samples, secretData(sample, t.in.Namespace))
	}
	unknown := maps.Clone(draws)
	maps.DeleteFunc(unknown, func(key, _ string) bool { return found[key] != "" })
	substitutes := map[string]*document.Node{}
	for _, e := range entries {
		others := []string{samples[0][e.place], samples[1][e.place]}
		usesUnknown := e.changesIn(others[0]) || e.changesIn(others[1]) || holdsAny(e.rendered, unknown)
		usesKept := e.changesIn(samples[2][e.place]) || holdsAny(e.rendered, found)
		switch {
		case usesUnknown:
			from, to, ok := e.randomPart(others)
			if !ok || e.again != e.rendered {
				return e.refusal()
			} else if from != to {
				substitutes[substituteKey(from)] = document.NewList(document.NewString(encode(from)), document.NewString(encode(to)))
			}
		case usesKept && e.kept != "" && e.changesIn(e.kept) && !holdsAny(e.kept, found):
			return e.refusal()
		}
	}
	rendered.Substitute(substitutes)
	return nil
}

// differing returns the entries whose kept text differs. It takes a new key for one of those if the
// Secret loses another, which may be that key under its old name.
func (t takeUp) differing(r *Rendered) (entries []entry) {
	data := secretData(r, t.in.Namespace)
	for at, rendered := range data {
		secret := t.kept[at.secret]
		isDropped := func(f document.Field) bool {
			_, stays := data[place{at.secret, f.Key}]
			return !stays
		}
		old := secret.GetText("data", at.key)
		if old != "" && old != rendered || old == "" && slices.ContainsFunc(secret.Get("data").Entries(), isDropped) {
			entries = append(entries, entry{place: at, rendered: rendered, kept: old})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(a.secret.Compare(b.secret), cmp.Compare(a.key, b.key)) })
	return entries
}
