package patch

import (
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"hull.dev/hull/internal/data/document"
)

// operands has the key that each operation of RFC 6902 needs beside op and path.
var operands = map[string]string{"add": "value", "replace": "value", "test": "value", "copy": "from", "move": "from", "remove": "path"}

// checkOperations refuses the mistakes that the library accepts. If the key value is misspelt, it sets the field to null.
func checkOperations(list *document.Node) error {
	for _, operation := range list.Items {
		operand, known := operands[operation.GetText("op")]
		if !known {
			return document.Errorf(operation.Position(), "an operation needs an op, which is add, remove, replace, move, copy or test")
		}
		if err := checkKeys(operation, "an operation", "op", "path", "value", "from"); err != nil {
			return err
		}
		for _, key := range []string{"path", operand} {
			if operation.Get(key) == nil {
				return document.Errorf(operation.Position(), "the operation %s needs a %s", operation.GetText("op"), key)
			}
		}
	}
	return nil
}

// applyOperations applies operations with the library that kubectl and kustomize use.
func applyOperations(old, list *document.Node) (*document.Node, error) {
	operations, err := jsonpatch.DecodePatch(list.JSON())
	if err != nil {
		return nil, err
	}
	data, err := operations.Apply(old.JSON())
	if err != nil {
		return nil, err
	}
	changed, err := document.FromJSON(data)
	return keepingOrigins(old, changed), err
}

// keepingOrigins returns changed with the nodes of old wherever the two agree, since those know their templates and values.
func keepingOrigins(old, changed *document.Node) *document.Node {
	if document.Equal(old, changed) {
		return old
	}
	if old.Is(document.List) && changed.Is(document.List) {
		items := slices.Clone(changed.Items)
		for i, item := range items {
			items[i] = keepingOrigins(old.At(i), item)
		}
		return old.WithItems(items)
	}
	if !old.Is(document.Map) || !changed.Is(document.Map) {
		return changed
	}
	fields := slices.Clone(changed.Fields)
	for i, f := range fields {
		fields[i].Value = keepingOrigins(old.Get(f.Key), f.Value)
	}
	return old.WithFields(fields)
}
