// Package deploy holds the workflows that write, for the command line and the controller alike.
//
// A workflow has two halves. The first reads, renders, plans and
// has the server check the plan, and can fail without leaving a trace. The
// second takes the lock, on condition that the record is still as the first
// half read it, and notes what it may create before it creates anything. So a
// run can be killed between any two requests, and the next one knows what to finish.
//
// Each type builds on the one before:
//
//   - a run is one pass through a workflow, and opens records;
//   - a job is an action on one release, and takes its lock;
//   - a rollout is a job that writes objects, runs hooks and waits;
//   - a change is a rollout that makes a revision, and can undo it.
package deploy

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// Deployer runs workflows against one cluster. It is safe for concurrent use.
type Deployer struct {
	inspect.Inspector
	// Patient waits with few requests, and so learns later why a pod is not ready.
	Patient bool
	// Actor is who the history and the lock name.
	Actor string
	// Lease is how long this program's locks outlive it. Zero means store.DefaultLease.
	Lease time.Duration
}

// DryRun is how far a run goes without writing.
type DryRun string

// With ClientDryRun the cluster is only read. With ServerDryRun it also checks each write.
const (
	ClientDryRun DryRun = "client"
	ServerDryRun DryRun = "server"
)

// Options adjust a workflow that writes.
type Options struct {
	Wait, WaitForJobs bool
	// HookTimeout caps each hook's own, unless it is zero.
	Timeout, HookTimeout, LockTimeout time.Duration
	NoHooks                           bool
	Description                       string
	DryRun                            DryRun

	// NoAtomic leaves the cluster as it is after a failure.
	NoAtomic                                                 bool
	CreateNamespace, TakeOwnership, ForceReplace, DeleteData bool
	// Test makes the release's tests a part of an install or an upgrade, which fails if they do.
	Test bool
	// Adopt takes a release over from Helm on the way.
	Adopt bool
	// Ahead are the objects that other releases are to create before this one, for a dry run to count on.
	Ahead []object.Object
	// Claimed has the objects that other releases of the same run take over, each with that release's name.
	Claimed map[object.ID]string
	// Released says that the program which drove the release has let go of it.
	Released bool
	// Lenient has the server drop a misplaced field with a warning.
	Lenient bool
	// Labels are laid over the release's own.
	Labels map[string]string
	// Order, unless it is nil, takes the place of the release's own.
	Order *release.StackOrder
	// Cascade is how an uninstall treats what its objects own. Empty means in the background.
	Cascade metav1.DeletionPropagation
	// KeepHistory has an uninstall keep the record.
	KeepHistory bool
	// HistoryMax is how many revisions stay. Zero means release.MaxHistory.
	HistoryMax int
	Drift      drift.Options

	// leavesTakenOver has an adoption pass over the objects that Argo CD or Flux has taken over.
	leavesTakenOver bool
}

// run is one pass through a workflow.
type run struct {
	*inspect.Session
	deployer *Deployer
	// salvages says that the pass does without a part of the record that an earlier pass found lost.
	salvages bool
}

func perform[T any](ctx context.Context, d *Deployer, pass func(context.Context, *run) (T, error)) (T, error) {
	return inspect.Perform(ctx, &d.Inspector, func(ctx context.Context, s *inspect.Session) (T, error) {
		return pass(ctx, &run{Session: s, deployer: d})
	})
}

// performDespiteLoss is perform for the workflows that get a release out of any state.
func performDespiteLoss[T any](ctx context.Context, d *Deployer, pass func(context.Context, *run) (T, error)) (T, error) {
	lost := false
	return inspect.Perform(ctx, &d.Inspector, func(ctx context.Context, s *inspect.Session) (T, error) {
		result, err := pass(ctx, &run{Session: s, deployer: d, salvages: lost})
		lost = lost || errors.Is(err, store.ErrPartMissing)
		return result, err
	})
}
