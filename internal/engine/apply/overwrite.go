package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// needsOverwrite reports whether the server would refuse a write as a server-side apply, or would store something else.
func (a *Applier) needsOverwrite(w preparedWrite) bool {
	t := w.examination.Type
	live := object.Object{Node: w.examination.Live()}
	switch {
	// A tool that applies on the client goes on with updates. An apply under its name would be a second owner.
	case a.Owner.Tool.Recordless:
		return true
	// An apply would leave behind the fields that only the old version has.
	case w.changesVersion:
		return true
	case emptiesCustomMap(w):
		return true
	// The server stores a list with a repeated key, such as a port that is listed twice, but an apply cannot have one:
	// https://github.com/kubernetes/kubernetes/issues/113482
	case manifest.RepeatsKey(w.body, t), manifest.RepeatsKey(live, t):
		return true
	}
	return a.dropsUnknownField(w)
}

// emptiesCustomMap reports whether a write may remove the last entry of a map in a custom resource.
// An apply turns such a map into null, which the schema then refuses:
// https://github.com/kubernetes/kubernetes/issues/117447
func emptiesCustomMap(w preparedWrite) bool {
	if len(w.obstacles) == 0 || !isCustomResource(w.body.Ref()) {
		return false
	}
	for n := range w.body.All() {
		if n.Is(document.Map) && len(n.Fields) == 0 {
			return true
		}
	}
	return false
}

// dropsUnknownField reports whether the server is to drop a field that its schema lacks. An apply always refuses one.
func (a *Applier) dropsUnknownField(w preparedWrite) bool {
	return a.Lenient && manifest.HasUnknown(w.body, w.examination.Type)
}

// overwrite does with plain requests what an apply would. hull works out the
// merge itself, and then sets the field managers as the apply would have left them.
func (a *Applier) overwrite(ctx context.Context, w preparedWrite, options kube.WriteOptions) (answer object.Object, err error) {
	options.Lenient = a.dropsUnknownField(w)
	if running := w.examination.Running; running.Exists() {
		answer, err = a.patchTo(ctx, running, a.merged(w), options)
	} else {
		answer, err = a.Client.Create(ctx, w.body, options)
	}
	if err != nil {
		return answer, err
	}
	if options.DryRun || a.Owner.Tool.Recordless {
		return answer, nil
	}
	own := managed.Entry{
		Manager: a.fieldManager().Name, Operation: managed.Apply, APIVersion: w.body.APIVersion(),
		Time: time.Now().UTC().Format(time.RFC3339), Fields: fieldpath.NewSet(),
	}
	managed.Insert(own.Fields, nil, w.body.Node, w.examination.Type)
	return a.setManagers(ctx, answer, []managed.Entry{own})
}

// patchTo makes the running object into next, unless it has changed since it was read.
//
// It drops the entries of managedFields whose API version is no longer served.
// The server cannot convert those, and then loses track of all managers:
// https://github.com/kubernetes/kubernetes/issues/111937
func (a *Applier) patchTo(ctx context.Context, running, next object.Object, options kube.WriteOptions) (object.Object, error) {
	entries := running.Get("metadata", "managedFields").Elements()
	served := slices.DeleteFunc(slices.Clone(entries), func(entry *document.Node) bool {
		_, err := a.Client.Resolve(ctx, entry.GetText("apiVersion"), running.Kind())
		_, notServed := errors.AsType[*kube.NotServedError](err)
		return notServed
	})
	// One empty entry is how a client asks the server to clear managedFields. See isResetManagedFields in
	// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/managedfields/internal/fieldmanager.go#L169
	if len(served) == 0 {
		served = append(served, document.NewMap())
	}
	if len(entries) > 0 {
		next = next.Set(document.NewList(served...), "metadata", "managedFields")
	}
	return a.Client.Overwrite(ctx, running, next, options)
}

// setManagers replaces the tool's own entries in managedFields with the wanted ones. Other managers keep what they have.
func (a *Applier) setManagers(ctx context.Context, o object.Object, wanted []managed.Entry) (object.Object, error) {
	for try := 1; ; try++ {
		encoded, err := managed.Encode(a.withOtherManagers(wanted, o))
		if err != nil {
			return object.Object{}, err
		}
		answer, err := a.Client.Overwrite(ctx, o, o.Set(encoded, "metadata", "managedFields"), a.writeOptions())
		if !apierrors.IsConflict(err) || try == maxTries {
			return answer, err
		}
		o, err = a.Client.Get(ctx, o.Ref())
		if err != nil || !o.Exists() {
			return o, err
		}
	}
}

// withOtherManagers adds to some entries those of an object that are not the tool's own.
func (a *Applier) withOtherManagers(entries []managed.Entry, o object.Object) []managed.Entry {
	entries = slices.Clone(entries)
	for _, other := range managed.Entries(o, func(manager string) bool { return manager != a.fieldManager().Name }) {
		if i := slices.IndexFunc(entries, other.SameWriter); i >= 0 {
			entries[i].Fields = entries[i].Fields.Union(other.Fields)
		} else {
			entries = append(entries, other)
		}
	}
	return entries
}
