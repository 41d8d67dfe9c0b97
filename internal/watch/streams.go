package watch

import (
	"cmp"
	"context"
	"hash/maphash"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release/applied"
)

// stream names one watch.
type stream struct {
	kube.Resource
	namespace, labels string
}

func (s stream) covers(id object.ID) bool {
	return id.GroupKind == s.GroupKind() && (s.namespace == "" || s.namespace == id.Namespace)
}

// stamp is what is kept of an object to tell that it has changed. It is zero for one that is absent.
type stamp struct {
	// shape covers all but the status, and version that too.
	shape, version uint64
}

var seed = maphash.MakeSeed()

func stampOf(o object.Object) stamp {
	if !o.Exists() {
		return stamp{}
	}
	metadata := o.Get("metadata")
	if o.Number("metadata", "generation") > 0 { // Then that counts each change but those of the metadata and the status.
		var writers []*document.Node
		for _, entry := range metadata.Get("managedFields").Elements() {
			if entry.GetText("subresource") != "status" {
				writers = append(writers, entry)
			}
		}
		metadata = metadata.With("resourceVersion", nil).With("managedFields", document.NewList(writers...))
	}
	return stamp{maphash.Bytes(seed, metadata.AppendFingerprint(nil)), maphash.String(seed, o.ResourceVersion())}
}

// change is what a stream has said of one object.
type change struct {
	stamp
	// release is the one whose record it is.
	release string
	// seen is set if it belongs to no release, and everything is watched.
	seen *applied.Seen
}

// update is what one stream has said since it was last heard.
type update struct {
	changes map[object.ID]change
	// whole says that it has listed, so that what it does not name is absent.
	whole bool
}

// news is all that has come in since the follower last looked.
type news struct {
	updates map[stream]*update
	// connections has the outcome of each stream's last attempt.
	connections map[stream]error
	// everything asks for each release to be compared again, and kinds for the cluster's APIs to be learnt anew.
	everything, kinds bool
}

// inbox never makes a stream wait, and holds one change for each object however many arrive.
type inbox struct {
	mu   sync.Mutex
	news news
	ring chan struct{}
}

func (in *inbox) put(edit func(*news)) {
	in.mu.Lock()
	if in.news.updates == nil {
		in.news.updates, in.news.connections = map[stream]*update{}, map[stream]error{}
	}
	edit(&in.news)
	in.mu.Unlock()
	select {
	case in.ring <- struct{}{}:
	default:
	}
}

func (in *inbox) take() news {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.news
	in.news = news{}
	return taken
}

// listener puts what one stream says into the inbox.
type listener struct {
	stream
	inbox      *inbox
	everything bool
}

func (l listener) changeOf(o object.Object) (object.ID, change) {
	o = o.SetText(l.APIVersion, "apiVersion").SetText(l.Kind, "kind") // A watch of metadata has a kind of its own.
	c := change{stamp: stampOf(o)}
	if l.labels != "" {
		c.release = cmp.Or(o.Label("hull.dev/release"), o.Label("name"))
	} else if l.everything {
		if seen, counts := applied.See(o); counts {
			c.seen = &seen
		}
	}
	return o.ID(), c
}

func (l listener) Listed(objects []object.Object) {
	u := &update{changes: make(map[object.ID]change, len(objects)), whole: true}
	for _, o := range objects {
		id, c := l.changeOf(o)
		u.changes[id] = c
	}
	l.inbox.put(func(n *news) { n.updates[l.stream] = u })
}

func (l listener) Changed(o object.Object) { l.note(l.changeOf(o)) }

func (l listener) Deleted(o object.Object) {
	id, c := l.changeOf(o)
	l.note(id, change{release: c.release})
}

func (l listener) note(id object.ID, c change) {
	l.inbox.put(func(n *news) {
		if n.updates[l.stream] == nil {
			n.updates[l.stream] = &update{changes: map[object.ID]change{}}
		}
		n.updates[l.stream].changes[id] = c
	})
}

// open is a stream that is running.
type open struct {
	stop   context.CancelFunc
	listed bool
	err    error
	// known has each of its objects, where the follower needs more than those of the releases.
	known map[object.ID]change
}

func (f *follower) start(ctx context.Context, s stream) *open {
	ctx, stop := context.WithCancel(kube.WithWarnings(ctx, func(string) {}))
	everything := f.Scope.Everything && applied.Covers(s.GroupKind()) && (f.Scope.Namespace == "" || s.namespace == f.Scope.Namespace)
	query := kube.Query{Namespace: s.namespace, Labels: s.labels}
	go f.Inspector.Client.WatchNames(ctx, s.Resource, query, listener{s, &f.inbox, everything}, func(err error) {
		if ctx.Err() == nil {
			f.inbox.put(func(n *news) { n.connections[s] = err })
		}
	})
	return &open{stop: stop, known: map[object.ID]change{}}
}
