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
	// Recorded are those of the second render, which shows what is derived from a secret.
	Recorded StandIns = iota
	// Keyless take the place of the secrets themselves, where those may not be read.
	Keyless
)

// Text returns the stand-in for the text at an address, such as a file's name and a key.
//
// It is base64 that decodes to plain text, so that most templates take it. It has both
// cases, a digit and a symbol, so that it shows an edit which adds lower or urlquery.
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

// Number returns the stand-in for a number. It will do for a port, and few real numbers are near it.
func (s StandIns) Number(address string) *document.Node {
	const first, count = 41000, 9000
	sum := s.digest(address)
	return document.NewNumber(strconv.Itoa(first + count*int(s) + int(binary.BigEndian.Uint16(sum[:])%count)))
}

func (s StandIns) digest(address string) [sha512.Size]byte {
	return sha512.Sum512(fmt.Appendf(nil, "%d %s", s, address))
}

// Replace returns a tree with stand-ins for the strings and numbers that isSecret picks. Its root has the address.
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

// MapAddressed is [document.Node.MapScalars] with each scalar's address below that of the root.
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

var standIn = pattern(`(?i)(?:[a-d]m[hlptx][h-z]){3,4}U3R(?:\+|%2B)(?:[a-d]m[hlptx][h-z]){4,5}`)

func isStandIn(text string) bool { return len(text) > 0 && standIn().FindString(text) == text }

// HoldsStandIn reports whether a tree has the text of a stand-in, plain or in base64.
func HoldsStandIn(n *document.Node) bool {
	return slices.ContainsFunc(Texts(n), func(text string) bool {
		decoded, _ := decodeText(text)
		return standIn().MatchString(text) || standIn().MatchString(decoded)
	})
}

// nameStandIns keeps the start of each, so that a reader can tell one from another.
func nameStandIns(text string) string {
	const kept = 8
	return standIn().ReplaceAllStringFunc(text, func(found string) string {
		if strings.Contains(found, "U3R+") {
			return "<stand-in " + found[:kept] + ">"
		}
		return "<stand-in " + found[:kept] + ", respelt>"
	})
}

// LearnPublic notes values that a stranger's templates rendered from stand-ins. Only what the stranger's own
// documents call secret is masked in them. Otherwise a stranger could try many passwords, and see which is masked.
func (m *Masker) LearnPublic(scalars, own []*document.Node) {
	m.learn(func(k *knowledge) {
		for _, n := range scalars {
			k.public[n] = true
		}
		k.ofStranger = cmp.Or(k.ofStranger, &knowledge{})
		k.ofStranger.init()
		k.ofStranger.addDocuments(own)
	})
}

// LearnStandIns notes, for texts that hold secrets, what they were with stand-ins. That is shown in place of a mask.
func (m *Masker) LearnStandIns(byText map[string]string) {
	m.learn(func(k *knowledge) {
		for text, standIn := range byText {
			k.standIns[text] = standIn
		}
	})
}
