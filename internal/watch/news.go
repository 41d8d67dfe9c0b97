package watch

import (
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release/applied"
)

// discoveryLag is how long the server's list of APIs may take to show a new CRD.
const discoveryLag = time.Second

// readNews turns what the streams have said into tasks. It makes no request.
func (f *follower) readNews(n news) {
	for s, err := range n.connections {
		f.readConnection(s, err)
	}
	for s, u := range n.updates {
		if open := f.streams[s]; open != nil {
			f.readUntracked(s, open, u)
			open.listed = open.listed || u.listed
		}
		if !s.ofRecords() {
			f.readTracked(s, u)
			f.readNotes(u)
		}
		if s.GroupKind() == object.Pod {
			f.readPods(s, u)
		}
	}
}

func (f *follower) readConnection(s stream, err error) {
	open := f.streams[s]
	if open == nil {
		return
	}
	open.err = err
	switch {
	case apierrors.IsNotFound(err): // The kind is no longer served.
		f.queue.add(discoverKinds)
	case apierrors.IsForbidden(err) && s.optional():
		open.stop() // It stays among the streams, so that it is not started again.
		if s.GroupKind() == object.CRD {
			f.crdsForbidden = true
		}
	}
}

// readTracked checks an update against the objects of each release and group.
func (f *follower) readTracked(s stream, u *update) {
	for key, t := range f.releases {
		for id, compared := range t.objects {
			c, named := u.changes[id]
			if !named {
				if gone := u.listed && s.covers(id); !gone {
					continue
				}
			}
			switch {
			case c.content != compared.content:
				f.queue.compare(key)
			case c.version != compared.version:
				t.statusChanged.Insert(compared.Ref)
				if len(compared.pods) > 0 { // What its pods hold counts only while it is not rolling.
					f.compareSoon(key)
				}
			}
		}
	}
}

// readNotes compares a release again when a reconcile has noted what it put back, which it does after its write.
func (f *follower) readNotes(u *update) {
	for _, c := range u.changes {
		if c.notesOn != nil {
			f.compareWhere(func(id object.ID) bool { return id == *c.notesOn })
		}
	}
}

// readUntracked follows the objects that matter though no release may have them:
// records, autoscalers, CRDs, inventories and, for a scope with Everything, all the rest.
func (f *follower) readUntracked(s stream, open *openStream, u *update) {
	changes := u.changes
	if u.listed {
		changes = maps.Clone(changes)
		for id, old := range open.known {
			if _, named := changes[id]; !named {
				changes[id] = change{release: old.release} // It was deleted while the stream was broken.
			}
		}
	}
	affectsReleases := s.affectsReleases()
	for id, c := range changes {
		old := open.known[id]
		matters := affectsReleases || c.seen != nil
		if matters && !c.deleted() {
			open.known[id] = c
		} else {
			delete(open.known, id)
		}
		if !sameOrigin(old.seen, c.seen) || !sameInventory(old.inventory, c.inventory) {
			f.queue.add(regroup)
		}
		if old.stamp != c.stamp {
			f.queueEffects(s, open.listed, id, old, c)
		}
	}
}

// affectsReleases reports whether a change in the stream can change the findings of a release that does not have the object.
func (s stream) affectsReleases() bool {
	switch kind := s.GroupKind(); kind {
	case object.Autoscaler, object.CRD, object.FluxHelmRelease:
		return true
	default:
		return s.ofRecords() || applied.HasInventory(kind)
	}
}

func sameOrigin(a, b *applied.Seen) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

func sameInventory(a, b *applied.Inventory) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Equal(*b)
}

// queueEffects adds the tasks that follow from a change of an object. afterFirstList is false while the stream tells what there is.
func (f *follower) queueEffects(s stream, afterFirstList bool, id object.ID, old, c change) {
	switch kind := s.GroupKind(); {
	case s.ofRecords():
		f.queue.compare(Key{Context: f.Context, Namespace: id.Namespace, Name: c.release})
		if f.hasSearchedFor(c.release) {
			f.queue.add(searchRecords)
		}
		if f.crdsForbidden && afterFirstList {
			f.queue.add(discoverKinds) // The release may have brought CRDs.
		}
	case kind == object.Autoscaler && old.content != c.content:
		// Its metadata does not name its target, so that may be any workload in the namespace.
		f.compareWhere(func(other object.ID) bool { return other.Namespace == id.Namespace })
	case kind == object.CRD && afterFirstList:
		f.queue.add(discoverKinds)
		// AddAfter would merge this with the delay of an earlier CRD, and so run too soon.
		time.AfterFunc(discoveryLag, func() { f.queue.incoming.Add(task{kind: discoverKinds}) })
	case kind == object.FluxHelmRelease && old.content != c.content:
		for key, t := range f.releases {
			if t.driverSettings == id {
				f.queue.compare(key)
			}
		}
	}
}
