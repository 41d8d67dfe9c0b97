package apply

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// merged returns the running object as a server-side apply would leave it: without
// the fields that must go, and with the manifest laid over the rest.
func (a *Applier) merged(w preparedWrite) object.Object {
	t := w.examination.Type
	live := object.Object{Node: w.examination.Live()}
	var own, others []managed.Entry
	for _, e := range managed.Entries(live, managed.Everyone) {
		if e.Manager == a.fieldManager().Name && e.Operation == managed.Apply {
			own = append(own, e)
		} else {
			others = append(others, e)
		}
	}

	// An apply also removes what the last apply alone has set, even if no record has it.
	lastApplied := managed.Only(live.Node, managed.Union(own).Difference(managed.Union(others)), t)
	removed := slices.Clone(w.obstacles)
	for _, path := range findObstacles(lastApplied, w.body.Node, live.Node, t) {
		if !w.leavesAlone(path) {
			removed = append(removed, path)
		}
	}
	base := object.Object{Node: without(live.Node, withServiceAccountAliases(removed, w.body.Node, live.Node))}
	if w.changesVersion {
		base = withoutOldVersion(base, others, t)
	}
	return object.Object{Node: overlay(base.Node, w.body.Node, t)}
}

// withoutOldVersion is for an object that moves to another API version. The old manifest's fields have other
// names there, so they cannot be removed one by one. Only the metadata stays, and what other programs are known to own.
func withoutOldVersion(o object.Object, others []managed.Entry, t *schema.Type) object.Object {
	others = slices.DeleteFunc(others, func(e managed.Entry) bool { return object.IsInstaller(e.Manager) })
	metadata := o.Get("metadata")
	for _, f := range metadata.Get("annotations").Entries() {
		// autoscaling/v1 keeps the fields of v2 in these, and the server would turn them back into fields:
		// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/autoscaling/annotations.go
		if strings.HasPrefix(f.Key, "autoscaling.alpha.kubernetes.io/") {
			metadata = metadata.WithAt([]string{"annotations", f.Key}, nil)
		}
	}
	return object.Object{Node: managed.Only(o.Node, managed.Union(others), t)}.Set(metadata, "metadata")
}

// without removes the values at paths. A path names a list's item by its New index. One path may lie inside another.
func without(n *document.Node, paths []diff.Path) *document.Node {
	if len(paths) == 0 {
		return n
	}
	// pruned returns what is left of a child, or nil if a path ends at it.
	pruned := func(child *document.Node, leadsTo func(diff.Step) bool) *document.Node {
		var below []diff.Path
		for _, path := range paths {
			if !leadsTo(path[0]) {
				continue
			}
			if len(path) == 1 {
				return nil
			}
			below = append(below, path[1:])
		}
		return without(child, below)
	}
	if n.Is(document.List) {
		var items []*document.Node
		for i, item := range n.Items {
			if left := pruned(item, func(s diff.Step) bool { return s.New == i }); left != nil {
				items = append(items, left)
			}
		}
		return document.NewList(items...)
	}
	fields := slices.Clone(n.Fields)
	for i, f := range fields {
		fields[i].Value = pruned(f.Value, func(s diff.Step) bool { return s.Key == f.Key })
	}
	return document.NewMap(fields...)
}

// overlay merges top into base as a server-side apply does. A list has top's items in their order, and then those that only base has.
func overlay(base, top *document.Node, t *schema.Type) *document.Node {
	if manifest.Whole(top, t) || !base.Is(top.Kind) {
		return top
	}
	if top.Kind == document.Map {
		fields := slices.Clone(base.Fields)
		for _, f := range top.Fields {
			fields = append(fields, document.Field{Key: f.Key, Value: overlay(base.Get(f.Key), f.Value, t.Field(f.Key))})
		}
		return document.NewMap(fields...)
	}
	items := slices.Clone(top.Items)
	for _, pair := range manifest.PairsByKey(t, base.Items, top.Items) {
		if pair.New == diff.None {
			items = append(items, base.Items[pair.Old])
		} else if pair.Old != diff.None {
			items[pair.New] = overlay(base.Items[pair.Old], top.Items[pair.New], t.Item())
		}
	}
	return document.NewList(items...)
}
