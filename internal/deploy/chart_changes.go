package deploy

import (
	"context"
	"fmt"
	"strings"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/sys/markup"
)

// chartChanges returns a chart's own notes on what has changed since the deployed version.
func chartChanges(ctx context.Context, r *Run, c Change, src source.Source) []release.ChartChange {
	next, isChart := src.Bare().(*chart.Chart)
	if !isChart || !c.History.isDeployed() {
		return nil
	}
	mask := r.Masker.Text
	if r.UsesStandIns() { // An untrusted author could test guesses at a secret if the masker hid the author's own texts.
		mask = func(text string) string { return text }
	}
	return boundChanges(next.ChangesSince(ctx, c.History.Deployed().Package), mask)
}

// boundChanges makes each note one short line, and counts those past a limit in a last one.
// It masks first, since a secret that is cut in two would not be found.
func boundChanges(changes []release.ChartChange, mask func(string) string) (bounded []release.ChartChange) {
	const most, longest = 200, 300
	line := func(text string) string { return markup.Clip(strings.Join(strings.Fields(mask(text)), " "), longest) }
	for i, change := range changes {
		change.Version, change.Description = line(change.Version), line(change.Description)
		if i == most {
			rest := fmt.Sprintf("(left out: %d more of this version and of earlier ones)", len(changes)-most)
			return append(bounded, release.ChartChange{Version: change.Version, Description: rest})
		}
		bounded = append(bounded, change)
	}
	return bounded
}
