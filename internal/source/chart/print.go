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
	if sops.CheckValues(out.Values, nil) != nil { // Only the objects tell whether it is a whole file, for a container.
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

// printed is a document with what decides its place.
type printed struct {
	source.Document
	kind string
	// dropped marks one that Helm leaves out.
	dropped bool
	err     error
}

// inHelmsOrder has Helm look at each document by itself, side by side. Its own sort builds a map for each comparison.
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
	rank := func(p printed) (place int) {
		if place = slices.Index(order, p.kind); place < 0 {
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
	switch p.err = err; {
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

// explain prefers what hull's parser says of output that Helm's has refused, since that has a line and quotes nothing.
func (c *Chart) explain(files output, helms error) error {
	for _, name := range slices.Sorted(maps.Keys(files.texts)) {
		if _, err := c.parse(name, files.texts[name], map[object.ID]string{}); err != nil {
			return err
		}
	}
	return helms
}
