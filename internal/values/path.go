package values

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// MaxIndex is the highest list index that a path may name.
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
			if !closed || index != "" && !isDigits(index) {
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
		if strings.IndexByte(separators, text[i]) >= 0 && (i == 0 || text[i-1] != '\\') {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func unescapeCommas(text string) string { return strings.ReplaceAll(text, `\,`, ",") }

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// String gives a[2].b and a.2.b one spelling, and names an append by its list.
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

func child(n *document.Node, key string) *document.Node {
	if index, err := strconv.Atoi(key); err == nil && n.Is(document.List) {
		return n.At(index)
	}
	return n.Get(key)
}

// set returns n with value merged in at p. The maps and lists on the way come to stand at origin.
func (p path) set(n, value *document.Node, origin *document.Origin) (*document.Node, error) {
	if len(p) == 0 {
		if value.Kind == document.Null {
			return nil, nil
		}
		return Merge(n, value), nil
	}
	if p[0].bracketed || n.Is(document.List) && isDigits(p[0].key) {
		return p.setItem(n, value, origin)
	}
	changed, err := p[1:].set(n.Get(p[0].key), value, origin)
	return &document.Node{Kind: document.Map, Fields: n.With(p[0].key, changed).Entries(), Origin: origin}, err
}

func (p path) setItem(list, value *document.Node, origin *document.Origin) (*document.Node, error) {
	index := len(list.Elements())
	if p[0].key != "" {
		var err error
		if index, err = strconv.Atoi(p[0].key); err != nil || index > MaxIndex {
			return nil, fmt.Errorf("a list index is at most %d", MaxIndex)
		}
	}
	changed, err := p[1:].set(list.At(index), value, origin)
	items := slices.Clone(list.Elements())
	null := &document.Node{Origin: origin}
	for len(items) <= index {
		items = append(items, null)
	}
	if items[index] = changed; changed == nil {
		items[index] = null
	}
	return &document.Node{Kind: document.List, Items: items, Origin: origin}, err
}
