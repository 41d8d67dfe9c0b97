// Package stack runs the workflows of one release for all that a helmfile names, in the order of their needs.
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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

// Needs says which releases a selector takes with those that it selects.
type Needs int

// The choices.
const (
	SkipNeeds Needs = iota
	DirectNeeds
	AllNeeds
)

// Progress is told how each release stands, from any goroutine.
type Progress interface {
	// Of returns the observer for a release's workflow.
	Of(r *helmfile.Release) inspect.Observer
	// Begin comes before a release is written to, and End after it, or after it is passed over.
	Begin(r *helmfile.Release)
	End(outcome Outcome)
}

// Runner is one run over a stack.
type Runner struct {
	*helmfile.Stack
	Machine *helmfile.Machine
	Finder  load.Finder
	// Keyring is for a release that is to be verified, and names none.
	Keyring string
	// Connect opens a kubeconfig context, or the current one for "".
	Connect  func(context string) (Cluster, error)
	Progress Progress
	// Command is the one that was typed, for hooks to see.
	Command string
	// Selective says that it had a selector, and Context is the one that it named.
	Selective bool
	Context   string
	Needs     Needs
	// Concurrency is how many releases are written to at once.
	Concurrency int
	// Options are those that the file has no say in.
	Options deploy.Options
	// Secrets is what the releases' templates get of the cluster's.
	Secrets inspect.SecretAccess
	// Identity, unless it is zero, is recorded with each release.
	Identity Identity

	clusters parallel.Memo[string, Cluster]
	indexes  parallel.Memo[string, *inspect.Indexes]
	finders  parallel.Memo[access, load.Finder]
	charts   parallel.Memo[chartKey, source.Source]
}

// Chosen returns the releases that the run is for, in the order of their files.
func (s *Runner) Chosen() ([]*helmfile.Release, error) {
	var chosen []*helmfile.Release
	for _, file := range s.Files {
		taken := map[*helmfile.Release]bool{}
		var take func(r *helmfile.Release, needs Needs)
		take = func(r *helmfile.Release, needs Needs) {
			taken[r] = true
			for _, needed := range needsOf(r) {
				if needs == DirectNeeds {
					take(needed, SkipNeeds)
				} else if needs == AllNeeds && !taken[needed] {
					take(needed, AllNeeds)
				}
			}
		}
		for _, r := range file.Releases {
			if r.Enabled && r.Selected {
				take(r, s.Needs)
			}
		}
		chosen = append(chosen, slices.DeleteFunc(slices.Clone(file.Releases), func(r *helmfile.Release) bool { return !taken[r] })...)
	}
	if len(chosen) == 0 && slices.ContainsFunc(s.Files, func(f *helmfile.File) bool { return f.Selective }) {
		return nil, errors.New("no release meets the selector")
	}
	return chosen, check(s.Stack)
}

// withHooks runs do between the prepare hooks and the cleanup hooks.
func (s *Runner) withHooks(ctx context.Context, do func(chosen []*helmfile.Release) error) (err error) {
	chosen, err := s.Chosen()
	if err != nil {
		return err
	}
	trigger := func(ctx context.Context, event helmfile.Event) (err error) {
		for _, file := range s.Files {
			if err == nil && slices.ContainsFunc(chosen, func(r *helmfile.Release) bool { return r.File == file }) {
				err = file.Trigger(ctx, event)
			}
		}
		for _, r := range chosen {
			if err == nil && r.Wanted() {
				err = r.Fault(r.Trigger(ctx, event))
			}
		}
		return err
	}
	if err = trigger(ctx, s.event("prepare", nil)); err == nil {
		err = do(chosen)
	}
	return errors.Join(err, trigger(context.WithoutCancel(ctx), s.event("cleanup", err)))
}

func (s *Runner) event(name string, err error) helmfile.Event {
	return helmfile.Event{Name: name, Command: s.Command, Err: err}
}

// deployer returns one for a single release, and where that release is.
func (s *Runner) deployer(ctx context.Context, r *helmfile.Release) (*deploy.Deployer, inspect.Target, error) {
	cluster, err := s.cluster(ctx, r.Context())
	if err != nil {
		return nil, inspect.Target{}, err
	}
	d := *cluster.Deployer
	d.Observer = s.Progress.Of(r)
	d.Decrypt, d.Secrets, d.ForStack = s.Machine.Decrypt, s.Secrets, true
	if s.Machine.Checkout != nil {
		d.Trusted, d.AllowEnv = false, false
	}
	return &d, inspect.Target{Namespace: cmp.Or(r.Namespace, cluster.Namespace), Name: r.Name}, nil
}

// cluster learns a cluster's APIs once, for all the workflows that only read.
func (s *Runner) cluster(ctx context.Context, name string) (Cluster, error) {
	return s.clusters.Get(name, func() (Cluster, error) {
		cluster, err := s.Connect(name)
		if err != nil {
			return cluster, err
		}
		cluster.KeepsDiscovery = true
		return cluster, parallel.All(func() error { return cluster.Client.Discover(ctx) }, func() error {
			_, err := cluster.Client.Version(ctx)
			return err
		})
	})
}

// Template shows each release that is to be installed to render, side by side, with its place among them.
func (s *Runner) Template(ctx context.Context, render func(i int, r Rendering) error) error {
	return s.withHooks(ctx, func(chosen []*helmfile.Release) error {
		faults := make([]error, len(chosen))
		_ = parallel.Some(readers, inOrder(chosen), func(i int, r *helmfile.Release) error {
			if !r.Wanted() {
				return nil
			}
			opened, err := s.open(ctx, r)
			if err == nil {
				err = render(i, opened)
			}
			faults[i] = r.Fault(err)
			return nil
		})
		return errors.Join(faults...)
	})
}

// readers is how many releases are rendered and compared at once. Each is whole in memory meanwhile.
const readers = 8

func duplicate(r, first *helmfile.Release) error {
	return r.Fault(fmt.Errorf("it is also defined at %s", first.At))
}
