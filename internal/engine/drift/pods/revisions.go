package pods

import (
	"cmp"
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// History is what is known of the values that a release's ConfigMaps and Secrets have had.
type History struct {
	Tool object.Tool
	// Running has them as they are now.
	Running map[object.ID]object.Object
	// Revisions ascend by number. Deployed is the number of the one that is the state.
	Revisions []release.Revision
	Deployed  int
	// Version is the record's resourceVersion. A later write to an object is not the installer's.
	Version string
	// Overwrites are in the order in which they were made.
	Overwrites []release.Overwrite

	// manifests has the ConfigMaps and Secrets of each revision that was read.
	manifests map[int]map[object.ID]object.Object
}

// Add takes in a revision's manifests.
func (h *History) Add(revision int, manifests []object.Object) {
	configs := map[object.ID]object.Object{}
	for _, o := range manifests {
		if IsConfig(o.ID()) {
			configs[o.ID()] = manifest.Normalize(o, nil)
		}
	}
	if h.manifests == nil {
		h.manifests = map[int]map[object.ID]object.Object{}
	}
	h.manifests[revision] = configs
}

// Lacks returns the numbers of the revisions that [History.Check] needs for some pods, and that were not added. That is
// none unless a container is older than the last write to something that it reads, so that few comparisons read any.
func (h *History) Lacks(pods []Pod) (numbers []int) {
	for _, p := range pods {
		for _, c := range p.containers {
			for _, u := range c.uses {
				numbers = append(numbers, h.revisionsFor(p, c, u.config)...)
			}
		}
	}
	numbers = slices.DeleteFunc(numbers, func(number int) bool { return h.manifests[number] != nil })
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// revisionsFor returns the revisions that tell what a container has read from an object.
func (h *History) revisionsFor(p Pod, c container, id object.ID) (numbers []int) {
	config := h.Running[id]
	if !config.Exists() || !c.running() {
		return nil
	}
	for _, o := range h.Overwrites {
		if o.ID() == id && p.startedWithin(c, o) {
			numbers = append(numbers, cmp.Or(o.Failed, o.Revision))
		}
	}
	if !p.mayPredate(c, config) {
		return numbers
	}
	return append(numbers, h.startedUnder(p, c, config)...)
}

// mayPredate reports whether a container may have started before the last write to an object.
// A write that only removes a key may leave no time behind, so the versions count too.
func (p Pod) mayPredate(c container, config object.Object) bool {
	return !lastWrite(config).Before(c.started) || isOlder(p.Version, config.ResourceVersion())
}

// startedUnder returns the revision that was the latest when a container started, or all that it may
// have been. It may be one that is no longer on record. What an undone revision wrote is among the overwrites.
func (h *History) startedUnder(p Pod, c container, config object.Object) (numbers []int) {
	if len(h.Revisions) == 0 {
		return nil
	}
	expected := h.Revisions[len(h.Revisions)-1].Number
	for i, r := range slices.Backward(h.Revisions) {
		if r.Number != expected {
			break
		}
		expected--
		began := cmp.Or(r.HooksEnded, r.Time) // A migration can take minutes, and a pod that starts meanwhile reads the old values.
		if r.Undone || began.After(c.started) {
			continue
		}
		if began.Before(c.started) {
			return append(numbers, r.Number)
		}
		// The revision began in the container's own second. If it made the object's last write, the versions tell which came first.
		wroteLast := i == len(h.Revisions)-1 && !lastWrite(config).After(c.started.Add(time.Second))
		if !wroteLast || !isOlder(p.Version, config.ResourceVersion()) {
			numbers = append(numbers, r.Number)
		}
	}
	if expected > 0 {
		return append(numbers, expected)
	}
	if len(numbers) == 0 && !h.Revisions[0].Time.After(c.started) {
		return []int{h.Revisions[0].Number} // Nothing came before the first revision.
	}
	return numbers
}

// isInstalled reports whether a running value is the deployed revision's, or that of a failed one after it.
func (h *History) isInstalled(config object.Object, key string, way Way) bool {
	for number, manifests := range h.manifests {
		written := manifests[config.ID()]
		isCurrent := number >= h.Deployed && written.Exists()
		if isCurrent && sameValue(written, config, key, way) {
			return true
		}
	}
	return false
}
