package values

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// MaxIndex is the highest list index that a path may name. It is the same as Helm's.
const MaxIndex = 65536

// A step is one part of a path: .key, [2] or [].
type step struct {
	key       string
	bracketed bool
}

type path []step

// parsePath reads a.b[2].c, in which \. and \, stand for a dot and a comma.
func parsePath(text string) (path, error) {
	var p path
	for {
		key, rest := cutUnescaped(text, ".[")
		if key == "" {
			return nil, errors.New(`a key is empty; write \. for a dot inside a key`)
		}
		p = append(p, step{key: strings.ReplaceAll(unescapeCommas(key), `\.`, ".")})
		for strings.HasPrefix(rest, "[") {
			index, after, closed := strings.Cut(rest[1:], "]")
			isValid := index == "" || isDigits(index)
			if !closed || !isValid {
				return nil, errors.New("brackets hold a list index, as in a[0], or nothing, to append")
			}
			p = append(p, step{key: index, bracketed: true})
			rest = after
		}
		switch {
		case len(p) > document.MaxDepth:
			return nil, errTooDeep
		case rest == "":
			return p, nil
		case rest[0] != '.':
			return nil, errors.New("a dot must come between ] and the next key")
		}
		text = rest[1:]
	}
}

// cutUnescaped splits text before the first of the separators that has no backslash before it.
func cutUnescaped(text, separators string) (before, rest string) {
	for i := range len(text) {
		if strings.IndexByte(separators, text[i]) >= 0 && !isEscaped(text, i) {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func isEscaped(text string, i int) bool { return i > 0 && text[i-1] == '\\' }

func unescapeCommas(text string) string { return strings.ReplaceAll(text, `\,`, ",") }

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// String returns the dotted key. a[2].b and a.2.b come out the same, and a[] comes out as a.
func (p path) String() string {
	dotted := ""
	for _, s := range p {
		if s.key != "" {
			dotted = Child(dotted, s.key)
		}
	}
	return dotted
}

// Child returns the dotted key of an entry of parent, as --set would spell it.
// The top of the values is "".
func Child(parent, key string) string {
	key = strings.ReplaceAll(key, ".", `\.`)
	if parent == "" {
		return key
	}
	return parent + "." + key
}

// Find returns the value at a path as --set spells it, or nil if there is none.
func Find(root *document.Node, dotted string) (*document.Node, error) {
	p, err := parsePath(dotted)
	if err != nil {
		return nil, err
	}
	for _, s := range p {
		root = child(root, s.key)
	}
	return root, nil
}

// child returns the item of a list if key is an index, and otherwise the value of a map.
func child(n *document.Node, key string) *document.Node {
	index, err := strconv.Atoi(key)
	if err == nil && n.Is(document.List) {
		return n.At(index)
	}
	return n.Get(key)
}

// set returns n with value merged in at p. The maps and lists along p get the given origin.
func (p path) set(n, value *document.Node, origin *document.Origin) (*document.Node, error) {
	if len(p) == 0 {
		if value.Kind == document.Null {
			return nil, nil
		}
		return Merge(n, value), nil
	}
	isDottedIndex := n.Is(document.List) && isDigits(p[0].key) // As in a.2.b.
	if p[0].bracketed || isDottedIndex {
		return p.setItem(n, value, origin)
	}
	changed, err := p[1:].set(n.Get(p[0].key), value, origin)
	return &document.Node{Kind: document.Map, Fields: n.With(p[0].key, changed).Entries(), Origin: origin}, err
}

// setItem is set for a path that starts with an index. It pads a short list with nulls, and a removed item leaves a null.
func (p path) setItem(list, value *document.Node, origin *document.Origin) (*document.Node, error) {
	index := len(list.Elements())
	if p[0].key != "" {
		var err error
		index, err = strconv.Atoi(p[0].key)
		if err != nil || index > MaxIndex {
			return nil, fmt.Errorf("a list index is at most %d", MaxIndex)
		}
	}
	changed, err := p[1:].set(list.At(index), value, origin)
	items := slices.Clone(list.Elements())
	null := &document.Node{Origin: origin}
	for len(items) <= index {
		items = append(items, null)
	}
	items[index] = cmp.Or(changed, null)
	return &document.Node{Kind: document.List, Items: items, Origin: origin}, err
}
