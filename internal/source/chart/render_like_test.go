package chart

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
)

func TestRenderLikeRendersNoMoreThanItNeeds(t *testing.T) {
	chart, err := Load(fetch.Location{Name: "web", Dir: ".", FS: fstest.MapFS{
		"Chart.yaml":          {Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")},
		"templates/NOTES.txt": {Data: []byte("{{ randAlpha 16 }}")},
		"templates/map.yaml":  {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}")},
		"templates/test.yaml": {Data: []byte(
			"{apiVersion: v1, kind: Pod, metadata: {name: test-{{ randAlpha 16 | lower }}, annotations: {helm.sh/hook: test}}}")},
	}})
	if err != nil {
		t.Fatal(err)
	}
	first, err := chart.Render(t.Context(), source.Input{})
	if err != nil {
		t.Fatal(err)
	}
	first.Probes = chart.Probes(t.Context(), chart.Render, source.Input{}, first)
	withoutTests := first.Content
	withoutTests.Tests = nil

	for name, c := range map[string]struct {
		recorded release.Content
		renders  int32
	}{
		"a random name takes two samples, and no probe": {first.Content, 3},
		"random notes take none":                        {withoutTests, 1},
	} {
		var renders atomic.Int32
		counting := func(ctx context.Context, in source.Input) (*source.Rendered, error) {
			renders.Add(1)
			return chart.Render(ctx, in)
		}
		like, err := chart.RenderLike(t.Context(), counting, source.Input{}, &c.recorded)
		if err != nil {
			t.Fatal(err)
		}
		if renders.Load() != c.renders || like.Notes != first.Notes || !allRecorded(c.recorded.AllObjects(), like.AllObjects()) {
			t.Errorf("%s: %d renders gave %v and the notes %q", name, renders.Load(), like.AllObjects(), like.Notes)
		}
	}
}
