package watch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

const (
	// fewReleases are cheaper to read one by one. If more are due, all in the scope are read together.
	fewReleases = 20
	// atOnce is how many releases are read one by one at a time.
	atOnce = 4
)

// results collects those of comparisons that run at the same time. They are stored afterwards,
// so that the follower does not change while the comparisons read it.
type results struct {
	mu    sync.Mutex
	byKey map[Key]result
}

func (r *results) add(res result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byKey == nil {
		r.byKey = map[Key]result{}
	}
	r.byKey[res.key] = res
}

func (r *results) has(key Key) bool {
	_, found := r.byKey[key]
	return found
}

func (f *follower) storeAll(r *results) {
	for _, res := range r.byKey {
		f.store(res)
	}
}

// compareReleases compares the releases that are due.
func (f *follower) compareReleases(ctx context.Context, s *inspect.Session, pods *inspect.PodLists) error {
	var found results
	keys := slices.DeleteFunc(f.queue.keys(compareOne), Key.isGroup)
	if len(keys) > fewReleases {
		all := inspect.Selection{Namespace: f.Scope.Namespace, Options: f.watcher.driftOptions(), Pods: pods}
		_, err := s.EachRelease(ctx, all, func(c inspect.Comparison) { found.add(f.resultOf(ctx, s, c)) })
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, found.has) // What is left is gone, not deployed, or unreadable.
	}
	err := parallel.Some(atOnce, keys, func(_ int, key Key) error {
		res, err := f.compareRelease(ctx, s.ForRelease(), key, pods)
		if err != nil {
			return err
		}
		found.add(res)
		return nil
	})
	f.storeAll(&found)
	return err
}

// compareRelease compares one release. While a live run is writing to it, it reads only the head of its record.
func (f *follower) compareRelease(ctx context.Context, s *inspect.Session, key Key, pods *inspect.PodLists) (result, error) {
	if release.CheckName(key.Name) != nil {
		return result{key: key}, nil // Something else has the labels of a record.
	}
	head, err := s.Find(ctx, key.target())
	if err != nil {
		return resultOfError(s, key, err)
	}
	if head.Deployed() == nil || f.mayBeRunning(key, head) {
		return resultOfHead(key, head), nil
	}
	c, err := s.Gather(ctx, inspect.DriftRequest{Target: key.target(), Options: f.watcher.driftOptions(), Pods: pods})
	if err == nil {
		return f.resultOf(ctx, s, c), nil
	}
	if inspect.IsNotFound(err) {
		return resultOfError(s, key, err)
	}
	changed := recordChanged(ctx, s, head)
	if changed {
		return result{key: key, recordChanged: true}, nil
	}
	return resultOfError(s, key, err)
}

// mayBeRunning reports whether the record shows a run that is not known to be dead.
func (f *follower) mayBeRunning(key Key, head *release.Release) bool {
	t := f.releases[key]
	knownDead := t != nil && t.run.dead
	return showsRun(head) && !knownDead
}

// recordChanged reads a release's head again, and reports whether a run has written to it since.
func recordChanged(ctx context.Context, s *inspect.Session, head *release.Release) bool {
	now, err := s.Find(ctx, inspect.Target{Namespace: head.Namespace, Name: head.Name})
	return err != nil || versionOf(now) != versionOf(head)
}

// emptyEntry returns an entry with no findings.
func emptyEntry(key Key, tool object.Tool) *Entry {
	return &Entry{Key: key, Found: drift.Release{Name: key.Name, Namespace: key.Namespace, ManagedBy: tool}}
}

// resultOfError returns a result for a release that is gone or whose record is corrupt. Any other error fails the round.
func resultOfError(s *inspect.Session, key Key, err error) (result, error) {
	if inspect.IsNotFound(err) {
		return result{key: key}, nil
	}
	corrupt, isCorrupt := errors.AsType[*release.CorruptError](err)
	if !isCorrupt {
		return result{}, err
	}
	entry := emptyEntry(key, corrupt.Tool)
	entry.Trouble = s.Masker.Text(err.Error())
	entry.unreadable = true
	return result{key: key, entry: entry}, nil
}

// resultOfHead returns the result for a release whose objects were not read.
func resultOfHead(key Key, head *release.Release) result {
	if head.Newest().Status == release.Uninstalled {
		return result{key: key}
	}
	entry := emptyEntry(key, head.Tool)
	entry.Package = head.Newest().Package
	return result{key: key, entry: entry, head: head}
}

// resultOf keeps the findings and the health of a comparison, and only a stamp of each object.
func (f *follower) resultOf(ctx context.Context, s *inspect.Session, c inspect.Comparison) result {
	key := f.keyOf(c.Owner)
	s = s.WithMasker(c.Options.Masker).WithHealthRules(f.watcher.healthRules())
	if old := f.entryOf(key); old != nil && old.masker != nil {
		// A password that was typed into a variable stays there when the Secret gets a new one, and must stay masked.
		for _, v := range c.Views {
			s.Masker.LearnTexts(old.masker.FoundIn(v.Running.Node)...)
		}
	}
	entry := &Entry{Key: key, Found: c.Findings(), masker: s.Masker, compared: time.Now()}
	s.Masker.Compact()

	res := result{key: key, entry: entry, objects: map[object.ID]trackedObject{}, driverSettings: c.Driver.Settings}
	for _, v := range c.Views {
		res.objects[v.Ref().ID()] = trackedObject{v.Ref(), stampOf(v.Running), volatilePods(v)}
		if v.State.Exists() && !v.Unapplied {
			entry.Health = append(entry.Health, s.Health(ctx, v.State, kube.Reading{Object: v.Running, Err: v.Unreadable}))
		}
	}
	slices.SortFunc(entry.Health, func(a, b ready.Health) int { return a.ID().Compare(b.ID()) })
	if c.Record == nil {
		return res
	}
	res.head = c.Record.Release
	entry.Package = c.Record.Revision.Package
	if len(f.watcher.followers) > 1 {
		entry.images = imagesOf(c)
	}
	// The findings may be the work of a run that began after the record was read.
	if found := entry.Found.Summary; found.Any() || found.NeedsRestart > 0 {
		res.recordChanged = recordChanged(ctx, s, res.head)
	}
	return res
}

func (f *follower) keyOf(owner object.Owner) Key {
	key := Key{Context: f.Context, Namespace: owner.Namespace, Name: owner.Name}
	if owner.Tool.Recordless {
		key.Tool = owner.Tool.Name
	}
	return key
}

// entryOf returns what is published for a key, or nil.
func (f *follower) entryOf(key Key) *Entry {
	if t := f.releases[key]; t != nil {
		return t.entry
	}
	return nil
}

// refreshHealth reads only the objects whose status has changed, which costs far less than to compare their releases.
func (f *follower) refreshHealth(ctx context.Context, s *inspect.Session) error {
	for _, t := range f.releases {
		if t.statusChanged.Len() == 0 {
			continue
		}
		readings, err := s.Client.Read(ctx, t.statusChanged.UnsortedList(), "")
		if err != nil {
			return err
		}
		entry := *t.entry // The published one must not change.
		entry.Health = slices.Clone(entry.Health)
		for i, health := range entry.Health {
			if reading := readings[health.Ref]; reading.Object.Exists() {
				entry.Health[i] = s.WithMasker(entry.masker).Health(ctx, reading.Object, reading)
			}
		}
		t.entry = &entry
		t.statusChanged.Clear()
	}
	return nil
}
