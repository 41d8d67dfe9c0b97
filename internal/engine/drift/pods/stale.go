package pods

import (
	"cmp"
	"slices"
	"time"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release"
)

// Key is a key of a ConfigMap or a Secret, as a container reads it. Its JSON is a public format.
type Key struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Key     string `json:"key"`
	Through Way    `json:"through"`
}

func (k Key) String() string {
	return k.Kind + "/" + k.Name + ": " + k.Key + ", through " + string(k.Through)
}

// In names the key's ConfigMap or Secret in a namespace.
func (k Key) In(namespace string) object.ID {
	return object.ID{GroupKind: object.GroupKind{Kind: k.Kind}, Namespace: namespace, Name: k.Name}
}

// Sorted orders keys, and drops those that repeat.
func Sorted(keys []Key) []Key {
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(keys)
}

// stale returns the keys of which a running container of the pod is known to hold an older value.
func (h *History) stale(p Pod) (stale []Key) {
	if p.Workload.GroupKind == object.Job { // It ends by itself, and a restart would run it twice.
		return nil
	}
	for _, c := range p.containers {
		for i, u := range c.uses {
			revisions := h.revisionsFor(p, c, u.config)
			if len(revisions) == 0 {
				continue
			}
			r := reading{History: h, pod: p, container: c, config: h.Running[u.config], way: u.way}
			for _, key := range r.keysIn(revisions) {
				if c.reads(i, key, h.Running) && r.holdsOlder(key) {
					stale = append(stale, Key{Kind: u.config.Kind, Name: u.config.Name, Key: key, Through: u.way})
				}
			}
		}
	}
	return Sorted(stale)
}

// reading is one container's reading of one running ConfigMap or Secret.
type reading struct {
	*History
	pod       Pod
	container container
	config    object.Object
	way       Way
}

// keysIn returns the keys that the object has now, had in some revisions, or had when it was overwritten.
func (r reading) keysIn(revisions []int) []string {
	keys := keysOf(r.config)
	for _, number := range revisions {
		keys = append(keys, keysOf(r.manifests[number][r.config.ID()])...)
	}
	for _, o := range r.Overwrites {
		if o.ID() == r.config.ID() {
			keys = append(keys, o.Keys...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// holdsOlder reports whether the container is known to have read another value than the key has now.
func (r reading) holdsOlder(key string) bool {
	for _, o := range r.Overwrites {
		covers := o.ID() == r.config.ID() && slices.Contains(o.Keys, key)
		if covers && r.pod.startedWithin(r.container, o) {
			return r.holdsOverwritten(key, o)
		}
	}
	return r.differsFromStart(key) && r.changedSinceStart(key)
}

// holdsOverwritten is for a container that has read a value which hull then wrote over.
func (r reading) holdsOverwritten(key string, o release.Overwrite) bool {
	if digest, known := o.Digests[key]; known {
		return digest != digestOf(r.config, key)
	}
	if o.Failed > 0 {
		return r.differsFrom(o.Failed, key)
	}
	// All that is known of an edited secret is that it differed from the one written over it. A later one may be the edit again.
	if r.Tool.Recordless && unchangedSince(r.config, key).After(o.Until.Time) {
		return false // Its one revision may have changed since.
	}
	written := r.manifests[o.Revision][r.config.ID()]
	return written.Exists() && sameValue(written, r.config, key, r.way)
}

// differsFrom reports whether a revision is known to have another value than the running one.
func (r reading) differsFrom(revision int, key string) bool {
	then := r.manifests[revision][r.config.ID()]
	return then.Exists() && !sameValue(then, r.config, key, r.way)
}

// differsFromStart reports whether each revision under which the container may have started has another value than the running one.
func (r reading) differsFromStart(key string) bool {
	revisions := r.startedUnder(r.pod, r.container, r.config)
	return len(revisions) > 0 && !slices.ContainsFunc(revisions, func(number int) bool { return !r.differsFrom(number, key) })
}

// changedSinceStart reports whether the key got its running value after the container started.
// Otherwise the container has read an edit, and the revision says nothing of what it holds.
func (r reading) changedSinceStart(key string) bool {
	owners := ownersOf(r.config, key)
	editors := slices.DeleteFunc(slices.Clone(owners), func(e managed.Entry) bool { return e.IsBy(r.Tool) })
	if len(owners) > 0 && !r.startedBefore(unchangedSince(r.config, key), len(editors) > 0) {
		return false
	}
	if len(editors) == 0 {
		return r.isInstalled(r.config, key, r.way)
	}
	return slices.ContainsFunc(editors, func(editor managed.Entry) bool {
		return r.startedBefore(parseTime(editor.Time), true) && r.ownsOnlyChangedKeys(editor)
	})
}

// startedBefore reports whether the container started before a write to the object, by an editor or by the installer.
// The object's version is that of its last write, so it breaks a tie of seconds only if no other write can be that one.
func (r reading) startedBefore(write time.Time, byEditor bool) bool {
	installerCameFirst := byEditor && isOlder(r.Version, r.config.ResourceVersion())
	mayBeLast := 0
	for _, e := range managed.Entries(r.config, managed.Everyone) {
		ruledOut := installerCameFirst && e.IsBy(r.Tool)
		if !ruledOut && !parseTime(e.Time).Before(write) {
			mayBeLast++
		}
	}
	m := release.Moment{Time: write}
	if mayBeLast == 1 {
		m.Version = r.config.ResourceVersion()
	}
	return r.pod.startedBefore(r.container, m)
}

// ownsOnlyChangedKeys reports whether an editor's time is that of a change which the container has missed.
// An entry has one time for all its fields, so it proves that only if each of them would be such a change.
func (r reading) ownsOnlyChangedKeys(editor managed.Entry) bool {
	rest := editor.Fields.Leaves().Difference(fieldpath.NewSet(managed.LastApplied))
	for i, u := range r.container.uses {
		if u.config != r.config.ID() {
			continue
		}
		for _, key := range keysOf(r.config) {
			if r.container.reads(i, key, r.Running) && r.differsFromStart(key) {
				rest = rest.Difference(fieldpath.NewSet(fieldsOf(key)...))
			}
		}
	}
	return rest.Empty()
}

// fieldsOf returns the names that managedFields may have for a key.
func fieldsOf(key string) (fields []fieldpath.Path) {
	for _, section := range []string{"data", "binaryData", "stringData"} {
		fields = append(fields, fieldpath.MakePathOrDie(section, key))
	}
	return fields
}

// ownersOf returns the entries that own a key, and have a time. A key that was removed has none.
func ownersOf(config object.Object, key string) []managed.Entry {
	return slices.DeleteFunc(managed.Entries(config, managed.Everyone), func(e managed.Entry) bool {
		return e.Time == "" || !slices.ContainsFunc(fieldsOf(key), e.Owns)
	})
}

// unchangedSince returns a time since when a key has had its value, or zero.
//
// Whoever changes a field becomes its only owner, so no owner's time is before the change. But an apply of
// stringData owns only that, and leaves the owners of data as they are, so the later of the two counts.
func unchangedSince(config object.Object, key string) time.Time {
	owners := ownersOf(config, key)
	var latest string
	for _, field := range fieldsOf(key) {
		var times []string
		for _, owner := range owners {
			if owner.Owns(field) {
				times = append(times, owner.Time)
			}
		}
		if times != nil {
			latest = max(latest, slices.Min(times))
		}
	}
	return parseTime(latest)
}
