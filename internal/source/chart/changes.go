package chart

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch/registry"
)

// ChangesSince returns the chart's notes on its own version and, if a repository's index lists them, on those since
// the deployed one, the newest first. A step back has none, since the notes say what a version has brought.
// The texts are as their author wrote them, of any length.
func (c *Chart) ChangesSince(ctx context.Context, deployed release.Package) []release.ChartChange {
	own := c.metadata
	from, fromErr := semver.NewVersion(deployed.Version)
	to, toErr := semver.NewVersion(own.Version)
	changes := parseChanges(own.Version, own.Annotations[registry.ChangesAnnotation])
	switch {
	case deployed.Version == own.Version:
		return nil
	case cmp.Or(fromErr, toErr) != nil, deployed.Name != own.Name:
		return changes
	case to.LessThan(from):
		return nil
	case c.upstream != nil:
		changes = append(changes, changesBetween(c.upstream.Listed(ctx), from, to)...)
	}
	return withoutRepeats(changes)
}

// changesBetween returns the notes of an index's entries that lie between two versions. It skips
// pre-releases, since those of other branches are among them, and a release repeats what its own have brought.
func changesBetween(entries []*document.Node, from, to *semver.Version) (changes []release.ChartChange) {
	for _, entry := range entries {
		version, err := semver.NewVersion(entry.GetText("version"))
		if err != nil || version.Prerelease() != "" {
			continue
		}
		if version.GreaterThan(from) && version.LessThan(to) {
			changes = append(changes, parseChanges(version.Original(), entry.GetText("annotations", registry.ChangesAnnotation))...)
		}
	}
	return changes
}

// parseChanges skips what is malformed, since a note is no reason to refuse a chart.
func parseChanges(version, text string) (changes []release.ChartChange) {
	const longest = 256 << 10
	if len(text) > longest {
		return nil
	}
	documents, err := document.ParseYAML(registry.ChangesAnnotation, []byte(text), document.Options{Duplicate: func(error) {}})
	if err != nil || len(documents) != 1 {
		return nil
	}
	for _, item := range documents[0].Elements() {
		change := release.ChartChange{Version: version, Description: item.GetText("description")}
		if item.Is(document.String) {
			change.Description = item.Text
		}
		if kind := strings.ToLower(item.GetText("kind")); slices.Contains(changeKinds, kind) {
			change.Kind = kind
		}
		if strings.TrimSpace(change.Description) != "" {
			changes = append(changes, change)
		}
	}
	return changes
}

var changeKinds = []string{"added", "changed", "deprecated", "removed", "fixed", "security"}

// withoutRepeats keeps a note only for the first version that had it. Many charts leave their notes as they are in a new version.
func withoutRepeats(newestFirst []release.ChartChange) (kept []release.ChartChange) {
	seen := map[[2]string]bool{}
	for _, change := range slices.Backward(newestFirst) {
		note := [2]string{change.Kind, change.Description}
		if !seen[note] {
			kept = append(kept, change)
		}
		seen[note] = true
	}
	slices.Reverse(kept)
	return kept
}
