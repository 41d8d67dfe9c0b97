package stack

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/parallel"
)

// listingTimeout is how long a repository may take to list its versions.
const listingTimeout = 2 * time.Minute

// Deps updates the dependencies of local charts, and locks the newest allowed version of each chart from a repository.
// The stack must have been read with its locks ignored. Like helmfile deps, it runs no hook.
//
// It finds every version before it writes a lock, so a repository that does not answer leaves all locks as they are.
func (s *Runner) Deps(ctx context.Context) ([]*helmfile.Renewal, error) {
	chosen, err := s.Chosen()
	if err != nil {
		return nil, err
	}
	// With no selector, helmfile takes the releases whose condition is false too.
	chosen = filter(releasesOf(s.Files), func(r *helmfile.Release) bool { return !r.File.Selective || slices.Contains(chosen, r) })
	locks, err := s.Renewals(chosen)
	if err != nil {
		return nil, err
	}
	if err := s.findVersions(ctx, locks); err != nil {
		return nil, err
	}
	if err := s.updateLocalCharts(ctx, filter(chosen, (*helmfile.Release).Wanted)); err != nil {
		return nil, err
	}
	for _, lock := range locks {
		if err := lock.Write(time.Now()); err != nil {
			return nil, err
		}
	}
	return locks, nil
}

// findVersions asks the repositories for the newest version of each pin that is to be renewed.
func (s *Runner) findVersions(ctx context.Context, locks []*helmfile.Renewal) error {
	var pins []*helmfile.Pin
	for _, lock := range locks {
		pins = append(pins, lock.ToRenew()...)
	}
	run := &outdatedRun{Runner: s, timeout: listingTimeout}
	errs := make([]error, len(pins))
	_ = parallel.Each(pins, func(i int, pin *helmfile.Pin) (err error) {
		pin.Newest, err = run.newest(ctx, pin)
		errs[i] = pin.WrapError(err)
		return nil
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(errs...)
}

func (run *outdatedRun) newest(ctx context.Context, pin *helmfile.Pin) (string, error) {
	address, err := pin.Address()
	if err != nil {
		return "", err
	}
	catalog := run.catalogFor(chartKeyOf(pin.Release, address, run.Keyring).access)
	from, _, err := sourceOf(catalog, address)
	if err != nil {
		return "", err
	}
	versions, err := catalog.Versions(ctx, from)
	if err != nil {
		return "", err
	}
	return registry.Highest(versions, pin.Constraint())
}

// updateLocalCharts does what hull dependency update does, once for each folder that holds a package.
func (s *Runner) updateLocalCharts(ctx context.Context, releases []*helmfile.Release) error {
	updated := map[string]bool{}
	for _, r := range releases {
		dir := r.File.Resolve(r.Chart)
		if updated[dir] || s.Machine.IsFetched(dir) {
			continue
		}
		updated[dir] = true
		if err := s.updateLocalChart(ctx, r, dir); err != nil {
			return r.WrapError(err)
		}
	}
	return nil
}

func (s *Runner) updateLocalChart(ctx context.Context, r *helmfile.Release, dir string) error {
	if !isPackage(dir) {
		return nil
	}
	absolute, err := filepath.Abs(dir) // A relative path could be taken for REPO/NAME.
	if err != nil {
		return err
	}
	key := chartKeyOf(r, helmfile.Address{Path: dir}, s.Keyring)
	return s.finderFor(key.access).Resolve(ctx, absolute, source.Newest)
}

func isPackage(dir string) bool {
	return slices.ContainsFunc(load.MarkerFiles(), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}
