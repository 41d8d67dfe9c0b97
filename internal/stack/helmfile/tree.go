package helmfile

import (
	"fmt"
	"maps"
	"slices"

	"dario.cat/mergo"
)

// tree is a map of parsed YAML.
type tree = map[string]any

// helmfile merges state values in two ways, which differ in what a null and a list do. Entries of one list go
// through mergo, as in mergedInto. Layers go through a function of its own, as in overlay.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/maputil/maputil.go#L228.

// mergedInto merges strong into weak, which it changes and returns.
func mergedInto(weak, strong tree) tree {
	_ = mergo.Merge(&weak, strong, mergo.WithOverride) // Two maps of one type always merge.
	return weak
}

// listRule says what a list does to a weaker one.
type listRule int

const (
	// wholeLists replaces the weaker list. A list with a null in it is merged item by item all the same.
	wholeLists listRule = iota
	// itemByItem merges the items with the same index, so that --state-values-set a[1]=x keeps the other items.
	itemByItem
)

// overlay merges two maps key by key, and changes neither. A null does not replace a value.
func overlay(weak, strong tree, rule listRule) tree {
	out := tree{}
	maps.Copy(out, weak)
	for key, value := range strong {
		out[key] = overlayValue(out[key], value, rule)
	}
	return out
}

func overlayValue(weak, strong any, rule listRule) any {
	switch strong := strong.(type) {
	case nil:
		return weak
	case tree:
		if weak, isMap := weak.(tree); isMap {
			return overlay(weak, strong, rule)
		}
	case []any:
		if weak, isList := weak.([]any); isList {
			return overlayList(weak, strong, rule)
		}
	}
	return strong
}

func overlayList(weak, strong []any, rule listRule) []any {
	hasNull := slices.ContainsFunc(strong, func(item any) bool { return item == nil })
	if rule == wholeLists && !hasNull {
		return strong
	}
	items := make([]any, max(len(weak), len(strong)))
	copy(items, weak)
	for i, item := range strong {
		items[i] = overlayValue(items[i], item, rule)
	}
	return items
}

// copyTree returns a deep copy. A template may change the maps that it is given, so each gets its own.
func copyTree(t tree) tree {
	out := maps.Clone(t)
	for key, inner := range out {
		out[key] = copyValue(inner)
	}
	return out
}

// copyValue returns a deep copy in which every key is a string, even one that YAML read as a number.
func copyValue(value any) any {
	switch v := value.(type) {
	case tree:
		return copyTree(v)
	case map[any]any:
		out := tree{}
		for key, inner := range v {
			out[fmt.Sprint(key)] = copyValue(inner)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, inner := range v {
			out[i] = copyValue(inner)
		}
		return out
	}
	return value
}
