package mask

import (
	"cmp"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// StandIns is a set of values that take the place of secrets in a render.
// A stand-in follows from the secret's address alone, so making one needs no key.
//
// Release records hold renders with [Recorded], so its values must never change.
type StandIns int

const (
	// Recorded is the set for the second render, which shows what a template derives from a secret.
	Recorded StandIns = iota
	// Keyless is the set for the main render, in a run that has no key to decrypt the secrets.
	Keyless
)

// Text returns the stand-in for the text at an address, such as a file's name and a key.
//
// It is base64 that decodes to plain text, so that templates which call b64dec accept it. It has both cases,
// a digit and a symbol, so that the render changes when someone adds lower or urlquery to a template.
func (s StandIns) Text(address string) string {
	sum := s.digest(address)
	groups := 7 + 2*int(s) // The two sets differ in length too.
	var text []byte
	for group := range slices.Chunk(sum[:3*groups], 3) {
		text = append(text, "abcd"[group[0]%4], 'm', "hlptx"[group[1]%5], 'h'+group[2]%19)
	}
	middle := 4 * (groups / 2)
	return string(text[:middle]) + "U3R+" + string(text[middle:])
}

// Number returns the stand-in for a number. It is a valid port, in a range that real values seldom use.
func (s StandIns) Number(address string) *document.Node {
	const first, count = 41000, 9000
	sum := s.digest(address)
	return document.NewNumber(strconv.Itoa(first + count*int(s) + int(binary.BigEndian.Uint16(sum[:])%count)))
}

func (s StandIns) digest(address string) [sha512.Size]byte {
	return sha512.Sum512(fmt.Appendf(nil, "%d %s", s, address))
}

// Replace returns a tree with stand-ins for the strings and numbers that isSecret picks. The address is that of n.
func (s StandIns) Replace(address string, n *document.Node, isSecret func(text string) bool) *document.Node {
	return MapAddressed(address, n, func(address string, scalar *document.Node) *document.Node {
		switch {
		case !canBeSecret(scalar) || !isSecret(scalar.Text):
			return scalar
		case scalar.Is(document.Number):
			return s.Number(address)
		}
		return scalar.WithText(s.Text(address))
	})
}

// MapAddressed is like [document.Node.MapScalars], and also passes each scalar's address:
// that of n, followed by the keys and indexes that lead to the scalar.
func MapAddressed(address string, n *document.Node, change func(address string, scalar *document.Node) *document.Node) *document.Node {
	switch {
	case n == nil:
		return nil
	case n.IsScalar():
		return change(address, n)
	case n.Is(document.List):
		items := make([]*document.Node, len(n.Items))
		for i, item := range n.Items {
			items[i] = MapAddressed(fmt.Sprintf("%s %d", address, i), item, change)
		}
		return n.WithItems(items)
	}
	fields := slices.Clone(n.Fields)
	for i, f := range fields {
		fields[i].Value = MapAddressed(fmt.Sprintf("%s %q", address, f.Key), f.Value, change)
	}
	return n.WithFields(fields)
}

// standIn matches what [StandIns.Text] returns, also after a change of case or URL escaping.
var standIn = pattern(`(?i)(?:[a-d]m[hlptx][h-z]){3,4}U3R(?:\+|%2B)(?:[a-d]m[hlptx][h-z]){4,5}`)

func isStandIn(text string) bool { return len(text) > 0 && standIn().FindString(text) == text }

// HoldsStandIn reports whether a tree has the text of a stand-in, plain or in base64.
func HoldsStandIn(n *document.Node) bool {
	return slices.ContainsFunc(Texts(n), func(text string) bool {
		decoded, _ := decodeText(text)
		return standIn().MatchString(text) || standIn().MatchString(decoded)
	})
}

// nameStandIns replaces each stand-in with a label. That keeps its first letters, so that a reader can tell one from another.
func nameStandIns(text string) string {
	const shownLength = 8
	return standIn().ReplaceAllStringFunc(text, func(found string) string {
		if strings.Contains(found, "U3R+") {
			return "<stand-in " + found[:shownLength] + ">"
		}
		return "<stand-in " + found[:shownLength] + ", respelt>"
	})
}

// LearnPublic learns the scalars that untrusted templates, such as those of a pull request, rendered from stand-ins.
// They are masked only by the secrets in own, which are the documents of that render. If the real secrets
// were masked in them too, the templates' author could print many guesses and see which one is masked.
func (m *Masker) LearnPublic(scalars, own []*document.Node) {
	m.learn(func(k *knowledge) {
		for _, n := range scalars {
			k.public[n] = true
		}
		k.ofUntrusted = cmp.Or(k.ofUntrusted, &knowledge{})
		k.ofUntrusted.init()
		k.ofUntrusted.addDocuments(own)
	})
}

// LearnStandIns learns how texts that hold secrets read in the render with stand-ins. That is shown in place of a mask.
func (m *Masker) LearnStandIns(byText map[string]string) {
	m.learn(func(k *knowledge) {
		for text, standIn := range byText {
			k.standIns[text] = standIn
		}
	})
}
