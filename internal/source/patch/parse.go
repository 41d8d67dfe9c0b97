package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// The options that kustomize has for a patch.
const (
	allowNameChange = "allowNameChange"
	allowKindChange = "allowKindChange"
)

// parse reads a file whose documents are each a strategic merge, a map with target and patch, or a list of those.
func parse(file release.Patch) ([]patch, error) {
	documents, err := document.ParseYAML(file.File, []byte(file.Content), document.Options{Dialect: document.Manifest})
	if err != nil {
		return nil, err
	}
	var patches []patch
	for _, d := range documents {
		entries, err := entriesOf(d)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if file.Helmfile && entry.IsZero() {
				continue
			}
			p, err := parseEntry(entry)
			if err != nil {
				return nil, err
			}
			p.ofHelmfile = file.Helmfile
			patches = append(patches, p)
		}
	}
	if len(patches) == 0 && !file.Helmfile { // A helmfile's template may have nothing to patch in this environment.
		return nil, fmt.Errorf("%s holds no patch", file.File)
	}
	return patches, nil
}

// entriesOf returns a list's items, those under patches as in a kustomization, or else the document itself.
func entriesOf(d *document.Node) ([]*document.Node, error) {
	if slices.Contains([]string{"Kustomization", "Component"}, d.GetText("kind")) && d.Get("patches") != nil {
		d = d.With("apiVersion", nil).With("kind", nil).With("metadata", nil)
	}
	switch {
	case d.Is(document.List):
		return d.Items, nil
	case d.Get("patches").Is(document.List) && !isObject(d):
		return d.Get("patches").Items, checkKeys(d, "a list of patches", "patches")
	}
	return []*document.Node{d}, nil
}

func isObject(n *document.Node) bool {
	o := object.Object{Node: n}
	return o.Kind() != "" && o.Name() != ""
}

var errNoPatch = errors.New("a patch is an object with its kind and name, or a map with target and patch")

func parseEntry(entry *document.Node) (p patch, err error) {
	if entry.Get(namespaceKey) != nil && !isObject(entry) {
		return parseNamespace(entry)
	}
	p = patch{at: entry.Position(), body: entry}
	var selection *document.Node
	// An object of a custom kind may have a field called target or patch. With both, it is taken for a patch with a target.
	hasBoth := entry.Get("target") != nil && entry.Get("patch") != nil
	if hasBoth || !isObject(entry) {
		if p.body, err = bodyOf(entry); err != nil {
			return p, err
		}
		selection = entry.Get("target")
		p.options = entry.Get("options")
	}
	if selection == nil {
		if !isObject(p.body) {
			return p, &document.Error{At: p.at, Err: errNoPatch}
		}
		selection = targetOf(object.Object{Node: p.body})
	}
	if p.target, err = parseTarget(selection); err != nil {
		return p, &document.Error{At: cmp.Or(selection.Position(), p.at), Err: err}
	}
	return p, nil
}

// bodyOf checks a map with target and patch, and returns that patch.
func bodyOf(entry *document.Node) (*document.Node, error) {
	body := entry.Get("patch")
	switch {
	case entry.Get("path") != nil && entry.Get("op") == nil:
		return nil, document.Errorf(entry.Get("path").Position(), "a path to another file is not followed; put its text under patch")
	case body == nil && entry.Get("target") == nil:
		return nil, &document.Error{At: entry.Position(), Err: errNoPatch}
	}
	err := cmp.Or(checkKeys(entry, "a patch with a target", "target", "patch", "options"),
		checkKeys(entry.Get("options"), "options", allowNameChange, allowKindChange))
	if err == nil && body.Is(document.String) {
		body, err = parseText(body)
	}
	switch {
	case err != nil:
		return nil, err
	case body.Is(document.List):
		return body, checkOperations(body)
	case body.Is(document.Map):
		return body, nil
	}
	return nil, document.Errorf(entry.Position(), "patch must hold a strategic merge or a list of operations")
}

// parseText reads a patch that is written as a text. Its lines are counted from the start of that.
func parseText(text *document.Node) (*document.Node, error) {
	name := fmt.Sprintf("%s: its text", text.Position())
	documents, err := document.ParseYAML(name, []byte(text.Text), document.Options{Dialect: document.Manifest})
	if err != nil || len(documents) != 1 {
		return nil, cmp.Or(err, document.Errorf(text.Position(), "the text of a patch must be one document"))
	}
	return documents[0], nil
}

// checkKeys refuses a key that nothing would read. If a target's name is
// indented wrongly and ignored, for example, the patch selects too many objects.
func checkKeys(n *document.Node, what string, known ...string) error {
	for _, f := range n.Entries() {
		if !slices.Contains(known, f.Key) {
			return document.Errorf(f.Value.Position(), "unknown key %q in %s, which takes only %s", f.Key, what, strings.Join(known, ", "))
		}
	}
	return nil
}
