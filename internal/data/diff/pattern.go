package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Patterns select paths. A pattern matches a printed path, or a start of it
// that ends with a whole key: app is not app.kubernetes.io/name. A * stands for any characters within
// one step, and a leading *. for any number of steps. A list item answers to
// its key and to its index, spelt [0] or .0. The items of a root list, such as
// rows, also answer to their own paths. See [Spellings] for other tools' ways.
type Patterns []string

// OrderSuffix ends a pattern that selects the order of a list's items, and nothing inside them.
const OrderSuffix = " (order)"

// ParsePatterns splits comma-separated lists. A comma inside brackets does not separate.
func ParsePatterns(lists ...string) (Patterns, error) {
	var patterns Patterns
	for _, list := range lists {
		open, start := false, 0
		for i, c := range list + "," {
			open = c == '[' || open && c != ']'
			if c != ',' || open {
				continue
			}
			if pattern := strings.TrimSpace(list[start:i]); pattern != "" {
				if err := checkSpelling(pattern); err != nil {
					return nil, err
				}
				patterns = append(patterns, pattern)
			}
			start = i + 1
		}
		if open {
			return nil, fmt.Errorf("the pattern %q has a [ without a ]", list[start:])
		}
	}
	return patterns, nil
}

// Add appends the patterns of a comma-separated list.
func (p *Patterns) Add(list string) error {
	parsed, err := ParsePatterns(list)
	*p = append(*p, parsed...)
	return err
}

// Match reports whether a pattern selects the path.
func (p Patterns) Match(path Path) bool { return p.at(path, dottedToo).hit }

// MatchChange is Match for a change's path, which knows [OrderSuffix] too.
func (p Patterns) MatchChange(change Change) bool { return p.forChange(change).Match(change.Path) }

func (p Patterns) forChange(change Change) Patterns {
	if !change.Order {
		return p
	}
	lists := slices.Clone(p)
	for i, pattern := range lists {
		lists[i] = strings.TrimSuffix(pattern, OrderSuffix)
	}
	return lists
}

// Selects reports whether a pattern selects anything in a document, as [Patterns.Cut] reads it.
func (p Patterns) Selects(root *document.Node, match Matcher) bool {
	return root != nil && p.Hits(Change{New: root}, match)
}

// Hits reports whether a pattern selects the change, or a path inside a value
// that it adds, removes or replaces. The Matcher names the items in there.
func (p Patterns) Hits(change Change, match Matcher) bool {
	left, kept := p.Cut(change, match)
	return !kept || left.Old != change.Old || left.New != change.New
}

// NamesMovedIndex reports whether a pattern goes through an index of a list at which a new order has put another item.
func (p Patterns) NamesMovedIndex(order Change) bool {
	list := p.at(order.Path, bracketed)
	for i, key := range order.Old.Items {
		if document.Equal(key, order.New.At(i)) {
			continue
		}
		index := "[" + strconv.Itoa(i) + "]"
		item := list.step(Item(Pair{Old: i, New: i}))
		leadsOn := func(rest string) bool {
			return slices.ContainsFunc(list.patterns, func(pattern string) bool { return strings.HasSuffix(pattern, index+rest) })
		}
		if item.hit || slices.ContainsFunc(item.rests, leadsOn) {
			return true
		}
	}
	return false
}

// Cut returns the change without the paths that the patterns select, and
// reports whether anything is left. A map that the cut empties goes too.
func (p Patterns) Cut(change Change, match Matcher) (Change, bool) {
	return p.forChange(change).at(change.Path, dottedToo).cutChange(change, match)
}

// CutBracketed is Cut for paths as [Path.String] spells them: an index is no
// step of its own, so neither args.0 nor args.* selects args[0].
func (p Patterns) CutBracketed(change Change, match Matcher) (Change, bool) {
	return p.forChange(change).at(change.Path, bracketed).cutChange(change, match)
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

// cursor is how far the patterns have come along a path.
type cursor struct {
	patterns Patterns
	// rests holds what remains of each pattern that still fits, in each way that it does.
	rests []string
	// dotted lets an index be spelt .0 too.
	dotted bool
	atRoot bool
	hit    bool
}

// indexSpelling says whether a pattern may spell args[0] as args.0 too.
type indexSpelling int

const (
	bracketed indexSpelling = iota
	dottedToo
)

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

func (c cursor) step(s Step) cursor {
	if c.hit || len(c.patterns) == 0 {
		return c
	}
	if !s.IsItem {
		return c.beginStep().read(document.Printable(s.Key))
	}
	var own []string
	if c.atRoot {
		for _, pattern := range c.patterns {
			own = append(own, "."+pattern)
		}
		c = c.beginStep().read("$")
	}
	index := strconv.Itoa(s.Index())
	next := c.read(s.bracket())
	others := []cursor{c.read("[" + index + "]"), {rests: own}}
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

// beginStep passes the dot between two steps, which no * matches.
func (c cursor) beginStep() cursor {
	var rests []string
	for _, rest := range c.rests {
		if c.atRoot && !strings.HasPrefix(rest, "*.") {
			rests = append(rests, rest)
		} else if after, ok := strings.CutPrefix(strings.TrimLeft(rest, "*"), "."); ok && !c.atRoot {
			rests = appendNew(rests, after)
		}
	}
	for _, pattern := range c.patterns {
		if after, ok := strings.CutPrefix(pattern, "*."); ok {
			rests = appendNew(rests, after)
		}
	}
	c.rests, c.atRoot = rests, false
	return c
}

// read passes text that lies within one step.
func (c cursor) read(text string) cursor {
	for i := 0; i < len(text) && len(c.rests) > 0; i++ {
		var rests []string
		for _, rest := range c.rests {
			literal := strings.TrimLeft(rest, "*")
			if literal != rest {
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

// cut returns value itself if nothing in it is selected.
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
		if value = value.WithFields(fields); value.IsZero() {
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

func present(items []*document.Node) []*document.Node {
	return slices.DeleteFunc(items, func(item *document.Node) bool { return item == nil })
}
