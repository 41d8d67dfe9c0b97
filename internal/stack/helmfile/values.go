package helmfile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	set, setErr := grammar.Read(r.setFlags(grammar), func(name string) (values.Opened, error) {
		data, err := r.File.machine.bytesOf(ctx, name, &r.encrypted)
		return values.Opened{Data: data, Name: name}, err
	})
	overrides = append(overrides, set...)
	for _, o := range overrides {
		if err := checkReferences(o); err != nil {
			return nil, err
		}
	}
	return overrides, setErr
}

// namedText is a file's text, or a map of the helmfile as YAML. The name is for messages.
type namedText struct{ name, text string }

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

// readEntries reads a field that lists paths and maps.
func (r *inputReader) readEntries(ctx context.Context, field string, entries []any) (texts []namedText, err error) {
	for i, entry := range entries {
		if pattern, isPath := entry.(string); isPath {
			files, err := r.readFiles(ctx, pattern)
			if err != nil {
				return nil, err
			}
			texts = append(texts, files...)
			continue
		}
		text, err := toYAML(entry)
		if err != nil {
			return nil, err
		}
		texts = append(texts, namedText{fmt.Sprintf("%s[%d] of %s", field, i, r.Name), text})
	}
	return texts, nil
}

func (r *inputReader) readFiles(ctx context.Context, pattern string) (texts []namedText, err error) {
	m := r.File.machine
	pattern, mustBeEncrypted := strings.CutPrefix(pattern, sops.Prefix)
	paths, err := m.find(r.File.Dir(), r.ValuesPathPrefix+pattern, r.Handler)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		text, err := m.textOf(ctx, valuesFile{path: path, mustBeEncrypted: mustBeEncrypted, scope: r.scope}, &r.encrypted)
		if err != nil {
			return nil, err
		}
		texts = append(texts, namedText{path, text})
	}
	return texts, nil
}

// setFlags spells set and setString as the flags that helmfile passes to Helm, so that their values get the same types.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state.go#L4745 for what it escapes.
func (r *Release) setFlags(grammar values.Grammar) (flags values.Flags) {
	escape := strings.NewReplacer(",", `\,`).Replace
	if grammar.ManyFiles { // That is Helm's grammar, in which braces can be escaped too.
		escape = strings.NewReplacer(",", `\,`, "{", `\{`, "}", `\}`).Replace
	}
	add := func(into *[]string, s setting) {
		var items []string
		for _, item := range s.Values {
			items = append(items, escape(item))
		}
		switch {
		case s.Value != "":
			*into = append(*into, escape(s.Name)+"="+escape(s.Value))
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
	return flags
}
