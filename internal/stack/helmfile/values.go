package helmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/redact"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

// Overrides returns the release's values, its secrets, and then what it sets.
func (r *Release) Overrides(ctx context.Context, grammar values.Grammar) ([]values.Override, error) {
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
		return values.Opened{Data: data, Name: name}, err
	})
	overrides = append(overrides, set...)
	for i, o := range overrides {
		if err := checkReferences(o); err != nil {
			return nil, err
		}
		if secrets := m.Secrets(); secrets != nil {
			set, _ := grammar.Apply(nil, []values.Override{o}) // The render says what is wrong.
			overrides[i].Secrets = secretsIn(set, secrets)
		}
	}
	return overrides, err
}

// secretsIn returns the secrets that a tree holds, since a template may have put an environment's anywhere.
func secretsIn(set *document.Node, secrets []string) []string {
	marks := redact.NewMarks(secrets...)
	var found []string
	for n := range set.All() {
		if n.IsScalar() && marks.In(n) {
			found = append(found, n.Text)
			found = append(found, slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return !redact.NewMarks(s).In(n) })...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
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
func (r *Release) entries(ctx context.Context, field string, entries []any) (texts []namedText, err error) {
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
			var text string
			if !encrypted {
				text, err = m.textOf(ctx, file, r.scope())
			} else if text, err = m.decrypt(ctx, file); err == nil && strings.HasSuffix(file, ".gotmpl") {
				text, err = (&renderer{Machine: m, ctx: ctx, dir: filepath.Dir(file)}).render(file, text, r.scope())
			}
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

// Patches returns the strategic merges, and then the JSON patches.
func (r *Release) Patches(ctx context.Context) (patches []release.Patch, err error) {
	merges, mergesErr := r.entries(ctx, "strategicMergePatches", r.MergePatches)
	operations, err := r.entries(ctx, "jsonPatches", r.JSONPatches)
	for _, file := range append(merges, operations...) {
		parsed, _ := document.ParseYAML(file.name, []byte(file.text), document.Options{}) // The render says what is wrong.
		secrets := secretsIn(document.NewList(parsed...), r.File.machine.Secrets())
		patches = append(patches, release.Patch{File: file.name, Content: file.text, Secrets: secrets})
	}
	return patches, cmp.Or(mergesErr, err)
}
