package compare

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// Fields name the key of list items.
type Fields []string

// Add appends the fields of a comma-separated list.
func (f *Fields) Add(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if name != "" && !slices.Contains(*f, name) {
			*f = append(*f, name)
		}
	}
	return nil
}

// in returns the fields that at least one of the items has.
func (f Fields) in(items []*document.Node) Fields {
	return slices.DeleteFunc(slices.Clone(f), func(name string) bool {
		return !slices.ContainsFunc(items, func(item *document.Node) bool { return diff.KeyField(item, name).IsScalar() })
	})
}

// pairer is the [diff.Matcher] for one pair of documents. It collects warnings while it pairs their lists.
type pairer struct {
	Options
	kubernetes bool
	paths      selection
	warnings   []error
}

// warn records a warning once, and only the first few, since a table may give the same cause in every row.
func (p *pairer) warn(format string, args ...any) {
	const most = 10
	warning := fmt.Errorf(format, args...)
	if len(p.warnings) < most && !slices.ContainsFunc(p.warnings, func(old error) bool { return old.Error() == warning.Error() }) {
		p.warnings = append(p.warnings, warning)
	}
}

// pair uses the first rule that fits the list: --key, a key that Kubernetes has for lists
// of that name, the field name, and last the pairing with the fewest changes.
func (p *pairer) pair(path diff.Path, old, new []*document.Node) []diff.Pair {
	var known []diff.Key
	if p.kubernetes && !p.ByPosition {
		known = kubernetesKeys(path.Last().Key)
	}
	if pairs, fits := p.byGivenKey(path, old, new, known); fits {
		return pairs
	}
	for _, key := range known {
		if pairs, fits := diff.ByKey(old, new, key); fits {
			return pairs
		}
	}
	if p.ByPosition {
		return diff.ByPosition(old, new)
	}
	if p.kubernetes && isFinalizers(path) { // Their order has no meaning, so a mere reordering is no change.
		if pairs := diff.AsSet(old, new); !slices.ContainsFunc(pairs, isUnpaired) {
			return pairs
		}
	}
	if len(old) > 0 && len(new) > 0 { // Ignored fields must not decide which items are alike.
		old, new = p.withoutIgnored(path, old), p.withoutIgnored(path, new)
	}
	if pairs, fits := byName(old, new); fits {
		return pairs
	}
	return diff.ByFewestChanges(old, new)
}

// byGivenKey pairs by the fields of --key. It warns if they almost fit, unless Kubernetes has a known key for the list.
func (p *pairer) byGivenKey(path diff.Path, old, new []*document.Node, known []diff.Key) ([]diff.Pair, bool) {
	items := slices.Concat(old, new)
	fields := p.Key.in(items)
	if len(fields) == 0 {
		return nil, false
	}
	key := make(diff.Key, len(fields))
	for i, name := range fields {
		key[i].Key = name
	}
	pairs, fits := diff.ByKey(old, new, key)
	oneSideEmpty := len(old) == 0 || len(new) == 0
	if oneSideEmpty || known != nil {
		return pairs, fits
	}
	hasText := func(f document.Field) bool { return strings.TrimSpace(f.Value.Text) != "" }
	blank := slices.ContainsFunc(items, func(item *document.Node) bool { return !slices.ContainsFunc(key.Of(item), hasText) })
	name := strings.Join(fields, ",")
	switch {
	case blank && fits:
		p.warn("the key %s is blank in an item of %s", name, path)
	case blank:
		p.warn("the key %s is blank or absent in some items of %s, so that list is not matched by it", name, path)
	case !fits:
		p.warn("the key %s repeats in %s, so that list is not matched by it", name, path)
	}
	return pairs, fits
}

// byName pairs items that each have a unique name. Their order might matter, so a new order is reported.
func byName(old, new []*document.Node) ([]diff.Pair, bool) {
	if slices.ContainsFunc(slices.Concat(old, new), func(item *document.Node) bool { return item.GetText("name") == "" }) {
		return nil, false
	}
	pairs, fits := diff.ByKey(old, new, keyOf("name"))
	for i := range pairs {
		pairs[i].Ordered = true
	}
	return pairs, fits
}

func (p *pairer) withoutIgnored(path diff.Path, items []*document.Node) []*document.Node {
	if len(p.Ignore) == 0 {
		return items
	}
	left := make([]*document.Node, len(items))
	for i, item := range items {
		change, _ := p.paths.cut(p.Ignore, diff.Change{Path: path.Then(diff.Item(diff.Pair{Old: i, New: i})), New: item})
		left[i] = change.New
		if change.New == nil { // The item is ignored whole, but the others must keep their indexes.
			left[i] = document.NewMap()
		}
	}
	return left
}

func isUnpaired(pair diff.Pair) bool { return !pair.InBoth() }

func isFinalizers(path diff.Path) bool {
	return len(path) >= 2 && path[len(path)-2:].Is("metadata", "finalizers")
}

// kubernetesKeys returns the keys that a list of this name may have, the likelier first.
func kubernetesKeys(list string) []diff.Key {
	switch list {
	case "containers", "initContainers", "ephemeralContainers", "env", "volumes", "imagePullSecrets", "secrets",
		"schedulingGates", "resourceClaims", "claims", "webhooks", "matchConditions":
		return []diff.Key{keyOf("name")}
	case "volumeMounts":
		return []diff.Key{keyOf("mountPath")}
	case "volumeDevices":
		return []diff.Key{keyOf("devicePath")}
	case "hostAliases", "podIPs":
		return []diff.Key{keyOf("ip")}
	case "conditions":
		return []diff.Key{keyOf("type")}
	case "ownerReferences":
		return []diff.Key{keyOf("uid")}
	case "topologySpreadConstraints":
		return []diff.Key{keyOf("topologyKey", "whenUnsatisfiable")}
	case "ports":
		return []diff.Key{keyOf("containerPort", "protocol"), keyOf("port", "protocol")}
	}
	return nil
}

// keyOf returns the key of the given fields. In a port's key, protocol defaults to TCP, as it does in Kubernetes.
func keyOf(fields ...string) diff.Key {
	key := make(diff.Key, len(fields))
	for i, name := range fields {
		key[i].Key = name
		if name == "protocol" && len(fields) > 1 {
			key[i].Value = document.NewString("TCP")
		}
	}
	return key
}
