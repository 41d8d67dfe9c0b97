package helmfile

import (
	"context"

	"hull.dev/hull/internal/release"
)

// patches returns the JSON patches, and then the strategic merges. So an index in a path is that of the chart's own list.
// See https://github.com/helmfile/chartify/blob/v0.26.4/patch.go.
func (r *inputReader) patches(ctx context.Context) (patches []release.Patch, err error) {
	merges, err := r.readEntries(ctx, "strategicMergePatches", r.MergePatches)
	if err != nil {
		return nil, err
	}
	operations, err := r.readEntries(ctx, "jsonPatches", r.JSONPatches)
	if err != nil {
		return nil, err
	}
	for _, file := range append(operations, merges...) {
		patches = append(patches, release.Patch{File: file.name, Content: file.text, Helmfile: true})
	}
	return patches, nil
}
