package helmfile

import (
	"context"

	"hull.dev/hull/internal/release"
)

// patches returns the strategic merges, and then the JSON patches.
func (r *inputReader) patches(ctx context.Context) (patches []release.Patch, err error) {
	merges, err := r.readEntries(ctx, "strategicMergePatches", r.MergePatches)
	if err != nil {
		return nil, err
	}
	operations, err := r.readEntries(ctx, "jsonPatches", r.JSONPatches)
	if err != nil {
		return nil, err
	}
	for _, file := range append(merges, operations...) {
		patches = append(patches, release.Patch{File: file.name, Content: file.text, Helmfile: true})
	}
	return patches, nil
}
