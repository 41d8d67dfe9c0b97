package inspect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/effect"
)

// chartOfHelm rebuilds a chart from Helm's record. If that lacks a part, it looks for the whole chart where next comes from.
func (s *Session) chartOfHelm(ctx context.Context, record *release.Record, revision int, next source.Source) (DeployedPackage, error) {
	recorded, err := s.recordedChart(ctx, record, revision)
	if err != nil {
		return DeployedPackage{}, err
	}
	nextChart, _ := next.(*chart.Chart)
	same, _ := matchesRecorded(recorded, next)
	if same && !nextChart.HasUndeclaredSubcharts() { // The record does not even have their versions.
		return DeployedPackage{Same: true}, nil
	}

	doubts := s.undoReuse(ctx, record, recorded)
	rebuilt, lacking, err := recorded.Rebuild(nextChart)
	if err != nil {
		return DeployedPackage{}, fmt.Errorf("the chart in Helm's record cannot be loaded: %w", err)
	}
	if len(lacking.Subcharts) > 0 {
		why := fmt.Errorf("the old version's subcharts (%s) are not in Helm's record", strings.Join(lacking.Subcharts, ", "))
		doubts = append(doubts, effect.Doubt{Keys: lacking.Keys, Why: why})
	}
	if len(doubts) > 0 {
		fetched := earlierVersion(ctx, next, record.Revision.Package)
		if matches, _ := matchesRecorded(recorded, fetched); matches {
			return DeployedPackage{Source: fetched}, nil
		}
	}
	return DeployedPackage{Source: rebuilt, Doubts: doubts}, nil
}

var errReusedValues = errors.New("helm upgrade --reuse-values may have stored them as the chart's defaults")

// undoReuse goes back through the revisions for as long as each took the values of the one before
// as its defaults. If Helm has deleted one that this needs, it returns the doubt that is left.
func (s *Session) undoReuse(ctx context.Context, record *release.Record, recorded *chart.Recorded) []effect.Doubt {
	for number := record.Content.Inputs.Revision - 1; number > 0; number-- {
		before, err := s.chartInRecord(ctx, record.Release.Owner, number)
		if err == nil && recorded.UndoReuse(before) {
			continue
		}
		if repeated := recorded.RepeatedDefaults(); err != nil && len(repeated) > 0 {
			return []effect.Doubt{{Keys: repeated, OfDefaults: true, Why: errReusedValues}}
		}
		break
	}
	return nil
}

func (s *Session) chartInRecord(ctx context.Context, owner object.Owner, revision int) (*chart.Recorded, error) {
	stored, err := helm.Store{Client: s.Client}.Chart(ctx, owner, revision)
	if err != nil {
		return nil, err
	}
	return chart.ReadRecorded(stored)
}
