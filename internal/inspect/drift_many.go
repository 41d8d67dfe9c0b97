package inspect

import (
	"context"
	"errors"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
)

// Scope is many releases: those of a namespace, or of the cluster for "".
type Scope struct {
	Namespace string
	// Everything adds the objects that are in no release.
	Everything bool
}

// DriftAll compares the state with what is running for every release of a scope.
// A record that cannot be read is an error, and the other releases are still reported.
func (n *Inspector) DriftAll(ctx context.Context, scope Scope, options drift.Options) (*drift.Report, error) {
	return n.DriftAllWith(ctx, scope, options, &PodLists{})
}

// DriftAllWith is DriftAll for a caller that needs the pods afterwards.
func (n *Inspector) DriftAllWith(ctx context.Context, scope Scope, options drift.Options, lists *PodLists) (*drift.Report, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*drift.Report, error) {
		return s.driftAll(ctx, scope, options, lists, nil)
	})
}

// driftAll also gives each comparison to visit, unless that is nil.
func (s *Session) driftAll(
	ctx context.Context, scope Scope, options drift.Options, lists *PodLists, visit func(Comparison),
) (*drift.Report, error) {
	all := &collector{session: s, visit: visit, failOn: options.FailOn, inRelease: map[object.ID]bool{}}
	errs, err := s.EachRelease(ctx, Selection{Namespace: scope.Namespace, Options: options, Pods: lists}, all.add)
	if err != nil {
		return nil, err
	}
	var rest Rest
	if scope.Everything {
		rest, err = s.listRest(ctx, scope, func(id object.ID) bool { return all.inRelease[id] })
		if err != nil {
			return nil, err
		}
		if err := s.EachGroup(ctx, rest.Groups, options, lists, all.add); err != nil {
			return nil, err
		}
	}
	if len(all.found)+len(errs)+len(rest.Unmanaged) == 0 {
		hint := "; --everything adds what kubectl, Argo CD and Flux applied"
		if scope.Everything {
			hint = ""
		}
		if err := s.explainNoReleases(ctx, scope.Namespace, hint); err != nil {
			return nil, err
		}
	}

	unreadable := rest.Unreadable
	for _, err := range errs {
		unreadable = append(unreadable, s.Masker.Text(err.Error()))
	}
	report := drift.NewReport(drift.Sorted(all.found)...).Covering(unreadable)
	if scope.Everything {
		report = report.With(rest.Unmanaged, options)
	}
	if len(all.found) > 0 {
		errs = append(errs, s.CheckFailOn(options.FailOn, all.witnesses))
	}
	return &report, errors.Join(errs...)
}

// collector keeps what a report needs of each comparison, so that the objects can be freed.
type collector struct {
	session *Session
	failOn  drift.Selectors
	visit   func(Comparison)

	mu    sync.Mutex
	found []drift.Release
	// witnesses are the few objects that show whether each --fail-on pattern can match anything.
	witnesses []drift.Views
	// inRelease has each object that a release's inventory lists, unless Argo CD or Flux has taken it over.
	inRelease map[object.ID]bool
}

func (all *collector) add(c Comparison) {
	findings := c.Findings()
	witnesses := all.failOn.Witnesses(c.Views)
	if all.visit != nil {
		all.visit(c)
	}

	all.mu.Lock()
	defer all.mu.Unlock()
	all.found = append(all.found, findings)
	all.witnesses = all.failOn.Witnesses(append(all.witnesses, witnesses...))
	if c.Record == nil {
		return
	}
	all.session.explainMasks(&c.Record.Content, c.Name)
	for _, item := range c.Record.Inventory() {
		takenOver := c.Takeover != nil && slices.Contains(c.Takeover.Objects, item.Ref)
		if !takenOver {
			all.inRelease[item.ID()] = true
		}
	}
}

// explainNoReleases warns that nothing was checked, since an empty report looks like a clean one.
// A namespace that does not exist is most likely a typo, and is an error.
func (s *Session) explainNoReleases(ctx context.Context, namespace, hint string) error {
	if namespace == "" {
		s.Warn("there is no deployed release in the cluster, so nothing was checked%s", hint)
		return nil
	}
	if err := s.checkNamespace(ctx, namespace); err != nil {
		return err
	}
	s.Warn("there is no deployed release in namespace %s, so nothing was checked%s", namespace, hint)
	return nil
}

// checkNamespace fails if a namespace is known not to exist.
func (s *Session) checkNamespace(ctx context.Context, namespace string) error {
	if namespace == "" {
		return nil
	}
	found, err := s.Client.Get(ctx, kube.Namespaces.Ref("", namespace))
	if err == nil && !found.Exists() { // An error tells nothing, since not everyone may read namespaces.
		return &NoNamespaceError{namespace}
	}
	return nil
}

// DriftAmong is DriftAll for some of hull's own releases, each with its own options. It is for a caller that
// serves tenants, and so cannot trust the size of their records: it compares one batch, and leaves out each
// record that does not fit in it or cannot be read.
//
// It uses the discovery cache of the Inspector's client, so that many calls can share one discovery.
func (n *Inspector) DriftAmong(ctx context.Context, namespace string, wanted map[string]drift.Options) ([]drift.Release, error) {
	const memoryPerRelease, fewestReleases = 1 << 20, 8
	if len(wanted) == 0 {
		return nil, nil
	}
	size := max(len(wanted), fewestReleases)
	bounded := *n
	bounded.batch = batchLimits{records: size, memory: memoryPerRelease * int64(size), skipOverflow: true}
	return Perform(ctx, &bounded, func(ctx context.Context, s *Session) (found []drift.Release, err error) {
		_, err = s.With(n.Client).EachRelease(ctx, Selection{Namespace: namespace, Only: wanted}, func(c Comparison) {
			found = append(found, c.Findings())
		})
		return found, err
	})
}
