package keep

import (
	"encoding/base64"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Finding is a place where a render differs from what is running. With no path, the whole object is missing or extra.
type Finding struct {
	object.Ref
	Path diff.Path
	// Rendered and Running are nil where that view lacks the field.
	Rendered, Running *document.Node
	// Order says that they are the keys of a list's items.
	Order bool
	// Creates says of a whole object that only the render has it.
	Creates bool
}

func (f Finding) String() string {
	return strings.TrimSuffix(f.Ref.String()+": "+f.Path.Dotted(), ": ")
}

// Same reports whether two findings are about one place.
func (f Finding) Same(other Finding) bool {
	return f.ID() == other.ID() && f.Path.Dotted() == other.Path.Dotted()
}

// isChecksum reports whether the field is an annotation by which a chart restarts pods when their settings change.
func (f Finding) isChecksum() bool {
	const shortestDigest = 32
	text := f.Rendered.GetText()
	isDigest := len(text) >= shortestDigest && strings.Trim(text, "0123456789abcdef") == ""
	return isDigest && slices.ContainsFunc(f.Path, func(s diff.Step) bool { return s.Key == "annotations" })
}

func (f Finding) isReplicasOrImage() bool {
	return f.Path.Is("spec", "replicas") || f.Path.Last().Key == "image"
}

// mayBring reports whether the value that keeps an edit may have these side effects. Charts derive a lot from replicas
// and an image, such as a PodDisruptionBudget, leader election or a version label. But the value must not
// delete an object, nor scale another workload or change its image.
func (f Finding) mayBring(effects []Finding) bool {
	return f.isReplicasOrImage() && !slices.ContainsFunc(effects, func(effect Finding) bool {
		deletes := len(effect.Path) == 0 && !effect.Creates
		spreads := effect.isReplicasOrImage() && effect.ID() != f.ID()
		return deletes || spreads
	})
}

// isCloserThan reports whether more of the rendered text is right than in an earlier form of the finding.
func (f Finding) isCloserThan(earlier Finding) bool { return f.commonPrefix() > earlier.commonPrefix() }

// commonPrefix returns how many bytes of the rendered text are right, counted from its start.
func (f Finding) commonPrefix() (n int) {
	rendered, running := f.texts()
	for n < min(len(rendered), len(running)) && rendered[n] == running[n] {
		n++
	}
	return n
}

// texts returns the two views of a scalar as a template has them. For a Secret's data, that is before b64enc.
func (f Finding) texts() (rendered, running string) {
	if f.ID().GroupKind == object.Secret && f.Path.HasPrefix("data") {
		return decoded(f.Rendered.GetText()), decoded(f.Running.GetText())
	}
	return f.Rendered.GetText(), f.Running.GetText()
}

// decoded returns text as it is if it is not base64.
func decoded(text string) string {
	plain, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return text
	}
	return string(plain)
}
