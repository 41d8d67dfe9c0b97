package inspect

import (
	"context"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/load"
)

// Matches reports whether a package is the one that a revision was rendered from, and no namesake:
// whether its own templates, files and defaults are those on record. It fetches no package.
// An error says, in words that follow "since", why the record cannot tell.
func (s *Session) Matches(ctx context.Context, record *release.Record, candidate source.Source) (bool, error) {
	candidate = candidate.Bare()
	deployed := record.Revision.Package
	if sameDownload(deployed, candidate.Package()) {
		return true, nil
	}
	if revision := helmRevisionOf(record); revision != 0 {
		recorded, err := s.recordedChart(ctx, record, revision)
		if err != nil {
			return false, err
		}
		return matchesRecorded(recorded, candidate)
	}
	return s.matchesBundle(ctx, record, candidate)
}

func (s *Session) matchesBundle(ctx context.Context, record *release.Record, candidate source.Source) (bool, error) {
	digest := record.Revision.Bundle.Digest
	if hasDigest(candidate, release.Used{}, digest) {
		return true, nil
	}
	bundle, err := s.readBundle(ctx, record)
	if err != nil {
		return false, err
	}
	other, isChart := candidate.(*chart.Chart)
	if !isChart || !record.Revision.Package.Chart {
		return hasDigest(candidate, bundle.Used, digest), nil
	}
	stored, err := load.Reopen(record.Revision.Package, bundle)
	if err != nil {
		return false, err
	}
	return stored.(*chart.Chart).Matches(other)
}
