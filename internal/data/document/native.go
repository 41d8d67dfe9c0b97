package document

import (
	"fmt"

	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Native returns the tree as the Go values that Kubernetes' and Helm's
// libraries take: map[string]any, []any, string, bool, int64, float64 and nil.
func (n *Node) Native() any {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == Bool:
		return n.IsTrue()
	case n.Kind == String:
		return n.Text
	case n.Kind == Number:
		if i, whole := n.Int(); whole {
			return i
		}
		f, _ := n.Float()
		return f
	case n.Kind == List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Native()
		}
		return items
	}
	fields := make(map[string]any, len(n.Fields))
	for _, f := range n.Fields {
		fields[f.Key] = f.Value.Native()
	}
	return fields
}

// FromNative returns the tree of any Go value that can be written as JSON.
func FromNative(value any) (*Node, error) {
	data, err := jsonv1.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("convert %T to data: %w", value, err)
	}
	return FromJSON(data)
}
