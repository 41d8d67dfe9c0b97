package source

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// NewSecrets returns the Secrets into which a render may have put a new random password.
func (r *Rendered) NewSecrets(namespace string) []object.Ref {
	if len(r.Random) == 0 {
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

// refIn returns an object's reference, with namespace if it has none of its own.
func refIn(o object.Object, namespace string) object.Ref {
	ref := o.Ref()
	ref.Namespace = cmp.Or(ref.Namespace, namespace)
	return ref
}

// ReusePasswords renders again with the passwords of the existing Secrets, in place of the
// random values of the first render. An uninstall keeps a release's Secrets beside
// its PVCs, and a reinstall with a new password could not open that data.
// A password that the user gave as a value is not random, so it wins.
//
// No record has to say which values were random. Each one is looked for in the
// rendered Secret, and whatever the existing Secret has in its place is replayed.
// Every use of the password then gets the old one, and so does a checksum of it.
//
// An existing object of another kind, such as one that moves here from another release, counts with its [TextFields].
//
// A password is never guessed: it counts only if it is under the same key of the same
// Secret, between the same text. If a new password would replace an old one, that is an error.
func ReusePasswords(ctx context.Context, src Source, in Input, first *Rendered, existing []object.Object) (*Rendered, error) {
	p := passwordReuse{src: src, in: in, existing: object.Index(existing)}
	if len(p.changedEntries(first)) == 0 {
		return first, nil
	}
	entries, err := p.changedEntriesWithRepeat(ctx, first, first.Random)
	if err != nil {
		return nil, err
	}
	recovered, err := recoverPasswords(first.Random, entries)
	if err != nil {
		return nil, err
	}
	replayed := maps.Clone(first.Random)
	maps.Copy(replayed, recovered)
	rendered, err := p.render(ctx, replayed, in.Generated)
	if err != nil {
		return nil, err
	}
	substitutes, err := p.substitutesFor(ctx, rendered, replayed, recovered)
	if err != nil {
		return nil, err
	}
	rendered.Substitute(substitutes)
	return rendered, nil
}

// passwordReuse is one call of ReusePasswords.
type passwordReuse struct {
	src Source
	in  Input
	// existing are the objects that the cluster has already.
	existing map[object.ID]object.Object
}

func (p passwordReuse) render(ctx context.Context, replay map[string]string, generated map[string]*document.Node) (*Rendered, error) {
	p.in.Replay = replay
	p.in.Generated = generated
	return p.src.Render(ctx, p.in)
}

// changedEntries returns the entries of a render that would overwrite an existing one. A new key
// counts too if its Secret loses another key, since that may be the same password under a new name.
func (p passwordReuse) changedEntries(r *Rendered) (entries []entry) {
	data := p.entriesOf(r)
	existing := map[secretKey]string{}
	for id, o := range p.existing {
		addEntries(existing, id, o)
	}
	for at, rendered := range data {
		secret := p.existing[at.secret]
		isDropped := func(f document.Field) bool {
			_, stays := data[secretKey{at.secret, f.Key}]
			return !stays
		}
		old := existing[at]
		changed := old != rendered
		if old == "" {
			changed = object.Secret.Is(secret) && slices.ContainsFunc(secret.Get("data").Entries(), isDropped)
		}
		if changed {
			entries = append(entries, entry{secretKey: at, rendered: rendered, existing: old})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(a.secret.Compare(b.secret), cmp.Compare(a.key, b.key)) })
	return entries
}

// changedEntriesWithRepeat also repeats the render with the same random values.
// That shows which parts of each entry change even so, as a salt or a time does.
func (p passwordReuse) changedEntriesWithRepeat(ctx context.Context, rendered *Rendered, random map[string]string) ([]entry, error) {
	repeat, err := p.render(ctx, random, p.in.Generated)
	if err != nil {
		return nil, err
	}
	entries := p.changedEntries(rendered)
	data := p.entriesOf(repeat)
	for i, e := range entries {
		entries[i].repeated = data[e.secretKey]
	}
	return entries, nil
}

// substitutesFor deals with the entries that still differ once the recovered passwords are replayed.
//
// An entry may be made from a random value that cannot be read back, such as one behind a hash.
// It then keeps its old text, through a substitute. It is an error if any other entry
// would get a password that it did not have.
func (p passwordReuse) substitutesFor(
	ctx context.Context, rendered *Rendered, replayed, recovered map[string]string,
) (map[string]*document.Node, error) {
	entries, err := p.changedEntriesWithRepeat(ctx, rendered, replayed)
	if err != nil {
		return nil, err
	}
	// The first two samples vary only the values that were not recovered, and the third varies all.
	var samples []map[secretKey]string
	for _, replay := range []map[string]string{recovered, recovered, nil} {
		sample, err := p.render(ctx, replay, p.in.Deployed)
		if err != nil {
			return nil, err
		}
		samples = append(samples, p.entriesOf(sample))
	}
	unrecovered := maps.Clone(replayed)
	maps.DeleteFunc(unrecovered, func(key, _ string) bool { return recovered[key] != "" })

	substitutes := map[string]*document.Node{}
	for _, e := range entries {
		a, b, allNew := samples[0][e.secretKey], samples[1][e.secretKey], samples[2][e.secretKey]
		if !e.dependsOn(unrecovered, a, b) {
			if e.dependsOn(recovered, allNew) && e.hadOtherPassword(recovered) {
				return nil, e.ambiguityError()
			}
			continue
		}
		from, to, certain := e.randomPart(a, b)
		if !certain || e.repeated != e.rendered {
			return nil, e.ambiguityError()
		}
		if from != to {
			substitutes[substituteKey(from)] = document.NewList(document.NewString(encode(from)), document.NewString(encode(to)))
		}
	}
	return substitutes, nil
}

// recoverPasswords returns the old password for each random value that can be read back, by that value's key.
func recoverPasswords(random map[string]string, entries []entry) (map[string]string, error) {
	recovered := map[string]string{}
	for _, e := range entries {
		for key, old := range e.oldPasswords(random) {
			if other, seen := recovered[key]; seen && other != old { // Two old passwords would become one.
				return nil, e.ambiguityError()
			}
			recovered[key] = old
		}
	}
	return recovered, nil
}
