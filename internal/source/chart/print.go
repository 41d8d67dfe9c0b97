package chart

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sort"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values/sops"
)

// Print returns the documents that helm template prints, in its order.
func (c *Chart) Print(ctx context.Context, in source.Input) ([]source.Document, error) {
	if err := c.CheckInstallable(cmp.Or(in.Capabilities.KubeVersion, source.DefaultKubeVersion)); err != nil {
		return nil, err
	}
	out, files, err := c.run(ctx, in)
	if err != nil {
		return nil, err
	}
	rendered, err := inHelmsOrder(files.texts)
	if err != nil {
		return nil, c.explain(files, withoutValues(err, out.Given))
	}
	// Ciphertext is allowed if it is a whole encrypted file, for a container to decrypt. Only the parsed objects can tell.
	if sops.CheckValues(out.Values, nil) != nil {
		if err := c.checkCiphertext(ctx, in); err != nil {
			return nil, err
		}
	}
	var documents []source.Document
	for _, crd := range files.crds {
		documents = append(documents, source.Document{File: filepath.ToSlash(crd.Name), Text: crd.Text, Role: source.CRD})
	}
	for _, p := range rendered {
		documents = append(documents, p.Document)
	}
	return documents, nil
}

func (c *Chart) checkCiphertext(ctx context.Context, in source.Input) error {
	rendered, err := c.Render(ctx, in)
	if err != nil {
		return err
	}
	return rendered.CheckCiphertext()
}

// printed is a document, with what decides its position in the output.
type printed struct {
	source.Document
	kind string
	// dropped marks one that Helm leaves out.
	dropped bool
	err     error
}

// inHelmsOrder sorts the documents as Helm does: manifests before hooks, and each by kind.
//
// Helm only classifies each document here, in parallel. Its own sort is slow, since it builds a map for every
// comparison. See lessByKind in https://github.com/helm/helm/blob/v4.3.2/pkg/release/v1/util/kind_sorter.go.
func inHelmsOrder(texts map[string]string) ([]printed, error) {
	var all []printed
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		parts := releaseutil.SplitManifests(texts[name])
		keys := slices.Collect(maps.Keys(parts))
		sort.Sort(releaseutil.BySplitManifestsOrder(keys))
		for _, key := range keys {
			all = append(all, printed{Document: source.Document{File: name, Text: parts[key]}})
		}
	}
	parallel.Compute(all, func(i int, _ printed) { all[i].classify() })
	if i := slices.IndexFunc(all, func(p printed) bool { return p.err != nil }); i >= 0 {
		return nil, all[i].err
	}
	order := releaseutil.InstallOrder
	rank := func(p printed) int {
		place := slices.Index(order, p.kind)
		if place < 0 { // Unknown kinds come last.
			place = len(order)
		}
		if p.Role != source.Manifest {
			place += len(order) + 1
		}
		return place
	}
	slices.SortStableFunc(all, func(a, b printed) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.kind, b.kind)) })
	return slices.DeleteFunc(all, func(p printed) bool { return p.dropped }), nil
}

func (p *printed) classify() {
	hooks, manifests, err := releaseutil.SortManifests(map[string]string{p.File: p.Text}, nil, nil)
	p.err = err
	switch {
	case len(manifests) > 0:
		p.kind = manifests[0].Head.Kind
	case len(hooks) == 0:
		p.dropped = true
	case slices.Contains(hooks[0].Events, helmrelease.HookTest):
		p.kind, p.Role = hooks[0].Kind, source.Test
	default:
		p.kind, p.Role = hooks[0].Kind, source.Hook
	}
}

// explain returns the error for output that Helm could not parse. It prefers
// the error of hull's own parser, which has a line number and quotes no value.
func (c *Chart) explain(files output, helmErr error) error {
	for _, name := range slices.Sorted(maps.Keys(files.texts)) {
		if _, err := c.parse(nil, name, files.texts[name], map[object.ID]string{}); err != nil {
			return err
		}
	}
	return helmErr
}
