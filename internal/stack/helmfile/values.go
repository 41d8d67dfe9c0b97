package helmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Inputs returns the release's overrides and patches, and the encrypted files that went into them.
func (r *Release) Inputs(ctx context.Context, grammar values.Grammar) (in release.Inputs, err error) {
	read := &inputReader{r, slices.Clone(r.File.stack.encrypted)}
	if in.Overrides, err = read.overrides(ctx, grammar); err != nil {
		return in, err
	}
	in.Patches, err = read.patches(ctx)
	in.Encrypted = read.encrypted
	return in, err
}

type inputReader struct {
	*Release
	encrypted []release.EncryptedFile
}

// overrides returns the release's values, its secrets, and then what it sets.
func (r *inputReader) overrides(ctx context.Context, grammar values.Grammar) ([]values.Override, error) {
	m := r.File.machine
	plain, err := r.entries(ctx, "values", r.Values)
	if err != nil {
		return nil, err
	}
	var encrypted []any
	for _, entry := range r.Secrets {
		path, isPath := entry.(string)
		if !isPath {
			return nil, errors.New("an entry of secrets must be the path of a file that SOPS has encrypted")
		}
		encrypted = append(encrypted, sops.Prefix+path)
	}
	secret, err := r.entries(ctx, "secrets", encrypted)
	if err != nil {
		return nil, err
	}
	var overrides []values.Override
	for _, file := range append(plain, secret...) {
		overrides = append(overrides, values.Override{Flag: values.File, Arg: file.name, Content: file.text})
	}
	set, err := grammar.Read(r.flags(grammar), func(name string) (values.Opened, error) {
		data, err := m.readBytes(name)
		if err == nil {
			data, err = m.plainOf(ctx, name, data, &r.encrypted)
		}
		return values.Opened{Data: data, Name: name}, err
	})
	overrides = append(overrides, set...)
	for _, o := range overrides {
		if err := checkReferences(o); err != nil {
			return nil, err
		}
	}
	return overrides, err
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[^#\n]*\b(?:secret)?ref\+[a-z0-9]+://`) })

// checkReferences keeps the address of a secret from becoming the secret.
func checkReferences(o values.Override) error {
	const why = "hull does not resolve ref+ addresses; use a SOPS file"
	if o.Flag != values.File && reference().MatchString(o.Arg) {
		return errors.New("set: " + why)
	}
	if at := reference().FindStringIndex(o.Content); at != nil && o.Flag == values.File {
		return fmt.Errorf("%s:%d: %s", o.Arg, 1+strings.Count(o.Content[:at[0]], "\n"), why)
	}
	return nil
}

type namedText struct{ name, text string }

// entries reads a list of paths and maps.
func (r *inputReader) entries(ctx context.Context, field string, entries []any) (texts []namedText, err error) {
	m := r.File.machine
	for i, entry := range entries {
		pattern, isPath := entry.(string)
		if !isPath {
			text, err := toYAML(entry)
			if err != nil {
				return nil, err
			}
			texts = append(texts, namedText{fmt.Sprintf("%s[%d] of %s", field, i, r.Name), text})
			continue
		}
		pattern, encrypted := strings.CutPrefix(pattern, sops.Prefix)
		files, err := m.find(r.File.Dir(), r.ValuesPathPrefix+pattern, r.Handler)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			text, err := m.textOf(ctx, valuesFile{file, encrypted, r.scope}, &r.encrypted)
			if err != nil {
				return nil, err
			}
			texts = append(texts, namedText{file, text})
		}
	}
	return texts, nil
}

func (r *Release) flags(grammar values.Grammar) (flags values.Flags) {
	escape := strings.NewReplacer(",", `\,`).Replace
	if grammar.ManyFiles { // Helm's grammar also reads braces.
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

// patches returns the strategic merges, and then the JSON patches.
func (r *inputReader) patches(ctx context.Context) (patches []release.Patch, err error) {
	merges, mergesErr := r.entries(ctx, "strategicMergePatches", r.MergePatches)
	operations, err := r.entries(ctx, "jsonPatches", r.JSONPatches)
	for _, file := range append(merges, operations...) {
		patches = append(patches, release.Patch{File: file.name, Content: file.text, Helmfile: true})
	}
	return patches, cmp.Or(mergesErr, err)
}
