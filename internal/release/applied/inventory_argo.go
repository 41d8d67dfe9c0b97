package applied

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// An Application's status.resources lists what is in git now, whether it was ever synced or not. See CompareAppState in
// https://github.com/argoproj/argo-cd/blob/v3.4.3/controller/state.go#L861

func argoInventory(app object.Object) Inventory {
	inventory := newInventory(object.ArgoCD, app, "ignoreDifferences")
	if home := app.GetText("status", "controllerNamespace"); home == "" || home == app.Namespace() {
		inventory.TrackedAs.Namespace = ""
	}
	if object.OtherCluster(app) != "" {
		return inventory
	}
	status := readStatus(app)
	inventory.Broken = status.GetText("sync", "status") == "Unknown"
	for _, resource := range status.Get("resources").Elements() {
		if resource.GetText("status") == "" {
			continue // It is a hook, or a manifest that Argo CD skips.
		}
		item := status.itemOf(resource)
		inventory.Items[item.ID()] = item
	}
	return inventory
}

type applicationStatus struct {
	*document.Node
	// upToDate is what syncedThisRevision says, and inLastSync what lastSynced does. They hold for all the objects.
	upToDate   bool
	inLastSync sets.Set[object.ID]
}

func readStatus(app object.Object) applicationStatus {
	s := applicationStatus{Node: app.Get("status")}
	s.upToDate, s.inLastSync = s.syncedThisRevision(), s.lastSynced()
	return s
}

func (s applicationStatus) itemOf(resource *document.Node) Item {
	const says = "Argo CD calls it OutOfSync"
	item := Item{Ref: argoRef(resource)}
	outOfSync := resource.GetText("status") == "OutOfSync"
	if resource.Get("requiresPruning").IsTrue() {
		item.LeftGit = true
		// With the option IgnoreExtraneous, such an object is meant to stay, and the Application is Synced.
		if outOfSync && s.GetText("sync", "status") != "Synced" {
			item.Verdict, item.Pending = says+": it is no longer in git, and has not been pruned", true
		}
		return item
	}
	item.Synced = s.upToDate || s.inLastSync.Has(item.ID())
	hasExisted := item.Synced || resource.GetText("status") == "Synced"
	mayExpire := item.ID().GroupKind == object.Job // It may have had ttlSecondsAfterFinished.
	item.MustExist = hasExisted && !mayExpire
	if !outOfSync {
		return item
	}
	item.Pending = !s.upToDate || s.isSyncing()
	item.Verdict = says + ", though git has not changed since its last sync"
	if item.Pending {
		item.Verdict = says + "; that may be an edit, or a change in git that waits for its sync"
	}
	item.IfAbsent = says + ", and it does not exist: it has not been synced yet, or was deleted"
	if mayExpire && item.Synced {
		item.IfAbsent = says + ", and it does not exist; a Job may delete itself when it has finished"
	}
	return item
}

func argoRef(resource *document.Node) object.Ref {
	return object.Ref{
		APIVersion: apiVersion(resource.GetText("group"), resource.GetText("version")), Kind: resource.GetText("kind"),
		Namespace: resource.GetText("namespace"), Name: resource.GetText("name"),
	}
}

// syncedThisRevision reports whether the last sync of all objects was of what Argo CD now compares with.
// The history has only such syncs, and only those that succeeded.
func (s applicationStatus) syncedThisRevision() bool {
	history := s.Get("history").Elements()
	if len(history) == 0 {
		return false
	}
	last, now := history[len(history)-1], s.Get("sync")
	for _, key := range []string{"revision", "revisions"} {
		if !sameOrUnset(last.Get(key), now.Get(key)) {
			return false
		}
	}
	for _, key := range []string{"source", "sources"} {
		if !sameOrUnset(last.Get(key), now.Get("comparedTo", key)) {
			return false
		}
	}
	return true
}

func sameOrUnset(a, b *document.Node) bool {
	if a.IsZero() {
		return b.IsZero()
	}
	return document.Equal(a, b)
}

// isSyncing reports whether a sync is under way, or has ended and Argo CD has not compared since.
func (s applicationStatus) isSyncing() bool {
	operation := s.Get("operationState")
	return operation.GetText("phase") == "Running" || s.GetText("reconciledAt") < operation.GetText("finishedAt")
}

// lastSynced returns the objects that the last sync applied. That may have been a sync of only some.
func (s applicationStatus) lastSynced() sets.Set[object.ID] {
	ids := sets.New[object.ID]()
	operation := s.Get("operationState")
	if operation.Get("operation", "sync", "dryRun").IsTrue() {
		return ids
	}
	for _, result := range operation.Get("syncResult", "resources").Elements() {
		if result.GetText("status") != "Synced" {
			continue
		}
		// The result gives a cluster-scoped object the namespace of the destination.
		id := argoRef(result).ID()
		ids.Insert(id, object.ID{GroupKind: id.GroupKind, Name: id.Name})
	}
	return ids
}
