// Package patch is the stage that changes the objects of any source.
//
// A patch is written as in a kustomization: a strategic merge or a list of JSON patch operations, and a
// target that selects objects. It has the effect that it would have under kubectl patch. The
// nodes that a patch leaves alone keep their origins, so reports can still name their templates.
package patch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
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
	return renderPatched(ctx, p.Source, in, len(in.Patches))
}

// renderPatched renders, and applies those of the first count patches that no stage under it has applied.
func renderPatched(ctx context.Context, src source.Source, in source.Input, count int) (*source.Rendered, error) {
	rendered, err := src.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, file := range in.Patches[rendered.Patched:count] {
		patches, err := parse(file)
		if err != nil {
			return nil, err
		}
		for _, one := range patches {
			if err := one.applyTo(rendered, in.Namespace); err != nil {
				return nil, &document.Error{At: one.at, Err: err}
			}
		}
	}
	rendered.Patched = count
	return rendered, nil
}

// patch is a strategic merge, or a list of the operations of RFC 6902.
type patch struct {
	at     document.Position
	target target
	body   *document.Node
	// options are kustomize's, or nil.
	options *document.Node
	// ofHelmfile says that it comes from a helmfile, which would have kustomize apply it.
	ofHelmfile bool
	// namespace is set, with no target and no body, in a patch that [DefaultNamespace] makes.
	namespace string
}

// applyTo patches each selected CRD, object, hook and test. A patch that selects nothing is an error, since that is likely a typo.
func (p patch) applyTo(rendered *source.Rendered, namespace string) (err error) {
	if p.namespace != "" {
		setNamespace(rendered, p.namespace)
		return nil
	}
	content := &rendered.Content
	warn := func(warning error) { rendered.Warnings = append(rendered.Warnings, warning) }
	matched := false
	change := func(objects []object.Object) []object.Object {
		objects = slices.Clone(objects) // A hook that is a test too shares its list.
		for i, o := range objects {
			if err == nil && p.target.Selects(o, namespace) {
				matched = true
				objects[i], err = p.apply(o, warn)
			}
		}
		return slices.DeleteFunc(objects, func(o object.Object) bool { return !o.Exists() })
	}
	content.CRDs = change(content.CRDs)
	content.Objects = change(content.Objects)
	for _, hooks := range []*[]release.Hook{&content.Hooks, &content.Tests} {
		for i, hook := range *hooks {
			(*hooks)[i].Objects = change(hook.Objects)
		}
		*hooks = slices.DeleteFunc(*hooks, func(hook release.Hook) bool { return len(hook.Objects) == 0 })
	}
	if !matched && !p.mayMatchNothing() {
		return fmt.Errorf("this patch matches no object: there is no %s", p.target)
	}
	return err
}

// mayMatchNothing is true for a helmfile's JSON patch, since one list of them often serves every environment.
// kustomize, which applies them for helmfile, lets it pass too.
func (p patch) mayMatchNothing() bool { return p.ofHelmfile && p.body.Is(document.List) }

// apply returns the zero Object for one that the patch deletes.
func (p patch) apply(o object.Object, warn func(error)) (changed object.Object, err error) {
	if p.body.Is(document.List) {
		changed.Node, err = applyOperations(o.Node, p.body)
	} else {
		changed.Node, err = p.merge(o, warn)
	}
	if err != nil {
		return o, fmt.Errorf("it does not fit %s: %w", o.ID(), err)
	}
	return changed, nil
}

func (p patch) merge(o object.Object, warn func(error)) (*document.Node, error) {
	// One patch may select many objects, so each keeps its own kind and name unless the options allow a change.
	body := object.Object{Node: p.body}.Set(o.Get("apiVersion"), "apiVersion").Set(o.Get("metadata", "namespace"), "metadata", "namespace")
	if !p.options.Get(allowKindChange).IsTrue() || body.Kind() == "" {
		body = body.Set(o.Get("kind"), "kind")
	}
	if !p.options.Get(allowNameChange).IsTrue() || body.Name() == "" {
		body = body.Set(o.Get("metadata", "name"), "metadata", "name")
	}
	m := merger{likeKustomize: p.ofHelmfile}
	merged, err := m.object(o, body.Node, schema.Builtin(body.APIVersion(), body.Kind()))
	for _, f := range m.unknown {
		unknown := document.Errorf(f.Value.Position(), "a %s has no field %q here", body.Kind(), f.Key)
		// An unknown field is only a warning, since a newer Kubernetes may have it. But none will
		// appear at the top or in metadata, or start with $, so those are surely mistakes.
		atTheTop := f.Value == body.Get(f.Key) || f.Value == body.Get("metadata", f.Key)
		if atTheTop || strings.HasPrefix(f.Key, "$") {
			return nil, unknown
		}
		warn(fmt.Errorf("%w, as far as hull knows", unknown))
	}
	return merged, err
}
