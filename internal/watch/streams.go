package watch

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
)

// stream names one watch. It follows only the metadata, except of the kinds that hold an inventory.
type stream struct {
	kube.Resource
	// namespace is empty for the whole cluster.
	namespace string
	// records is zero unless the watch is only of an installer's records.
	records release.Storage
}

func (s stream) ofRecords() bool { return s.records != release.Storage{} }

// covers reports whether the stream would tell of an object.
func (s stream) covers(id object.ID) bool {
	inNamespace := s.namespace == "" || s.namespace == id.Namespace
	return inNamespace && id.GroupKind == s.GroupKind()
}

// required reports whether nothing can be known without the stream.
func (s stream) required() bool { return s.ofRecords() && !s.records.Optional }

// optional reports whether few users may watch the stream, and the findings are right without it.
func (s stream) optional() bool { return s.records.Optional || s.GroupKind() == object.CRD }

// openStream is a stream that has been started.
type openStream struct {
	stop context.CancelFunc
	// listed says that its first list has arrived, and err is how its last attempt to connect ended.
	listed bool
	err    error
	// known has the last change of each object that matters though no release has it. See follower.readUntracked.
	known map[object.ID]change
}

// adjustStreams starts the streams that are needed, and stops the others.
func (f *follower) adjustStreams(ctx context.Context) {
	wanted := f.wantedStreams()
	for s, open := range f.streams {
		if !wanted.Has(s) {
			open.stop()
			delete(f.streams, s)
			f.queue.add(regroup) // Its objects are no longer known.
		}
	}
	for s := range wanted {
		if f.streams[s] == nil {
			f.streams[s] = f.start(ctx, s)
		}
	}
}

// wantedStreams returns those of the records, the CRDs, the autoscalers, the pods,
// and each kind that a release or the scope has.
func (f *follower) wantedStreams() sets.Set[stream] {
	wanted := sets.New(f.records...)
	want := func(kind object.GroupKind, namespace string) {
		resource, served := f.kinds[kind]
		if !served {
			return
		}
		if !resource.Namespaced || f.Scope.Namespace == "" {
			namespace = ""
		}
		wanted.Insert(stream{Resource: resource, namespace: namespace})
	}
	want(object.CRD, "")
	want(object.Autoscaler, f.Scope.Namespace)
	for _, t := range f.releases {
		want(t.driverSettings.GroupKind, t.driverSettings.Namespace)
		for id := range t.objects {
			want(id.GroupKind, id.Namespace)
			if pods.IsWorkload(id) {
				want(object.Pod, id.Namespace)
			}
		}
	}
	if !f.Scope.Everything {
		return wanted
	}
	for kind, resource := range f.kinds {
		if f.Scope.Covers(resource) {
			want(kind, f.Scope.Namespace)
		}
		if applied.HasInventory(kind) {
			want(kind, "")
		}
	}
	return wanted
}

func (f *follower) start(ctx context.Context, s stream) *openStream {
	ctx = kube.WithWarnings(ctx, func(string) {}) // The server's warnings would be about kinds that the user did not choose.
	ctx, stop := context.WithCancel(ctx)
	inScope := s.namespace == f.Scope.Namespace && f.Scope.Covers(s.Resource)
	l := listener{stream: s, inbox: &f.inbox, readsOrigin: f.Scope.Everything && inScope}
	query := kube.Query{Namespace: s.namespace, Labels: s.records.Selector}
	watch := f.Inspector.Client.WatchNames
	if applied.HasInventory(s.GroupKind()) {
		watch = f.Inspector.Client.Watch
	}
	go watch(ctx, s.Resource, query, l, func(err error) {
		if ctx.Err() == nil {
			f.inbox.put(func(n *news) { n.connections[s] = err })
		}
	})
	return &openStream{stop: stop, known: map[object.ID]change{}}
}

// allListed reports whether each stream has either listed or failed.
func (f *follower) allListed() bool {
	for _, open := range f.streams {
		if !open.listed && open.err == nil {
			return false
		}
	}
	return true
}

// brokenStream returns the error of a stream without which the findings cannot be kept up to date, or nil.
func (f *follower) brokenStream() error {
	for s, open := range f.streams {
		if open.err == nil {
			continue
		}
		if s.required() || kube.Fatal(open.err) {
			return open.err
		}
	}
	return nil
}

// unwatchedKinds returns a line for each kind that the report should cover, and that cannot be watched.
func (f *follower) unwatchedKinds() (lines []string) {
	for s, open := range f.streams {
		if open.err == nil || kube.Fatal(open.err) {
			continue // A fatal error makes the whole cluster stale.
		}
		if f.reportCovers(s) {
			lines = append(lines, inspect.Unlisted(s.Resource, open.err))
		}
	}
	return lines
}

// reportCovers is false for the streams that a follower watches only for its own purposes.
func (f *follower) reportCovers(s stream) bool {
	if kind := s.GroupKind(); slices.Contains([]object.GroupKind{object.CRD, object.Autoscaler, object.FluxHelmRelease}, kind) {
		return f.Scope.Everything
	}
	if s.GroupKind() == object.Pod && apierrors.IsForbidden(f.streams[s].err) {
		// A release whose pods cannot even be listed says so itself.
		return f.Scope.Everything || !f.podsUnchecked()
	}
	return !s.ofRecords()
}
