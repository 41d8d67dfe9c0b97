// Package stack runs the workflows of one release for all that a helmfile names, in the order of their needs.
//
// Package helmfile reads the files, and a [Runner] does the rest. It chooses the releases (choose.go), opens each one's
// chart and values (open.go), and plans them all before it writes to any (plan.go), so that an error in the last release
// does not leave the first ones changed. It then applies them side by side, each as soon as those that it needs
// are done (apply.go and schedule.go).
//
// A stack keeps no state of its own. If it has a name, each release records that as a label,
// and so a release that has left the file can be found and pruned (prune.go).
package stack

import (
	"cmp"
	"context"
	"errors"
	"time"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/parallel"
)

// Cluster is a connection, and the namespace of the releases that name none.
type Cluster struct {
	*deploy.Deployer
	Namespace string
}

// Progress is told what happens to each release. Its methods are called from many goroutines.
type Progress interface {
	// Of returns the observer for a release's workflow.
	Of(r *helmfile.Release) inspect.Observer
	// Begin is called before a release is written to.
	Begin(r *helmfile.Release)
	// End is called once for each release, even if it was skipped and Begin was never called.
	End(outcome Outcome)
}

// Runner is one run over a stack.
type Runner struct {
	*helmfile.Stack
	Machine *helmfile.Machine
	Finder  load.Finder
	// Keyring is used for a release that is to be verified, and names no keyring.
	Keyring string
	// Connect opens a kubeconfig context, or the current one for "".
	Connect  func(context string) (Cluster, error)
	Progress Progress
	Command  Command
	// Selective is set if the command line has a selector.
	Selective bool
	// AllowNoMatch makes it no error if the selectors take no release.
	AllowNoMatch bool
	// Context is the kubeconfig context that the command line names.
	Context string
	Needs   Needs
	// Concurrency is how many releases are worked on at once.
	Concurrency int
	// Timeout, unless it is zero, takes the place of each release's own.
	Timeout time.Duration
	// Options are the defaults over which each release's own switches are laid.
	Options deploy.Options
	// Secrets says whether templates get the cluster's secrets, stand-ins for them, or an error.
	Secrets inspect.SecretAccess
	// Identity, if it has a name, is recorded with each release.
	Identity Identity
	// Ask, unless it is nil, is called before an apply writes anything.
	Ask Ask

	// saved is nil unless the run applies a saved plan.
	saved *following

	shared
	handovers handovers
}

// shared holds what the releases of one stage share. Clusters and indexes are by context.
type shared struct {
	clusters parallel.Memo[string, Cluster]
	indexes  parallel.Memo[string, *inspect.Indexes]
	finders  parallel.Memo[access, load.Finder]
	charts   parallel.Memo[chartKey, source.Source]
}

// concurrentReads is how many releases are rendered and compared at once. Each is whole in memory meanwhile.
func (s *Runner) concurrentReads() int { return min(s.Concurrency, 8) }

// RenderEach opens each release that is to be installed, and returns what render makes of each, in their order.
// The calls run side by side, and one that fails does not stop the others.
func RenderEach[T any](ctx context.Context, s *Runner, render func(Rendering) (T, error)) (all []T, err error) {
	err = s.withHooks(ctx, func(stage []*helmfile.Release) error {
		wanted := filter(inOrder(stage, needsFirst), (*helmfile.Release).Wanted)
		results, errs := make([]T, len(wanted)), make([]error, len(wanted))
		_ = parallel.Some(s.concurrentReads(), wanted, func(i int, r *helmfile.Release) error {
			opened, err := s.open(ctx, r)
			if err == nil {
				results[i], err = render(opened)
			}
			errs[i] = r.WrapError(err)
			return nil
		})
		all = append(all, results...)
		return errors.Join(errs...)
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// deployer returns a Deployer of the release's own, which the caller may change, and the release's target.
func (s *Runner) deployer(ctx context.Context, r *helmfile.Release) (*deploy.Deployer, inspect.Target, error) {
	cluster, err := s.cluster(ctx, r.Context())
	if err != nil {
		return nil, inspect.Target{}, err
	}
	d := *cluster.Deployer
	d.Observer = s.Progress.Of(r)
	d.Decrypt = s.Machine.Decrypt
	d.Secrets = s.Secrets
	d.ForStack = true
	if s.Machine.Checkout != nil { // The checkout is not trusted, and so neither are its charts.
		d.Trusted = false
		d.AllowEnv = false
	}
	return &d, inspect.Target{Namespace: cmp.Or(r.Namespace, cluster.Namespace), Name: r.Name}, nil
}

// cluster connects to a context, and discovers its APIs once for all the workflows that only read.
func (s *Runner) cluster(ctx context.Context, name string) (Cluster, error) {
	return s.clusters.Get(name, func() (Cluster, error) {
		cluster, err := s.Connect(name)
		if err != nil {
			return cluster, err
		}
		cluster.KeepsDiscovery = true
		err = parallel.All(
			func() error { return cluster.Client.Discover(ctx) },
			func() error {
				_, err := cluster.Client.Version(ctx)
				return err
			})
		return cluster, err
	})
}
