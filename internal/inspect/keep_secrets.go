package inspect

import (
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/keep"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// withholds reports whether a finding is about a secret, in any of its views.
func (c Comparison) withholds(f keep.Finding) bool {
	i := slices.IndexFunc(c.Views, func(v drift.Views) bool { return v.Ref().ID() == f.ID() })
	if i < 0 || len(f.Path) == 0 {
		return false
	}
	v := c.Views[i]
	at := mask.Place{Path: f.Path, Old: manifest.Normalize(v.State, v.Type).Node, New: v.Running.Node}
	_, masked := c.Options.Masker.Field(at, f.Rendered, f.Running)
	return masked
}

// revealsValues reports whether a part of a file of values holds a secret. A list is copied whole, with whatever else it holds.
func revealsValues(m *mask.Masker, part *document.Node) bool {
	for n := range part.All() {
		if n.Is(document.List) && m.Reveals(n) {
			return true
		}
	}
	_, masked := m.Document(part)
	return masked
}

// checkPrintable refuses to repeat a recorded patch that holds a secret. Leaving it out would take its work from the release.
func checkPrintable(m *mask.Masker, p release.Patch) error {
	documents, _ := document.ParseYAML(p.File, []byte(p.Content), document.Options{Dialect: document.Kubectl})
	_, inText := m.Document(document.NewString(p.Content))
	wasEncrypted := len(p.Secrets) > 0 || p.StandIn != nil
	if m.Lifted || !inText && !wasEncrypted && !m.Reveals(document.NewList(documents...)) {
		return nil
	}
	return fmt.Errorf("the release's patch %s %w", document.Printable(p.File), ErrSecretPatch)
}

// ErrSecretPatch refuses a file of patches that cannot be printed whole.
var ErrSecretPatch = errors.New("holds a secret, and a file without it would drop that patch from the release")
