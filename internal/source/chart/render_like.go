package chart

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
)

// RenderLike renders, and gives the fields that differ on every render their recorded values.
//
// A chart cannot replay its random values. So it is rendered twice more, and a field on
// which those two samples disagree is taken from the record. The exception is a field
// whose probe has changed, since then an input of it has changed too.
func (c *Chart) RenderLike(
	ctx context.Context, render source.Renderer, in source.Input, recorded *release.Content,
) (*source.Rendered, error) {
	rendered, err := render(ctx, in)
	if err != nil || len(recorded.AllObjects()) == 0 {
		return rendered, err
	}
	// Notes describe the cluster as it was then, and nothing is deployed from them.
	rendered.Notes = recorded.Notes
	if matchesRecord(rendered, recorded) {
		return rendered, nil
	}

	samples, err := renderSamples(ctx, render, in)
	if err != nil {
		return nil, err
	}
	a, b := &samples[0].Content, &samples[1].Content
	p := probes{then: recordedProbes(ctx, render, in, rendered, recorded)}
	if anyHasCounterpart(rendered.AllObjects(), p.then) {
		p.now = probe(ctx, render, in, rendered)
	}
	reuseRecorded(rendered.Objects, a.Objects, b.Objects, recorded.Objects, p)
	hooks := rendered.HookObjects()
	reuseRecorded(hooks, a.HookObjects(), b.HookObjects(), recorded.HookObjects(), p)
	// HookObjects returns a copy, so the results have to be written back.
	for _, hook := range slices.Concat(rendered.Hooks, rendered.Tests) {
		copied := copy(hook.Objects, hooks)
		hooks = hooks[copied:]
	}
	return rendered, nil
}

// matchesRecord reports whether a render has nothing new. Hooks count only if the record has any.
func matchesRecord(rendered *source.Rendered, recorded *release.Content) bool {
	if !allRecorded(rendered.Objects, recorded.Objects) {
		return false
	}
	recordedHooks := recorded.HookObjects()
	return len(recordedHooks) == 0 || allRecorded(rendered.HookObjects(), recordedHooks)
}

// allRecorded reports whether each object is in the record as it is. The namespace
// does not count, since a recorded object has been given one and a rendered one not yet.
func allRecorded(objects, recorded []object.Object) bool {
	before := byName(recorded)
	return !slices.ContainsFunc(objects, func(o object.Object) bool {
		return !document.Equal(o.Set(nil, "metadata", "namespace").Node, counterpart(before, o).Set(nil, "metadata", "namespace").Node)
	})
}

// renderSamples makes the two renders that show which fields are random. If the chart allows
// it they have no lookup, which would find the password of the first install and so hide that it is random.
func renderSamples(ctx context.Context, render source.Renderer, in source.Input) ([2]*source.Rendered, error) {
	asInstall := in
	asInstall.Lookup = nil
	asInstall.IsUpgrade = false // Some charts refuse to upgrade if they find no password.
	if samples, err := renderSkewed(ctx, render, asInstall); err == nil {
		return samples, nil
	}
	return renderSkewed(ctx, render, in)
}

func renderSkewed(ctx context.Context, render source.Renderer, in source.Input) (samples [2]*source.Rendered, err error) {
	err = parallel.Each([]int{-1, 1}, func(i, skew int) (err error) {
		skewed := in
		skewed.Skew = skew
		samples[i], err = render(ctx, skewed)
		return err
	})
	return samples, err
}

// reuseRecorded replaces the random fields of objects, in place, by those of the record. a and b are the samples.
func reuseRecorded(objects, a, b, recorded []object.Object, p probes) {
	probesNow, probesThen := byName(p.now), byName(p.then)
	inA, inB, inRecord, inRender := byName(a), byName(b), byName(recorded), byName(objects)
	unpaired := slices.DeleteFunc(slices.Clone(recorded), func(o object.Object) bool { return counterpart(inRender, o).Exists() })
	placedInA, placedInB := inSamePlaces(objects, a), inSamePlaces(objects, b)
	for i, o := range objects {
		v := versions{
			now: o.Node, a: counterpart(inA, o).Node, b: counterpart(inB, o).Node, recorded: counterpart(inRecord, o).Node,
			probeNow: counterpart(probesNow, o).Node, probeThen: counterpart(probesThen, o).Node,
		}
		// An object with a random name is found in the samples by its place, and in the record by the rest of its name.
		sampleA, sampleB := placedInA[i], placedInB[i]
		isSampled := sampleA.Exists() && sampleB.Exists()
		hasRandomName := isSampled && sampleA.Name() != sampleB.Name()
		if v.recorded == nil && hasRandomName {
			j := slices.IndexFunc(unpaired, func(old object.Object) bool {
				return old.Kind() == o.Kind() && sameButForRandom(o.Name(), sampleA.Name(), sampleB.Name(), old.Name())
			})
			if j >= 0 {
				v.a, v.b, v.recorded = sampleA.Node, sampleB.Node, unpaired[j].Node
				unpaired = slices.Delete(unpaired, j, j+1)
			}
		}
		objects[i].Node = v.choose()
	}
}

// inSamePlaces returns, for each object, the one that a sample has at the same place among those of its template and
// kind. A sample is rendered as an install, so it may lack other objects, such as a hook that only an upgrade has.
func inSamePlaces(objects, sample []object.Object) []object.Object {
	type origin struct{ template, kind string }
	originOf := func(o object.Object) origin { return origin{o.Position().File, o.Kind()} }
	sampled, counts := map[origin][]object.Object{}, map[origin]int{}
	for _, o := range sample {
		sampled[originOf(o)] = append(sampled[originOf(o)], o)
	}
	for _, o := range objects {
		counts[originOf(o)]++
	}
	placed := make([]object.Object, len(objects))
	seen := map[origin]int{}
	for i, o := range objects {
		from := originOf(o)
		if len(sampled[from]) == counts[from] {
			placed[i] = sampled[from][seen[from]]
		}
		seen[from]++
	}
	return placed
}
