package helmfile

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

// A template can turn an environment's secret into anything, such as its base64. To learn which values
// are secret, hull reads the files a second time, with a stand-in for each encrypted value and ref+ address.
// Whatever differs between the two readings has come from a secret.

// loadWithStandIns is the second reading. It repeats no warning.
func loadWithStandIns(ctx context.Context, options Options) (*Stack, error) {
	actual := options.Machine
	options.Machine = &Machine{
		Checkout: actual.Checkout, Decrypt: actual.Decrypt, Variables: actual.Variables, Warn: func(string) {}, actual: actual,
	}
	return Load(ctx, options)
}

// withStandIns returns the same release from the second reading.
func (r *Release) withStandIns() (*Release, error) {
	first := r.File.stack
	second, err := first.withStandIns()
	if err != nil {
		return nil, err
	}
	i := slices.Index(first.Files, r.File)
	if len(second.Files) != len(first.Files) || len(second.Files[i].Releases) != len(r.File.Releases) {
		return nil, errors.New("a secret decides which releases there are")
	}
	return second.Files[i].Releases[slices.Index(r.File.Releases, r)], nil
}

// CheckWithStandIns refuses a release whose place or chart depends on an encrypted value.
// A run without the keys would compare the wrong release.
func (r *Release) CheckWithStandIns() error {
	if len(r.File.stack.encrypted) == 0 {
		return nil
	}
	second, err := r.withStandIns()
	if err != nil {
		return err
	}
	sameChart := second.Chart == r.Chart && second.Version == r.Version
	if second.ID() != r.ID() || !sameChart {
		return errors.New("its name, namespace, context or chart comes from an encrypted value, so it cannot be compared without the key")
	}
	return nil
}

// MarkSecrets gives each override and patch of a release the secrets in it, and its text with stand-ins for those.
func (r *Release) MarkSecrets(ctx context.Context, grammar values.Grammar, in *release.Inputs) {
	if len(in.Encrypted) == 0 {
		return
	}
	m := r.File.machine
	other, err := r.inputsWithStandIns(ctx, grammar)
	if err != nil || !canPair(*in, other) {
		m.markKnownSecrets(grammar, in)
		return
	}
	for i, o := range in.Overrides {
		if standIn := other.Overrides[i]; !o.Same(standIn) {
			in.Overrides[i].Secrets = m.secretsOnlyIn(parseOverride(grammar, o), parseOverride(grammar, standIn))
			in.Overrides[i].StandIn = &values.StandIn{Arg: standIn.Arg, Content: standIn.Text()}
		}
	}
	for i, p := range in.Patches {
		if standIn := other.Patches[i]; p.Content != standIn.Content {
			in.Patches[i].Secrets = m.secretsOnlyIn(parsePatch(p), parsePatch(standIn))
			in.Patches[i].StandIn = &values.StandIn{Content: standIn.Content}
		}
	}
}

func (r *Release) inputsWithStandIns(ctx context.Context, grammar values.Grammar) (release.Inputs, error) {
	second, err := r.withStandIns()
	if err != nil {
		return release.Inputs{}, err
	}
	return second.Inputs(ctx, grammar)
}

// canPair reports whether each override and patch of one reading has its counterpart, at the same index, in the other.
func canPair(a, b release.Inputs) bool {
	sameFlag := func(a, b values.Override) bool { return a.Flag == b.Flag }
	return slices.EqualFunc(a.Overrides, b.Overrides, sameFlag) && len(a.Patches) == len(b.Patches)
}

// markKnownSecrets is for inputs that have no second reading. It can find only the decrypted
// texts themselves, so it marks each stand-in as failed: any other value may be derived from one.
func (m *Machine) markKnownSecrets(grammar values.Grammar, in *release.Inputs) {
	for i, o := range in.Overrides {
		in.Overrides[i].Secrets = m.secrets.FoundIn(parseOverride(grammar, o))
		in.Overrides[i].StandIn = &values.StandIn{Failed: true}
	}
	for i, p := range in.Patches {
		in.Patches[i].Secrets = m.secrets.FoundIn(parsePatch(p))
		in.Patches[i].StandIn = &values.StandIn{Failed: true}
	}
}

func parseOverride(grammar values.Grammar, o values.Override) *document.Node {
	set, _ := grammar.Apply(nil, []values.Override{o}) // The render reports the same error.
	return set
}

func parsePatch(p release.Patch) *document.Node {
	documents, _ := document.ParseYAML(p.File, []byte(p.Content), document.Options{}) // The render reports the same error.
	return document.NewList(documents...)
}

// secretsOnlyIn returns the secrets in the values that differ between the two readings: the
// decrypted texts in them, and the words that a template has derived from one.
func (m *Machine) secretsOnlyIn(actual, withStandIns *document.Node) (secrets []string) {
	for _, c := range diff.Compare(actual, withStandIns, diff.Options{}) {
		found := m.secrets.FoundIn(c.Old)
		secrets = append(secrets, found...)
		if c.Old.IsScalar() && !slices.Contains(found, c.Old.Text) {
			for _, derived := range mask.DerivedIn(c.Old, c.New) {
				secrets = append(secrets, derived.Words...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(secrets)))
}
