package apply

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// inexpressible reports whether a server-side apply would be refused, or would mean something else.
func (a *Applier) inexpressible(w write) bool {
	t := w.examination.Type
	live := object.Object{Node: w.examination.Live()}
	// In a custom resource, the server turns a map that loses its last entry into null.
	empties := len(w.obstacles) > 0 && plan.StageOf(w.body.Ref()) == plan.CustomResources && hasEmptyMap(w.body.Node)
	// A client-side installer goes on with updates, and an apply under its name would be a second owner.
	if a.Owner.Tool.Recordless {
		return true
	}
	return w.movesVersion || empties || manifest.RepeatsKey(w.body, t) ||
		manifest.RepeatsKey(live, t) || a.dropsUnknown(w)
}

func (a *Applier) dropsUnknown(w write) bool {
	return a.Lenient && manifest.HasUnknown(w.body, w.examination.Type)
}

func hasEmptyMap(n *document.Node) bool {
	for inner := range n.All() {
		if inner.Is(document.Map) && len(inner.Fields) == 0 {
			return true
		}
	}
	return false
}

// overwrite does what an apply would with plain requests: the merge is worked
// out here, and the field managers are then set as the apply would leave them.
func (a *Applier) overwrite(ctx context.Context, w write, options kube.WriteOptions) (answer object.Object, err error) {
	options.Lenient = a.dropsUnknown(w)
	if running := w.examination.Running; running.Exists() {
		answer, err = a.put(ctx, running, a.merged(w), options)
	} else {
		answer, err = a.Client.Create(ctx, w.body, options)
	}
	if err != nil || options.DryRun || a.Owner.Tool.Recordless {
		return answer, err
	}
	own := managed.Entry{Manager: a.writer().Name, Operation: managed.Apply, APIVersion: w.body.APIVersion(), Fields: fieldpath.NewSet()}
	own.Time = time.Now().UTC().Format(time.RFC3339)
	managed.Insert(own.Fields, nil, w.body.Node, w.examination.Type)
	return a.setManagers(ctx, answer, []managed.Entry{own})
}

// put leaves out the managers of versions that are no longer served, which make the server lose track of all.
func (a *Applier) put(ctx context.Context, running, next object.Object, options kube.WriteOptions) (object.Object, error) {
	entries := running.Get("metadata", "managedFields").Elements()
	served := slices.DeleteFunc(slices.Clone(entries), func(entry *document.Node) bool {
		_, err := a.Client.Resolve(ctx, entry.GetText("apiVersion"), running.Kind())
		_, removed := errors.AsType[*kube.NotServedError](err)
		return removed
	})
	if len(served) == 0 { // An empty list changes nothing, and this clears them.
		served = append(served, document.NewMap())
	}
	if len(entries) > 0 {
		next = next.Set(document.NewList(served...), "metadata", "managedFields")
	}
	return a.Client.Overwrite(ctx, running, next, options)
}

// setManagers puts entries in place of the tool's own. Other managers keep what they have.
func (a *Applier) setManagers(ctx context.Context, o object.Object, wanted []managed.Entry) (object.Object, error) {
	for try := 1; ; try++ {
		entries := slices.Clone(wanted)
		for _, e := range managed.Entries(o, func(manager string) bool { return manager != a.writer().Name }) {
			if i := slices.IndexFunc(entries, e.SameWriter); i >= 0 {
				entries[i].Fields = entries[i].Fields.Union(e.Fields)
			} else {
				entries = append(entries, e)
			}
		}
		encoded, err := managed.Encode(entries)
		if err != nil {
			return object.Object{}, err
		}
		answer, err := a.Client.Overwrite(ctx, o, o.Set(encoded, "metadata", "managedFields"), kube.WriteOptions{Manager: a.writer()})
		if !apierrors.IsConflict(err) || try == maxTries {
			return answer, err
		}
		if o, err = a.Client.Get(ctx, o.Ref()); err != nil || !o.Exists() {
			return o, err
		}
	}
}

// merged returns the running object as it is to be after the write.
func (a *Applier) merged(w write) object.Object {
	t := w.examination.Type
	live := object.Object{Node: w.examination.Live()}
	var own, others []managed.Entry
	for _, e := range managed.Entries(live, managed.Everyone) {
		if e.Manager == a.writer().Name && e.Operation == managed.Apply {
			own = append(own, e)
		} else {
			others = append(others, e)
		}
	}

	// What only the last apply set goes too, though no record has it.
	lastApplied := managed.Only(live.Node, managed.Union(own).Difference(managed.Union(others)), t)
	paths := slices.Clone(w.obstacles)
	for _, path := range findObstacles(lastApplied, w.body.Node, live.Node, t) {
		if !w.spares(path) {
			paths = append(paths, path)
		}
	}
	base := object.Object{Node: without(live.Node, withAccountTwins(paths, w.body.Node, live.Node))}

	if w.movesVersion { // The old version's fields go by other names here, so only what is known to be others' stays.
		others = slices.DeleteFunc(others, func(e managed.Entry) bool { return object.IsInstaller(e.Manager) })
		metadata := base.Get("metadata")
		for _, f := range metadata.Get("annotations").Entries() {
			if strings.HasPrefix(f.Key, "autoscaling.alpha.kubernetes.io/") { // Where autoscaling/v1 keeps the fields of v2.
				metadata = metadata.WithAt([]string{"annotations", f.Key}, nil)
			}
		}
		base = object.Object{Node: managed.Only(base.Node, managed.Union(others), t)}.Set(metadata, "metadata")
	}
	return object.Object{Node: overlay(base.Node, w.body.Node, t)}
}

// without removes the values at paths, whose new indexes are those of n. One path may lie inside another.
func without(n *document.Node, paths []diff.Path) *document.Node {
	if len(paths) == 0 {
		return n
	}
	inside := func(child *document.Node, leadsTo func(diff.Step) bool) *document.Node {
		var rests []diff.Path
		for _, path := range paths {
			if leadsTo(path[0]) && len(path) == 1 {
				return nil
			} else if leadsTo(path[0]) {
				rests = append(rests, path[1:])
			}
		}
		return without(child, rests)
	}
	if n.Is(document.List) {
		var items []*document.Node
		for i, item := range n.Items {
			if item = inside(item, func(s diff.Step) bool { return s.New == i }); item != nil {
				items = append(items, item)
			}
		}
		return document.NewList(items...)
	}
	fields := slices.Clone(n.Fields)
	for i, f := range fields {
		fields[i].Value = inside(f.Value, func(s diff.Step) bool { return s.Key == f.Key })
	}
	return document.NewMap(fields...)
}

// overlay merges as a server-side apply does. The items of a list come in the order of top, and then those of base alone.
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
