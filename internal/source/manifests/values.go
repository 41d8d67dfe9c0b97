package manifests

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/pkg/util"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// A kustomization's values are the fields of an overlay that hull builds on it, as helmfile does.
// See https://github.com/helmfile/chartify/blob/v0.26.4/kustomize.go.

// ValueKeys are the values that a kustomization has.
var ValueKeys = []string{"images", "namePrefix", "nameSuffix", "namespace"}

// Values returns a kustomization's overrides. It has no defaults, and plain manifests have no values at all.
func (m *Manifests) Values(_ context.Context, in source.Input) (*document.Node, []*document.Node, error) {
	if m.kustomization == "" || len(in.Overrides) == 0 {
		return nil, nil, m.lacks("values")
	}
	given, err := m.Grammar().Apply(document.NewMap(), in.Overrides)
	return given, nil, err
}

// overlayOf checks a kustomization's values, and returns them as the fields of its overlay.
func overlayOf(given *document.Node) (*document.Node, error) {
	fields := document.NewMap()
	for _, f := range given.Entries() {
		switch {
		case !slices.Contains(ValueKeys, f.Key):
			return nil, errorAt(f.Value, "a kustomization has no values but %s; use a patch instead", strings.Join(ValueKeys, ", "))
		case f.Key == "images":
			images, err := imagesOf(f.Value)
			if err != nil {
				return nil, err
			}
			fields = fields.With(f.Key, images)
		case !f.Value.IsScalar():
			return nil, errorAt(f.Value, "%s must be one text", f.Key)
		default:
			fields = withText(fields, f.Key, f.Value.Text)
		}
	}
	return fields, nil
}

// imagesOf returns what kustomize edit set image leaves: the last entry for each name, in the order of the names.
func imagesOf(list *document.Node) (*document.Node, error) {
	if list.IsZero() {
		return nil, nil
	}
	if !list.Is(document.List) {
		return nil, errorAt(list, "images must be a list")
	}
	byName := map[string]*document.Node{}
	for _, entry := range list.Items {
		if err := checkImage(entry); err != nil {
			return nil, err
		}
		image := imageOf(entry)
		byName[image.GetText("name")] = image
	}
	var images []*document.Node
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		images = append(images, byName[name])
	}
	return document.NewList(images...), nil
}

// checkImage refuses a key such as tag, with which the old image would be deployed.
func checkImage(entry *document.Node) error {
	for _, f := range entry.Entries() {
		if !slices.Contains([]string{"name", "newName", "newTag", "digest"}, f.Key) || !f.Value.IsScalar() {
			return errorAt(f.Value, "an entry of images takes a text for name, newName, newTag and digest, and no such %q", f.Key)
		}
	}
	if entry.GetText("name") == "" {
		return errorAt(entry, "an entry of images needs a name")
	}
	return nil
}

// imageOf moves a tag or a digest that is part of the entry's last name to its own field.
func imageOf(entry *document.Node) *document.Node {
	image := withText(document.NewMap(), "name", entry.GetText("name"))
	last := "newName"
	if entry.GetText(last) == "" {
		last = "name"
	}
	name, tag, digest := util.SplitImageName(entry.GetText(last))
	image = withText(withText(withText(image, last, name), "newTag", tag), "digest", digest)
	return withText(withText(image, "newTag", entry.GetText("newTag")), "digest", entry.GetText("digest"))
}

// withText sets a key to a string, even if that was written as a number. It leaves the map as it is for an empty one.
func withText(n *document.Node, key, text string) *document.Node {
	if text == "" {
		return n
	}
	return n.With(key, document.NewString(text))
}

func errorAt(n *document.Node, format string, args ...any) error {
	return document.Errorf(values.WithoutValue(n.Position()), format, args...)
}

// CheckValues refuses values that a kustomization cannot use, with the place where they were written.
func CheckValues(given *document.Node) error {
	_, err := overlayOf(given)
	return err
}
