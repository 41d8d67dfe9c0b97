package audit

import (
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// Finder looks objects up in a log.
type Finder struct {
	Log *Log
	// Kinds are the cluster's. A request names one by its plural.
	Kinds map[object.GroupKind]kube.Resource
	// Now is when the clues were read from the cluster.
	Now time.Time
}

// Writes returns those to an object, oldest first. An ID with no name gives the requests that deleted many of its kind.
func (f Finder) Writes(id object.ID) []Write {
	writes, _ := f.Log.writesTo(f.targetOf(id))
	return writes
}

func (f Finder) targetOf(id object.ID) target {
	return target{id.Group, f.Kinds[id.GroupKind].Plural, id.Namespace, id.Name}
}

// Objects returns all that the log has writes to, in order, if the cluster still has their kinds.
func (f Finder) Objects() (refs []object.Ref) {
	byPlural := map[target]kube.Resource{}
	for kind, resource := range f.Kinds {
		byPlural[target{group: kind.Group, resource: resource.Plural}] = resource
	}
	f.Log.mu.Lock()
	defer f.Log.mu.Unlock()
	for t := range f.Log.objects {
		if resource, known := byPlural[target{group: t.group, resource: t.resource}]; known {
			refs = append(refs, resource.Ref(t.namespace, t.name))
		}
	}
	slices.SortFunc(refs, func(a, b object.Ref) int { return a.ID().Compare(b.ID()) })
	return refs
}
