package diff

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// None is the index of an item on the side that lacks it.
const None = -1

// Pair holds the indexes of one item in the old list and in the new.
type Pair struct {
	Old, New int
	// ID holds the fields that name the item, if it was matched by key.
	ID []document.Field
	// Ordered, on the pairs of a keyed list, asks for a new order to be reported.
	Ordered bool
}

// InBoth reports whether the item was neither added nor removed.
func (p Pair) InBoth() bool { return p.Old != None && p.New != None }

// Index returns the item's old index, or its new one if it was added.
func (p Pair) Index() int {
	if p.Old == None {
		return p.New
	}
	return p.Old
}

// Key is the fields that tell a list's items apart. A field's value, if not
// nil, is the default for items that lack it.
type Key []document.Field

// Of returns the item's key fields, or nil if one is missing or is not a scalar.
func (k Key) Of(item *document.Node) []document.Field {
	if !item.Is(document.Map) {
		return nil
	}
	id := make([]document.Field, len(k))
	for i, f := range k {
		id[i] = document.Field{Key: f.Key, Value: cmp.Or(KeyField(item, f.Key), f.Value)}
		if !id[i].Value.IsScalar() {
			return nil
		}
	}
	return id
}

// KeyField returns a field of an item: the one of that name, a nested one such
// as metadata.name, or XML's child element or attribute.
func KeyField(item *document.Node, name string) *document.Node {
	value := item.Get(name)
	if value != nil {
		return cmp.Or(value.Get("$text"), value)
	}
	if outer, inner, nested := strings.Cut(name, "."); nested {
		return KeyField(item.Get(outer), inner)
	}
	return item.Get("@" + name)
}

// IDText returns text that is equal for equal IDs of one list.
func IDText(id []document.Field) string {
	if len(id) == 1 {
		return keyText(id[0].Value)
	}
	parts := make([]string, len(id))
	for i, f := range id {
		parts[i] = keyText(f.Value)
	}
	return strings.Join(parts, "\x00")
}

func keyText(value *document.Node) string {
	if value.Is(document.String) {
		return value.Text
	}
	return strings.Trim(value.String(), `"`) // JSON quotes .inf and .nan.
}

// ByKey pairs the items that have the same key: first those of the new list,
// then the removed ones, each in byte order of the key. It reports false if an
// item lacks the key or shares it with another on its side.
func ByKey(old, new []*document.Node, key Key) ([]Pair, bool) {
	type entry struct {
		text string
		Pair
	}
	entries := make([]entry, 0, len(old))
	places := make(map[string]int, len(old))
	for side, items := range [][]*document.Node{old, new} {
		for i, item := range items {
			id := key.Of(item)
			if id == nil {
				return nil, false
			}
			text := IDText(id)
			place, seen := places[text]
			if !seen {
				place = len(entries)
				places[text] = place
				entries = append(entries, entry{text, Pair{Old: None, New: None, ID: id}})
			}
			index := &entries[place].Old
			if side == 1 {
				index = &entries[place].New
			}
			if *index != None {
				return nil, false
			}
			*index = i
		}
	}

	slices.SortFunc(entries, func(a, b entry) int {
		removedLast := cmp.Compare(min(b.New, 0), min(a.New, 0)) // None is the only negative index.
		return cmp.Or(removedLast, cmp.Compare(a.text, b.text))
	})
	pairs := make([]Pair, len(entries))
	for i, e := range entries {
		pairs[i] = e.Pair
	}
	return pairs, true
}

// ByPosition pairs index with index.
func ByPosition(old, new []*document.Node) []Pair {
	return appendGap(nil, 0, len(old), 0, len(new))
}

// ByContent pairs lists of one length index by index. Otherwise it lines up
// the equal items, and pairs off in order what lies between them.
func ByContent(old, new []*document.Node) []Pair {
	if len(old) == len(new) {
		return ByPosition(old, new)
	}
	return FillGaps(commonSubsequence(fingerprints(old), fingerprints(new)), len(old), len(new))
}

// AsSet pairs equal items, whatever their positions.
func AsSet(old, new []*document.Node) []Pair { return Unordered(fingerprints(old), fingerprints(new)) }

// Unordered pairs equal texts, whatever their positions. It returns the old ones in order, and then the added ones.
func Unordered(old, new []string) []Pair {
	unused := map[string][]int{}
	for i, text := range new {
		unused[text] = append(unused[text], i)
	}
	var pairs []Pair
	used := make([]bool, len(new))
	for i, text := range old {
		pair := Pair{Old: i, New: None}
		if places := unused[text]; len(places) > 0 {
			pair.New = places[0]
			unused[text] = places[1:]
			used[places[0]] = true
		}
		pairs = append(pairs, pair)
	}
	for i := range new {
		if !used[i] {
			pairs = append(pairs, Pair{Old: None, New: i})
		}
	}
	return pairs
}

// FillGaps extends anchors, which must ascend on both sides, to cover two lists of the given lengths.
// Between two anchors the items are paired in order, and any left over count as added or removed.
func FillGaps(anchors []Pair, oldLen, newLen int) []Pair {
	var pairs []Pair
	i, j := 0, 0
	for _, anchor := range anchors {
		pairs = append(appendGap(pairs, i, anchor.Old, j, anchor.New), anchor)
		i, j = anchor.Old+1, anchor.New+1
	}
	return appendGap(pairs, i, oldLen, j, newLen)
}

// appendGap pairs the old indexes from i up to oldEnd with the new ones from j up to newEnd.
func appendGap(pairs []Pair, i, oldEnd, j, newEnd int) []Pair {
	for ; i < oldEnd || j < newEnd; i, j = i+1, j+1 {
		pair := Pair{Old: i, New: j}
		if i >= oldEnd {
			pair.Old = None
		}
		if j >= newEnd {
			pair.New = None
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

func fingerprints(items []*document.Node) []string {
	texts := make([]string, len(items))
	var buffer []byte
	for i, item := range items {
		buffer = item.AppendFingerprint(buffer[:0])
		texts[i] = string(buffer)
	}
	return texts
}
