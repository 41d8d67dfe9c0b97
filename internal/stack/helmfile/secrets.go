package helmfile

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/standin"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// valuesFile is a file of values or patches.
type valuesFile struct {
	path            string
	mustBeEncrypted bool
	// scope is what it sees if it is a template. It is nil for an environment's secrets, which helmfile does not render.
	scope func() scope
}

// textOf returns a file decrypted if SOPS has encrypted it, and then rendered if it is a template. It adds an encrypted one to used.
func (m *Machine) textOf(ctx context.Context, file valuesFile, used *[]release.EncryptedFile) (string, error) {
	text, err := m.read(file.path)
	if err != nil {
		return "", err
	}
	open := sops.Open
	if file.mustBeEncrypted {
		open = sops.MustOpen
	}
	encrypted, err := open(file.path, []byte(text))
	if err != nil {
		return "", err
	}
	render := func(text []byte) ([]byte, error) {
		if file.scope == nil || !strings.HasSuffix(file.path, ".gotmpl") {
			return text, nil
		}
		rendered, err := (&renderer{Machine: m, ctx: ctx, dir: filepath.Dir(file.path)}).render(file.path, string(text), file.scope())
		return []byte(rendered), err
	}
	var data []byte
	if encrypted == nil {
		data, err = render([]byte(text))
	} else {
		data, err = m.decrypt(ctx, encrypted, render, used)
	}
	return string(data), err
}

// plainOf is textOf for a file whose bytes become one value.
func (m *Machine) plainOf(ctx context.Context, path string, data []byte, used *[]release.EncryptedFile) ([]byte, error) {
	encrypted, err := sops.Open(path, data)
	if encrypted == nil {
		return data, err
	}
	return m.decrypt(ctx, encrypted, func(text []byte) ([]byte, error) { return text, nil }, used)
}

// decrypt gives stand-ins in a second reading. A template that was encrypted as one text has values only once it is rendered.
func (m *Machine) decrypt(ctx context.Context, f *sops.File, render func([]byte) ([]byte, error), used *[]release.EncryptedFile) (
	[]byte, error,
) {
	if relative, err := filepath.Rel(m.base, f.Name); err == nil {
		f.Address = filepath.ToSlash(relative)
	}
	if file := standin.FileOf(f); !slices.Contains(*used, file) {
		*used = append(*used, file)
	}
	plain, err := m.Decrypt(ctx, f)
	if err != nil {
		return nil, err
	}
	if m.actual != nil && !f.Opaque {
		plain.Text = f.StandIn(nil)
	}
	text, err := render(plain.Text)
	if f.Opaque {
		plain.Secrets = sops.SecretsOfOpaque(text)
	}
	m.secrets.LearnTexts(plain.Secrets...)
	if m.actual != nil && f.Opaque {
		text = f.StandIn(text)
	}
	return text, err
}

func loadWithStandIns(ctx context.Context, options Options) (*Stack, error) {
	actual := options.Machine
	options.Machine = &Machine{
		Checkout: actual.Checkout, Decrypt: actual.Decrypt, Variables: actual.Variables, Warn: func(string) {}, actual: actual,
	}
	return Load(ctx, options)
}

// withStandIns returns the release as a second reading of the files gives it.
func (r *Release) withStandIns() (*Release, error) {
	second, err := r.File.stack.withStandIns()
	if err != nil {
		return nil, err
	}
	i := slices.Index(r.File.stack.Files, r.File)
	if len(second.Files) != len(r.File.stack.Files) || len(second.Files[i].Releases) != len(r.File.Releases) {
		return nil, errors.New("an encrypted value decides which releases there are")
	}
	return second.Files[i].Releases[slices.Index(r.File.Releases, r)], nil
}

// CheckWithStandIns refuses a release that cannot even be found without the keys.
func (r *Release) CheckWithStandIns() error {
	if len(r.File.stack.encrypted) == 0 {
		return nil
	}
	second, err := r.withStandIns()
	if err == nil && (second.ID() != r.ID() || second.Chart != r.Chart || second.Version != r.Version) {
		err = errors.New("its name, namespace, context or chart comes from an encrypted value, so it cannot be compared without the key")
	}
	return err
}

// MarkSecrets gives each override and patch its secrets, and its text with stand-ins for those.
// A template may have made anything of an environment's secret, so the files are read a second time.
func (r *Release) MarkSecrets(ctx context.Context, grammar values.Grammar, in *release.Inputs) {
	if len(in.Encrypted) == 0 {
		return
	}
	var other release.Inputs
	second, err := r.withStandIns()
	if err == nil {
		other, err = second.Inputs(ctx, grammar)
	}
	sameFlag := func(a, b values.Override) bool { return a.Flag == b.Flag }
	failed := err != nil || !slices.EqualFunc(in.Overrides, other.Overrides, sameFlag) || len(in.Patches) != len(other.Patches)
	m := r.File.machine
	for i, o := range in.Overrides {
		set, _ := grammar.Apply(nil, []values.Override{o}) // The render says what is wrong.
		switch {
		case failed:
			in.Overrides[i].Secrets, in.Overrides[i].StandIn = m.secrets.FoundIn(set), &values.StandIn{Failed: true}
		case !o.Same(other.Overrides[i]):
			otherSet, _ := grammar.Apply(nil, other.Overrides[i:i+1])
			in.Overrides[i].Secrets = m.secretsOnlyIn(set, otherSet)
			in.Overrides[i].StandIn = &values.StandIn{Arg: other.Overrides[i].Arg, Content: other.Overrides[i].Text()}
		}
	}
	for i, p := range in.Patches {
		switch {
		case failed:
			in.Patches[i].Secrets, in.Patches[i].StandIn = m.secrets.FoundIn(parsePatch(p)), &values.StandIn{Failed: true}
		case p.Content != other.Patches[i].Content:
			in.Patches[i].Secrets = m.secretsOnlyIn(parsePatch(p), parsePatch(other.Patches[i]))
			in.Patches[i].StandIn = &values.StandIn{Content: other.Patches[i].Content}
		}
	}
}

func parsePatch(p release.Patch) *document.Node {
	documents, _ := document.ParseYAML(p.File, []byte(p.Content), document.Options{}) // The render says what is wrong.
	return document.NewList(documents...)
}

// secretsOnlyIn returns the decrypted texts in the values that differ from those with stand-ins, and what was made of others.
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
