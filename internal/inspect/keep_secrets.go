package inspect

import (
	"errors"
	"fmt"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/keep"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// ErrSecretPatch refuses a file of patches that cannot be printed whole.
var ErrSecretPatch = errors.New("holds a secret, and a file without it would drop that patch from the release")

// isSecret reports whether a finding is about a field that a report would mask.
func (c Comparison) isSecret(f keep.Finding) bool {
	v, found := c.viewsOf(f.ID())
	if !found || len(f.Path) == 0 {
		return false
	}
	at := mask.Place{Path: f.Path, Old: manifest.Normalize(v.State, v.Type).Node, New: v.Running.Node}
	_, masked := c.Options.Masker.Field(at, f.Rendered, f.Running)
	return masked
}

// splitBySecrecy returns the findings of one object that a patch may show, and those whose patch would show a secret.
func (c Comparison) splitBySecrecy(state object.Object, findings []keep.Finding) (printable, secret []keep.Finding) {
	for _, f := range findings {
		if f.ID() != state.ID() {
			continue
		}
		_, masked := c.Options.Masker.Document(keep.Patch(state, []keep.Finding{f}).Node)
		if masked || c.isSecret(f) {
			secret = append(secret, f)
		} else {
			printable = append(printable, f)
		}
	}
	return printable, secret
}

// revealsValues reports whether a part of a file of values holds a secret.
// Values replace a list whole, so the file repeats the list's other items too.
func revealsValues(m *mask.Masker, part *document.Node) bool {
	for n := range part.All() {
		if n.Is(document.List) && m.Reveals(n) {
			return true
		}
	}
	_, masked := m.Document(part)
	return masked
}

// checkPrintable refuses to repeat a recorded patch that holds a secret. It cannot be left out, since the release would lose it.
func checkPrintable(m *mask.Masker, p release.Patch) error {
	if m.ShowSecrets || !patchHoldsSecret(m, p) {
		return nil
	}
	return fmt.Errorf("the release's patch %s %w", document.Printable(p.File), ErrSecretPatch)
}

func patchHoldsSecret(m *mask.Masker, p release.Patch) bool {
	if wasEncrypted := len(p.Secrets) > 0 || p.StandIn != nil; wasEncrypted {
		return true
	}
	// Look at the text too, which has the comments, and is all there is if the patch does not parse.
	if _, inText := m.Document(document.NewString(p.Content)); inText {
		return true
	}
	documents, _ := document.ParseYAML(p.File, []byte(p.Content), document.Options{Dialect: document.Kubectl})
	return m.Reveals(document.NewList(documents...))
}
