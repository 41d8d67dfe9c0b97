package pods

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"time"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// Once hull has written over an edit, the object no longer shows that there was one, though a container may have read it.
// So hull notes the keys and the times: in its own record or, since it never writes another tool's, beside the object (notes.go).

// maxNotedBytes bounds the overwrites of one record or notes object, of which the oldest go first.
const maxNotedBytes = 32 << 10

// Write is one of hull's writes to a ConfigMap or a Secret.
type Write struct {
	// State is what the object should have been before the write. Before is what it was, and After what it became.
	State, Before, After object.Object
}

// Predicted returns the write that would turn one form of an object into another, after all that has happened so far.
func Predicted(state, before, after object.Object) Write {
	return Write{State: state, Before: before, After: after.SetText(strconv.Itoa(math.MaxInt64), "metadata", "resourceVersion")}
}

// EditedKeys returns the keys that differed from the state, and that the write has changed.
func (w Write) EditedKeys() []string {
	if !w.Before.Exists() || !w.After.Exists() {
		return nil
	}
	state := manifest.Normalize(w.State, nil)
	return slices.DeleteFunc(keysOf(w.Before, w.After), func(key string) bool {
		return sameValue(w.Before, w.After, key, SubPath) || sameValue(w.Before, state, key, SubPath)
	})
}

// Overwrites returns the notes of a write of a revision's values. The pods are those of the object's namespace.
func (w Write) Overwrites(revision int, pods []Pod, m *mask.Masker) (notes []release.Overwrite) {
	for _, key := range w.EditedKeys() {
		since := release.Moment{Time: unchangedSince(w.Before, key), Version: w.Before.ResourceVersion()}
		// A key that was removed may keep the owner of its stringData.
		if removed := valueOf(w.Before, key, SubPath) == nil; removed || since.Time.IsZero() {
			since.Time = firstStartAfter(w.Before, pods)
		}
		if since.Time.IsZero() {
			continue
		}
		i := slices.IndexFunc(notes, func(o release.Overwrite) bool { return o.Since.Time.Equal(since.Time) })
		if i < 0 {
			i = len(notes)
			notes = append(notes, release.Overwrite{Ref: w.After.Ref(), Since: since, Until: w.moment(pods), Revision: revision})
		}
		notes[i].Keys = append(notes[i].Keys, key)
		if w.wasSecret(key, m) {
			continue
		}
		if notes[i].Digests == nil {
			notes[i].Digests = map[string]string{}
		}
		notes[i].Digests[key] = digestOf(w.Before, key)
	}
	return notes
}

// wasSecret reports whether the value that the write replaced may be secret, so that not even its digest is to be stored.
func (w Write) wasSecret(key string, m *mask.Masker) bool {
	value := valueOf(w.Before, key, SubPath)
	if value == nil {
		return false
	}
	isText := w.Before.Get("data", key) != nil
	if object.Secret.Is(w.Before) || !isText {
		return true
	}
	_, masked := m.Field(mask.Place{Path: diff.Fields("data", key), Old: w.After.Node, New: w.Before.Node}, value)
	return masked || m.ShowSecrets
}

// digestOf returns a short hash of a key's value.
func digestOf(config object.Object, key string) string {
	value := valueOf(config, key, SubPath)
	if value == nil {
		return "absent"
	}
	sum := sha256.Sum256([]byte(value.Text))
	return hex.EncodeToString(sum[:8])
}

// firstStartAfter stands in for the time of an edit that left none, such as the removal of a key. It returns the first
// start in a pod whose status came after the object's last write. That says when the container started only if the status
// was written at once, and not for a later change.
func firstStartAfter(config object.Object, pods []Pod) (first time.Time) {
	const statusDelay = 2 * time.Second
	for _, p := range pods {
		for _, c := range p.containers {
			prompt := !p.written.After(c.started.Add(statusDelay))
			after := prompt && isOlder(config.ResourceVersion(), p.Version)
			// The start itself has to count as after the result.
			since := slices.MaxFunc([]time.Time{p.created, c.started.Add(-time.Second)}, time.Time.Compare)
			isFirst := first.IsZero() || since.Before(first)
			if after && isFirst {
				first = since
			}
		}
	}
	return first
}

// moment returns when the write was made, or a time before that. An undo puts the old times back, and
// a removal may leave none. But the write is later than each start that an earlier version of a pod has.
func (w Write) moment(pods []Pod) release.Moment {
	m := release.Moment{Time: lastWrite(w.After), Version: w.After.ResourceVersion()}
	for _, p := range pods {
		for _, c := range p.containers {
			if isOlder(p.Version, m.Version) && c.started.After(m.Time) {
				m.Time = c.started
			}
		}
	}
	// A tie in seconds is decided by the pod's version, and so only until its status changes. Avoid one where that is safe.
	startedTooLate := func(p Pod) bool {
		inThatSecond := func(c container) bool { return !c.running() || c.started.Equal(m.Time) }
		return !isOlder(p.Version, m.Version) && slices.ContainsFunc(p.containers, inThatSecond)
	}
	if m.Time.After(lastWrite(w.After)) && !slices.ContainsFunc(pods, startedTooLate) {
		m = release.Moment{Time: m.Time.Add(time.Second)}
	}
	return m
}

// startedWithin reports whether a container is known to have started while an overwrite's keys had their old values.
func (p Pod) startedWithin(c container, o release.Overwrite) bool {
	return p.startedAfter(c, o.Since) && p.startedBefore(c, o.Until)
}

// MayHold reports whether a container of the pod has read what was overwritten, or may turn out to have once it is reported as running.
func (p Pod) MayHold(o release.Overwrite) bool {
	for _, c := range p.containers {
		readsKey := func(u use) bool {
			if u.config != o.ID() {
				return false
			}
			return u.way == EnvFrom || slices.Contains(o.Keys, u.key)
		}
		if !slices.ContainsFunc(c.uses, readsKey) {
			continue
		}
		isStarting := !c.running() && !p.created.After(o.Until.Time)
		if isStarting || p.startedWithin(c, o) {
			return true
		}
	}
	return false
}

// Bounded drops the oldest overwrites until the rest are small enough to store.
func Bounded(notes []release.Overwrite) []release.Overwrite {
	for len(encode(notes)) > maxNotedBytes {
		notes = notes[1:]
	}
	if len(notes) == 0 {
		return nil
	}
	return notes
}
