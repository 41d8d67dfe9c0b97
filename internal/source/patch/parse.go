package patch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// parse reads a file whose documents are each a strategic merge, a map with target and patch, or a list of those.
func parse(file release.Patch) ([]patch, error) {
	documents, err := document.ParseYAML(file.File, []byte(file.Content), document.Options{Dialect: document.Kubectl})
	if err != nil {
		return nil, err
	}
	var patches []patch
	for _, d := range documents {
		entries := []*document.Node{d}
		if list := cmp.Or(d.Get("patches"), d); list.Is(document.List) || d.Is(document.Null) {
			entries = list.Elements()
		}
		for _, entry := range entries {
			p, err := parseEntry(entry)
			if err != nil {
				return nil, &document.Error{At: entry.Position(), Err: err}
			}
			patches = append(patches, p)
		}
	}
	if len(patches) == 0 {
		return nil, fmt.Errorf("%s holds no patch", file.File)
	}
	return patches, nil
}

func parseEntry(entry *document.Node) (p patch, err error) {
	p = patch{at: entry.Position(), body: entry}
	if entry.Get("kind") == nil {
		p.body = entry.Get("patch")
	}
	if p.body.Is(document.String) {
		inner, err := document.ParseYAML("its text", []byte(p.body.Text), document.Options{Dialect: document.Kubectl})
		if err != nil || len(inner) != 1 {
			return p, cmp.Or(err, errors.New("the text of a patch must be one document"))
		}
		p.body = inner[0]
	}
	written := entry.Get("target")
	if o := (object.Object{Node: p.body}); written == nil || entry == p.body {
		if o.Kind() == "" || o.Name() == "" {
			return p, errors.New("a patch is an object with its kind and name, or a map with target and patch")
		}
		written = object.Object{}.SetText(o.Kind(), "kind").SetText(regexp.QuoteMeta(o.Name()), "name").
			SetText(o.Namespace(), "namespace").SetText(regexp.QuoteMeta(o.ID().Group), "group").Node
	}
	if !p.body.Is(document.Map) && !p.body.Is(document.List) {
		return p, errors.New("patch must hold a strategic merge or a list of operations; a path to another file is not followed")
	}
	p.target, err = parseTarget(written)
	return p, err
}

// target selects objects. As in kustomize, its names are regular expressions for the whole text.
type target struct {
	names     map[string]*regexp.Regexp
	selectors map[string]labels.Selector
	written   *document.Node
}

func parseTarget(written *document.Node) (t target, err error) {
	t = target{map[string]*regexp.Regexp{}, map[string]labels.Selector{}, written}
	for _, f := range written.Entries() {
		section, isSelector := strings.CutSuffix(f.Key, "Selector")
		switch {
		case !f.Value.IsScalar():
			err = fmt.Errorf("the %s of a target must be one text", f.Key)
		case f.Value.Text == "":
		case slices.Contains([]string{"group", "version", "kind", "namespace", "name"}, f.Key):
			t.names[f.Key], err = regexp.Compile("^(?:" + f.Value.Text + ")$")
		case isSelector && (section == "label" || section == "annotation"):
			t.selectors[section+"s"], err = labels.Parse(f.Value.Text)
		default:
			err = fmt.Errorf("a target has no field %q", f.Key)
		}
		if err != nil {
			return t, err
		}
	}
	if len(t.names)+len(t.selectors) == 0 {
		return t, errors.New("the target says nothing; for every object, write name: .*")
	}
	return t, nil
}

func (t target) String() string { return "object like " + t.written.String() }

func (t target) selects(o object.Object, namespace string) bool {
	group, version := object.SplitAPIVersion(o.APIVersion())
	texts := map[string]string{
		"group": group, "version": version, "kind": o.Kind(), "namespace": cmp.Or(o.Namespace(), namespace), "name": o.Name(),
	}
	for key, pattern := range t.names {
		if !pattern.MatchString(texts[key]) {
			return false
		}
	}
	for section, selector := range t.selectors {
		set := labels.Set{}
		for _, f := range o.Get("metadata", section).Entries() {
			set[f.Key] = f.Value.Text
		}
		if !selector.Matches(set) {
			return false
		}
	}
	return true
}
