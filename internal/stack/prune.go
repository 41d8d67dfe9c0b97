package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/stack/helmfile"
)

// toPrune returns the orphans if a prune is asked for. It refuses one of a stack that was not read
// whole, since a release that was only left out would look as if it had been removed.
func (s *Runner) toPrune(ctx context.Context, prune Confirm) ([]orphan, error) {
	if prune == nil {
		return nil, nil
	}
	if why := s.whyIncomplete(); why != "" {
		return nil, fmt.Errorf("nothing can be pruned, since %s", why)
	}
	return s.findOrphans(ctx)
}

// prune uninstalls the orphans in order. After a failure it goes on, but spares what the failed release may need.
func (s *Runner) prune(ctx context.Context, orphans []orphan) error {
	var errs []error
	var staying []orphan
	for _, o := range orphans {
		outcome := Outcome{Release: &helmfile.Release{Spec: helmfile.Spec{Name: o.Name, Namespace: o.Namespace}}}
		if i := slices.IndexFunc(staying, o.mustOutlive); i >= 0 {
			outcome.Err = &BlockedError{By: staying[i].Name}
		} else {
			outcome.Result, outcome.Err = s.uninstallOrphan(ctx, o, outcome.Release)
		}
		s.Progress.End(outcome)
		if outcome.Err != nil {
			staying = append(staying, o)
			errs = append(errs, fmt.Errorf("%s could not be pruned", o.Name))
		}
	}
	return errors.Join(errs...)
}

// uninstallOrphan waits until the objects are gone, since the next orphan may be the operator that finalizes them.
// Shown is what Progress knows the orphan by.
func (s *Runner) uninstallOrphan(ctx context.Context, o orphan, shown *helmfile.Release) (*deploy.Result, error) {
	d := *o.cluster.Deployer
	d.Observer = s.Progress.Of(shown)
	d.KeepsDiscovery = false
	d.ForStack = true
	options := s.Options
	options.Wait = true
	s.Progress.Begin(shown)
	return d.Uninstall(ctx, inspect.Target{Namespace: o.Namespace, Name: o.Name}, options)
}

// inPruneOrder puts each release before those that it needs, and those of a later file before those of an earlier one.
// Where the records do not decide, the release that was installed last goes first.
func inPruneOrder(orphans []orphan) (ordered []orphan) {
	installed := func(o orphan) string { return o.head.Secret.Created() }
	rest := slices.SortedStableFunc(slices.Values(orphans), func(a, b orphan) int {
		return cmp.Or(cmp.Compare(b.head.Order.File, a.head.Order.File), cmp.Compare(installed(b), installed(a)))
	})
	unneeded := func(o orphan) bool { return !slices.ContainsFunc(rest, o.isNeededBy) }
	for len(rest) > 0 {
		next := slices.IndexFunc(rest, unneeded)
		if next < 0 { // Records from different versions of the file may form a cycle.
			next = 0
		}
		ordered = append(ordered, rest[next])
		rest = slices.Delete(rest, next, next+1)
	}
	return ordered
}

// isNeededBy reports whether another release has recorded that it needs this one. A need with no namespace may be in any.
func (o orphan) isNeededBy(other orphan) bool {
	if o.head == other.head {
		return false
	}
	return slices.ContainsFunc(other.head.Order.Needs, func(need string) bool {
		return need == o.head.Namespace+"/"+o.head.Name || strings.TrimPrefix(need, "/") == o.head.Name
	})
}

// mustOutlive reports whether this release has to stay for as long as another does. A later file may rely on all of an earlier one.
func (o orphan) mustOutlive(other orphan) bool {
	return o.isNeededBy(other) || other.head.Order.File > o.head.Order.File
}
