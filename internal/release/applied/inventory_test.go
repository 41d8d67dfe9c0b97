package applied

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
)

// tell gives what an inventory says of its one item.
func tell(inventory Inventory) string {
	var words []string
	for _, item := range inventory.Items {
		words = append(words, item.String())
		for word, holds := range map[string]bool{"applied": item.MustExist, "verdict": item.Verdict != "", "pending": item.Pending} {
			if holds {
				words = append(words, word)
			}
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestArgoInventory(t *testing.T) {
	const (
		web       = "version: v1, kind: Service, namespace: apps, name: web"
		outOfSync = "resources: [{" + web + ", status: OutOfSync}], "
		atA, atB  = "sync: {revision: a}, ", "sync: {revision: b}, "
		syncedA   = "history: [{revision: b}, {revision: a}], "
		result    = "syncResult: {resources: [{" + web + ", status: Synced}]}"
	)
	for _, c := range []struct{ about, destination, status, want string }{
		{"in sync", "name: in-cluster", "resources: [{" + web + ", status: Synced}]", "Service/web applied"},
		{"another cluster", "name: production", outOfSync, ""},
		{"a hook", "", "resources: [{" + web + ", hook: true}]", ""},
		{"a skipped manifest", "", atA + syncedA + "resources: [{" + web + "}]", ""},
		{"never synced", "", outOfSync + atA, "Service/web pending verdict"},
		{"this revision was synced", "", outOfSync + atA + syncedA, "Service/web applied verdict"},
		{"a commit waits", "", outOfSync + atB + syncedA, "Service/web pending verdict"},
		{
			"another parameter waits", "", outOfSync + syncedA + "sync: {revision: a, comparedTo: {source: {helm: {values: x}}}}",
			"Service/web pending verdict",
		},
		{"one of several sources waits", "", outOfSync + "sync: {revisions: [a, c]}, history: [{revisions: [a, b]}]", "Service/web pending verdict"},
		{"a commit waits, and the last sync had it", "", outOfSync + atB + "operationState: {" + result + "}", "Service/web applied pending verdict"},
		{"a dry run had it", "", outOfSync + "operationState: {operation: {sync: {dryRun: true}}, " + result + "}", "Service/web pending verdict"},
		{"a sync is under way", "", outOfSync + atA + syncedA + "operationState: {phase: Running}", "Service/web applied pending verdict"},
		{"to be pruned", "", atA + syncedA + "resources: [{" + web + ", status: OutOfSync, requiresPruning: true}]", "Service/web pending verdict"},
		{"extraneous, and meant to stay", "", "sync: {status: Synced}, resources: [{" + web + ", status: OutOfSync, requiresPruning: true}]", "Service/web"},
		{"a Job, which may expire", "", atA + syncedA + "resources: [{group: batch, version: v1, kind: Job, name: once, status: OutOfSync}]", "Job/once verdict"},
	} {
		const application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {destination: {%s}}, status: {%s}}"
		if got := tell(InventoryOf(parse(t, fmt.Sprintf(application, c.destination, c.status)))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}

func TestFluxInventory(t *testing.T) {
	const kustomization = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop}, spec: {%s}, status: " +
		"{conditions: [{type: Ready, status: %q}], inventory: {entries: [{id: apps_web_apps_Deployment, v: v1}, {id: broken, v: v1}]}}}"
	for _, c := range []struct{ spec, ready, want string }{
		{"", "True", "Deployment/web"},
		{"", "Unknown", "Deployment/web"},
		{"", "False", "Deployment/web applied"},
		{"suspend: true", "True", "Deployment/web applied"},
		{"kubeConfig: {secretRef: {name: production}}", "True", ""},
	} {
		if got := tell(InventoryOf(parse(t, fmt.Sprintf(kustomization, c.spec, c.ready)))); got != c.want {
			t.Errorf("with %q and Ready %s: got %q, want %q", c.spec, c.ready, got, c.want)
		}
	}
}

func TestSort(t *testing.T) {
	ref := func(name string) object.Ref {
		return object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "apps", Name: name}
	}
	argo := func(namespace, name string) object.Owner {
		return object.Owner{Tool: object.ArgoCD, Namespace: namespace, Name: name}
	}
	listing := func(names ...string) map[object.ID]Item {
		items := map[object.ID]Item{}
		for _, name := range names {
			items[ref(name).ID()] = Item{Ref: ref(name), Verdict: "OutOfSync"}
		}
		return items
	}
	seen := []Seen{
		{Ref: ref("tracked"), Owner: argo("", "shop"), Tracked: true},
		{Ref: ref("labelled"), Owner: argo("", "a-release")},
		{Ref: ref("of-an-unread-application"), Owner: argo("", "blog")},
		{Ref: ref("of-no-application"), Owner: argo("", "")},
		{Ref: ref("loose")},
		{Ref: ref("in-a-release")},
	}
	inventories := []Inventory{
		{Owner: argo("argocd", "shop"), TrackedAs: argo("", "shop"), Items: listing("tracked", "labelled", "absent", "loose", "in-a-release")},
		{Owner: argo("a-team", "shop"), TrackedAs: argo("a-team", "shop"), Items: listing("tracked")},
	}
	groups, unmanaged := Sort(seen, inventories, "apps", func(id object.ID) bool { return id.Name == "in-a-release" })

	got := map[string]string{}
	for _, group := range groups {
		got[spell(group.Owner)] = strings.ReplaceAll(fmt.Sprint(group.Refs, group.Others), "ConfigMap/", "")
	}
	want := map[string]string{
		"argocd apps/blog":   "[of-an-unread-application] []",
		"argocd argocd/shop": "[absent labelled tracked] [in-a-release loose]",
		"argocd a-team/shop": "[] [tracked]",
	}
	if !maps.Equal(got, want) {
		t.Errorf("the groups are %q, want %q", got, want)
	}
	if len(unmanaged) != 1 || unmanaged[0].Name != "loose" {
		t.Errorf("unmanaged are %v", unmanaged)
	}
	if groups, _ := Sort(seen, inventories, "other", func(object.ID) bool { return false }); len(groups) > 0 {
		t.Errorf("another namespace has the groups %v", groups)
	}
}
