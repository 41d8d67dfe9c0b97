// Package patch is the stage that changes the objects of any source, with patches as kustomize takes them.
package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// Over returns the source with the patches of each render's inputs applied to it.
func Over(src source.Source) source.Source {
	if _, already := src.(patched); already {
		return src
	}
	return patched{src}
}

type patched struct{ source.Source }

func (p patched) Render(ctx context.Context, in source.Input) (*source.Rendered, error) {
	rendered, err := p.Source.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, file := range in.Patches {
		patches, err := parse(file)
		if err != nil {
			return nil, err
		}
		for _, one := range patches {
			if err := one.applyTo(&rendered.Content, in.Namespace); err != nil {
				return nil, &document.Error{At: one.at, Err: err}
			}
		}
	}
	return rendered, nil
}

// patch is a strategic merge, or a list of the operations of RFC 6902.
type patch struct {
	at     document.Position
	target target
	body   *document.Node
}

func (p patch) applyTo(content *release.Content, namespace string) (err error) {
	matched := false
	change := func(objects []object.Object) []object.Object {
		objects = slices.Clone(objects) // A hook that is a test too shares its list.
		for i, o := range objects {
			if err == nil && p.target.selects(o, namespace) {
				matched = true
				objects[i], err = p.apply(o)
			}
		}
		return slices.DeleteFunc(objects, func(o object.Object) bool { return !o.Exists() })
	}
	content.CRDs, content.Objects = change(content.CRDs), change(content.Objects)
	for _, hooks := range []*[]release.Hook{&content.Hooks, &content.Tests} {
		for i, hook := range *hooks {
			(*hooks)[i].Objects = change(hook.Objects)
		}
		*hooks = slices.DeleteFunc(*hooks, func(hook release.Hook) bool { return len(hook.Objects) == 0 })
	}
	if !matched {
		return fmt.Errorf("this patch matches no object: there is no %s", p.target)
	}
	return err
}

// apply returns the zero Object for one that the patch deletes.
func (p patch) apply(o object.Object) (object.Object, error) {
	if p.body.GetText("$patch") == "delete" {
		return object.Object{}, nil
	}
	var filter kio.Filter = patchjson6902.Filter{Patch: string(p.body.JSON())}
	if p.body.Is(document.Map) { // The object keeps its identity, and its kind says how lists merge.
		body := object.Object{Node: p.body}.SetText(o.APIVersion(), "apiVersion").SetText(o.Kind(), "kind").
			SetText(o.Name(), "metadata", "name").Set(nil, "metadata", "namespace")
		merge, err := yaml.Parse(string(body.JSON()))
		if err != nil {
			return o, err
		}
		filter = patchstrategicmerge.Filter{Patch: merge}
	}
	node, err := yaml.Parse(string(o.JSON()))
	if err != nil {
		return o, err
	}
	nodes, err := filter.Filter([]*yaml.RNode{node})
	if err != nil || len(nodes) == 0 {
		return o, fmt.Errorf("it does not fit %s: %w", o.ID(), cmp.Or(err, errors.New("nothing is left")))
	}
	data, err := nodes[0].MarshalJSON()
	if err != nil {
		return o, err
	}
	changed, err := document.FromJSON(data)
	return object.Object{Node: keepingOrigins(o.Node, changed)}, err
}

// keepingOrigins returns changed with the nodes of old wherever the two agree, since those know their templates and values.
func keepingOrigins(old, changed *document.Node) *document.Node {
	if document.Equal(old, changed) || isRounded(old, changed) {
		return old
	}
	if old.Is(document.List) && changed.Is(document.List) {
		items := slices.Clone(changed.Items)
		for i, item := range items {
			items[i] = keepingOrigins(old.At(i), item)
		}
		return old.WithItems(items)
	}
	if !old.Is(document.Map) || !changed.Is(document.Map) {
		return changed
	}
	fields := slices.Clone(changed.Fields)
	for i, f := range fields {
		fields[i].Value = keepingOrigins(old.Get(f.Key), f.Value)
	}
	return old.WithFields(fields)
}

// isRounded reports whether kustomize, which takes a number through a float, has only lost its last digits.
func isRounded(old, changed *document.Node) bool {
	if !old.Is(document.Number) || !changed.Is(document.Number) {
		return false
	}
	before, err := strconv.ParseFloat(old.Text, 64)
	after, _ := strconv.ParseFloat(changed.Text, 64)
	return err == nil && before == after
}
