package deploy

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/values"
)

// A revision records which of its values are secret, so that commands with no keys can mask them.
// That can change while the render stays the same, as when a values file is encrypted. It then takes no new revision.

var errStandIns = errors.New("a render with stand-ins for its secrets is never applied or saved")

// knowsMoreSecrets reports whether a run that keeps its revision knows of secrets that the revision does not record.
// A run that read no encrypted file leaves the record as it is.
func knowsMoreSecrets(c Change, forStack bool) bool {
	deployed := &c.History.deployed.Content
	if len(deployed.Held) > 0 { // The render knows nothing of the secrets in those objects.
		return false
	}
	// Helm's record does not say which values came from encrypted files, so all count as secret until a helmfile tells.
	if forStack && hasHelmsValues(deployed) {
		return !hasHelmsValues(&c.Content)
	}
	return wasTraced(&c.Content) && !document.Equal(secrecyOf(&c.Content), secrecyOf(deployed))
}

func hasHelmsValues(content *release.Content) bool {
	return slices.ContainsFunc(content.Inputs.Overrides, func(o values.Override) bool { return o.Arg == helm.RecordedValues })
}

// wasTraced reports whether the render has had secrets, and has tried to find the fields that derive from them.
func wasTraced(content *release.Content) bool {
	secrecy := content.Secrecy
	if secrecy.Untraceable {
		return true
	}
	if secrecy.StandIns == nil {
		return false
	}
	hasSecrets := len(content.SecretTexts()) > 0 || len(content.Inputs.Encrypted) > 0
	return hasSecrets || len(secrecy.StandIns.Objects) > 0
}

// secrecyOf returns all that the content records of its secrets, in a form that can be compared.
func secrecyOf(content *release.Content) *document.Node {
	tree, _ := document.FromNative(struct { // Each of these has a JSON form.
		Overrides []string
		Files     []release.EncryptedFile `json:",omitempty"`
		Secrecy   release.Secrecy
	}{slices.Sorted(slices.Values(content.Inputs.Secrets())), content.Inputs.Encrypted, content.Secrecy})
	return tree
}

// storeSecrecy returns the blob of the deployed revision's content, which it stores again if the run knows more secrets.
func storeSecrecy(ctx context.Context, r *Run, w *store.Writer, c Change) (release.Blob, error) {
	if !knowsMoreSecrets(c, r.IsForStack()) {
		return c.History.Deployed().Content, nil
	}
	content := c.History.deployed.Content
	content.Inputs, content.Secrecy = c.Content.Inputs, c.Content.Secrecy
	return w.Put(ctx, content)
}

// realRefusals drops the refusals of objects that hold stand-ins, since the server might accept those with the real values.
func realRefusals(r *Run, refusals []*apply.Refusal) []*apply.Refusal {
	if !r.UsesStandIns() {
		return refusals
	}
	var certain []*apply.Refusal
	for _, refusal := range refusals {
		if refusal.ServerError.Cause == plan.Immutable || !mask.HoldsStandIn(refusal.Step.Package.Node) {
			certain = append(certain, refusal)
			continue
		}
		r.Warn("the server refuses %s with its stand-ins, and may take it with the real values: %s", refusal.Step.Ref, refusal.Cause())
	}
	return certain
}
