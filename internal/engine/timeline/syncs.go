package timeline

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/sys/markup"
)

// Concerns reports whether an Application is in a namespace, or deploys to it. The namespace "" is the whole cluster.
func Concerns(app object.Object, namespace string) bool {
	namespaces := []string{"", app.Namespace()}
	if object.OtherCluster(app) == "" {
		namespaces = append(namespaces, app.GetText("spec", "destination", "namespace"))
		for _, resource := range app.Get("status", "resources").Elements() {
			namespaces = append(namespaces, resource.GetText("namespace"))
		}
	}
	return slices.Contains(namespaces, namespace)
}

// Syncs returns an entry for each sync that an Application remembers. Its history has those of all its
// objects that succeeded. One that failed, or was of only some objects, is known just as long as it is the last.
// See RevisionHistory in https://github.com/argoproj/argo-cd/blob/v3.4.3/pkg/apis/application/v1alpha1/types.go.
func Syncs(app object.Object) (entries []Entry) {
	history := app.Get("status", "history")
	for i, sync := range history.Elements() {
		e := syncEntry(app, cmp.Or(sync.GetText("deployStartedAt"), sync.GetText("deployedAt")), sync, sync.Get("initiatedBy"))
		e.Outcome, e.Values = Succeeded, changedSettings(history.At(i-1), sync)
		entries = append(entries, e)
	}

	last := app.Get("status", "operationState")
	request := last.Get("operation", "sync")
	outcome := cmp.Or(map[string]Outcome{"Succeeded": Succeeded, "Failed": Failed, "Error": Failed}[last.GetText("phase")], Pending)
	isPartial := !request.Get("resources").IsZero()
	isInHistory := outcome == Succeeded && !isPartial
	if last.GetText("startedAt") == "" || request.Get("dryRun").IsTrue() {
		return entries
	}
	if isInHistory && len(entries) > 0 {
		return entries
	}
	e := syncEntry(app, last.GetText("startedAt"), cmp.Or(last.Get("syncResult"), request), last.Get("operation", "initiatedBy"))
	e.Outcome = outcome
	const longest = 300
	var remarks []string
	if isPartial {
		var names []string
		for _, resource := range request.Get("resources").Elements() {
			names = append(names, resource.GetText("kind")+"/"+resource.GetText("name"))
		}
		remarks = append(remarks, markup.Clip("only "+strings.Join(names, ", "), longest))
	}
	if outcome != Succeeded {
		remarks = append(remarks, markup.Clip(new(mask.Masker).Text(last.GetText("message")), longest))
	}
	e.Detail = strings.Trim(strings.Join(append(remarks, e.Detail), "; "), "; ")
	return append(entries, e)
}

// changedSettings returns the paths at which the sources of two syncs differ, such as source.helm.parameters. before may be nil.
func changedSettings(before, sync *document.Node) (paths []string) {
	if before == nil {
		return nil
	}
	sourcesOf := func(n *document.Node) *document.Node {
		return document.NewMap().With("source", n.Get("source")).With("sources", n.Get("sources"))
	}
	for _, change := range diff.Compare(sourcesOf(before), sourcesOf(sync), diff.Options{}) {
		paths = append(paths, change.Path.Dotted())
	}
	return paths
}

// syncEntry leaves the repository's address out, since that may hold a password.
func syncEntry(app object.Object, at string, sync, initiator *document.Node) Entry {
	e := newEntry(Sync, object.Owner{Tool: object.ArgoCD, Namespace: app.Namespace(), Name: app.Name()}, "sync", audit.ParseTime(at))
	e.By.Manager = object.ArgoCD.Title
	if name := initiator.GetText("username"); name != "" {
		e.By.User = &audit.User{Name: name}
	} else if initiator.Get("automated").IsTrue() {
		e.By.Manager += "'s automated sync"
	}
	if cluster := object.OtherCluster(app); cluster != "" {
		e.Detail = "to the cluster " + new(mask.Masker).Text(cluster)
	}

	revisions, sources := sync.Get("revisions").Elements(), sync.Get("sources").Elements()
	if len(revisions) == 0 {
		revisions, sources = []*document.Node{sync.Get("revision")}, []*document.Node{sync.Get("source")}
	}
	for i, revision := range revisions {
		chart := document.NewList(sources...).At(i).GetText("chart")
		if source := strings.TrimSpace(chart + " " + revision.GetText()); source != "" {
			e.Sources = append(e.Sources, source)
		}
	}
	return e
}
