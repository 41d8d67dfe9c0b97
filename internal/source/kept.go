package source

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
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
func TakeUp(ctx context.Context, src Source, in Input, first *Rendered, kept []object.Object) (*Rendered, error) {
	entries := differing(first, object.Index(kept), in.Namespace)
	if len(entries) == 0 {
		return first, nil
	}
	found := map[string]string{}
	for key, drawn := range first.Draws {
		for _, e := range entries {
			if old, ok := e.recover(drawn); ok {
				found[key] = old
				break
			}
		}
	}
	in.Replay = maps.Clone(first.Draws)
	maps.Copy(in.Replay, found)
	rendered, err := src.Render(ctx, in)
	if err != nil || len(found) == len(first.Draws) {
		return rendered, err
	}

	return keepDerived(ctx, src, in, rendered, found, kept)
}

// keepDerived covers the passwords that are made of draws which cannot be read back, as by a hash. Such
// a password stays the same while the draws do, and changes with them. A salt or a certificate always changes.
func keepDerived(
	ctx context.Context, src Source, in Input, rendered *Rendered, found map[string]string, kept []object.Object,
) (*Rendered, error) {
	redrawing := in
	redrawing.Replay = found
	redrawing.Generated = in.Deployed
	var samples []map[place]string
	for _, in := range []Input{in, redrawing, redrawing} {
		sample, err := src.Render(ctx, in)
		if err != nil {
			return nil, err
		}
		samples = append(samples, secretData(sample, in.Namespace))
	}

	substitutes := map[string]*document.Node{}
	for _, e := range differing(rendered, object.Index(kept), in.Namespace) {
		again := samples[0][e.place]
		others := []string{samples[1][e.place], samples[2][e.place]}
		if again != e.rendered || others[0] == e.rendered && others[1] == e.rendered {
			continue
		}
		from, to, ok := e.randomPart(others)
		if !ok {
			return nil, fmt.Errorf("%s is there already, and a new password would replace the one in its key %s; give that password as a value, "+
				"or remove the key if no data needs it", e.secret, document.Printable(e.key))
		}
		if from != to {
			substitutes[substituteKey(from)] = document.NewList(document.NewString(encode(from)), document.NewString(encode(to)))
		}
	}
	rendered.Substitute(substitutes)
	return rendered, nil
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func decode(text string) string {
	data, _ := base64.StdEncoding.DecodeString(text)
	return string(data)
}

// randomPart returns the stretch of an entry in which other renders differ from it, and what the kept one has there.
func (e entry) randomPart(others []string) (from, to string, ok bool) {
	from = decode(e.rendered)
	start, tail := len(from), len(from)
	for i, other := range others {
		other = decode(other)
		others[i] = other
		start = min(start, len(other))
		tail = min(tail, len(other))
		for from[:start] != other[:start] {
			start--
		}
		for from[len(from)-tail:] != other[len(other)-tail:] {
			tail--
		}
	}
	// Letters at its ends may agree by chance.
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '%' }
	before := strings.TrimRightFunc(from[:start], inWord)
	after := strings.TrimLeftFunc(from[max(len(from)-tail, start):], inWord)
	from = from[len(before) : len(from)-len(after)]
	to, ok = between(decode(e.kept), before, after, len(from))

	// A word between two passwords is no part of either, and may be a value that has changed.
	for _, w := range strings.FieldsFunc(from, func(r rune) bool { return !inWord(r) || r == '%' }) {
		steady := len(w) >= shortestDraw && strings.Contains(others[0], w) && strings.Contains(others[1], w)
		ok = ok && (!steady || strings.Contains(to, w))
	}
	return from, to, ok
}

// place is one key of one Secret.
type place struct {
	secret object.ID
	key    string
}

// entry is the value at a place, in base64, as it was rendered and as it was kept.
type entry struct {
	place
	rendered, kept string
}

func secretData(r *Rendered, namespace string) map[place]string {
	data := map[place]string{}
	for _, o := range r.AllObjects() {
		if object.Secret.Is(o) {
			for _, f := range manifest.Normalize(o, nil).Get("data").Entries() {
				data[place{refIn(o, namespace).ID(), f.Key}] = f.Value.Text
			}
		}
	}
	return data
}

func differing(r *Rendered, kept map[object.ID]object.Object, namespace string) []entry {
	var entries []entry
	for at, rendered := range secretData(r, namespace) {
		if old := kept[at.secret].GetText("data", at.key); old != "" && old != rendered {
			entries = append(entries, entry{at, rendered, old})
		}
	}
	// The shortest has the least around the password that could mislead.
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(len(a.rendered), len(b.rendered)), a.secret.Compare(b.secret), cmp.Compare(a.key, b.key))
	})
	return entries
}

// layers returns a text as it is, and after each base64 decoding that it allows.
func layers(text string) []string {
	texts := []string{text}
	for text != "" {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			break
		}
		text = string(decoded)
		texts = append(texts, text)
	}
	return texts
}

// shortestDraw keeps a draw of a few characters from being found by accident.
const shortestDraw = 4

func (e entry) recover(drawn string) (string, bool) {
	rendered, kept := layers(e.rendered), layers(e.kept)
	for i := range min(len(rendered), len(kept)) {
		if before, after, found := strings.Cut(rendered[i], drawn); found && len(drawn) >= shortestDraw {
			return between(kept[i], before, after, len(drawn))
		}
	}
	return "", false
}

// between finds what stands between before and after in text. Where those have
// changed too, it is the one stretch of that length whose surroundings fit best.
func between(text, before, after string, length int) (string, bool) {
	if rest, ok := strings.CutPrefix(text, before); ok {
		if middle, ok := strings.CutSuffix(rest, after); ok {
			return middle, middle != ""
		}
	}
	const edge = "\x00"
	text, before, after = edge+text+edge, edge+before, after+edge
	best, bestFit, tied := "", 0, false
	for start := 1; start+length < len(text); start++ {
		left, right := 0, 0
		for left < min(start, len(before)) && text[start-1-left] == before[len(before)-1-left] {
			left++
		}
		for rest := text[start+length:]; left > 0 && right < min(len(rest), len(after)) && rest[right] == after[right]; {
			right++
		}
		if fit := left + right; right > 0 && fit >= bestFit {
			best, bestFit, tied = text[start:start+length], fit, fit == bestFit
		}
	}
	return best, bestFit > 0 && !tied
}
