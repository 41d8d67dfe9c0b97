package compare

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// locator turns the changes of a JSON report back into [diff.Change] values for one document.
// It checks that each still fits that document.
type locator struct {
	// keyed has the index of each item by its key. It is built once for each list, so many changes to a long one stay cheap.
	keyed map[listKey]map[string]int
	// singles are the paths, by their length, of maps that a change treats as a list of one item.
	// That happens with XML, where a lone element does not show that it belongs to a list.
	singles map[int][]diff.Path
}

type listKey struct {
	list   *document.Node
	fields string
}

// withLists returns root with each of the singles wrapped in a list, the outer ones first.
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

// change reads one reported change, and resolves its path in root.
func (l *locator) change(root, reported *document.Node) (diff.Change, error) {
	c := diff.Change{Type: diff.Type(reported.GetText("type")), Old: reported.Get("old"), Order: reported.Get("order").IsTrue()}
	if c.Type != diff.Removed {
		c.New = cmp.Or(reported.Get("new"), document.NewNull())
	}
	segments := reported.Get("segments").Elements()
	if !reported.Get("segments").Is(document.List) { // A report that was written by hand may have only the printed path.
		if reported.GetText("path") == "" {
			return c, errNoPlace
		}
		segments = l.segments(root, reported.GetText("path"))
	}

	value := root
	for i, segment := range segments {
		parent, err := l.parentFor(segment, value, c.Path)
		if err != nil {
			return c, err
		}
		step := l.step(parent, segment)
		addsItem := c.Type == diff.Added && step.IsItem
		if addsItem && i == len(segments)-1 {
			keyIsTaken := segment.Is(document.Map) && step.Old != diff.None
			if keyIsTaken {
				return c, errOtherValue
			}
			step.Pair = added(segment, reported)
			c.Move = moveOf(reported)
			if c.Move != nil && !canMove(parent, *c.Move) {
				return c, errNoPlace
			}
		}
		if step.New < 0 {
			return c, errNoPlace
		}
		c.Path = append(c.Path, step)
		value = diff.Path{step}.InOld(parent)
	}
	if len(segments) == 0 { // The root cannot be removed, so it becomes null.
		c.New = cmp.Or(c.New, document.NewNull())
	}
	return c, checkCurrent(c, value)
}

// parentFor checks that segment can lead into value, which is at path. It returns value, or a list of
// it if the segment names an item and value is a map. Only the root may be absent, in a new document.
func (l *locator) parentFor(segment, value *document.Node, path diff.Path) (*document.Node, error) {
	atRoot := len(path) == 0
	isKey, isMap := segment.Is(document.String), value.Is(document.Map)
	switch {
	case value == nil && atRoot:
		return nil, nil
	case value == nil || value.IsScalar():
		return nil, errNoPlace
	case isKey == isMap:
		return value, nil
	case isMap && !atRoot:
		l.singles[len(path)] = append(l.singles[len(path)], slices.Clone(path))
		return document.NewList(value), nil
	}
	return nil, errNoPlace
}

// moveOf reads [diff.Change.Move] from a reported change.
func moveOf(reported *document.Node) *diff.Change {
	moved := reported.Get("moved")
	if moved == nil {
		return nil
	}
	return &diff.Change{Old: moved.Get("old"), New: moved.Get("new")}
}

// checkCurrent checks that the value which is now at the change's path is the one that the change expects.
func checkCurrent(c diff.Change, current *document.Node) error {
	var fits bool
	switch {
	case c.Order:
		fits = canMove(current, c)
	case c.Type == diff.Added:
		fits = current == nil || sameData(current, c.New)
	case current == nil && len(c.Path) > 0:
		return errNoPlace
	default:
		fits = c.Old == nil || sameData(cmp.Or(current, document.NewNull()), c.Old)
	}
	if !fits {
		return errOtherValue
	}
	return nil
}

var (
	errNoPlace    = errors.New("there is no such place in the file")
	errOtherValue = errors.New("the file does not have the old value that the report names")
)

// sameData is a looser [document.Equal] for a value a of the file and b of the report. A CSV or XML file on its own does not say
// whether a cell is a number, or whether an element belongs to a list, so the report may have read it differently.
func sameData(a, b *document.Node) bool {
	switch {
	case a == nil || b == nil:
		return false
	case a.IsScalar() && b.IsScalar():
		oneIsNumber := a.Is(document.Number) || b.Is(document.Number)
		sameCell := oneIsNumber && a.Text == b.Text
		return sameCell || document.Equal(a, b)
	case a.Is(document.Map) && len(b.Items) == 1:
		return sameData(a, b.Items[0])
	case a.Kind != b.Kind:
		return false
	}
	sameField := func(x, y document.Field) bool { return x.Key == y.Key && sameData(x.Value, y.Value) }
	return slices.EqualFunc(a.Items, b.Items, sameData) && slices.EqualFunc(a.Fields, b.Fields, sameField)
}

// step resolves a segment, which is a key, an index or an item's key fields. A key that no item has gives the index None.
func (l *locator) step(parent, segment *document.Node) diff.Step {
	index := diff.None
	number, whole := segment.Int()
	switch {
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

// index returns the list's indexes by the key fields of segment. Of items with the same key, the first wins.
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

// added returns the place of a new item: the index that the report gives, or else the end of the list.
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

// canMove reports whether the list still has the order that a move starts from. The report does not name the key, so each field is tried.
func canMove(list *document.Node, move diff.Change) bool {
	return move.New.Is(document.List) && slices.ContainsFunc(list.At(0).Entries(), func(f document.Field) bool {
		return slices.EqualFunc(list.Items, move.Old.Elements(), func(item, key *document.Node) bool {
			return diff.IDText(keyOf(f.Key).Of(item)) == diff.IDText([]document.Field{{Value: key}})
		})
	})
}
