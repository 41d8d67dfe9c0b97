package helmfile

import (
	"errors"
	"reflect"
	"slices"
	"text/template"
)

// A template can put a map into itself. To print that map would overflow the stack, which Go cannot recover from.
// So each function that changes a map fails as soon as it has made such a cycle.

var errCycle = errors.New("it puts a map into itself")

// refuseCycles wraps those of sprig's functions that change a map.
func refuseCycles(functions template.FuncMap) {
	set := functions["set"].(func(tree, string, any) tree)
	functions["set"] = func(into tree, key string, value any) (tree, error) { return withoutCycle(set(into, key, value)) }

	for _, name := range []string{"merge", "mergeOverwrite"} {
		merge := functions[name].(func(tree, ...tree) any)
		functions[name] = func(into tree, others ...tree) (any, error) { return withoutCycle(merge(into, others...)) }
	}
	for _, name := range []string{"mustMerge", "mustMergeOverwrite"} {
		merge := functions[name].(func(tree, ...tree) (any, error))
		functions[name] = func(into tree, others ...tree) (any, error) {
			merged, err := merge(into, others...)
			if err != nil {
				return nil, err
			}
			return withoutCycle(merged)
		}
	}
}

func withoutCycle[T any](value T) (none T, err error) {
	if hasCycle(value, map[uintptr]bool{}) {
		return none, errCycle
	}
	return value, nil
}

// hasCycle searches depth first. Open has each map that it has entered, and is true until it has left that map.
func hasCycle(value any, open map[uintptr]bool) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasCycle(item, open) })
	case tree:
		address := reflect.ValueOf(value).Pointer()
		if isOpen, entered := open[address]; entered {
			return isOpen
		}
		open[address] = true
		for _, child := range value {
			if hasCycle(child, open) {
				return true
			}
		}
		open[address] = false
	}
	return false
}
