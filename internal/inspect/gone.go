package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
	"hull.dev/hull/internal/release/installers"
)

// Gone is the result of a search for the records of some releases.
type Gone struct {
	// Releases have no record in any place, or only that of their uninstall.
	Releases sets.Set[object.Owner]
	// Unknown has a line for each release that was not found, but whose record may be in a place that could not be searched.
	Unknown []string
}

// ReleasesNamedBy returns the releases that the marks name of those objects which no release's inventory lists.
func ReleasesNamedBy(seen []applied.Seen, inRelease func(object.ID) bool) sets.Set[object.Owner] {
	named := sets.New[object.Owner]()
	for _, s := range seen {
		if s.Release.Name != "" && !inRelease(s.ID()) {
			named.Insert(s.Release)
		}
	}
	return named
}

// FindGone searches for the records of releases that objects in a namespace name, or those in the cluster for "".
func (s *Session) FindGone(ctx context.Context, namespace string, named sets.Set[object.Owner]) (Gone, error) {
	gone := Gone{Releases: sets.New[object.Owner]()}
	left, err := s.withoutRecord(ctx, namespace, named.UnsortedList())
	if err == nil && namespace != "" {
		// hull keeps a record in the namespace that the marks name. A program that runs Helm, such as Flux, may keep it anywhere.
		isSearched := func(o object.Owner) bool { return o.Namespace == namespace && !o.Tool.Embedded }
		for _, owner := range left {
			if isSearched(owner) {
				gone.Releases.Insert(owner)
			}
		}
		left, err = s.withoutRecord(ctx, "", slices.DeleteFunc(left, isSearched))
	}
	if err == nil {
		gone.Releases.Insert(left...)
		return gone, nil
	}
	if kube.Fatal(err) {
		return Gone{}, err
	}
	why := err.Error()
	if apierrors.IsForbidden(err) {
		why = "you may not list every place where its record could be"
	}
	for _, owner := range left {
		gone.Unknown = append(gone.Unknown, fmt.Sprintf("the objects of %s, which may no longer exist: %s", owner, why))
	}
	slices.Sort(gone.Unknown)
	return gone, nil
}

// withoutRecord returns those of the releases that have no record in a namespace, or in the cluster for "".
// With an error it returns those that it has not found.
func (s *Session) withoutRecord(ctx context.Context, namespace string, releases []object.Owner) ([]object.Owner, error) {
	if len(releases) == 0 {
		return nil, nil
	}
	own, corrupt, ownErr := s.indexOwn(ctx, release.Query{Namespace: namespace})
	foreign, foreignErr := indexForeign(ctx, s.Client, release.Query{Namespace: namespace})
	if err := errors.Join(ownErr, foreignErr); err != nil {
		return releases, err
	}
	// Either installer's record counts, since an object keeps Helm's marks when hull adopts its release.
	entries := slices.Concat(own, foreign)
	left := slices.DeleteFunc(releases, func(marks object.Owner) bool {
		isItsError := func(err error) bool {
			broken, ok := errors.AsType[*release.CorruptError](err)
			return ok && broken.Name == marks.Name
		}
		isItsRecord := func(e release.Entry) bool { return mayBeRecordOf(ctx, e, marks) }
		return slices.ContainsFunc(corrupt, isItsError) || slices.ContainsFunc(entries, isItsRecord)
	})
	if len(left) == 0 {
		return nil, nil
	}
	return left, s.checkOptionalStorage(ctx, namespace)
}

// mayBeRecordOf reports whether an entry is the release that some marks name, and is not uninstalled. One that cannot be read may be.
func mayBeRecordOf(ctx context.Context, e release.Entry, marks object.Owner) bool {
	if e.Name != marks.Name {
		return false
	}
	if e.Deployed && e.Namespace == marks.Namespace {
		return true
	}
	head, err := e.Open(ctx)
	switch {
	case err != nil:
		return true
	case head == nil:
		return false
	case head.Unreadable != nil:
		return true
	}
	uninstalled := head.Newest() != nil && head.Newest().Status == release.Uninstalled
	return head.Marks().Namespace == marks.Namespace && !uninstalled
}

// checkOptionalStorage fails if the user may not list one of the places that an index does without.
func (s *Session) checkOptionalStorage(ctx context.Context, namespace string) error {
	for _, storage := range installers.Storage() {
		if !storage.Optional {
			continue
		}
		resource, err := s.Client.Resolve(ctx, storage.APIVersion, storage.Kind)
		if err != nil {
			return err
		}
		if _, err := s.Client.Names(ctx, resource, kube.Query{Namespace: namespace, Labels: storage.Selector}); err != nil {
			return err
		}
	}
	return nil
}
