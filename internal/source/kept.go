package source

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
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
//
// A password is never guessed: it counts only if it stands in the same key of the same
// Secret, between the same text. If a new one would replace a kept one, that is an error.
func TakeUp(ctx context.Context, src Source, in Input, first *Rendered, kept []object.Object) (*Rendered, error) {
	entries := differing(first, object.Index(kept), in.Namespace)
	if len(entries) == 0 {
		return first, nil
	}
	found, err := recoverDraws(first.Draws, entries)
	if err != nil {
		return nil, err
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
			return nil, e.refusal()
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
	after := strings.TrimLeft(strings.TrimLeftFunc(from[max(len(from)-tail, start):], inWord), "=") // Base64 ends in those.
	from = from[len(before) : len(from)-len(after)]
	to, ok = between(decode(e.kept), before, after)
	// A word between two passwords is no part of either, and may be a value or a user that has changed.
	for _, w := range strings.FieldsFunc(from, func(r rune) bool { return !inWord(r) || r == '%' }) {
		steady := len(w) > 1 && strings.Contains(others[0], w) && strings.Contains(others[1], w)
		ok = ok && (!steady || strings.Contains(to, w))
	}
	return from, to, ok && isOnePassword(from, to, before+after)
}

func (e entry) refusal() error {
	return fmt.Errorf("%s is there already, and hull cannot tell for certain which part of its key %s goes where; "+
		"a new password could lock the data that was kept, so give the old one as a value, or remove the key if no data needs it",
		e.secret, document.Printable(e.key))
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
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(a.secret.Compare(b.secret), cmp.Compare(a.key, b.key)) })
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

// recoverDraws returns the kept password for each draw that can be read back.
func recoverDraws(draws map[string]string, entries []entry) (map[string]string, error) {
	found := map[string]string{}
	for _, e := range entries {
		for key, old := range e.recover(draws) {
			if other, twice := found[key]; twice && other != old { // Two kept passwords would become one.
				return nil, e.refusal()
			}
			found[key] = old
		}
	}
	return found, nil
}

// recover returns what the kept entry has in place of each draw in the rendered one, or nothing if that is not certain.
func (e entry) recover(draws map[string]string) map[string]string {
	rendered, kept := layers(e.rendered), layers(e.kept)
	for i := range min(len(rendered), len(kept)) {
		present := maps.Clone(draws)
		maps.DeleteFunc(present, func(_, drawn string) bool { return len(drawn) < shortestDraw || !strings.Contains(rendered[i], drawn) })
		if len(present) > 0 {
			return recoverIn(rendered[i], kept[i], present)
		}
	}
	return nil
}

func recoverIn(rendered, kept string, draws map[string]string) map[string]string {
	found, replayed := map[string]string{}, rendered
	for key, drawn := range draws {
		before, after, _ := strings.Cut(rendered, drawn)
		if old, ok := between(kept, before, after); ok && isOnePassword(drawn, old, before+after) {
			return map[string]string{key: old}
		}
		if len(kept) == len(rendered) {
			found[key] = kept[len(before) : len(before)+len(drawn)]
			replayed = strings.ReplaceAll(replayed, drawn, found[key])
		}
	}
	if replayed != kept { // Several passwords count only if all the text around them is the same.
		return nil
	}
	return found
}

// between returns what stands between before and after in a kept text.
// A database may have moved, so in an address it is enough that the user is the same.
func between(text, before, after string) (string, bool) {
	rest, ok := strings.CutPrefix(text, before)
	if !ok {
		return "", false
	}
	if middle, ok := strings.CutSuffix(rest, after); ok {
		return middle, middle != ""
	}
	isAddress := strings.HasPrefix(after, "@") && loginOfAddress().MatchString(before) && strings.Count(rest, "@") == 1
	middle, _, _ := strings.Cut(rest, "@")
	return middle, isAddress && middle != ""
}

var loginOfAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w+:]+://[^\s:/@]*:$`) })

// isOnePassword reports whether what was kept in a draw's place is surely just that, and not a further user's line too.
func isOnePassword(drawn, kept, around string) bool {
	isPunctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	sameShape := len(kept) == len(drawn) && strings.Count(kept, "\n") == strings.Count(drawn, "\n")
	return around == "" || sameShape || !strings.ContainsFunc(drawn+kept, isPunctuation)
}
