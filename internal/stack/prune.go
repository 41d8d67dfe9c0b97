package stack

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/stack/helmfile"
)

// Identity tells one stack from another. Two environments, or two files, may well share a cluster and a name.
type Identity struct {
	Name string
	// Root is the first file's path in its checkout.
	Root, Environment string
}

const (
	nameLabel     = "hull.dev/stack"
	identityLabel = "hull.dev/stack-id"
	// noLabel as a value removes a label.
	noLabel = "null"
)

// labels are what each release of the stack records.
func (id Identity) labels() map[string]string {
	if id.Name == "" { // A release that has moved here from a named stack must not be pruned there.
		return map[string]string{nameLabel: noLabel, identityLabel: noLabel}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", id.Name, id.Root, id.Environment))
	return map[string]string{nameLabel: id.Name, identityLabel: fmt.Sprintf("%x", sum[:16])}
}

// leaver is a release that records the stack, and that no file has.
type leaver struct {
	plan.Left
	cluster Cluster
	head    *release.Release
}

func namesOf(leavers []leaver) (names []plan.Left) {
	for _, l := range leavers {
		names = append(names, l.Left)
	}
	return names
}

// partial says why the files that were read may not be the whole stack, or nothing.
func (s *Runner) partial() string {
	switch {
	case s.Selective:
		return "a selector has chosen among the releases"
	case len(s.Skipped) > 0:
		return strings.Join(s.Skipped, ", ") + " was skipped"
	}
	return ""
}

// left looks in each cluster that the files name. A release with a false condition is still in its file.
func (s *Runner) left(ctx context.Context) (leavers []leaver, err error) {
	if s.Identity.Name == "" || s.partial() != "" {
		return nil, nil
	}
	var contexts, namespaces []string
	named := map[inspect.Target]bool{}
	for _, file := range s.Files {
		for _, r := range file.Releases {
			cluster, err := s.cluster(ctx, r.Context())
			if err != nil && r.Enabled {
				return nil, r.Fault(err)
			} else if err == nil {
				contexts, namespaces = append(contexts, r.Context()), append(namespaces, cmp.Or(r.Namespace, cluster.Namespace))
				named[inspect.Target{Namespace: r.Namespace, Name: r.Name}] = true
			}
		}
	}
	if contexts == nil {
		contexts = []string{s.Context}
	}
	// Two contexts may be one cluster, so a name in any of them keeps a release. One with no namespace may be in any.
	isNamed := func(head *release.Release) bool {
		return named[inspect.Target{Namespace: head.Namespace, Name: head.Name}] || named[inspect.Target{Name: head.Name}]
	}
	seen := map[string]bool{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(contexts))) {
		cluster, err := s.cluster(ctx, name)
		if err != nil {
			return nil, err
		}
		heads, err := s.recorded(ctx, cluster, namespaces)
		if err != nil {
			return nil, err
		}
		for _, head := range heads {
			ours := head.Labels[identityLabel] == s.Identity.labels()[identityLabel] && head.Newest().Status != release.Uninstalled
			if ours && !isNamed(head) && !seen[head.Secret.UID()] {
				seen[head.Secret.UID()] = true
				leavers = append(leavers, leaver{plan.Left{Name: head.Name, Namespace: head.Namespace, Context: name}, cluster, head})
			}
		}
	}
	return inPruneOrder(leavers), nil
}

// recorded lists hull's releases in the whole cluster or, for an account that may not, in the stack's own namespaces.
func (s *Runner) recorded(ctx context.Context, cluster Cluster, namespaces []string) ([]*release.Release, error) {
	records := store.Store{Client: cluster.Client}
	heads, _, err := records.List(ctx, "", "")
	if !apierrors.IsForbidden(err) {
		return heads, err
	}
	s.Machine.Warn("releases that have left the file are looked for only in the namespaces that it still names")
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		more, _, err := records.List(ctx, namespace, "")
		if err != nil {
			return nil, err
		}
		heads = append(heads, more...)
	}
	return heads, nil
}

func (s *Runner) toPrune(ctx context.Context, prune Confirm) ([]leaver, error) {
	switch {
	case prune == nil:
		return nil, nil
	case s.partial() != "":
		return nil, fmt.Errorf("nothing can be pruned, since %s", s.partial())
	}
	return s.left(ctx)
}

// prune goes on after a failure, but spares what the release that stays may need.
func (s *Runner) prune(ctx context.Context, leavers []leaver) error {
	var faults []error
	var staying []leaver
	for _, l := range leavers {
		outcome := Outcome{Release: &helmfile.Release{Spec: helmfile.Spec{Name: l.Name, Namespace: l.Namespace}}}
		if i := slices.IndexFunc(staying, l.waitsFor); i >= 0 {
			outcome.Err = &BlockedError{staying[i].Name}
		} else {
			outcome.Result, outcome.Err = s.uninstallLeaver(ctx, l, outcome.Release)
		}
		s.Progress.End(outcome)
		if outcome.Err != nil {
			staying = append(staying, l)
			faults = append(faults, fmt.Errorf("%s could not be pruned", l.Name))
		}
	}
	return errors.Join(faults...)
}

func (s *Runner) uninstallLeaver(ctx context.Context, l leaver, shown *helmfile.Release) (*deploy.Result, error) {
	d := *l.cluster.Deployer
	d.Observer, d.KeepsDiscovery = s.Progress.Of(shown), false
	options := s.Options
	options.Wait = true
	s.Progress.Begin(shown)
	return d.Uninstall(ctx, inspect.Target{Namespace: l.Namespace, Name: l.Name}, options)
}
