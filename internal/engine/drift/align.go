package drift

import (
	"bytes"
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

// aligner rewrites a running object so that a plain diff with its manifest shows only drift.
//
// It walks the state. Each method returns the state's own node where nothing
// has drifted, so callers compare pointers. Otherwise it returns what is running,
// cut to the fields that the manifest sets, or nil if the value was removed.
//
// The parameter atomic says that the walk is inside a value which an apply
// replaces whole, such as a selector. An added field is drift there too.
type aligner struct {
	root object.Object
	// inferred says that no accepted form is on record, so that what the server did must be inferred from the schema.
	inferred bool
}

// nodes is the value at one path in each of the three trees. It is nil in a tree that lacks it.
type nodes struct {
	state, accepted, running *document.Node
}

func (v nodes) field(key string) nodes {
	return nodes{v.state.Get(key), v.accepted.Get(key), v.running.Get(key)}
}

// value aligns a value that the manifest sets.
func (a aligner) value(path diff.Path, v nodes, t *schema.Type, atomic bool) *document.Node {
	switch {
	case sameScalar(v.state, v.running, t):
		return v.state
	case v.running == nil:
		return a.absent(path, v, t, atomic)
	case v.state.Kind == document.Map && v.running.Kind == document.Map:
		return a.fields(path, v, t, atomic || t.Atomic())
	case v.state.Kind == document.List && v.running.Kind == document.List:
		if atomic || manifest.Whole(v.state, t) {
			return a.atomicItems(path, v, t)
		}
		return a.keyedItems(path, v, t)
	case document.Equal(v.accepted, v.running):
		return v.state // The server changed it when it was applied, and nobody has since.
	}
	return v.running
}

// absent aligns a value that the manifest sets and the running object lacks.
func (a aligner) absent(path diff.Path, v nodes, t *schema.Type, atomic bool) *document.Node {
	if !a.inferred && v.accepted == nil {
		return v.state // The server dropped it when it was applied.
	}
	// The server does not store a zero such as hostNetwork: false.
	droppedIfZero := a.inferred && t.DropsZero()
	if droppedIfZero && v.state.IsZero() {
		return v.state
	}
	// The server drops a map or a list with its last entry. Report the entries as removed, and not the whole.
	isKeyedMap := t.Kind() == schema.Map && !t.Atomic()
	if len(v.state.Fields) > 0 && isKeyedMap {
		return a.fields(path, v, t, atomic)
	}
	isKeyedList := !atomic && !manifest.Whole(v.state, t)
	if len(v.state.Items) > 0 && isKeyedList {
		return a.keyedItems(path, v, t)
	}
	// Nor does it store a struct that has only such zeros.
	if droppedIfZero && v.state.Is(document.Map) {
		if a.fields(path, v, t, atomic) == v.state {
			return v.state
		}
	}
	return nil
}

// fields aligns a map or a struct.
func (a aligner) fields(path diff.Path, v nodes, t *schema.Type, atomic bool) *document.Node {
	var changed []document.Field
	for _, f := range v.state.Fields {
		if value := a.field(append(path, diff.Field(f.Key)), v, t, atomic); value != f.Value {
			changed = append(changed, document.Field{Key: f.Key, Value: value})
		}
	}
	if atomic {
		for _, f := range v.running.Entries() {
			if v.state.Get(f.Key) == nil && !a.addedByServer(append(path, diff.Field(f.Key)), v, t) {
				changed = append(changed, f)
			}
		}
	}
	if changed == nil {
		return v.state
	}
	return v.state.WithFields(slices.Concat(v.state.Fields, changed))
}

// field aligns the field at path. It takes the parent, since a default can depend on the field's siblings.
func (a aligner) field(path diff.Path, parent nodes, parentType *schema.Type, atomic bool) *document.Node {
	key := path.Last().Key
	v := parent.field(key)
	t := parentType.Field(key)
	if atomic {
		v.running = withoutDefaultEntries(parent, parentType, key)
	}
	switch {
	case manifest.LeftToCluster(key, v.state, t):
		return v.state

	// Null sets nothing, so whatever runs there is an addition, and that counts only inside an atomic value.
	case v.state.Is(document.Null) && !v.accepted.Is(document.Null):
		if !atomic || v.running == nil {
			return v.state
		}
		if isStoredNull(v.running, parentType) || a.addedByServer(path, parent, parentType) {
			return v.state
		}
		return v.running

	// The server discards a field that its schema lacks, or that a sibling rules out.
	case v.running == nil && a.inferred:
		if parentType.Prunes(key) || excludedBySibling(parent, parentType, key) {
			return v.state
		}

	// The server takes an empty value, such as imagePullPolicy: "", for an unset one, and fills in its default.
	case v.running != nil && v.state.IsZero():
		if a.mayBeDefaulted(v, t) && isDefault(parent, parentType, key, v.running) {
			return v.state
		}
	}
	return a.value(path, v, t, atomic)
}

// isStoredNull reports whether a value is what the server stores for null in a map of strings or quantities: "" or "0".
func isStoredNull(running *document.Node, parentType *schema.Type) bool {
	if parentType.Kind() != schema.Map || !running.IsScalar() {
		return false
	}
	return running.IsZero() || running.Text == "0"
}

// excludedBySibling reports whether another field rules this one out, as type: ExternalName does a Service's clusterIP.
func excludedBySibling(parent nodes, parentType *schema.Type, key string) bool {
	siblings := document.NewMap(slices.Concat(parent.running.Entries(), parent.state.Entries())...)
	return slices.Contains(parentType.Excluded(siblings), key)
}

// mayBeDefaulted reports whether the server puts a value of its own in place of the manifest's empty one.
func (a aligner) mayBeDefaulted(v nodes, t *schema.Type) bool {
	if !t.DropsZero() {
		return false
	}
	if a.inferred {
		return true
	}
	// The accepted form shows whether it did. A false that became true was a webhook's doing, and no default.
	if !v.accepted.IsScalar() || v.state.Is(document.Bool) {
		return false
	}
	return !sameScalar(v.state, v.accepted, t)
}

// addedByServer reports whether a field that the manifest lacks is a default, or is as admission left it.
func (a aligner) addedByServer(path diff.Path, parent nodes, parentType *schema.Type) bool {
	key := path.Last().Key
	v := parent.field(key)
	// A controller injects a caBundle, and renews it.
	if key == "caBundle" || isDefault(parent, parentType, key, v.running) {
		return true
	}
	return v.accepted != nil && a.unchanged(path, v.accepted, v.running, parentType.Field(key))
}

// unchanged reports whether a value that admission added still runs as it was accepted.
func (a aligner) unchanged(path diff.Path, accepted, running *document.Node, t *schema.Type) bool {
	return a.value(path, nodes{accepted, accepted, running}, t, true) == accepted
}

// sameScalar reports whether running is the server's spelling of the scalar written.
func sameScalar(written, running *document.Node, t *schema.Type) bool {
	switch {
	case !written.IsScalar() || !running.IsScalar():
		return false
	case document.Equal(written, running):
		return true
	case t.Kind() == schema.Bytes:
		return sameBytes(written.Text, running.Text)
	case t.Kind() == schema.Quantity:
		return sameQuantity(written.Text, running.Text)
	}
	return false
}

// sameBytes compares two texts in base64, which may differ in their line breaks.
func sameBytes(written, running string) bool {
	a, errA := base64.StdEncoding.DecodeString(written)
	b, errB := base64.StdEncoding.DecodeString(running)
	if errA != nil || errB != nil {
		return false
	}
	return bytes.Equal(a, b)
}

// sameQuantity compares two amounts, such as 1000m and 1.
func sameQuantity(written, running string) bool {
	a, errA := resource.ParseQuantity(strings.TrimSpace(written))
	b, errB := resource.ParseQuantity(running)
	if errA != nil || errB != nil {
		return false
	}
	if a.Cmp(b) == 0 {
		return true
	}
	// The server rounds the amounts of resources up to a thousandth:
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/core/v1/defaults.go#L44
	a.RoundUp(resource.Milli)
	return a.Cmp(b) == 0
}
