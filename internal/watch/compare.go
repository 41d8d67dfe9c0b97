package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
	"hull.dev/hull/internal/sys/parallel"
)

const (
	// atOnce is how many releases are compared one by one at a time, and many how many are cheaper to read together.
	atOnce = 4
	many   = 20
)

// look is what was found of one release. It has no entry if the release is gone.
type look struct {
	key   Key
	head  *release.Release
	entry *Entry
	held  map[object.ID]heldObject
	// overtaken says that the record changed while the objects were read.
	overtaken bool
}

// dueReleases returns those with a record whose time has come.
func (f *follower) dueReleases() (keys []Key) {
	for key, when := range f.due {
		if key.Tool == "" && !when.After(time.Now()) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (f *follower) compareReleases(ctx context.Context, s *inspect.Session) error {
	var mu sync.Mutex
	var looks []look
	keep := func(l look) {
		mu.Lock()
		defer mu.Unlock()
		looks = append(looks, l)
	}
	keys := f.dueReleases()
	if len(keys) > many {
		all := inspect.Selection{Namespace: f.Scope.Namespace, Options: f.watcher.driftOptions()}
		_, err := s.EachRelease(ctx, all, func(c inspect.Comparison) { keep(f.lookAt(ctx, s, c)) })
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key Key) bool { return slices.ContainsFunc(looks, func(l look) bool { return l.key == key }) })
	}
	err := parallel.Some(atOnce, keys, func(_ int, key Key) error {
		l, err := f.lookUp(ctx, s.ForRelease(), key)
		if err == nil {
			keep(l)
		}
		return err
	})
	for _, l := range looks {
		f.settle(l)
	}
	return err
}

// lookUp reads no object of a release that a live run is writing to.
func (f *follower) lookUp(ctx context.Context, s *inspect.Session, key Key) (look, error) {
	target := inspect.Target{Namespace: key.Namespace, Name: key.Name}
	l := look{key: key, entry: &Entry{Key: key, Found: drift.Release{Name: key.Name, Namespace: key.Namespace}}}
	head, err := s.Find(ctx, target)
	if l.head = head; err == nil && head.Deployed() != nil && (!underWay(head) || f.runs[key].isDead()) {
		var c inspect.Comparison
		if c, err = s.Gather(ctx, inspect.DriftRequest{Target: target, Options: f.watcher.driftOptions()}); err == nil {
			return f.lookAt(ctx, s, c), nil
		}
		now, _ := s.Find(ctx, target)
		l.overtaken = now == nil || versionOf(now) != versionOf(head)
	}
	_, absent := errors.AsType[*inspect.NotFoundError](err)
	corrupt, isCorrupt := errors.AsType[*release.CorruptError](err)
	switch {
	case absent, release.CheckName(key.Name) != nil, err == nil && head.Newest().Status == release.Uninstalled:
		return look{key: key}, nil
	case l.overtaken:
	case isCorrupt:
		l.entry.Found.ManagedBy = corrupt.Tool
		l.entry.Trouble, l.entry.unreadable = s.Masker.Text(err.Error()), true
		l.head = nil
	case err != nil:
		return l, err
	default:
		l.entry.Found.ManagedBy, l.entry.Package = head.Tool, head.Newest().Package
	}
	return l, nil
}

func (f *follower) lookAt(ctx context.Context, s *inspect.Session, c inspect.Comparison) look {
	l := look{key: Key{Context: f.Context, Namespace: c.Namespace, Name: c.Name}, held: map[object.ID]heldObject{}}
	var pkg release.Package
	if c.Record == nil {
		l.key.Tool = c.Tool.Name
	} else {
		l.head, pkg = c.Record.Release, c.Record.Revision.Package
	}
	head := l.head
	s = s.WithMasker(c.Options.Masker)
	if old := f.entries[l.key]; old != nil && old.masker != nil {
		for _, v := range c.Views { // A password that was typed into a variable stays there when the Secret gets a new one.
			s.Masker.LearnTexts(old.masker.FoundIn(v.Running.Node)...)
		}
	}
	l.entry = &Entry{Key: l.key, Found: c.Findings(), Package: pkg, masker: s.Masker}
	s.Masker.Compact()
	for _, v := range c.Views {
		l.held[v.Ref().ID()] = heldObject{v.Ref(), stampOf(v.Running)}
		if v.State.Exists() {
			l.entry.Health = append(l.entry.Health, s.Health(ctx, v.State, kube.Reading{Object: v.Running, Err: v.Unreadable}))
		}
	}
	slices.SortFunc(l.entry.Health, func(a, b ready.Health) int { return a.ID().Compare(b.ID()) })
	if l.head != nil && l.entry.Found.Summary.Any() { // A run may have begun after the record was read.
		now, _ := s.Find(ctx, inspect.Target{Namespace: head.Namespace, Name: head.Name})
		l.overtaken = now == nil || versionOf(now) != versionOf(head)
	}
	return l
}

// versionOf changes with each step of a run, but not with its heartbeat.
func versionOf(head *release.Release) string {
	newest, lock := head.Newest(), cmp.Or(head.Lock, &release.Lock{})
	return fmt.Sprint(head.Tool, newest.Number, newest.Status, newest.Time, lock.Token, head.Uninstalling,
		cmp.Or(head.Deployed(), newest).Outcome.ID, cmp.Or(head.Deployed(), newest).Content.ID)
}

// settle takes a look in. While a run is under way, the findings stay as they were before it.
func (f *follower) settle(l look) {
	old := f.entries[l.key]
	delete(f.due, l.key)
	delete(f.ailing, l.key)
	f.restDue = f.restDue || l.key.Tool == "" && !maps.EqualFunc(l.held, f.held[l.key], func(a, b heldObject) bool { return a.Ref == b.Ref })
	switch {
	case l.overtaken:
		f.due[l.key] = time.Now().Add(5 * gather)
		return
	case l.entry == nil:
		delete(f.entries, l.key)
		delete(f.held, l.key)
		delete(f.runs, l.key)
		return
	case l.head != nil:
		if again := f.judgeRun(l); l.entry.Busy {
			f.due[l.key] = time.Now().Add(again)
			l.entry.Found.Findings, l.entry.Health = drift.Findings{Resources: []drift.Resource{}, Additions: []drift.Addition{}}, nil
			if old != nil {
				l.entry.Found, l.entry.Health, l.entry.masker, l.held = old.Found, old.Health, old.masker, f.held[l.key]
			}
		}
	}
	if pause := f.pauses[l.key]; l.entry.Found.Summary.Unknown > 0 && !l.entry.Busy { // No watch tells when a read would work again.
		f.pauses[l.key] = min(max(2*pause, retry), longestRetry)
		f.due[l.key] = time.Now().Add(f.pauses[l.key])
	} else {
		delete(f.pauses, l.key)
	}
	if l.entry.past = new(past); old != nil && old.version == l.entry.version {
		l.entry.past = old.past
	}
	f.entries[l.key], f.held[l.key] = l.entry, l.held
}

// compareRest sorts the objects that are in no release, and compares each group that has changed.
func (f *follower) compareRest(ctx context.Context, s *inspect.Session) (err error) {
	if !f.Scope.Everything {
		return nil
	}
	if f.inventoriesDue {
		if f.inventories, f.rest.Unreadable, err = s.Inventories(ctx); err != nil {
			return err
		}
		f.inventoriesDue, f.restDue = false, true
	}
	keyOf := func(g applied.Group) Key { return Key{f.Context, g.Namespace, g.Name, g.Tool.Name} }
	if f.restDue {
		f.sortRest(keyOf)
	}
	groups := slices.DeleteFunc(slices.Clone(f.rest.Groups), func(g applied.Group) bool {
		when, due := f.due[keyOf(g)]
		return !due || when.After(time.Now())
	})
	looks := make([]look, len(groups))
	err = s.EachGroup(ctx, groups, f.watcher.driftOptions(), func(c inspect.Comparison) {
		looks[slices.IndexFunc(groups, func(g applied.Group) bool { return g.Owner == c.Owner })] = f.lookAt(ctx, s, c)
	})
	for _, l := range looks {
		if l.entry != nil {
			f.settle(l)
		}
	}
	return err
}

func (f *follower) sortRest(keyOf func(applied.Group) Key) {
	var seen []applied.Seen
	for _, o := range f.streams {
		for _, c := range o.known {
			if c.seen != nil {
				seen = append(seen, *c.seen)
			}
		}
	}
	inRelease := map[object.ID]bool{}
	for key, objects := range f.held {
		for id := range objects {
			inRelease[id] = inRelease[id] || key.Tool == ""
		}
	}
	before := map[Key][]object.Ref{}
	for _, group := range f.rest.Groups {
		before[keyOf(group)] = group.Refs
	}
	sorted := inspect.SortRest(seen, f.inventories, f.Scope.Namespace, func(id object.ID) bool { return inRelease[id] })
	f.rest.Groups, f.rest.Unmanaged, f.restDue = sorted.Groups, sorted.Unmanaged, false
	for _, group := range f.rest.Groups {
		if !slices.Equal(before[keyOf(group)], group.Refs) {
			f.due[keyOf(group)] = time.Time{}
		}
		delete(before, keyOf(group))
	}
	for key := range before {
		f.settle(look{key: key})
	}
}

// renewHealth reads only the objects whose status has changed.
func (f *follower) renewHealth(ctx context.Context, s *inspect.Session) error {
	for key, ids := range f.ailing {
		var refs []object.Ref
		for _, id := range ids {
			if held, still := f.held[key][id]; still && !slices.Contains(refs, held.Ref) {
				refs = append(refs, held.Ref)
			}
		}
		readings, err := s.Client.Read(ctx, refs, "")
		if err != nil {
			return err
		}
		entry := *f.entries[key]
		entry.Health = slices.Clone(entry.Health)
		for i, health := range entry.Health {
			if reading, read := readings[health.Ref]; read && reading.Object.Exists() {
				entry.Health[i] = s.WithMasker(entry.masker).Health(ctx, reading.Object, reading)
			}
		}
		f.entries[key] = &entry
		delete(f.ailing, key)
	}
	return nil
}
