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

var errStandIns = errors.New("a render with stand-ins for its secrets is never applied or saved")

// knowsMoreSecrets reports whether a run with nothing to deploy knows of secrets that the deployed revision does not note.
// A run that read no encrypted file leaves the note as it is.
func (c *change) knowsMoreSecrets() bool {
	secrecy := c.content.Secrecy
	hasSecrets := len(c.content.SecretTexts())+len(c.content.Inputs.Encrypted) > 0
	traced := secrecy.Untraceable || secrecy.StandIns != nil && (hasSecrets || len(secrecy.StandIns.Objects) > 0)
	// Until a helmfile has said which of Helm's values are encrypted, all are kept from a stranger.
	isHelms := func(o values.Override) bool { return o.Arg == helm.RecordedValues }
	if c.IsForStack() && slices.ContainsFunc(c.history.deployed.Content.Inputs.Overrides, isHelms) {
		return !slices.ContainsFunc(c.content.Inputs.Overrides, isHelms)
	}
	return traced && !document.Equal(secrecyOf(&c.content), secrecyOf(&c.history.deployed.Content))
}

func secrecyOf(content *release.Content) *document.Node {
	tree, _ := document.FromNative(struct { // Each of these has a JSON form.
		Overrides []string
		Files     []release.EncryptedFile `json:",omitempty"`
		Secrecy   release.Secrecy
	}{slices.Sorted(slices.Values(content.Inputs.Secrets())), content.Inputs.Encrypted, content.Secrecy})
	return tree
}

// putSecrecy returns the deployed revision's content blob, which it stores anew if the run knows more secrets.
// A crash before the head names the new blob leaves the old one, and the next run does this again.
func (c *change) putSecrecy(ctx context.Context, w *store.Writer) (release.Blob, error) {
	if !c.knowsMoreSecrets() {
		return c.history.Deployed().Content, nil
	}
	noted := c.history.deployed.Content
	noted.Inputs, noted.Secrecy = c.content.Inputs, c.content.Secrecy
	return w.Put(ctx, noted)
}

// withoutStandIns drops the server's refusals of objects that hold stand-ins, which it might take with the real values.
func (c *change) withoutStandIns(refusals []*apply.Refusal) []*apply.Refusal {
	return slices.DeleteFunc(refusals, func(r *apply.Refusal) bool {
		doubtful := c.UsesStandIns() && r.Objection.Cause != plan.Immutable && mask.HoldsStandIn(r.Step.Package.Node)
		if doubtful {
			c.Warn("the server refuses %s with its stand-ins, and may take it with the real values: %s", r.Step.Ref, r.Cause())
		}
		return doubtful
	})
}
