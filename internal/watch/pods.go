package watch

import (
	"hash/maphash"
	"strings"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/drift/pods"
)

// Pods come, go and change their status all the time, and next to none of that can change a finding: a new container reads
// the values as they are, and an edit shows in the pod's metadata. So a pod makes its release due only if it
// has just been edited, or if the last comparison found it volatile, such as one that holds an older value.

// podDelay gathers the changes of many pods, as in a rollout, into one comparison.
const podDelay = 500 * time.Millisecond

// editedPod is what a stream says of a pod whose containers someone has written to.
type editedPod struct {
	workload object.ID
	version  string
}

// editedPodOf returns nil for any other pod, and for one that is terminating.
func editedPodOf(pod object.Object) *editedPod {
	if !pods.WasEdited(pod) || pod.Terminating() {
		return nil
	}
	workload, found := pods.WorkloadOf(pod)
	if !found {
		return nil
	}
	return &editedPod{workload, strings.Clone(pod.ResourceVersion())}
}

// volatilePods returns the versions of a workload's volatile pods by their names, or nil.
func volatilePods(v drift.Views) (versions map[string]string) {
	for _, pod := range v.Pods {
		if !pod.Volatile {
			continue
		}
		if versions == nil {
			versions = map[string]string{}
		}
		versions[pod.Name] = pod.Version
	}
	return versions
}

// readPods checks an update of pods against the workloads of each release and group.
func (f *follower) readPods(s stream, u *update) {
	edited := map[object.ID]map[string]string{}
	for id, c := range u.changes {
		if pod := c.editedPod; pod != nil {
			if edited[pod.workload] == nil {
				edited[pod.workload] = map[string]string{}
			}
			edited[pod.workload][id.Name] = pod.version
		}
	}
	for key, t := range f.releases {
		for id, workload := range t.objects {
			if workload.lacksAny(edited[id]) || workload.hasChangedPod(s, u) {
				f.compareSoon(key)
			}
		}
	}
}

// lacksAny reports whether the workload was compared without one of some pods' versions.
func (o trackedObject) lacksAny(versions map[string]string) bool {
	for name, version := range versions {
		if o.pods[name] != version {
			return true
		}
	}
	return false
}

// hasChangedPod reports whether one of the workload's volatile pods has changed, or is gone.
func (o trackedObject) hasChangedPod(s stream, u *update) bool {
	for name, version := range o.pods {
		id := object.ID{GroupKind: object.Pod, Namespace: o.Namespace, Name: name}
		c, named := u.changes[id]
		gone := u.listed && s.covers(id)
		if !named && !gone {
			continue
		}
		if c.version != maphash.String(seed, version) {
			return true
		}
	}
	return false
}

// compareSoon schedules a comparison after podDelay, unless one comes before that.
func (f *follower) compareSoon(key Key) {
	if at := f.releases[key].recheckAt; at.IsZero() || time.Until(at) > podDelay {
		f.recheckAfter(key, podDelay)
	}
}

// podsUnchecked reports whether some comparison could not list its pods.
func (f *follower) podsUnchecked() bool {
	for _, t := range f.releases {
		if t.entry != nil && t.entry.Found.PodsUnchecked != "" {
			return true
		}
	}
	return false
}
