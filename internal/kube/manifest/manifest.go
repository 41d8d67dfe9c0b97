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
		switch t.Kind() {
		case schema.String, schema.Bytes:
			if n.Is(document.Number) || n.Is(document.Bool) {
				return n.WithText(n.Text)
			}
		case schema.Integer, schema.Number:
			if number, octal := n.Octal(); octal {
				return number
			}
		}
		return n
	})}
}

// Normalize returns what a manifest asks for. It removes the status, the server's own
// metadata and shadowed list items, and it turns a Secret's stringData into data.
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

	if object.Secret.Is(o) {
		o = withoutStringData(o)
	}
	return WithoutShadowed(o, t, func(_, _ *document.Node) {})
}

// withoutStringData moves a Secret's stringData into data. The server would do so without
// recording an owner for those keys, and one that a later manifest drops would stay for ever:
// https://github.com/kubernetes/kubernetes/issues/108008
func withoutStringData(secret object.Object) object.Object {
	plain := secret.Get("stringData")
	if !plain.Is(document.Map) {
		return secret
	}
	data := slices.Clone(secret.Get("data").Entries())
	for _, f := range plain.Fields {
		if f.Value.Is(document.String) {
			f.Value = f.Value.WithText(base64.StdEncoding.EncodeToString([]byte(f.Value.Text)))
		}
		data = append(data, f)
	}
	return secret.Set(nil, "stringData").Set(plain.WithFields(data), "data")
}

// WithoutShadowed drops the list items that a later one overrides: env entries
// of the same name that no $(VAR) reads, and exact repeats in a keyed list. It calls drop for each.
// They have no effect, and a server-side apply would refuse them; see [RepeatsKey].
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
			if j != i && isShadowed(key, n.Items, i, j) {
				drop(item, n.Items[j])
			} else {
				kept = append(kept, item)
			}
		}
		return n.WithItems(kept)
	})}
}

// isShadowed reports whether item i of a list has no effect, given that the later item j has the same key.
func isShadowed(listName string, items []*document.Node, i, j int) bool {
	if listName == "env" {
		return !isRead(items[i], items[i+1:])
	}
	return document.Equal(items[i], items[j])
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

// ForApply leaves out of a normalized manifest what only says "not set", such as clusterIP: "".
// In an apply, such a field would erase what the cluster has filled in, or be refused.
func ForApply(o object.Object, t *schema.Type) object.Object {
	if Aggregated(o) {
		o = o.Set(nil, "rules")
	}
	// An empty caBundle in a Secret or a ConfigMap is the user's own key, and a pod that refers to it needs it there.
	plainData := object.Secret.Is(o) || object.ConfigMap.Is(o)
	return object.Object{Node: rewrite(o.Node, t, "", func(key string, n *document.Node, t *schema.Type) *document.Node {
		switch {
		case key == "": // The object itself, and the items of lists, always stay.
		case n.Is(document.Null) && !t.Nullable():
			return nil
		case !plainData && LeftToCluster(key, n, t):
			return nil
		}
		return n
	})}
}

// RepeatsKey reports whether a keyed list has two items with one key. The server
// stores such a list, but refuses it in a server-side apply:
// https://github.com/kubernetes/kubernetes/issues/113482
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

// visitor returns what takes the place of a value. A list's item has the key "", and a nil result removes a field.
type visitor func(key string, n *document.Node, t *schema.Type) *document.Node

// rewrite passes each value to visit, innermost first, and copies only what visit changes.
func rewrite(n *document.Node, t *schema.Type, key string, visit visitor) *document.Node {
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
