package drift

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// settler rewrites a running object as its manifest would spell it. Each
// method returns the state's own node where nothing drifted, and otherwise
// what is running, cut to what the manifest has a say in.
type settler struct {
	root object.Object
	// inferred means that no accepted form is on record.
	inferred bool
}

// views is one place in the three trees.
type views struct {
	state, accepted, running *document.Node
}

func (v views) field(key string) views {
	return views{v.state.Get(key), v.accepted.Get(key), v.running.Get(key)}
}

// value settles a value that the manifest sets. Inside an atomic value,
// additions count too.
func (s settler) value(path diff.Path, v views, t *schema.Type, atomic bool) *document.Node {
	switch {
	case sameScalar(v.state, v.running, t), !s.inferred && v.running == nil && v.accepted == nil:
		return v.state
	case v.running == nil:
		return s.removed(path, v, t, atomic)
	case v.state.Kind == document.Map && v.running.Kind == document.Map:
		return s.fields(path, v, t, atomic || t.Atomic())
	case v.state.Kind == document.List && v.running.Kind == document.List:
		if atomic || manifest.Whole(v.state, t) {
			return s.atomicItems(path, v, t)
		}
		return s.keyedItems(path, v, t)
	case document.Equal(v.accepted, v.running):
		return v.state
	}
	return v.running
}

func (s settler) removed(path diff.Path, v views, t *schema.Type, atomic bool) *document.Node {
	if s.inferred && t.DropsZero() && v.state.IsZero() {
		return v.state
	}
	// The server drops a map or a list with its last entry. It is the entries that were removed.
	if len(v.state.Fields) > 0 && t.Kind() == schema.Map && !t.Atomic() {
		return s.fields(path, v, t, atomic)
	}
	if len(v.state.Items) > 0 && !atomic && !manifest.Whole(v.state, t) {
		return s.keyedItems(path, v, t)
	}
	if s.inferred && t.DropsZero() && v.state.Is(document.Map) && s.fields(path, v, t, atomic) == v.state {
		return v.state
	}
	return nil
}

func (s settler) fields(path diff.Path, v views, t *schema.Type, atomic bool) *document.Node {
	var changed []document.Field
	for _, f := range v.state.Fields {
		if value := s.field(append(path, diff.Field(f.Key)), v, t, atomic); value != f.Value {
			changed = append(changed, document.Field{Key: f.Key, Value: value})
		}
	}
	for _, f := range v.running.Entries() {
		if atomic && v.state.Get(f.Key) == nil && !s.serverAdded(append(path, diff.Field(f.Key)), v, t) {
			changed = append(changed, f)
		}
	}
	if changed == nil {
		return v.state
	}
	return v.state.WithFields(slices.Concat(v.state.Fields, changed))
}

// field settles the field at path, given its parent.
func (s settler) field(path diff.Path, parent views, parentType *schema.Type, atomic bool) *document.Node {
	key := path.Last().Key
	v := parent.field(key)
	t := parentType.Field(key)
	if atomic {
		v.running = withoutDefaultEntries(parent, parentType, key)
	}
	switch {
	case manifest.LeftToCluster(key, v.state, t):
		return v.state

	case v.state.Is(document.Null) && !v.accepted.Is(document.Null):
		// Null sets nothing. In a map of strings or quantities, the server may store it as zero.
		zero := parentType.Kind() == schema.Map && v.running.IsScalar() && (v.running.IsZero() || v.running.Text == "0")
		if !atomic || v.running == nil || zero || s.serverAdded(path, parent, parentType) {
			return v.state
		}
		return v.running

	case s.inferred && v.running == nil && parentType.Prunes(key):
		// The server discards a field that the schema lacks.
		return v.state

	case s.inferred && v.running == nil && excluded(parent, parentType, key):
		return v.state

	case v.state.IsZero() && v.running != nil && s.filledIn(v, t) && isDefault(parent, parentType, key, v.running):
		return v.state
	}
	return s.value(path, v, t, atomic)
}

// excluded reports whether a sibling rules the field out, so that the server has cleared it.
func excluded(parent views, parentType *schema.Type, key string) bool {
	chosen := document.NewMap(slices.Concat(parent.running.Entries(), parent.state.Entries())...)
	return slices.Contains(parentType.Excluded(chosen), key)
}

// filledIn reports whether the server put a value of its choice in place of an empty one.
func (s settler) filledIn(v views, t *schema.Type) bool {
	if s.inferred {
		return t.DropsZero()
	}
	return t.DropsZero() && v.accepted.IsScalar() && !v.state.Is(document.Bool) && !sameScalar(v.state, v.accepted, t)
}

// serverAdded reports whether a field that the manifest lacks is a default, or
// is as admission left it.
func (s settler) serverAdded(path diff.Path, parent views, parentType *schema.Type) bool {
	key := path.Last().Key
	v := parent.field(key)
	if key == "caBundle" || isDefault(parent, parentType, key, v.running) {
		return true
	}
	return v.accepted != nil && s.value(path, views{v.accepted, v.accepted, v.running}, parentType.Field(key), true) == v.accepted
}

// keyedItems leaves out the items that others added.
func (s settler) keyedItems(path diff.Path, v views, t *schema.Type) *document.Node {
	state := v.state.Items
	running := v.running.Elements()
	accepted := counterparts(manifest.Pairs(t, state, v.accepted.Elements()), v)
	pairs := slices.DeleteFunc(manifest.Pairs(t, state, running), func(p diff.Pair) bool { return p.Old == diff.None })
	if diff.OrderMatters(s.root.Node, path) && diff.Reordered(path.Last().Key, state, running, pairs) {
		slices.SortStableFunc(pairs, func(a, b diff.Pair) int { return cmp.Compare(a.New, b.New) })
	}

	var items []*document.Node
	for _, pair := range pairs {
		item := views{state[pair.Old], accepted[pair.Old], v.running.At(pair.New)}
		if settled := s.value(append(path, diff.Item(pair)), item, t.Item(), false); settled != nil {
			items = append(items, withEditedKey(settled, item, t))
		}
	}
	return withItems(v.state, items)
}

// counterparts returns the accepted item for each item of the state.
func counterparts(pairs []diff.Pair, v views) []*document.Node {
	accepted := make([]*document.Node, len(v.state.Items))
	for _, pair := range pairs {
		if pair.Old != diff.None {
			accepted[pair.Old] = v.accepted.At(pair.New)
		}
	}
	return accepted
}

func (s settler) atomicItems(path diff.Path, v views, t *schema.Type) *document.Node {
	if document.Equal(v.accepted, v.running) {
		return v.state
	}
	path = append(path, diff.Item(diff.Pair{}))
	state := v.state.Items

	// Admission may have added items. They are no drift while they stay as they were.
	inference := settler{root: s.root, inferred: true}
	admitted := lineUp(len(state), len(v.accepted.Elements()), func(i, j int) bool {
		return inference.value(path, views{state: state[i], running: v.accepted.Items[j]}, t.Item(), true) == state[i]
	})
	accepted := counterparts(admitted, v)
	running := slices.Clone(v.running.Items)
	for _, pair := range admitted {
		if extra := v.accepted.At(pair.New); pair.Old == diff.None {
			running = deleteFirst(running, func(item *document.Node) bool {
				return s.value(path, views{extra, extra, item}, t.Item(), true) == extra
			})
		}
	}
	if s.inferred && object.Pod.Is(s.root) && path[:len(path)-1].Is("spec", "tolerations") {
		running = withoutDefaultTolerations(state, running)
	}

	settle := func(i, j int) *document.Node {
		return s.value(path, views{state[i], accepted[i], running[j]}, t.Item(), true)
	}
	var items []*document.Node
	for _, pair := range lineUp(len(state), len(running), func(i, j int) bool { return settle(i, j) == state[i] }) {
		switch {
		case pair.Old == diff.None:
			items = append(items, running[pair.New])
		case pair.New != diff.None:
			items = append(items, settle(pair.Old, pair.New))
		}
	}
	return withItems(v.state, items)
}

// lineUp pairs two lists whose items can only be compared one against another.
func lineUp(oldLen, newLen int, same func(i, j int) bool) []diff.Pair {
	// Looking further for an item's match would make a rewritten list cost its square.
	const lookahead = 64
	var anchors []diff.Pair
	for i, next := 0, 0; i < oldLen && oldLen != newLen; i++ {
		for j := next; j < min(newLen, next+lookahead); j++ {
			if same(i, j) {
				anchors = append(anchors, diff.Pair{Old: i, New: j})
				next = j + 1
				break
			}
		}
	}
	return diff.FillGaps(anchors, oldLen, newLen)
}

// withoutDefaultTolerations undoes the DefaultTolerationSeconds admission plugin.
func withoutDefaultTolerations(state, running []*document.Node) []*document.Node {
	for _, taint := range []string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"} {
		tolerates := func(item *document.Node) bool {
			return item.GetText("key") == taint && item.GetText("effect") == "NoExecute"
		}
		if !slices.ContainsFunc(state, tolerates) {
			running = deleteFirst(running, tolerates)
		}
	}
	return running
}

func deleteFirst(items []*document.Node, matches func(*document.Node) bool) []*document.Node {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return slices.Delete(items, i, i+1)
	}
	return items
}

func withItems(list *document.Node, items []*document.Node) *document.Node {
	if slices.Equal(list.Items, items) {
		return list
	}
	return list.WithItems(items)
}

// sameScalar reports whether running is the server's spelling of the scalar written.
func sameScalar(written, running *document.Node, t *schema.Type) bool {
	switch {
	case !written.IsScalar() || !running.IsScalar():
		return false
	case document.Equal(written, running):
		return true
	case t.Kind() == schema.Bytes:
		a, errA := base64.StdEncoding.DecodeString(written.Text)
		b, errB := base64.StdEncoding.DecodeString(running.Text)
		return errA == nil && errB == nil && bytes.Equal(a, b)
	case t.Kind() == schema.Quantity:
		a, errA := resource.ParseQuantity(strings.TrimSpace(written.Text))
		b, errB := resource.ParseQuantity(running.Text)
		if errA != nil || errB != nil {
			return false
		}
		// The server rounds resource amounts up to a thousandth.
		exact := a.Cmp(b) == 0
		a.RoundUp(resource.Milli)
		return exact || a.Cmp(b) == 0
	}
	return false
}
