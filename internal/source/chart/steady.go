package chart

import (
	"context"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
)

// RenderLike takes from the record what would differ on every render.
//
// A chart cannot replay its random values, so it is rendered
// twice more, and what those two disagree on is taken from the record. They get
// no lookup, which would hide a password that the first install drew. A field
// whose probe has changed is not taken: what went into it is no longer the same.
func (c *Chart) RenderLike(
	ctx context.Context, render source.Renderer, in source.Input, recorded *release.Content,
) (*source.Rendered, error) {
	rendered, err := render(ctx, in)
	if err != nil || len(recorded.Objects) == 0 {
		return rendered, err
	}
	// Notes tell of the cluster as it was, and nothing is deployed from them.
	rendered.Notes = recorded.Notes
	hooks, recordedHooks := rendered.HookObjects(), recorded.HookObjects()
	if among(rendered.Objects, recorded.Objects) && (len(recordedHooks) == 0 || among(hooks, recordedHooks)) {
		return rendered, nil
	}

	blind := in
	blind.Lookup, blind.IsUpgrade = nil, false // Some charts refuse to upgrade if they find no password.
	samples, err := sample(ctx, render, blind)
	if err != nil {
		if samples, err = sample(ctx, render, in); err != nil {
			return nil, err
		}
	}
	a, b := &samples[0].Content, &samples[1].Content
	p := probes{then: recordedProbes(ctx, render, in, rendered, recorded)}
	if anyHasCounterpart(rendered.AllObjects(), p.then) {
		p.now = probe(ctx, render, in, rendered)
	}
	steadyObjects(rendered.Objects, a.Objects, b.Objects, recorded.Objects, p)
	steadyObjects(hooks, a.HookObjects(), b.HookObjects(), recordedHooks, p)
	for _, hook := range slices.Concat(rendered.Hooks, rendered.Tests) {
		hooks = hooks[copy(hook.Objects, hooks):]
	}
	return rendered, nil
}

func sample(ctx context.Context, render source.Renderer, in source.Input) (samples [2]*source.Rendered, err error) {
	err = parallel.Each([]int{-1, 1}, func(i, skew int) (err error) {
		skewed := in
		skewed.Skew = skew
		samples[i], err = render(ctx, skewed)
		return err
	})
	return samples, err
}

// among reports whether each object is on record as it is, but for the namespace that it was given since.
func among(objects, recorded []object.Object) bool {
	before := byName(recorded)
	return !slices.ContainsFunc(objects, func(o object.Object) bool {
		return !document.Equal(o.Set(nil, "metadata", "namespace").Node, counterpart(before, o).Set(nil, "metadata", "namespace").Node)
	})
}

func anyHasCounterpart(objects, others []object.Object) bool {
	index := byName(others)
	return slices.ContainsFunc(objects, func(o object.Object) bool { return counterpart(index, o).Exists() })
}

// byName finds an object by its identity, with or without the namespace.
func byName(objects []object.Object) map[object.ID]object.Object {
	index := object.Index(objects)
	for _, o := range objects {
		if bare := withoutNamespace(o); !index[bare].Exists() {
			index[bare] = o
		}
	}
	return index
}

func withoutNamespace(o object.Object) object.ID {
	return object.ID{GroupKind: o.ID().GroupKind, Name: o.Name()}
}

func counterpart(index map[object.ID]object.Object, o object.Object) object.Object {
	if exact := index[o.ID()]; exact.Exists() {
		return exact
	}
	return index[withoutNamespace(o)]
}

// probes are renders with chance fixed: of today's inputs, and of the recorded revision's.
type probes struct {
	now, then []object.Object
}

func steadyObjects(objects, a, b, recorded []object.Object, p probes) {
	probesNow, probesThen := byName(p.now), byName(p.then)
	inA, inB, inRecord, inRender := byName(a), byName(b), byName(recorded), byName(objects)
	unclaimed := slices.DeleteFunc(slices.Clone(recorded), func(o object.Object) bool { return counterpart(inRender, o).Exists() })
	for i, o := range objects {
		v := versions{
			now: o.Node, a: counterpart(inA, o).Node, b: counterpart(inB, o).Node, recorded: counterpart(inRecord, o).Node,
			probeNow: counterpart(probesNow, o).Node, probeThen: counterpart(probesThen, o).Node,
		}
		// An object with a random name is known by its place.
		if v.recorded == nil && len(a) == len(objects) && len(b) == len(objects) && a[i].Name() != b[i].Name() {
			j := slices.IndexFunc(unclaimed, func(old object.Object) bool {
				return old.Kind() == o.Kind() && sameButForChance(o.Name(), a[i].Name(), b[i].Name(), old.Name())
			})
			if j >= 0 {
				v.a, v.b, v.recorded = a[i].Node, b[i].Node, unclaimed[j].Node
				unclaimed = slices.Delete(unclaimed, j, j+1)
			}
		}
		objects[i].Node = v.steady()
	}
}

// versions is one place in a render, in the two samples, in the record, and in the probes.
type versions struct {
	now, a, b, recorded *document.Node
	probeNow, probeThen *document.Node
}

// inside follows the same step in each version.
func (v versions) inside(now *document.Node, step func(*document.Node) *document.Node) versions {
	return versions{now, step(v.a), step(v.b), step(v.recorded), step(v.probeNow), step(v.probeThen)}
}

func (v versions) inputChanged() bool {
	if v.probeNow == nil || v.probeThen == nil {
		return false
	}
	return !document.Equal(v.probeNow, v.probeThen) && !sameButForEnding(v.probeNow.Text, v.probeThen.Text)
}

func (v versions) steady() *document.Node {
	switch {
	case v.recorded == nil || document.Equal(v.now, v.recorded):
		return v.now
	case v.now.Kind == document.Map:
		fields := slices.Clone(v.now.Fields)
		for i, f := range fields {
			fields[i].Value = v.inside(f.Value, func(n *document.Node) *document.Node { return n.Get(f.Key) }).steady()
		}
		// Helm 3 renders a null among a chart's default values, and Helm 4 leaves it out.
		for _, f := range v.recorded.Fields {
			if f.Value.Is(document.Null) && v.now.Get(f.Key) == nil {
				fields = append(fields, f)
			}
		}
		return v.now.WithFields(fields)
	case v.now.Kind == document.List:
		items := slices.Clone(v.now.Items)
		for i, item := range items {
			items[i] = v.inside(item, func(n *document.Node) *document.Node { return v.item(n, i) }).steady()
		}
		return v.now.WithItems(items)
	case sameButForEnding(v.now.Text, v.recorded.Text):
		return v.recorded
	case v.inputChanged():
		return v.now
	case v.recorded.IsScalar() && !document.Equal(v.a, v.b) && sameButForChance(plain(v.now), plain(v.a), plain(v.b), plain(v.recorded)):
		return v.recorded
	}
	return v.now
}

// sameButForEnding covers a block scalar that ends a template. Helm 3.19, 4.2 and 4.3 each trim that in their own way.
func sameButForEnding(a, b string) bool {
	return strings.HasSuffix(a, "\n") && strings.HasSuffix(b, "\n") && strings.TrimRight(a, " \t\n") == strings.TrimRight(b, " \t\n")
}

// item finds the counterpart of the render's item by its name or, in a list of the same length, its place.
func (v versions) item(list *document.Node, i int) *document.Node {
	name := v.now.Items[i].GetText("name")
	if j := slices.IndexFunc(list.Elements(), func(item *document.Node) bool { return item.GetText("name") == name }); name != "" && j >= 0 {
		return list.Items[j]
	}
	if len(list.Elements()) == len(v.now.Items) {
		return list.Items[i]
	}
	return nil
}
