package watch

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
)

// tracked is all that a follower remembers of one release or group.
type tracked struct {
	// entry is what is published. It is nil until a comparison has had a usable result.
	entry *Entry
	// objects are stamped as they were when they were compared.
	objects map[object.ID]trackedObject
	// driverSettings is the Flux HelmRelease whose rules the findings depend on, or zero.
	driverSettings object.ID
	// statusChanged has the objects whose status has changed since, and nothing else. Only their health is read again.
	statusChanged sets.Set[object.Ref]
	run           run
	// verdictsSeen has when each of Argo CD's verdicts was first seen.
	verdictsSeen map[object.ID]time.Time
	// recheckAt is when to compare it again though nothing has changed, or zero.
	recheckAt time.Time
}

type trackedObject struct {
	object.Ref
	stamp
	// pods has the version of each of a workload's pods whose status can change the findings. See pods.go.
	pods map[string]string
}

// result is what one comparison found.
type result struct {
	key Key
	// entry is nil if the release is gone.
	entry *Entry
	// head is nil for a group, and for a record that cannot be read.
	head *release.Release
	// objects is nil if they were not read.
	objects        map[object.ID]trackedObject
	driverSettings object.ID
	// recordChanged says that a run wrote the record while the objects were read, so that the rest may be wrong.
	recordChanged bool
}

// store saves the result of one comparison, and schedules the next if no stream will prompt it.
func (f *follower) store(res result) {
	f.queue.due.Delete(task{compareOne, res.key})
	t := f.releases[res.key]
	if t == nil {
		t = &tracked{}
		f.releases[res.key] = t
	}
	t.statusChanged = sets.New[object.Ref]()
	t.recheckAt = time.Time{}
	if !res.key.isGroup() && !sameObjects(res.objects, t.objects) {
		f.queue.add(regroup) // An object has joined the release, or has left it.
	}
	if res.recordChanged {
		f.recheckAfter(res.key, 5*debounce)
		return
	}
	if res.entry == nil {
		delete(f.releases, res.key)
		f.backOff.Forget(res.key)
		return
	}

	var heldFor time.Duration
	t.verdictsSeen, heldFor = holdVerdicts(res.entry.Found.OutOfSync, t.verdictsSeen, time.Now())
	busyFor := t.update(res, f.synced)
	switch wait := max(busyFor, heldFor); {
	case wait > 0:
		f.backOff.Forget(res.key)
		f.recheckAfter(res.key, wait)
	case t.entry.Found.Summary.Unknown > 0, t.entry.Found.PodsUnchecked != "": // No stream tells when an object can be read again.
		f.recheckAfter(res.key, f.backOff.When(res.key))
	default:
		f.backOff.Forget(res.key)
	}
}

func sameObjects(a, b map[object.ID]trackedObject) bool {
	return maps.EqualFunc(a, b, func(a, b trackedObject) bool { return a.Ref == b.Ref })
}

// update takes in a result that has an entry. If a run is under way, it returns how long to wait before the next comparison.
func (t *tracked) update(res result, synced bool) (busyFor time.Duration) {
	old, entry, objects := t.entry, res.entry, res.objects
	if res.head != nil {
		status := t.run.observe(res.head, res.objects != nil, synced)
		busyFor = status.busyFor
		entry.version = t.run.version
		entry.Busy = busyFor > 0
		entry.Trouble = status.trouble
		entry.died = status.died
	}
	if entry.Busy {
		// A run's own writes would show as drift, so the findings stay as they were before it.
		entry.Found.Findings = drift.Findings{Resources: []drift.Resource{}, Additions: []drift.Addition{}}
		entry.Health = nil
		if old != nil {
			entry.Found = old.Found
			entry.Health = old.Health
			entry.masker = old.masker
			objects = t.objects
		}
	}
	entry.history = &historyCache{}
	if old != nil && old.version == entry.version {
		entry.history = old.history
	}
	t.entry = entry
	t.objects = objects
	t.driverSettings = res.driverSettings
	return busyFor
}

// recheckAfter schedules a comparison, which any comparison before then cancels.
// client-go's queue cannot cancel a task, so queueComparisons checks it against recheckAt when it arrives.
func (f *follower) recheckAfter(key Key, delay time.Duration) {
	f.releases[key].recheckAt = time.Now().Add(delay)
	f.queue.incoming.AddAfter(task{recheckOne, key}, delay)
}

// queueComparisons turns the tasks compareAll and recheckOne into comparisons.
func (f *follower) queueComparisons() {
	if f.queue.isDue(compareAll) {
		f.queue.done(compareAll)
		f.queue.add(searchRecords) // A record outside the scope has no stream.
		for key := range f.releases {
			f.queue.compare(key)
		}
	}
	for _, key := range f.queue.keys(recheckOne) {
		f.queue.due.Delete(task{recheckOne, key})
		t := f.releases[key]
		if t == nil || t.recheckAt.IsZero() {
			continue
		}
		if early := time.Until(t.recheckAt); early > 0 { // Of two delays for one task, the queue keeps only the shorter.
			f.queue.incoming.AddAfter(task{recheckOne, key}, early)
		} else {
			f.queue.compare(key)
		}
	}
}

// compareWhere makes each release and group due that has a matching object.
func (f *follower) compareWhere(matches func(object.ID) bool) {
	for key, t := range f.releases {
		for id := range t.objects {
			if matches(id) {
				f.queue.compare(key)
				break
			}
		}
	}
}

// entries returns a new map of all that is to be published.
func (f *follower) entries() map[Key]*Entry {
	entries := make(map[Key]*Entry, len(f.releases))
	for key, t := range f.releases {
		if t.entry != nil {
			entries[key] = t.entry
		}
	}
	return entries
}
