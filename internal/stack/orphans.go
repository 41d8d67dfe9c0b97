package stack

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/stack/helmfile"
)

// orphan is an installed release whose record names this stack, and which has left the files.
type orphan struct {
	plan.Left
	cluster Cluster
	head    *release.Release
}

func namesOf(orphans []orphan) (names []plan.Left) {
	for _, o := range orphans {
		names = append(names, o.Left)
	}
	return names
}

// whyIncomplete says why the releases that were read may not be the whole stack. It returns "" if they are.
func (s *Runner) whyIncomplete() string {
	switch {
	case s.Selective:
		return "a selector leaves some releases out"
	case len(s.Skipped) > 0:
		return strings.Join(s.Skipped, ", ") + " was skipped"
	}
	return ""
}

// findOrphans returns the orphans in each cluster that the files name, in the order in which to prune them.
// It finds none if the stack has no name, or was not read whole.
func (s *Runner) findOrphans(ctx context.Context) ([]orphan, error) {
	if s.Identity.Name == "" || s.whyIncomplete() != "" {
		return nil, nil
	}
	known, err := s.inventory(ctx)
	if err != nil {
		return nil, err
	}
	var orphans []orphan
	seen := map[string]bool{} // Two contexts may lead to one cluster, and so to the same record.
	for _, name := range known.contexts {
		cluster, err := s.cluster(ctx, name)
		if err != nil {
			return nil, err
		}
		heads, err := s.listRecords(ctx, cluster, known.namespaces)
		if err != nil {
			return nil, err
		}
		for _, head := range heads {
			if !isOrphan(head, s.Identity, known.releases) || seen[head.Secret.UID()] {
				continue
			}
			seen[head.Secret.UID()] = true
			orphans = append(orphans, orphan{plan.Left{Name: head.Name, Namespace: head.Namespace, Context: name}, cluster, head})
		}
	}
	return inPruneOrder(orphans), nil
}

// inventory is the releases in the files, and where they go.
type inventory struct {
	releases             []*helmfile.Release
	contexts, namespaces []string
}

// inventory counts a release whose condition is false, since that is still in its file. Only its cluster may be out of reach.
func (s *Runner) inventory(ctx context.Context) (inventory, error) {
	var known inventory
	for _, r := range releasesOf(s.Files) {
		cluster, err := s.cluster(ctx, r.Context())
		if err != nil && r.Enabled {
			return known, r.WrapError(err)
		}
		if err != nil {
			continue
		}
		known.releases = append(known.releases, r)
		known.contexts = append(known.contexts, r.Context())
		known.namespaces = append(known.namespaces, cmp.Or(r.Namespace, cluster.Namespace))
	}
	if known.contexts == nil { // The last release has left.
		known.contexts = []string{s.Context}
	}
	known.contexts = slices.Compact(slices.Sorted(slices.Values(known.contexts)))
	known.namespaces = slices.Compact(slices.Sorted(slices.Values(known.namespaces)))
	return known, nil
}

// isOrphan reports whether a record is that of an installed release of the stack, and of none in the files.
// In doubt it says no: contexts are not compared, since two may be one cluster, and a release with no namespace may be in any.
func isOrphan(head *release.Release, stack Identity, inFiles []*helmfile.Release) bool {
	if head.Labels[identityLabel] != stack.labels()[identityLabel] || head.Newest().Status == release.Uninstalled {
		return false
	}
	return !slices.ContainsFunc(inFiles, func(r *helmfile.Release) bool {
		return r.Name == head.Name && cmp.Or(r.Namespace, head.Namespace) == head.Namespace
	})
}

// listRecords lists hull's releases in the whole cluster or, for an account that may not, in some namespaces.
func (s *Runner) listRecords(ctx context.Context, cluster Cluster, namespaces []string) ([]*release.Release, error) {
	records := store.Store{Client: cluster.Client}
	heads, _, err := records.List(ctx, "", "")
	if !apierrors.IsForbidden(err) {
		return heads, err
	}
	s.Machine.Warn("releases that have left the file are looked for only in the namespaces that it still names")
	for _, namespace := range namespaces {
		more, _, err := records.List(ctx, namespace, "")
		if err != nil {
			return nil, err
		}
		heads = append(heads, more...)
	}
	return heads, nil
}
