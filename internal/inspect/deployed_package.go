package inspect

import (
	"context"
	"errors"
	"fmt"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/effect"
	"hull.dev/hull/internal/source/load"
)

// DeployedPackage is the chart or package that a revision was rendered from.
type DeployedPackage struct {
	// Source is nil if Same is set.
	Source source.Source
	// Same says that it has the very files of the package that is to replace it.
	Same bool
	// Doubts are the values for which Source may not render as the deployed chart did, since Helm's record lacks a part of that.
	Doubts []effect.Doubt
}

// DeployedPackage opens the package of a record again. next is the package that is to replace it.
// An error says, in words that follow "since", why it cannot be had.
func (s *Session) DeployedPackage(ctx context.Context, record *release.Record, next source.Source) (DeployedPackage, error) {
	next = next.Bare()
	if record.Revision.Package.Manifests {
		return DeployedPackage{}, errors.New("it is plain manifests")
	}
	if revision := helmRevisionOf(record); revision != 0 {
		return s.chartOfHelm(ctx, record, revision, next)
	}
	return s.storedPackage(ctx, record, next)
}

// helmRevisionOf returns the revision of Helm's whose record has the chart of this one, or 0.
func helmRevisionOf(record *release.Record) int {
	head, revision := record.Release, record.Revision
	if revision.Bundle != (release.BundleRef{}) {
		return 0
	}
	if head.Tool == object.Helm || revision.Number <= head.Adopted {
		return revision.Number
	}
	renderedAs := record.Content.Inputs.Revision
	if revision.Action == release.Rollback && renderedAs <= head.Adopted {
		return renderedAs
	}
	return 0
}

func (s *Session) recordedChart(ctx context.Context, record *release.Record, revision int) (*chart.Recorded, error) {
	recorded, err := s.chartInRecord(ctx, record.Release.Owner, revision)
	if err == nil && !recorded.Is(record.Revision.Package) { // Templates see every install as revision 1, also one after an adoption.
		return nil, errNotStored
	}
	return recorded, err
}

func matchesRecorded(recorded *chart.Recorded, src source.Source) (bool, error) {
	if c, isChart := src.(*chart.Chart); isChart {
		return recorded.Matches(c)
	}
	return false, nil
}

// earlierVersion fetches a version from the repository or registry that next came from. It returns nil if it cannot.
// The result may be a namesake of the deployed package, so the caller has to check it.
func earlierVersion(ctx context.Context, next source.Source, deployed release.Package) source.Source {
	published, ok := next.(source.Published)
	if !ok || published.Upstream() == nil {
		return nil
	}
	at, err := published.Upstream().Locate(ctx, deployed.Name, deployed.Version)
	if err != nil {
		return nil
	}
	src, _ := load.Load(at)
	return src
}

// fetchAgain downloads a package that the record does not have, for the reason that absent gives.
// It first asks where next came from, since that is known to answer, and this run has its login.
func (s *Session) fetchAgain(ctx context.Context, deployed release.Package, next source.Source, absent error) (DeployedPackage, error) {
	if deployed.Source.Digest == "" {
		return DeployedPackage{}, fmt.Errorf("%w, and it was not deployed from a repository", absent)
	}
	if sameDownload(deployed, next.Package()) {
		return DeployedPackage{Same: true}, nil
	}
	earlier := earlierVersion(ctx, next, deployed)
	if earlier != nil && sameDownload(deployed, earlier.Package()) {
		return DeployedPackage{Source: earlier}, nil
	}
	// An untrusted helmfile chooses the release, and so could have the address in any record fetched.
	if s.inspector.OpenRecorded == nil || !s.inspector.Trusted {
		return DeployedPackage{}, fmt.Errorf("%w, and this run fetches no address that only a record names", absent)
	}
	src, err := s.inspector.OpenRecorded(ctx, deployed)
	if err != nil {
		return DeployedPackage{}, fmt.Errorf("%w, and it cannot be fetched again: %w", absent, err)
	}
	return DeployedPackage{Source: src}, nil
}

// sameDownload reports whether two packages have one digest. One commit can hold many packages, so the names count too.
func sameDownload(a, b release.Package) bool {
	sameName := a.Name == b.Name && a.Version == b.Version
	sameDigest := a.Source.Digest != "" && a.Source.Digest == b.Source.Digest
	return sameName && sameDigest
}
