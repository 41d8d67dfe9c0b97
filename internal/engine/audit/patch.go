package audit

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// patch is the JSON of a request's body, with a hash in place of each value, since any may be a secret.
// It is empty if the body was not logged, or does not tell which fields the request changed.
type patch string

var seed = maphash.MakeSeed()

func hashOf(text string) string { return strconv.FormatUint(maphash.String(seed, text), 36) }

// Digest returns what a log keeps in place of a value.
func Digest(value *document.Node) string {
	return hashOf(hashValues(cmp.Or(value, document.NewNull())).String())
}

func patchOf(body *document.Node) patch {
	const largest = 4 << 10
	var hashed *document.Node
	switch {
	case body.Is(document.List):
		hashed = hashOperations(body)
	case body.Is(document.Map) && body.Get("kind") == nil: // A server-side apply has a kind, and lists unchanged fields too.
		hashed = hashValues(body.With("@type", nil)) // GKE adds that.
	}
	if hashed.IsZero() {
		return ""
	}
	if text := hashed.JSON(); len(text) <= largest {
		return patch(text)
	}
	return ""
}

func hashValues(n *document.Node) *document.Node {
	return n.MapScalars(func(scalar *document.Node) *document.Node {
		if scalar.Is(document.Null) {
			return scalar
		}
		return document.NewString(hashOf(scalar.Text))
	})
}

// hashOperations is for a JSON patch. It returns nil if an operation has a second path.
func hashOperations(body *document.Node) *document.Node {
	var operations []*document.Node
	for _, operation := range body.Items {
		switch operation.GetText("op") {
		case "test":
		case "add", "replace", "remove":
			digest := document.NewString(Digest(operation.Get("value")))
			operations = append(operations, document.NewMap().With("path", operation.Get("path")).With("value", digest))
		default:
			return nil
		}
	}
	return document.NewList(operations...)
}

func (p patch) parse() *document.Node { return parseBody([]byte(p)) }

// effect is what a write did to one field.
type effect struct {
	kind effectKind
	// value is the Digest of what it set, if it set the field. It is empty if that is not known.
	value string
}

type effectKind int

const (
	mayChange effectKind = iota
	leavesAlone
	sets
)

// effectOn says what the patch did to a clue's field.
func (p patch) effectOn(c Clue) effect {
	body := p.parse()
	switch {
	case body == nil:
		return effect{kind: mayChange}
	case body.Is(document.List):
		return effectOfOperations(body.Items, c.Field, c.Value)
	}
	// The server moves a Secret's stringData into data.
	if plain := body.Get("stringData"); plain.Is(document.Map) {
		body = body.With("data", document.NewMap(slices.Concat(body.Get("data").Entries(), plain.Fields)...))
	}
	return effectOfMerge(body, c.Field, c.Change == FieldRemoved)
}

// effectOfMerge follows a field into a merge patch. The log does not say whether that is a strategic one,
// which merges lists, or a plain one, which replaces them. kubectl's strategic patches have a directive beside each list.
func effectOfMerge(n *document.Node, field fieldpath.Path, removed bool) effect {
	replaces := false
	for i, step := range field {
		if isRemoval(n) {
			break
		}
		var next *document.Node
		switch {
		case step.FieldName != nil:
			next = n.Get(*step.FieldName)
			if n.Get("$deleteFromPrimitiveList/"+*step.FieldName) != nil {
				return effect{kind: mayChange}
			}
			isMerged := n.Get("$setElementOrder/"+*step.FieldName) != nil
			if isLast := i == len(field)-1; isLast && isMerged {
				return effect{kind: mayChange} // It may have moved the items.
			}
			replacesList := next.Is(document.List) && !isMerged
			if replacesList || cmp.Or(n.Get("$patch"), n.Get("$retainKeys")) != nil {
				replaces = true
			}
		case step.Key != nil:
			next = itemWith(n, *step.Key)
		default:
			return effect{kind: mayChange}
		}
		if next == nil {
			if replaces && removed {
				return effect{kind: mayChange}
			}
			return effect{kind: leavesAlone}
		}
		n = next
	}
	if removed && !isRemoval(n) {
		return effect{kind: mayChange}
	}
	return effect{sets, hashOf(n.String())}
}

func isRemoval(n *document.Node) bool {
	return n.Is(document.Null) || n.GetText("$patch") == hashOf("delete")
}

// itemWith returns the item that has a key. A patch may leave out a part of the key, as a port does its protocol.
func itemWith(list *document.Node, key value.FieldList) *document.Node {
	for _, item := range list.Elements() {
		same, different := 0, 0
		for _, part := range key {
			want, _ := document.FromNative(part.Value.Unstructured())
			switch got := item.Get(part.Name); {
			case got == nil || want == nil:
			case got.Text == hashOf(want.Text):
				same++
			default:
				different++
			}
		}
		if same > 0 && different == 0 {
			return item
		}
	}
	return nil
}

// effectOfOperations is for a JSON patch. That names a list's item by its index then, which may be any item now.
// So there it is known to have set the field only if it set the value that runs.
func effectOfOperations(operations []*document.Node, field fieldpath.Path, running string) effect {
	result := effect{kind: leavesAlone}
	for _, operation := range operations {
		keys := diff.KeysOfPointer(operation.GetText("path"))
		touches, hasIndex := true, false
		for i, step := range field[:min(len(field), len(keys))] {
			switch {
			case step.FieldName == nil:
				hasIndex = true
			case i == 0 && keys[0] == "stringData":
				touches = *step.FieldName == "data"
			case *step.FieldName != keys[i]:
				touches = false
			}
		}
		switch digest := operation.GetText("value"); {
		case !touches:
		case len(keys) != len(field):
			result = effect{kind: mayChange}
		case !hasIndex, digest == running:
			result = effect{sets, digest}
		default:
			result = effect{mayChange, digest}
		}
	}
	return result
}

// Fields returns the paths that the request named, as far as the log tells. They have no values, and so no list's keys.
func (w Write) Fields() (paths []string) {
	if w.Subresource == Scale {
		return []string{"spec.replicas"}
	}
	body := w.patch.parse()
	for _, operation := range body.Elements() {
		paths = append(paths, strings.Join(diff.KeysOfPointer(operation.GetText("path")), "."))
	}
	if body.Is(document.Map) {
		paths = leavesOf(body, "")
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// leavesOf returns the paths of a merge patch's values. It leaves out directives, and the name that says which item is meant.
func leavesOf(n *document.Node, path string) (paths []string) {
	for _, f := range n.Entries() {
		if !strings.HasPrefix(f.Key, "$") {
			paths = append(paths, leavesOf(f.Value, strings.TrimPrefix(path+"."+f.Key, "."))...)
		}
	}
	for _, item := range n.Elements() {
		if item.Is(document.Map) {
			paths = append(paths, leavesOf(item.With("name", nil), path)...)
		}
	}
	if len(paths) == 0 && path != "" {
		return []string{path}
	}
	return paths
}
