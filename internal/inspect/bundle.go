package inspect

import (
	"context"
	"errors"
	"fmt"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
)

var errNotStored = errors.New("its record does not hold it")

// readBundle downloads the files that a revision of hull's has stored.
func (s *Session) readBundle(ctx context.Context, record *release.Record) (source.Bundle, error) {
	ref := record.Revision.Bundle
	switch {
	case ref.Omitted != "":
		return source.Bundle{}, fmt.Errorf("%w (%s)", errNotStored, document.Printable(ref.Omitted))
	case ref.Blob.ID == "":
		return source.Bundle{}, errNotStored
	}
	var bundle source.Bundle
	stored, err := s.Store().Bundle(ctx, record.Release.Owner, ref.Blob)
	if err == nil {
		bundle, err = source.Unpack(stored)
	}
	if err != nil {
		// The cause is not wrapped, since a workflow that meets store.ErrPartMissing takes the record for damaged.
		return source.Bundle{}, fmt.Errorf("its copy in the record cannot be read (%s)", err.Error())
	}
	return bundle, nil
}

// storedPackage opens the package of a revision of hull's. If the record lacks it, it fetches it again.
func (s *Session) storedPackage(ctx context.Context, record *release.Record, next source.Source) (DeployedPackage, error) {
	revision := record.Revision
	if hasDigest(next, release.Used{}, revision.Bundle.Digest) { // For a chart, the head alone tells.
		return DeployedPackage{Same: true}, nil
	}
	bundle, err := s.readBundle(ctx, record)
	if err != nil {
		return s.fetchAgain(ctx, revision.Package, next, err)
	}
	if !revision.Package.Chart && hasDigest(next, bundle.Used, revision.Bundle.Digest) {
		return DeployedPackage{Same: true}, nil
	}
	src, err := load.Reopen(revision.Package, bundle)
	if err != nil {
		return DeployedPackage{}, fmt.Errorf("its copy in the record cannot be loaded: %w", err)
	}
	return DeployedPackage{Source: src}, nil
}

// hasDigest reports whether a bundle of a source would have a digest.
func hasDigest(src source.Source, used release.Used, digest string) bool {
	bundler, ok := src.(source.Bundler)
	if !ok || digest == "" {
		return false
	}
	bundle, err := bundler.Bundle(used)
	return err == nil && bundle.Digest() == digest
}
