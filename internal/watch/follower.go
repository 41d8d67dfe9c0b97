package watch

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release/applied"
)

// follower keeps up with one cluster. All but its inbox belongs to one goroutine,
// so a change that arrives during a comparison is judged against that one's result.
type follower struct {
	Cluster
	watcher *Watcher
	inbox   inbox
	// client keeps what it has learnt of the cluster's APIs until those change. It is nil until it has.
	client  *kube.Client
	kinds   map[object.GroupKind]kube.Resource
	streams map[stream]*open

	entries map[Key]*Entry
	// held has the objects of each release, as they were when it was compared.
	held map[Key]map[object.ID]heldObject
	// due says when each release has to be compared again, and ailing which objects' status has changed.
	due    map[Key]time.Time
	ailing map[Key][]object.ID
	runs   map[Key]*run

	rest        inspect.Rest
	inventories []applied.Group
	// restDue, inventoriesDue and kindsDue say what else is out of date.
	restDue, inventoriesDue, kindsDue bool
	whole                             bool
	// blindToKinds says that CRDs may not be watched.
	blindToKinds bool
	// pauses has how long each release with an unreadable object has waited for its last look.
	pauses map[Key]time.Duration
}

type heldObject struct {
	object.Ref
	stamp
}

func newFollower(w *Watcher, c Cluster) *follower {
	c.Inspector.Observer = inspect.Silent{}
	return &follower{
		Cluster: c, watcher: w, inbox: inbox{ring: make(chan struct{}, 1)}, streams: map[stream]*open{},
		entries: map[Key]*Entry{}, held: map[Key]map[object.ID]heldObject{}, due: map[Key]time.Time{},
		ailing: map[Key][]object.ID{}, runs: map[Key]*run{}, pauses: map[Key]time.Duration{},
		kindsDue: true, restDue: true, inventoriesDue: true,
	}
}

const (
	// gather lets the writes of one command arrive together.
	gather = 20 * time.Millisecond
	// retry is the wait after a look that failed.
	retry        = 2 * time.Second
	longestRetry = 5 * time.Minute
)

func (f *follower) run(ctx context.Context) {
	for {
		f.hear(f.inbox.take())
		err := f.staleness()
		if err == nil || f.client == nil {
			_, err = inspect.Perform(ctx, &f.Inspector, func(ctx context.Context, s *inspect.Session) (struct{}, error) {
				return struct{}{}, f.catchUp(ctx, s)
			})
		}
		if ctx.Err() != nil {
			return
		}
		f.publish(err)

		var alarm <-chan time.Time
		if err != nil {
			alarm = time.After(retry)
		} else if len(f.due) > 0 {
			alarm = time.After(time.Until(slices.MinFunc(slices.Collect(maps.Values(f.due)), time.Time.Compare)))
		}
		select {
		case <-ctx.Done():
		case <-alarm:
		case <-f.inbox.ring:
			time.Sleep(gather)
		}
	}
}

// records are the streams without which nothing is known.
func (f *follower) records() []stream {
	return []stream{{kube.Secrets, f.Scope.Namespace, "hull.dev/record=head"}, {kube.Secrets, f.Scope.Namespace, "owner=helm"}}
}

// staleness returns why the findings can no longer be kept up.
func (f *follower) staleness() error {
	for s, o := range f.streams {
		if o.err != nil && (kube.Fatal(o.err) || slices.Contains(f.records(), s)) {
			return o.err
		}
	}
	return nil
}

func (f *follower) hear(n news) {
	f.kindsDue = f.kindsDue || n.kinds
	if n.everything {
		f.restDue = true
		for key := range f.entries {
			f.due[key] = time.Time{}
		}
	}
	for s, err := range n.connections {
		if o := f.streams[s]; o != nil {
			o.err = err
			f.kindsDue = f.kindsDue || apierrors.IsNotFound(err)
			// Few may watch these, and nothing else depends on them.
			if optional := s.GroupKind() == object.CRD || s.labels != "" && s.Resource == kube.ConfigMaps; optional && apierrors.IsForbidden(err) {
				o.stop()
				f.blindToKinds = f.blindToKinds || s.GroupKind() == object.CRD
			}
		}
	}
	for s, u := range n.updates {
		if o := f.streams[s]; o != nil {
			f.hearOthers(s, o, u)
			o.listed = o.listed || u.whole
		}
	}
	for key, objects := range f.held {
		for s, u := range n.updates {
			if s.labels == "" {
				f.hearHeld(key, objects, s, u)
			}
		}
	}
}

func (f *follower) hearHeld(key Key, objects map[object.ID]heldObject, s stream, u *update) {
	for id, held := range objects {
		switch c, named := u.changes[id]; {
		case !named && (!u.whole || !s.covers(id)):
		case c.shape != held.shape:
			f.due[key] = time.Time{}
		case c.version != held.version:
			f.ailing[key] = append(f.ailing[key], id)
		}
	}
}

// hearOthers follows the objects that matter though no release holds them: records, autoscalers, kinds and all the rest.
func (f *follower) hearOthers(s stream, o *open, u *update) {
	kind := s.GroupKind()
	matters := s.labels != "" || kind == object.Autoscaler || kind == object.CRD || applied.HasInventory(kind)
	changes := maps.Clone(u.changes)
	for id, old := range o.known {
		if _, named := changes[id]; !named && u.whole {
			changes[id] = change{release: old.release}
		}
	}
	for id, c := range changes {
		old := o.known[id]
		if delete(o.known, id); c.stamp != (stamp{}) && (matters || c.seen != nil) {
			o.known[id] = c
		}
		f.restDue = f.restDue || (old.seen == nil) != (c.seen == nil) || c.seen != nil && *c.seen != *old.seen
		switch {
		case old.stamp == c.stamp:
		case s.labels != "":
			f.due[Key{Context: f.Context, Namespace: id.Namespace, Name: c.release}] = time.Time{}
			f.kindsDue = f.kindsDue || f.blindToKinds && o.listed // The release may have brought some.
		case kind == object.Autoscaler && old.shape != c.shape:
			f.dueIf(func(held object.ID) bool { return held.Namespace == id.Namespace })
		case kind == object.CRD && o.listed:
			f.kindsDue = true
			time.AfterFunc(time.Second, func() { f.inbox.put(func(n *news) { n.kinds = true }) }) // Discovery lags behind.
		case applied.HasInventory(kind):
			f.inventoriesDue = true
		}
	}
}

func (f *follower) dueIf(holds func(object.ID) bool) {
	for key, objects := range f.held {
		if slices.ContainsFunc(slices.Collect(maps.Keys(objects)), holds) {
			f.due[key] = time.Time{}
		}
	}
}

// catchUp does all that is due. What it has not done when it fails is still due.
func (f *follower) catchUp(ctx context.Context, s *inspect.Session) error {
	if f.kindsDue {
		if err := f.learnKinds(ctx); err != nil {
			return err
		}
	}
	s = s.With(f.client)
	if f.adjustStreams(ctx); !f.whole && !f.allListed() {
		return nil
	}
	if err := f.compareReleases(ctx, s); err != nil {
		return err
	}
	if err := f.compareRest(ctx, s); err != nil {
		return err
	}
	f.kinds, _, _ = f.client.Stored(ctx) // This makes no request. A comparison may have found a kind that discovery lacked.
	f.adjustStreams(ctx)
	f.whole = f.whole || f.allListed()
	return f.renewHealth(ctx, s)
}

func (f *follower) allListed() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(f.streams)), func(o *open) bool { return !o.listed && o.err == nil })
}

func (f *follower) learnKinds(ctx context.Context) error {
	client := f.Inspector.Client.Fresh()
	kinds, _, err := client.Stored(ctx)
	if err != nil {
		return err
	}
	f.dueIf(func(id object.ID) bool { return kinds[id.GroupKind] != f.kinds[id.GroupKind] })
	f.client, f.kinds, f.kindsDue = client, kinds, false
	return nil
}

// adjustStreams starts those that are needed, and stops the others.
func (f *follower) adjustStreams(ctx context.Context) {
	wanted := map[stream]bool{{kube.ConfigMaps, f.Scope.Namespace, "owner=helm"}: true}
	want := func(kind object.GroupKind, namespace string) {
		if resource, served := f.kinds[kind]; served {
			if !resource.Namespaced || f.Scope.Namespace == "" {
				namespace = ""
			}
			wanted[stream{resource, namespace, ""}] = true
		}
	}
	for _, s := range f.records() {
		wanted[s] = true
	}
	want(object.CRD, "")
	want(object.Autoscaler, f.Scope.Namespace)
	for _, objects := range f.held {
		for id := range objects {
			want(id.GroupKind, id.Namespace)
		}
	}
	for kind, resource := range f.kinds {
		if f.Scope.Everything && applied.Covers(kind) && (resource.Namespaced || f.Scope.Namespace == "") {
			want(kind, f.Scope.Namespace)
		}
		if f.Scope.Everything && applied.HasInventory(kind) {
			want(kind, "")
		}
	}
	for s, o := range f.streams {
		if !wanted[s] {
			o.stop()
			delete(f.streams, s)
			f.restDue = true
		}
	}
	for s := range wanted {
		if f.streams[s] == nil {
			f.streams[s] = f.start(ctx, s)
		}
	}
}

// publish shows nothing of a first comparison that is not whole.
func (f *follower) publish(stale error) {
	var unwatched []string
	for s, o := range f.streams {
		expected := s.labels != "" || !f.Scope.Everything && (s.GroupKind() == object.CRD || s.GroupKind() == object.Autoscaler)
		if o.err != nil && !expected && !kube.Fatal(o.err) {
			unwatched = append(unwatched, inspect.Unlisted(s.Resource, o.err))
		}
	}
	rest := drift.NewReport().Covering(slices.Compact(slices.Sorted(slices.Values(slices.Concat(unwatched, f.rest.Unreadable)))))
	if f.Scope.Everything {
		rest = rest.With(f.rest.Unmanaged, f.watcher.driftOptions())
	}
	f.watcher.update(f.Context, func(v *view) {
		if v.Stale, v.Forbidden = "", apierrors.IsForbidden(stale) || apierrors.IsUnauthorized(stale); stale != nil {
			v.Stale = new(mask.Masker).Text(reasonOf(stale))
		}
		if v.Whole = f.whole; f.whole {
			v.entries, v.rest = maps.Clone(f.entries), rest
		}
	})
}

// reasonOf leaves out the address of a request, which says nothing to a reader.
func reasonOf(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}
