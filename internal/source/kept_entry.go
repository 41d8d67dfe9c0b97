package source

import (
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

// entry is the value at a place, in base64: as it was rendered, as a render with the same draws gave it again, and as it was kept.
type entry struct {
	place
	rendered, again, kept string
}

func (e entry) refusal() error {
	what := "which part of its key " + document.Printable(e.key) + " goes where"
	if e.kept == "" {
		what = "whether the new key " + document.Printable(e.key) + " is one that it has under another name"
	}
	return fmt.Errorf("%s is there already, and hull cannot tell for certain %s; "+
		"a new password could lock the data that was kept, so give the old one as a value, or remove the old key if no data needs it",
		e.secret, what)
}

// part is a line, or a whole certificate.
var part = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s:-----BEGIN .*?-----END ).*\n?|.+\n?|\n`) })

// steady returns a version of the entry without the parts that change on every render, as a salt or a time does.
func (e entry) steady(version string) string {
	if e.again == e.rendered {
		return version
	}
	parts := func(text string) []string { return part().FindAllString(decode(text), -1) }
	rendered, again := parts(e.rendered), parts(e.again)
	var steady strings.Builder
	for i, text := range parts(version) {
		isVolatile := len(rendered) != len(again) || i < len(rendered) && rendered[i] != again[i]
		if !isVolatile {
			steady.WriteString(text)
		}
	}
	return encode(steady.String())
}

func (e entry) changesIn(version string) bool { return e.steady(version) != e.steady(e.rendered) }

func holdsAny(text string, draws map[string]string) bool {
	return slices.ContainsFunc(layers(text), func(layer string) bool { return len(drawsIn(layer, draws)) > 0 })
}

func drawsIn(text string, draws map[string]string) map[string]string {
	present := maps.Clone(draws)
	maps.DeleteFunc(present, func(_, drawn string) bool { return len(drawn) < shortestDraw || !strings.Contains(text, drawn) })
	return present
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

// place is one key of one Secret.
type place struct {
	secret object.ID
	key    string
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
	rendered, kept := layers(e.steady(e.rendered)), layers(e.steady(e.kept))
	for i := range min(len(rendered), len(kept)) {
		if present := drawsIn(rendered[i], draws); len(present) > 0 {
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
