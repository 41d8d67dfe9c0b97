package ready

import (
	"context"
	"sync/atomic"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// watch starts one watch for each kind and namespace of the pending objects, and returns the objects that they see.
func (w *waiter) watch(ctx context.Context) <-chan object.Object {
	kinds := map[object.Ref][]object.Object{}
	for _, o := range w.pending {
		kind := o.Ref()
		kind.Name = ""
		kinds[kind] = append(kinds[kind], o.Object)
	}
	changes := make(chan object.Object)
	for kind, objects := range kinds {
		query := kube.Query{Namespace: kind.Namespace, Labels: w.Selector}
		if len(objects) == 1 {
			query = kube.Query{Namespace: kind.Namespace, Fields: "metadata.name=" + objects[0].Name()}
		}
		w.unwatched.Store(kind, true)
		connected := func(err error) {
			if err == nil {
				w.unwatched.Delete(kind)
			} else {
				w.unwatched.Store(kind, true)
			}
		}
		go func() {
			if resource, err := w.client.Resolve(ctx, kind.APIVersion, kind.Kind); err == nil {
				w.client.Watch(ctx, resource, query, forwarder{changes, ctx.Done(), &w.sawDeletion}, connected)
			}
		}()
	}
	return changes
}

// forwarder passes on each object that a watch sees. A deletion is left to the next poll.
type forwarder struct {
	changes chan<- object.Object
	done    <-chan struct{}
	deleted *atomic.Bool
}

func (f forwarder) Listed(objects []object.Object) {
	for _, o := range objects {
		f.Changed(o)
	}
}

func (f forwarder) Changed(o object.Object) {
	select {
	case f.changes <- o:
	case <-f.done:
	}
}

func (f forwarder) Deleted(object.Object) { f.deleted.Store(true) }
