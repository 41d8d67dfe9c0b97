package watch

import (
	"sync"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/release/applied"
)

// change is the last that a stream has said of one object. Its stamp is zero if the object was deleted.
type change struct {
	stamp
	// release is set if the object is a record. It is the name of its release.
	release string
	// seen is set if the scope has Everything, and applied.See counts the object.
	seen *applied.Seen
	// inventory is set if the object is an Application or a Kustomization.
	inventory *applied.Inventory
	// editedPod is set if the object is a workload's pod, and someone has edited that.
	editedPod *editedPod
	// notesOn is set if the object holds hull's notes on a ConfigMap or a Secret.
	notesOn *object.ID
}

func (c change) deleted() bool { return c.stamp == stamp{} }

// update is what one stream has said since the last round.
type update struct {
	changes map[object.ID]change
	// listed says that it includes a full list, so that an object which it does not name is gone.
	listed bool
}

// news is what all streams have said since the last round.
type news struct {
	updates map[stream]*update
	// connections has how each stream's last attempt to connect ended.
	connections map[stream]error
}

// inbox passes news from the streams to the follower. It never makes a
// stream wait for a round, and holds one change for each object however many arrive.
type inbox struct {
	wake func()

	mu   sync.Mutex
	news news
}

func (in *inbox) put(edit func(*news)) {
	in.mu.Lock()
	if in.news.updates == nil {
		in.news = news{updates: map[stream]*update{}, connections: map[stream]error{}}
	}
	edit(&in.news)
	in.mu.Unlock()
	in.wake()
}

func (in *inbox) take() news {
	in.mu.Lock()
	defer in.mu.Unlock()
	taken := in.news
	in.news = news{}
	return taken
}

// listener is the kube.Watcher that puts what one stream says into the inbox.
type listener struct {
	stream
	inbox *inbox
	// readsOrigin has it work out who applied each object.
	readsOrigin bool
}

func (l listener) Listed(objects []object.Object) {
	u := &update{changes: make(map[object.ID]change, len(objects)), listed: true}
	for _, o := range objects {
		id, c := l.changeOf(o)
		u.changes[id] = c
	}
	l.inbox.put(func(n *news) { n.updates[l.stream] = u })
}

func (l listener) Changed(o object.Object) { l.put(l.changeOf(o)) }

func (l listener) Deleted(o object.Object) {
	id, c := l.changeOf(o)
	l.put(id, change{release: c.release})
}

func (l listener) changeOf(o object.Object) (object.ID, change) {
	o = o.SetText(l.APIVersion, "apiVersion").SetText(l.Kind, "kind") // The server sends it as a PartialObjectMetadata.
	c := change{stamp: stampOf(o)}
	if l.ofRecords() {
		c.release = o.Label(l.records.NameLabel)
	} else if l.readsOrigin {
		if seen, counts := applied.See(o); counts {
			c.seen = &seen
		}
	}
	if applied.HasInventory(l.GroupKind()) {
		c.inventory = new(applied.InventoryOf(o))
	}
	if l.GroupKind() == object.Pod {
		c.editedPod = editedPodOf(o)
	}
	if subject, found := pods.SubjectOfNotes(o); found {
		c.notesOn = &subject
	}
	return o.ID(), c
}

func (l listener) put(id object.ID, c change) {
	l.inbox.put(func(n *news) {
		if n.updates[l.stream] == nil {
			n.updates[l.stream] = &update{changes: map[object.ID]change{}}
		}
		n.updates[l.stream].changes[id] = c
	})
}
