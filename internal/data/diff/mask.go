package diff

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// MaskedBefore and MaskedAfter stand for two secret values that differ.
const (
	MaskedBefore = "*** (before)"
	MaskedAfter  = "*** (after)"
)

// Mask hides the values of Secrets in a change between the documents old and
// new, and leaves their keys. A Secret on either side is enough. Mask before
// [Patterns.Cut], which may take the kind from a Secret deep inside a value.
func Mask(change Change, old, new *document.Node) Change {
	zone := outside
	for _, step := range change.Path {
		zone = zone.enter(old, new).child(step)
		old, new = step.child(old, step.Old), step.child(new, step.New)
	}
	zone = zone.enter(old, new)
	before, after := "***", "***"
	if change.Type == Modified {
		before, after = MaskedBefore, MaskedAfter
	}
	maskedOld, maskedNew := zone.mask(change.Old, before), zone.mask(change.New, after)
	change.Masked = maskedOld != change.Old || maskedNew != change.New
	change.Old, change.New = maskedOld, maskedNew
	if change.Masked {
		change.Move = nil
	}
	return change
}

// MaskAt hides the secret parts of a value that stands at path in root. If the
// value is secret as a whole, label takes its place.
func MaskAt(root *document.Node, path Path, value *document.Node, label string) *document.Node {
	zone := outside
	for _, step := range path {
		zone = zone.enter(root, nil).child(step)
		root = step.child(root, step.Old)
	}
	return zone.enter(root).mask(value, label)
}

// zone is where a value stands with respect to a Secret.
type zone uint8

const (
	outside zone = iota
	inSecretItems
	inSecret
	inMetadata
	inAnnotations
	inData
	hidden
)

func (z zone) enter(values ...*document.Node) zone {
	for _, value := range values {
		// One zone serves both kinds, since the two sides may have one each.
		if kind := value.GetText("kind"); z == outside && (kind == "Secret" || kind == "SecretList") && value.GetText("apiVersion") == "v1" {
			return inSecret
		}
	}
	return z
}

func (z zone) child(step Step) zone {
	switch {
	case z == inSecret && step.Key == "items":
		return inSecretItems
	case z == inSecretItems:
		return inSecret
	case z == inSecret && (step.Key == "data" || step.Key == "stringData"):
		return inData
	case z == inSecret && step.Key == "metadata":
		return inMetadata
	case z == inMetadata && step.Key == "annotations":
		return inAnnotations
	case z == inData, z == hidden, z == inAnnotations && step.Key == object.LastApplied:
		return hidden
	}
	return outside
}

// mask returns value itself if nothing in it is secret.
func (z zone) mask(value *document.Node, label string) *document.Node {
	switch z = z.enter(value); {
	case value == nil:
	case z == hidden, z == inData && value.Kind != document.Map && value.Kind != document.Null:
		return value.WithText(label)
	case value.Kind == document.Map:
		fields := slices.Clone(value.Fields)
		for i, f := range fields {
			fields[i].Value = z.child(Field(f.Key)).mask(f.Value, "***")
		}
		if !slices.Equal(fields, value.Fields) {
			return value.WithFields(fields)
		}
	case value.Kind == document.List:
		items := slices.Clone(value.Items)
		for i, item := range items {
			items[i] = z.child(Item(Pair{})).mask(item, "***")
		}
		if !slices.Equal(items, value.Items) {
			return value.WithItems(items)
		}
	}
	return value
}
