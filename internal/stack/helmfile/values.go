package helmfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Inputs returns the release's overrides and patches, and the encrypted files that went into them.
func (r *Release) Inputs(ctx context.Context, grammar values.Grammar) (release.Inputs, error) {
	read := &inputReader{Release: r, encrypted: slices.Clone(r.File.stack.encrypted)}
	overrides, err := read.overrides(ctx, grammar)
	if err != nil {
		return release.Inputs{}, err
	}
	patches, err := read.patches(ctx)
	if err != nil {
		return release.Inputs{}, err
	}
	return release.Inputs{Overrides: overrides, Patches: patches, Encrypted: read.encrypted}, nil
}

// inputReader reads one release's files, and collects those that are encrypted.
type inputReader struct {
	*Release
	encrypted []release.EncryptedFile
}

// overrides returns the release's values, then its secrets, and then what it sets. The later wins.
func (r *inputReader) overrides(ctx context.Context, grammar values.Grammar) ([]values.Override, error) {
	plain, err := r.readEntries(ctx, "values", r.Values)
	if err != nil {
		return nil, err
	}
	secret, err := r.readSecrets(ctx)
	if err != nil {
		return nil, err
	}
	var overrides []values.Override
	for _, file := range append(plain, secret...) {
		overrides = append(overrides, values.Override{Flag: values.File, Arg: file.name, Content: file.text})
	}
	flags, err := r.setFlags(ctx, grammar)
	if err != nil {
		return nil, fmt.Errorf("set: %w", err)
	}
	set, err := grammar.Read(flags, func(name string) (values.Opened, error) {
		data, err := r.File.machine.bytesOf(ctx, name, r.referrer())
		return values.Opened{Data: data, Name: name}, err
	})
	for _, o := range set {
		if o.Flag == values.SetFile {
			o.Arg = r.File.machine.Named(o.Arg)
		}
		overrides = append(overrides, o)
	}
	return overrides, err
}

func (r *inputReader) referrer() referrer { return referrer{r.File.Dir(), &r.encrypted} }

// namedText is a file's text, or a map of the helmfile as YAML. The name is for messages.
type namedText struct {
	name, text string
	// literal says that a ref+ address in it is not to be resolved.
	literal bool
}

// readSecrets reads the entries of secrets as if each were in values, with the prefix that says that it must be encrypted.
func (r *inputReader) readSecrets(ctx context.Context) ([]namedText, error) {
	var entries []any
	for _, entry := range r.Secrets {
		path, isPath := entry.(string)
		if !isPath {
			return nil, errors.New("an entry of secrets must be the path of a file that SOPS has encrypted")
		}
		entries = append(entries, sops.Prefix+path)
	}
	return r.readEntries(ctx, "secrets", entries)
}

// readEntries reads a field that lists paths and maps. It resolves ref+ addresses where helmfile does: in each
// file, and under values also in the paths and the maps.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state.go#L4393.
func (r *inputReader) readEntries(ctx context.Context, field string, entries []any) (texts []namedText, err error) {
	isValues := field == "values"
	for i, entry := range entries {
		pattern, isPath := entry.(string)
		if !isPath {
			text, err := toYAML(entry)
			if err != nil {
				return nil, err
			}
			texts = append(texts, namedText{name: fmt.Sprintf("%s[%d] of %s", field, i, r.Name), text: text, literal: !isValues})
			continue
		}
		if isValues {
			if pattern, err = r.resolvePath(ctx, pattern); err != nil {
				return nil, err
			}
		}
		files, err := r.readFiles(ctx, pattern)
		if err != nil {
			return nil, err
		}
		texts = append(texts, files...)
	}
	err = r.File.machine.resolveFiles(ctx, r.referrer(), texts)
	return texts, err
}

// resolvePath refuses a stand-in, since it names no file, and a missingFileHandler would then hide the real file's values.
func (r *inputReader) resolvePath(ctx context.Context, written string) (string, error) {
	m := r.File.machine
	path, err := m.resolveText(ctx, r.referrer(), written)
	if m.Keyless && mask.HoldsStandIn(document.NewString(path)) {
		return "", m.refuse("take the path of a file of values from a secret")
	}
	return path, err
}

func (r *inputReader) readFiles(ctx context.Context, pattern string) (texts []namedText, err error) {
	m := r.File.machine
	pattern, mustBeEncrypted := strings.CutPrefix(pattern, sops.Prefix)
	paths, err := m.find(ctx, r.File.Dir(), r.ValuesPathPrefix+pattern, r.or(r.File.state.MissingFile))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		text, err := m.textOf(ctx, valuesFile{path: path, mustBeEncrypted: mustBeEncrypted, scope: r.scope}, r.referrer())
		if err != nil {
			return nil, err
		}
		texts = append(texts, namedText{name: m.Named(path), text: text})
	}
	return texts, nil
}

// setFlags spells set and setString as the flags that helmfile passes to Helm, so that their values get the same types.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state.go#L4745 for what it escapes.
func (r *inputReader) setFlags(ctx context.Context, grammar values.Grammar) (flags values.Flags, err error) {
	var written []any
	for _, s := range slices.Concat(r.Set, r.SetString) {
		written = append(written, s.Value, strings.Join(s.Values, " "))
	}
	secrets, err := r.File.machine.secretsFor(ctx, r.referrer(), written)
	if err != nil {
		return flags, err
	}
	escape := strings.NewReplacer(",", `\,`).Replace
	if grammar.ManyFiles { // That is Helm's grammar, in which braces can be escaped too.
		escape = strings.NewReplacer(",", `\,`, "{", `\{`, "}", `\}`).Replace
	}
	spell := func(value string) string { return escape(secrets.ExpandText(value)) }
	add := func(into *[]string, s setting) {
		var items []string
		for _, item := range s.Values {
			items = append(items, spell(item))
		}
		switch {
		case s.Value != "":
			*into = append(*into, escape(s.Name)+"="+spell(s.Value))
		case s.File != "":
			flags.SetFile = append(flags.SetFile, escape(s.Name)+"="+within(r.File.Dir(), s.File))
		case items != nil:
			*into = append(*into, escape(s.Name)+"={"+strings.Join(items, ",")+"}")
		}
	}
	for _, s := range r.Set {
		add(&flags.Set, s)
	}
	for _, s := range r.SetString {
		add(&flags.SetString, s)
	}
	return flags, nil
}
