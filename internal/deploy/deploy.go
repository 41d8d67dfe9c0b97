// Package deploy holds the workflows that the command line and the controller share.
//
// A workflow that writes has two halves. The first reads, renders, plans and
// has the server check the plan, and can fail without leaving a trace. The
// second takes the lock, on condition that the record is still as the first
// half read it, and notes what it may create before it creates anything. So a
// run can be killed between any two requests, and the next one knows what to finish.
package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/ready"
	"hull.dev/hull/internal/redact"
	"hull.dev/hull/internal/release"
)

// Deployer runs workflows against one cluster. It is safe for concurrent use.
// No error or message of its workflows holds a value that it knows to be secret.
type Deployer struct {
	Client   *kube.Client
	Observer Observer
	// Actor is who the history and the lock name.
	Actor string
	// Lease is how long this program's locks outlive it. Zero means release.DefaultLease.
	Lease time.Duration
	// Trusted lets a chart's values schema refer to files and URLs.
	Trusted bool
	// AllowEnv lets templates read this process's environment.
	AllowEnv bool
	// CachedHelm looks for Helm's releases in the server's cache, so that an install costs
	// the same however many came before. One that this misses still owns its objects.
	CachedHelm bool
	// Secrets are further values to keep out of messages.
	Secrets []*document.Node
}

// Observer is told what a workflow is doing, from any goroutine.
type Observer interface {
	Warn(text string)
	Note(text string)
	// Waiting is called about once a second while objects come up or go, and
	// with no progress when the workflow begins to wait for a lock.
	Waiting(progress ready.Progress)
}

// Target names a release.
type Target struct {
	Namespace, Name string
	// Search looks in the other namespaces if this one lacks the release.
	Search bool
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
	// HistoryMax is how many revisions stay. Zero means release.MaxHistory.
	HistoryMax int
	Drift      drift.Options
}

// run is one pass through a workflow, with what it has learnt of the cluster and of secrets.
type run struct {
	*Deployer
	client   *kube.Client
	redactor *redact.Redactor
	// said keeps a message from being repeated when a pass starts over.
	said *sync.Map
	// wholeHistory reads the superseded revisions of Helm's releases too, which is costly.
	wholeHistory bool
	// onlyOwn lists none of Helm's releases.
	onlyOwn bool
	// room bounds the memory of records that are read together, unless it is zero.
	room int64
	// lacksRequired says that a dry run passed over a required release that is absent.
	lacksRequired bool
}

// errStartOver ends a pass that has changed what it was planning from.
var errStartOver = errors.New("the cluster changed while the run was planned")

// perform makes passes until one is not overtaken by another writer.
func perform[T any](ctx context.Context, d *Deployer, pass func(context.Context, *run) (T, error)) (T, error) {
	const maxPasses = 10
	r := &run{Deployer: d, redactor: &redact.Redactor{}, said: &sync.Map{}}
	r.redactor.All(document.NewList(d.Secrets...))
	ctx = kube.WithWarnings(ctx, func(text string) { r.warn("%s", text) })
	for n := 1; ; n++ {
		r.client = d.Client.Fresh()
		result, err := pass(ctx, r)
		// A part that is still missing the second time was not replaced, but lost.
		overtaken := errors.Is(err, errStartOver) || errors.Is(err, release.ErrChanged) || errors.Is(err, release.ErrPartMissing) && n == 1
		if !overtaken || n == maxPasses {
			return result, r.redactor.Error(err)
		}
	}
}

func (r *run) store() release.Store { return release.Store{Client: r.client, Room: r.room} }

func (r *run) lease() time.Duration { return cmp.Or(r.Lease, release.DefaultLease) }

func (r *run) warn(format string, args ...any) { r.say(r.Observer.Warn, fmt.Sprintf(format, args...)) }

func (r *run) note(format string, args ...any) { r.say(r.Observer.Note, fmt.Sprintf(format, args...)) }

func (r *run) say(tell func(string), text string) {
	if _, repeated := r.said.LoadOrStore(text, true); !repeated {
		tell(r.redactor.String(text))
	}
}

// learnSecrets must see a content before any message about it is made.
func (r *run) learnSecrets(content *release.Content) {
	r.redactor.Objects(content.Objects)
	r.redactor.Objects(content.HookObjects())
	r.redactor.Values(content.Values)
	r.redactor.Values(content.Given)
}

func (r *run) waitOptions(timeout time.Duration, selector string) ready.Options {
	return ready.Options{Timeout: timeout, Selector: selector, Progress: func(progress ready.Progress) {
		for i, health := range progress.Pending {
			progress.Pending[i].Message = r.redactor.String(health.Message)
		}
		r.Observer.Waiting(progress)
	}}
}
