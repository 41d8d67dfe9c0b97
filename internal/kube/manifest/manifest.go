// Package manifest reads an object with its schema in hand.
//
// A manifest can say one thing in several ways, and some of them server-side
// apply refuses or mishandles. The functions here bring it to the one form that
// hull compares and applies, and say which list items are the same item.
package manifest

import (
	"encoding/base64"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

// Stringify turns numbers and booleans into their text where the schema wants
// a string, and a mode such as 0400 into its number where it wants one.
func Stringify(o object.Object, t *schema.Type) object.Object {
	return object.Object{Node: rewrite(o.Node, t, "", func(_ string, n *document.Node, t *schema.Type) *document.Node {
		if (t.Kind() == schema.String || t.Kind() == schema.Bytes) && (n.Is(document.Number) || n.Is(document.Bool)) {
			return n.WithText(n.Text)
		}
		if number, octal := n.Octal(); octal && (t.Kind() == schema.Integer || t.Kind() == schema.Number) {
			return number
		}
		return n
	})}
}

// Normalize returns what a manifest asks for. Status and the server's own
// metadata go, and of two env entries with one name the earlier, unless it is used.
//
// A Secret's stringData becomes data: the server would fold it in without
// recording an owner, and a key dropped later would stay for ever.
func Normalize(o object.Object, t *schema.Type) object.Object {
	if !o.Exists() {
		return o
	}
	metadata := o.Get("metadata")
	for _, key := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
		metadata = metadata.With(key, nil)
	}
	if metadata != o.Get("metadata") {
		o = o.Set(metadata, "metadata")
	}
	o = o.Set(nil, "status")

	if plain := o.Get("stringData"); object.Secret.Is(o) && plain.Is(document.Map) {
		data := slices.Clone(o.Get("data").Entries())
		for _, f := range plain.Fields {
			if f.Value.Is(document.String) {
				f.Value = f.Value.WithText(base64.StdEncoding.EncodeToString([]byte(f.Value.Text)))
			}
			data = append(data, f)
		}
		o = o.Set(nil, "stringData").Set(plain.WithFields(data), "data")
	}
	return WithoutShadowed(o, t, func(_, _ *document.Node) {})
}

// WithoutShadowed drops the list items that a later one overrides: env entries
// of the same name that no $(VAR) reads, and exact repeats in a keyed list. It tells drop of each.
func WithoutShadowed(o object.Object, t *schema.Type, drop func(shadowed, later *document.Node)) object.Object {
	return object.Object{Node: rewrite(o.Node, t, "", func(key string, n *document.Node, t *schema.Type) *document.Node {
		if len(n.Items) < 2 || len(t.Keys()) == 0 {
			return n
		}
		texts, keyed := keyTexts(t, n.Items)
		if !keyed {
			return n
		}
		last := make(map[string]int, len(texts))
		for i, text := range texts {
			last[text] = i
		}
		if len(last) == len(texts) {
			return n
		}
		var kept []*document.Node
		for i, item := range n.Items {
			j := last[texts[i]]
			if j != i && (key == "env" && !isRead(item, n.Items[i+1:]) || key != "env" && document.Equal(item, n.Items[j])) {
				drop(item, n.Items[j])
			} else {
				kept = append(kept, item)
			}
		}
		return n.WithItems(kept)
	})}
}

// isRead reports whether one of the later variables reads this one before its name is set again.
func isRead(variable *document.Node, later []*document.Node) bool {
	name := variable.GetText("name")
	for _, next := range later {
		// $$ is an escaped dollar sign.
		if strings.Contains(strings.ReplaceAll(next.GetText("value"), "$$", ""), "$("+name+")") {
			return true
		}
		if next.GetText("name") == name {
			break
		}
	}
	return false
}

// ForApply leaves out of a normalized manifest what only says "not set". Sent
// along, it would erase what the cluster has filled in, or be refused.
func ForApply(o object.Object, t *schema.Type) object.Object {
	if Aggregated(o) {
		o = o.Set(nil, "rules")
	}
	// Their keys are the user's, and a pod does not start if one that it refers to is missing.
	plainData := object.Secret.Is(o) || object.ConfigMap.Is(o)
	return object.Object{Node: rewrite(o.Node, t, "", func(key string, n *document.Node, t *schema.Type) *document.Node {
		if key != "" && (n.Is(document.Null) && !t.Nullable() || !plainData && LeftToCluster(key, n, t)) {
			return nil
		}
		return n
	})}
}

// RepeatsKey reports whether a keyed list has two items with one key. The server
// stores such a list, but refuses it in a server-side apply.
func RepeatsKey(o object.Object, t *schema.Type) bool {
	repeats := false
	rewrite(o.Node, t, "", func(_ string, n *document.Node, t *schema.Type) *document.Node {
		switch {
		case repeats || len(n.Items) < 2:
		case t.IsSet():
			repeats = hasRepeats(n.Items, func(item *document.Node) string { return string(item.AppendFingerprint(nil)) })
		case len(t.Keys()) > 0:
			texts, _ := keyTexts(t, n.Items)
			repeats = hasRepeats(texts, func(text string) string { return text })
		}
		return n
	})
	return repeats
}

// HasUnknown reports whether a manifest has a field for which its schema has no place.
func HasUnknown(o object.Object, t *schema.Type) bool {
	unknown := false
	rewrite(o.Node, t, "", func(_ string, n *document.Node, t *schema.Type) *document.Node {
		unknown = unknown || slices.ContainsFunc(n.Fields, func(f document.Field) bool { return t.Prunes(f.Key) })
		return n
	})
	return unknown
}

func hasRepeats[T any](items []T, keyOf func(T) string) bool {
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		seen[keyOf(item)] = true
	}
	return len(seen) < len(items)
}

// Aggregated reports whether o is a ClusterRole whose rules a controller writes.
func Aggregated(o object.Object) bool {
	return object.ClusterRole.Is(o) && !o.Get("aggregationRule").IsZero()
}

// LeftToCluster reports whether a field is empty so that the cluster may fill it in.
func LeftToCluster(key string, value *document.Node, t *schema.Type) bool {
	if key == "caBundle" && value.Is(document.String) {
		// "Cg==", a line break, is the placeholder that older generators write.
		return value.Text == "Cg==" || strings.TrimSpace(value.Text) == ""
	}
	return t.Assigned() && value.IsZero()
}

// rewrite passes each value to visit, innermost first, and copies only what
// visit changes. A list's item has the key "", and a nil result removes a field.
func rewrite(n *document.Node, t *schema.Type, key string, visit func(string, *document.Node, *schema.Type) *document.Node) *document.Node {
	if n == nil {
		return nil
	}
	var fields []document.Field
	for i, f := range n.Fields {
		if value := rewrite(f.Value, t.Field(f.Key), f.Key, visit); value != f.Value {
			if fields == nil {
				fields = slices.Clone(n.Fields)
			}
			fields[i].Value = value
		}
	}
	var items []*document.Node
	for i, item := range n.Items {
		if value := rewrite(item, t.Item(), "", visit); value != item {
			if items == nil {
				items = slices.Clone(n.Items)
			}
			items[i] = value
		}
	}
	if fields != nil {
		n = n.WithFields(fields)
	} else if items != nil {
		n = n.WithItems(items)
	}
	return visit(key, n, t)
}
