package pods

import (
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
)

// Checked is what was found in one pod.
type Checked struct {
	object.Ref
	Created time.Time
	// Images were set on the pod, and Ephemeral are its ephemeral containers that are running.
	Images, Ephemeral []Image
	// Stale are the keys of which it holds an older value.
	Stale []Key
	// Version is the pod's resourceVersion. Volatile says that a change of its status alone may change what is found.
	Version  string
	Volatile bool

	containers []container
}

// WouldRead reports whether a pod like this one reads a key of a ConfigMap or a Secret when it starts.
func (c Checked) WouldRead(config object.ID, key string) bool {
	for _, container := range c.containers {
		for i, u := range container.uses {
			if u.config == config && container.reads(i, key, nil) {
				return true
			}
		}
	}
	return false
}

// NeedsHolder reports whether [History.Check] needs the pod's own template. That is seldom so.
func (h *History) NeedsHolder(p Pod, workload object.Object) bool {
	if p.Edits != nil && len(p.Edits.Images) > 0 {
		return true
	}
	return IsRolling(workload) && len(h.stale(p)) > 0
}

// Check examines one of a workload's pods. The holder is that of [Pod.TemplateHolder], and need not exist.
func (h *History) Check(p Pod, workload, holder object.Object) Checked {
	checked := Checked{Ref: p.Ref(), Images: p.changedImages(workload, holder), Stale: h.stale(p), Version: p.Version}
	checked.Created, checked.containers = p.created, p.containers
	if p.Edits != nil {
		checked.Ephemeral = p.Edits.Ephemeral
	}
	isMarked := p.Edits != nil || len(checked.Stale) > 0
	checked.Volatile = isMarked || slices.ContainsFunc(h.Overwrites, p.MayHold)
	if len(checked.Stale) > 0 && isBeingReplaced(workload, holder, p.Name) {
		checked.Stale = nil
	}
	return checked
}
