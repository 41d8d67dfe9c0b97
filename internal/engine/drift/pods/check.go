package pods

import (
	"slices"

	"hull.dev/hull/internal/data/object"
)

// Checked is what was found in one pod.
type Checked struct {
	object.Ref
	// Images were set on the pod, and Ephemeral are its ephemeral containers that are running.
	Images, Ephemeral []Image
	// Stale are the keys of which it holds an older value.
	Stale []Key
	// Version is the pod's resourceVersion. Volatile says that a change of its status alone may change what is found.
	Version  string
	Volatile bool
}

// Check examines one of a workload's pods. The holder is that of [Pod.TemplateHolder], and need not exist.
func (h *History) Check(p Pod, workload, holder object.Object) Checked {
	checked := Checked{Ref: p.Ref(), Images: p.changedImages(workload, holder), Stale: h.stale(p), Version: p.Version}
	if p.Edits != nil {
		checked.Ephemeral = p.Edits.Ephemeral
	}
	isMarked := p.Edits != nil || len(checked.Stale) > 0
	checked.Volatile = isMarked || slices.ContainsFunc(h.Overwrites, p.MayHold)
	return checked
}
