// Package deploy holds the workflows that write, for the command line and the controller alike.
//
// An install, an upgrade and a rollback are the same five functions over two values. A [Change]
// is what the run means to do, and a [Journal] is what it did.
//
//   - [Propose] reads the cluster, renders the package and plans. It returns a Change.
//   - [Check] asks the API server, with dry runs, whether it would accept each write.
//   - [Execute] runs the hooks, applies, waits and prunes. It returns a Journal, also if it fails.
//   - [Undo] takes the Change and its Journal, and puts back what was running before.
//   - [OutcomeOf] names how the run ended. It makes no request.
//
// Start reading at Deploy in upgrade.go, and go on to makeRevision and handleFailure in revision.go.
//
// Propose and Check write nothing. If an upgrade fails in them, only a note goes on the record; see refusal.go.
//
// Before Execute, the run takes the release's lock, provided that the record is still as Propose read it,
// and stores a pending revision that lists all it may create. So a run can be killed between any two
// requests, and the next one knows what to finish.
//
// Reconcile, uninstall, test and adopt each have a file. They use a Change and a Journal too, and
// share the functions that write objects, run hooks and wait.
package deploy

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// Deployer runs workflows against one cluster. It is safe for concurrent use.
type Deployer struct {
	inspect.Inspector
	// Patient makes a wait poll less and less often, for a process with many waits. It then learns later why a pod is not ready.
	Patient bool
	// Actor is the name that goes into the history and the lock.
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

// Options adjust a workflow that writes. Most are the flags of the same name.
type Options struct {
	Wait, WaitForJobs bool
	// Timeout is for each wait, and for a hook that has none of its own.
	Timeout time.Duration
	// HookTimeout caps the timeout of each hook, unless it is zero.
	HookTimeout time.Duration
	// LockTimeout is how long to wait for another run to free the release's lock.
	LockTimeout time.Duration
	NoHooks     bool
	Description string
	DryRun      DryRun
	// NoLogs reads no container's log, so that none is shown or stored.
	NoLogs bool
	// Restart has a reconcile roll the workloads whose pods hold an older setting, or were edited.
	Restart bool

	// NoAtomic leaves the cluster as it is after a failure, and undoes nothing.
	NoAtomic        bool
	CreateNamespace bool
	TakeOwnership   bool
	ForceReplace    bool
	DeleteData      bool
	// Test runs the release's tests as a part of an install or an upgrade, which fails if they do.
	Test bool
	// Adopt first takes the release over from Helm, if it is Helm's.
	Adopt bool
	// Ahead are the objects that other releases will create before this one. A dry run assumes that they exist.
	Ahead []object.Object
	// Handover has the objects that move between this release and others of its stack. See [Deployer.FinishHandover].
	Handover plan.Handover
	// Saved, unless it is nil, is the plan that reviewers saw. The run is refused if it would do anything else.
	Saved *SavedPlan
	// SavedIsChecked says that a stack has checked that plan before its first write. Earlier releases and hooks
	// have changed the cluster since, as they were meant to. So only a deletion that was not shown is refused.
	SavedIsChecked bool
	// Released is the user's word that the program which ran Helm for this release, such as Flux, no longer does.
	Released bool
	// Lenient has the server drop an unknown field with a warning, where it would otherwise refuse the object.
	Lenient bool
	// Labels are merged into the release's own.
	Labels map[string]string
	// Order, unless it is nil, replaces the release's recorded place in its stack.
	Order *release.StackOrder
	// Cascade is how an uninstall deletes the dependents of its objects. Empty means in the background.
	Cascade metav1.DeletionPropagation
	// KeepHistory has an uninstall keep the record.
	KeepHistory bool
	// HistoryMax is how many revisions stay. Zero means release.MaxHistory.
	HistoryMax int
	Drift      drift.Options
	Risks      risk.Options

	// skipsTakenOver has an adoption leave out the objects that Argo CD or Flux has taken over.
	skipsTakenOver bool
}

func (o Options) isDryRun() bool { return o.DryRun != "" }
