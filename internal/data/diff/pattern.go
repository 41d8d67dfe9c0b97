package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Patterns select paths, for --ignore and --fail-on.
//
//   - A pattern matches a printed path, and all below it. It must end with a whole key: app does not match app.kubernetes.io/name.
//   - A * matches any characters within one step, and a leading *. any number of steps.
//   - A list item can be named by its key, as in [name=web], or by its index, as in [0] or .0.
//   - If the root is a list, such as the rows of a table, a pattern may also start inside an item.
//
// [Spellings] translates the paths of other tools.
type Patterns []string

// OrderSuffix ends a pattern that selects the order of a list's items, and nothing inside them.
const OrderSuffix = " (order)"

// ParsePatterns splits comma-separated lists. A comma inside brackets does not separate.
func ParsePatterns(lists ...string) (Patterns, error) {
	var patterns Patterns
	for _, list := range lists {
		inBrackets := false
		start := 0
		for i, c := range list + "," {
			if c == '[' || c == ']' {
				inBrackets = c == '['
			}
			if c != ',' || inBrackets {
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
		if inBrackets {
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

// MatchChange is like Match for a change's path, and also understands [OrderSuffix].
func (p Patterns) MatchChange(change Change) bool { return p.forChange(change).Match(change.Path) }

// forChange lets a pattern with OrderSuffix match its list, if the change is one of order.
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
	rest, anyLeft := p.Cut(change, match)
	return !anyLeft || !rest.SameValues(change)
}

// NamesMovedIndex reports whether a pattern names an index that holds another item after the Order change.
// For example, initContainers[0].image is affected when the first two containers swap places.
func (p Patterns) NamesMovedIndex(order Change) bool {
	list := p.at(order.Path, bracketed)
	for i, key := range order.Old.Items {
		if document.Equal(key, order.New.At(i)) {
			continue
		}
		index := "[" + strconv.Itoa(i) + "]"
		item := list.step(Item(Pair{Old: i, New: i}))
		followsIndex := func(rest string) bool {
			return slices.ContainsFunc(list.patterns, func(pattern string) bool { return strings.HasSuffix(pattern, index+rest) })
		}
		if item.hit || slices.ContainsFunc(item.rests, followsIndex) {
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
