package plan

import (
	"slices"

	"hull.dev/hull/internal/data/document"
)

// withoutDescriptions returns a part of a CRD without its descriptions, and how many it had. keys lead to
// that part, without the steps into lists. The result is nil for a part that is a description itself.
func withoutDescriptions(keys []string, part *document.Node) (_ *document.Node, count int) {
	switch {
	case part.Is(document.Map):
		var fields []document.Field
		for _, f := range part.Fields {
			value, n := withoutDescriptions(append(slices.Clip(keys), f.Key), f.Value)
			count += n
			if value != nil {
				fields = append(fields, document.Field{Key: f.Key, Value: value})
			}
		}
		return part.WithFields(fields), count
	case part.Is(document.List):
		items := slices.Clone(part.Items)
		for i, item := range items {
			if item.Is(document.Map) {
				value, n := withoutDescriptions(keys, item)
				items[i] = value
				count += n
			}
		}
		return part.WithItems(items), count
	case part != nil && isDescription(keys):
		return nil, 1
	}
	return part, 0
}

// isDescription reports whether the keys lead to a description in a CRD. It follows the schema's
// grammar, since a property may be called description too, and a default may have a key of that name.
func isDescription(keys []string) bool {
	if slices.Equal(keys, []string{"spec", "versions", "additionalPrinterColumns", "description"}) {
		return true
	}
	root := []string{"spec", "versions", "schema", "openAPIV3Schema"}
	if len(keys) <= len(root) || !slices.Equal(keys[:len(root)], root) {
		return false
	}
	for i := len(root); i < len(keys); i++ {
		switch keys[i] {
		case "description":
			return i == len(keys)-1
		case "properties":
			i++ // The next key is the name of a property.
		case "items", "additionalProperties":
		default:
			return false
		}
	}
	return false
}
