package diff

import (
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// cursor is the state of matching the patterns against a path, one character at a time. It works like
// a nondeterministic automaton, so a pattern with many stars needs no backtracking.
type cursor struct {
	patterns Patterns
	// rests are the unmatched ends of the patterns that still fit. A pattern with a * can have several.
	rests []string
	// dotted lets an index be spelt .0 too.
	dotted bool
	atRoot bool
	// hit says that a pattern has matched in full, and so selects all from here down.
	hit bool
}

// indexSpelling says whether a pattern may spell args[0] as args.0 too.
type indexSpelling int

const (
	bracketed indexSpelling = iota
	dottedToo
)

// at returns the cursor after all of path.
func (p Patterns) at(path Path, indexes indexSpelling) cursor {
	p = p.respelled()
	c := cursor{patterns: p, rests: p, dotted: indexes == dottedToo, atRoot: true}
	if len(path) == 0 {
		c.hit = c.read("$").hit
	}
	for _, step := range path {
		c = c.step(step)
	}
	return c
}

// step advances over one step of a path. An item has several spellings, and the result combines them all.
func (c cursor) step(s Step) cursor {
	if c.hit || len(c.patterns) == 0 {
		return c
	}
	if !s.IsItem {
		return c.beginStep().read(document.Printable(s.Key))
	}
	var fromItem []string // In a root list, each pattern may also start inside the item.
	if c.atRoot {
		for _, pattern := range c.patterns {
			fromItem = append(fromItem, "."+pattern)
		}
		c = c.beginStep().read("$")
	}
	index := strconv.Itoa(s.Index())
	next := c.read(s.bracket())
	others := []cursor{c.read("[" + index + "]"), {rests: fromItem}}
	if c.dotted {
		others = append(others, c.beginStep().read(index))
	}
	for _, other := range others {
		next.hit = next.hit || other.hit
		for _, rest := range other.rests {
			next.rests = appendNew(next.rests, rest)
		}
	}
	return next
}

// beginStep advances over the dot between two steps, which no * matches. The first step has no dot before it.
func (c cursor) beginStep() cursor {
	var rests []string
	for _, rest := range c.rests {
		if c.atRoot {
			if !strings.HasPrefix(rest, "*.") {
				rests = append(rests, rest)
			}
		} else if after, ok := strings.CutPrefix(strings.TrimLeft(rest, "*"), "."); ok {
			rests = appendNew(rests, after)
		}
	}
	// A pattern with a leading *. starts afresh at every step.
	for _, pattern := range c.patterns {
		if after, ok := strings.CutPrefix(pattern, "*."); ok {
			rests = appendNew(rests, after)
		}
	}
	c.rests = rests
	c.atRoot = false
	return c
}

// read advances over text that lies within one step.
func (c cursor) read(text string) cursor {
	for i := 0; i < len(text) && len(c.rests) > 0; i++ {
		var rests []string
		for _, rest := range c.rests {
			literal := strings.TrimLeft(rest, "*")
			if literal != rest { // The * takes the character.
				rests = appendNew(rests, rest)
			}
			if literal != "" && literal[0] == text[i] {
				rests = appendNew(rests, literal[1:])
			}
		}
		c.rests = rests
	}
	c.hit = c.hit || c.complete()
	return c
}

func (c cursor) complete() bool {
	return slices.ContainsFunc(c.rests, func(rest string) bool { return strings.TrimLeft(rest, "*") == "" })
}

// exhausted reports whether no pattern can select anything further down.
func (c cursor) exhausted() bool {
	anyDepth := func(pattern string) bool { return strings.HasPrefix(pattern, "*.") }
	return len(c.rests) == 0 && !slices.ContainsFunc(c.patterns, anyDepth)
}

func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func (c cursor) cutChange(change Change, match Matcher) (Change, bool) {
	if c.hit || change.Order {
		return change, !c.hit
	}
	path := slices.Clip(change.Path)
	change.Old, change.New = c.cut(path, change.Old, match), c.cut(path, change.New, match)
	switch {
	case change.Old == nil:
		change.Type = Added
	case change.New == nil:
		change.Type = Removed
	}
	return change, change.Old != nil || change.New != nil
}

// cut returns value without what the patterns select. If that is nothing, it returns value itself, so callers can compare pointers.
func (c cursor) cut(path Path, value *document.Node, match Matcher) *document.Node {
	switch {
	case c.hit:
		return nil
	case c.exhausted():
		return value
	case value.Is(document.Map):
		fields := slices.Clone(value.Fields)
		for i, f := range fields {
			fields[i].Value = c.step(Field(f.Key)).cut(append(path, Field(f.Key)), f.Value, match)
		}
		if slices.Equal(fields, value.Fields) {
			return value
		}
		value = value.WithFields(fields)
		if value.IsZero() {
			return nil
		}
	case value.Is(document.List):
		items := slices.Clone(value.Items)
		for _, pair := range match.pair(path, nil, value.Items) {
			items[pair.New] = c.step(Item(pair)).cut(append(path, Item(pair)), items[pair.New], match)
		}
		if !slices.Equal(items, value.Items) {
			return value.WithItems(present(items))
		}
	}
	return value
}

// present drops the nil items, in place.
func present(items []*document.Node) []*document.Node {
	return slices.DeleteFunc(items, func(item *document.Node) bool { return item == nil })
}
