package helmfile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values/vals"
)

// referrer is the helmfile or the release on whose behalf ref+ addresses are resolved.
type referrer struct {
	// dir is the helmfile's folder. The paths in an address start there, even if it is in a file of values elsewhere.
	dir string
	// used collects where its secrets have come from.
	used *[]release.EncryptedFile
}

func (by referrer) note(source release.EncryptedFile) {
	if !slices.Contains(*by.used, source) {
		*by.used = append(*by.used, source)
	}
}

// secretsFor resolves the addresses in a text or a parsed document. A reading that may fetch nothing gets stand-ins.
func (m *Machine) secretsFor(ctx context.Context, by referrer, parsed any) (vals.Secrets, error) {
	addresses, inKeys := vals.Addresses(parsed)
	if len(addresses) == 0 {
		return nil, nil
	}
	for _, address := range addresses {
		if err := m.checkAddress(address); err != nil {
			return nil, &vals.Error{Address: address, Err: err}
		}
		m.noteFileOf(address, by)
	}
	by.note(release.References)
	if inKeys {
		by.note(release.ReferencedMaps)
	}
	switch {
	case m.actual != nil:
		return m.standInsFor(mask.Recorded, by.dir, addresses), nil
	case m.Keyless:
		return m.standInsFor(mask.Keyless, by.dir, addresses), nil
	}
	secrets, err := m.Vals(ctx, by.dir, addresses)
	m.secrets.LearnTexts(secrets.Texts()...)
	return secrets, err
}

func (m *Machine) checkAddress(address vals.Address) error {
	mayRunCommand := address.Provider() == "exec" || address.IsNested() // An inner address can spell ref+exec.
	switch {
	case m.Variables.NoInsecureFunctions && mayRunCommand:
		return errors.New("it can run a command, and HELMFILE_DISABLE_INSECURE_FEATURES forbids that")
	case m.Keyless || m.actual != nil:
		return nil
	case m.Checkout != nil:
		return m.refuse("resolve it; only plan and drift work with stand-ins")
	case m.Vals == nil:
		return errors.New("hull does not resolve ref+ addresses here")
	}
	return nil
}

// fileOf returns the path of the file beside the helmfile that an address reads, or "".
func fileOf(address vals.Address, dir string) string {
	if address.File() == "" || filepath.IsAbs(address.File()) {
		return ""
	}
	return within(dir, address.File())
}

// noteFileOf records the digest of that file, so that a plan with stand-ins can tell that a pull request has edited it.
func (m *Machine) noteFileOf(address vals.Address, by referrer) {
	path := fileOf(address, by.dir)
	if path == "" {
		return
	}
	if data, err := m.readBytes(path); err == nil { // Only a trusted run needs to have the file, and there vals reports the error.
		by.note(release.EncryptedFile{Name: m.recordedName(path), Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data))})
	}
}

// standInsFor returns a text for each address. A run with no access cannot know a secret's type, so no reading uses it.
func (m *Machine) standInsFor(set mask.StandIns, dir string, addresses []vals.Address) vals.Secrets {
	secrets := vals.Secrets{}
	for _, address := range addresses {
		name := address.URL()
		if path := fileOf(address, dir); path != "" { // In another folder, the same address is another secret.
			name += " " + m.recordedName(path)
		}
		secrets[address] = set.Text(name)
	}
	return secrets
}

// resolveFiles resolves the addresses in files of YAML, all at once. A file with none keeps its text.
func (m *Machine) resolveFiles(ctx context.Context, by referrer, files []namedText) error {
	var parsed []any
	for _, file := range files {
		documents, err := documentsWithAddresses(file)
		if err != nil {
			return err
		}
		parsed = append(parsed, documents)
	}
	secrets, err := m.secretsFor(ctx, by, parsed)
	if err != nil {
		return withLineOfAddress(err, files)
	}
	for i, documents := range parsed {
		if addresses, _ := vals.Addresses(documents); len(addresses) == 0 {
			continue
		}
		expanded, err := secrets.Expand(documents)
		if err != nil {
			return withLineOfAddress(err, files[i:])
		}
		if files[i].text, err = joinYAML(copyValue(expanded)); err != nil {
			return fmt.Errorf("%s: %w", files[i].name, err)
		}
	}
	return nil
}

// documentsWithAddresses parses a file that may have an address. As under helmfile, such a file is YAML 1.2, where yes is a text.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state.go#L4169.
func documentsWithAddresses(file namedText) (documents []any, err error) {
	if addresses, _ := vals.Addresses(file.text); len(addresses) == 0 || file.literal {
		return nil, nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(file.text))
	for {
		var one any
		err := decoder.Decode(&one)
		if errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explainYAML(file.name, file.text, err)
		}
		if one != nil {
			documents = append(documents, copyValue(one))
		}
	}
}

// joinYAML writes with hull's own encoder, since the library's damages a text that starts with a space or an empty line.
func joinYAML(documents any) (string, error) {
	nodes, err := document.FromNative(documents)
	if err != nil {
		return "", err
	}
	return string(document.JoinYAML(nodes.Items)), nil
}

// withLineOfAddress puts the file and line of an address before its error.
func withLineOfAddress(err error, files []namedText) error {
	failed, isAboutAddress := errors.AsType[*vals.Error](err)
	if !isAboutAddress {
		return err
	}
	for _, file := range files {
		if before, _, found := strings.Cut(file.text, string(failed.Address)); found {
			return fmt.Errorf("%s:%d: %w", file.name, 1+strings.Count(before, "\n"), err)
		}
	}
	return err
}

// resolveText replaces the addresses in one text.
func (m *Machine) resolveText(ctx context.Context, by referrer, text string) (string, error) {
	secrets, err := m.secretsFor(ctx, by, text)
	if err != nil {
		return "", err
	}
	return secrets.ExpandText(text), nil
}

// referrerKey is how a template's functions learn the referrer, through any depth of include and tpl.
type referrerKey struct{}

func withReferrer(ctx context.Context, by referrer) context.Context {
	return context.WithValue(ctx, referrerKey{}, by)
}

// referrer defaults to the template's own folder. A hook has no list of sources, since its secrets reach no release.
func (r *renderer) referrer() referrer {
	by, _ := r.ctx.Value(referrerKey{}).(referrer)
	return referrer{dir: cmp.Or(by.dir, r.dir), used: cmp.Or(by.used, new([]release.EncryptedFile))}
}

func (r *renderer) fetchSecretValue(text string) (string, error) {
	return r.resolveText(r.ctx, r.referrer(), text)
}

// expandSecretRefs changes the map in place, as helmfile's does.
func (r *renderer) expandSecretRefs(values tree) (tree, error) {
	parsed := copyTree(values)
	secrets, err := r.secretsFor(r.ctx, r.referrer(), parsed)
	if err != nil {
		return nil, err
	}
	expanded, err := secrets.Expand(parsed)
	if err != nil {
		return nil, err
	}
	clear(values)
	maps.Copy(values, copyTree(expanded.(tree))) // A copy, since other templates get the same secrets.
	return values, nil
}
