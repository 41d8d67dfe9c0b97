package compare

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// locator finds the places that a report's changes name.
type locator struct {
	// keyed indexes each list once, so that many changes to a long one stay cheap.
	keyed map[listKey]map[string]int
	// singles are the maps that a change took for a list of one, as an XML element may be, by the length of their paths.
	singles map[int][]diff.Path
}

type listKey struct {
	list   *document.Node
	fields string
}

// withLists returns root with those maps wrapped, the outer ones first.
func (l *locator) withLists(root *document.Node) *document.Node {
	for _, depth := range slices.Sorted(maps.Keys(l.singles)) {
		var wraps []diff.Change
		for _, path := range l.singles[depth] {
			wraps = append(wraps, diff.Change{Type: diff.Modified, Path: path, New: document.NewList(path.InOld(root))})
		}
		root = diff.Patch(root, wraps)
	}
	return root
}

func (l *locator) change(root, reported *document.Node) (diff.Change, error) {
	c := diff.Change{Type: diff.Type(reported.GetText("type")), Old: reported.Get("old"), Order: reported.Get("order").IsTrue()}
	if c.Type != diff.Removed {
		c.New = cmp.Or(reported.Get("new"), document.NewNull())
	}
	segments := reported.Get("segments").Elements()
	if !reported.Get("segments").Is(document.List) {
		if reported.GetText("path") == "" {
			return c, errNoPlace
		}
		segments = l.segments(root, reported.GetText("path"))
	}

	value := root
	for i, segment := range segments {
		adds := c.Type == diff.Added && i == len(segments)-1
		if value == nil && i > 0 || value.IsScalar() {
			return c, errNoPlace
		}
		if !segment.Is(document.String) && value.Is(document.Map) && i > 0 {
			l.singles[i] = append(l.singles[i], slices.Clone(c.Path))
			value = document.NewList(value)
		}
		if value != nil && value.Is(document.Map) != segment.Is(document.String) {
			return c, errNoPlace
		}
		step := l.step(value, segment)
		if adds && segment.Is(document.Map) && step.Old != diff.None {
			return c, errOtherValue
		}
		if adds && step.IsItem {
			step.Pair = added(segment, reported)
			if moved := reported.Get("moved"); moved != nil {
				if c.Move = (&diff.Change{Old: moved.Get("old"), New: moved.Get("new")}); !canMove(value, *c.Move) {
					return c, errNoPlace
				}
			}
		}
		if step.New < 0 {
			return c, errNoPlace
		}
		c.Path = append(c.Path, step)
		value = diff.Path{step}.InOld(value)
	}
	if c.Order && !canMove(value, c) {
		return c, errOtherValue
	}
	if len(segments) == 0 {
		c.New = cmp.Or(c.New, document.NewNull())
	}
	switch {
	case c.Order:
	case value == nil && c.Type != diff.Added && len(segments) > 0:
		return c, errNoPlace
	case c.Type == diff.Added && value != nil && !sameData(value, c.New):
		return c, errOtherValue
	case c.Type != diff.Added && c.Old != nil && !sameData(cmp.Or(value, document.NewNull()), c.Old):
		return c, errOtherValue
	}
	return c, nil
}

var (
	errNoPlace    = errors.New("there is no such place in the file")
	errOtherValue = errors.New("the file does not have the old value that the report names")
)

// sameData allows for what CSV and XML leave open until two files are compared:
// whether a cell is a number, and an element one of a list.
func sameData(a, b *document.Node) bool {
	switch {
	case a == nil || b == nil:
		return false
	case a.IsScalar() && b.IsScalar():
		return document.Equal(a, b) || a.Text == b.Text && (a.Is(document.Number) || b.Is(document.Number))
	case a.Is(document.Map) && len(b.Items) == 1:
		return sameData(a, b.Items[0])
	}
	return a.Kind == b.Kind && slices.EqualFunc(a.Items, b.Items, sameData) &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y document.Field) bool { return x.Key == y.Key && sameData(x.Value, y.Value) })
}

// step has the index None for an item that is not there.
func (l *locator) step(parent, segment *document.Node) diff.Step {
	index := diff.None
	switch number, whole := segment.Int(); {
	case segment.Is(document.String):
		return diff.Field(segment.Text)
	case whole:
		index = int(number)
	case len(segment.Fields) > 0:
		if i, found := l.index(parent, segment)[diff.IDText(segment.Fields)]; found {
			index = i
		}
	}
	return diff.Item(diff.Pair{Old: index, New: index})
}

func (l *locator) index(list, segment *document.Node) map[string]int {
	var fields []string
	for _, f := range segment.Fields {
		fields = append(fields, f.Key)
	}
	key := listKey{list, strings.Join(fields, ",")}
	if l.keyed[key] == nil {
		l.keyed[key] = map[string]int{}
		for i, item := range slices.Backward(list.Elements()) {
			if id := keyOf(fields...).Of(item); id != nil {
				l.keyed[key][diff.IDText(id)] = i
			}
		}
	}
	return l.keyed[key]
}

// added places a new item at its own index or, with none, at the end.
func added(segment, reported *document.Node) diff.Pair {
	index, given := segment.Int()
	if !given {
		index, given = reported.Get("index").Int()
	}
	if !given {
		index = math.MaxInt32
	}
	return diff.Pair{Old: diff.None, New: int(index)}
}

// canMove reports whether some field of a list's items has the move's old keys, in their order.
func canMove(list *document.Node, move diff.Change) bool {
	return move.New.Is(document.List) && slices.ContainsFunc(list.At(0).Entries(), func(f document.Field) bool {
		return slices.EqualFunc(list.Items, move.Old.Elements(), func(item, key *document.Node) bool {
			return diff.IDText(keyOf(f.Key).Of(item)) == diff.IDText([]document.Field{{Value: key}})
		})
	})
}

// segments reads a printed path. A key may hold dots, so the longest that
// exists is taken, and what fits none is one new key.
func (l *locator) segments(value *document.Node, path string) []*document.Node {
	if (path == "$" || strings.HasPrefix(path, "$[")) && value.Get("$") == nil {
		path = path[1:]
	}
	var segments []*document.Node
	for path != "" {
		segment, rest := longestKey(value, path)
		if end := closingBracket(path); path[0] == '[' && end > 0 && value.Get(segment.Text) == nil {
			segment = bracketSegment(path[1:end])
			rest = path[end+1:]
			if value.Is(document.Map) {
				value = document.NewList(value)
			}
		}
		segments = append(segments, segment)
		path = strings.TrimPrefix(rest, ".")
		value = diff.Path{l.step(value, segment)}.InOld(value)
	}
	return segments
}

func longestKey(value *document.Node, path string) (key *document.Node, rest string) {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if child := value.Get(path[:end]); child != nil && (end == len(path) || !child.IsScalar()) {
			return document.NewString(path[:end]), path[end:]
		}
	}
	// A new key holds no bracket of ours: what follows one needs a list that is there.
	if end := strings.IndexByte(path, '['); end > 0 {
		return document.NewString(path[:end]), path[end:]
	}
	return document.NewString(path), ""
}

func closingBracket(path string) int {
	for i := range len(path) {
		if path[i] == ']' && (i+1 == len(path) || path[i+1] == '.' || path[i+1] == '[') {
			return i
		}
	}
	return -1
}

// bracketSegment reads 2, name=api or port=53,protocol=UDP.
func bracketSegment(inside string) *document.Node {
	if index, err := strconv.Atoi(inside); err == nil {
		return document.NewInt(int64(index))
	}
	var fields []document.Field
	for part := range strings.SplitSeq(inside, ",") {
		if key, text, found := strings.Cut(part, "="); found || fields == nil {
			fields = append(fields, document.Field{Key: key, Value: document.NewString(text)})
		} else { // The comma was the value's own.
			last := &fields[len(fields)-1]
			last.Value = document.NewString(last.Value.Text + "," + part)
		}
	}
	return document.NewMap(fields...)
}
