package applied

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

func parse(t *testing.T, yaml string) object.Object {
	t.Helper()
	documents, err := document.ParseYAML("case", []byte("---\n"+yaml), document.Options{Dialect: document.Kubectl})
	if err != nil {
		t.Fatal(err)
	}
	return object.Object{Node: documents[0]}
}

// configMap returns the ConfigMap apps/web with more metadata, and with these entries in managedFields.
func configMap(t *testing.T, metadata string, entries ...string) object.Object {
	t.Helper()
	return parse(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: apps, managedFields: [%s], %s}}",
		strings.Join(entries, ", "), metadata))
}

// wrote is an entry of managedFields that owns the data, and annotated one that owns the last-applied annotation.
func wrote(manager, operation, clock string) string {
	return fmt.Sprintf(`{manager: %s, operation: %s, time: "2026-01-01T%s:00Z", fieldsV1: {"f:data": {}}}`, manager, operation, clock)
}

func annotated(manager, operation string) string {
	owned := fmt.Sprintf(`"f:metadata": {"f:annotations": {"f:%s": {}}}`, object.LastApplied)
	return strings.Replace(wrote(manager, operation, "12:00"), `"f:data": {}`, owned, 1)
}

// annotation has a manifest of the ConfigMap with that name and namespace.
func annotation(name, namespace string) string {
	const manifest = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q, "namespace": %q}, "data": {"a": "b"}}`
	return fmt.Sprintf("annotations: {%s: '%s'}", object.LastApplied, fmt.Sprintf(manifest, name, namespace))
}

func spell(owner object.Owner) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s/%s", owner.Tool, owner.Namespace, owner.Name))
}

func TestSee(t *testing.T) {
	const (
		unmanaged, leftOut = "/", "left out"

		fluxLabels = "labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-system}"
		argoLabel  = "labels: {app.kubernetes.io/instance: shop}"
		owned      = "ownerReferences: [{kind: Database, name: db}]"
	)
	tracked := func(id string) string { return "annotations: {argocd.argoproj.io/tracking-id: '" + id + "'}" }
	argo, operator := wrote("argocd-controller", "Update", "12:00"), wrote("operator", "Update", "12:00")
	helm := wrote("helm", "Update", "11:00")
	for _, c := range []struct {
		about  string
		object object.Object
		want   string
	}{
		{"created by hand", configMap(t, "", wrote("kubectl-create", "Update", "12:00")), unmanaged},
		{"a client-side apply", configMap(t, annotation("web", "apps"), annotated("kubectl-client-side-apply", "Update")), "kubectl apps/kubectl"},
		{"a server-side apply", configMap(t, "", wrote("kubectl", "Apply", "12:00")), "kubectl apps/kubectl"},
		{"an annotation copied from another object", configMap(t, annotation("other", "apps"), operator), unmanaged},
		{"an annotation copied from another namespace", configMap(t, annotation("web", "staging"), operator), unmanaged},
		{"tracked by annotation", configMap(t, tracked("shop:/ConfigMap:apps/web"), argo), "argocd /shop"},
		{"an Application in another namespace", configMap(t, tracked("team_shop:/ConfigMap:apps/web"), argo), "argocd team/shop"},
		{"a copied tracking annotation", configMap(t, tracked("shop:/ConfigMap:staging/web"), operator), unmanaged},
		{"tracked by label", configMap(t, argoLabel, argo), "argocd /shop"},
		{"Argo CD's label alone", configMap(t, argoLabel, operator), unmanaged},
		{"Flux", configMap(t, fluxLabels, wrote("kustomize-controller", "Apply", "12:00")), "flux flux-system/shop"},
		{"Flux's labels, copied by an operator", configMap(t, fluxLabels+", "+owned, operator), leftOut},
		{"Helm's", configMap(t, "", helm), leftOut},
		{"hull's, and then applied by hand", configMap(t, "", wrote("hull", "Apply", "11:00"), wrote("kubectl", "Apply", "12:00")), leftOut},
		{"taken over from Helm", configMap(t, argoLabel, helm, argo), "argocd /shop"},
		{"made by Kubernetes", configMap(t, "", wrote("kube-controller-manager", "Update", "12:00")), leftOut},
		{"a restored record of hull's", configMap(t, "labels: {hull.dev/record: blob}", operator), leftOut},
		{"a hidden record of Helm's", configMap(t, "labels: {owner: adopted-by-hull}", operator).SetText("sh.helm.release.v1.web.v1", "metadata", "name"), leftOut},
		{"the default account", parse(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: apps}}"), leftOut},
		{"a controller's account", parse(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: job-controller, namespace: kube-system}}"), leftOut},
		{"any other account", parse(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: apps}}"), unmanaged},
	} {
		got := leftOut
		if seen, counts := See(c.object); counts {
			got = spell(seen.Owner)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}

func TestStateOf(t *testing.T) {
	kubectl, argo := annotated("kubectl-client-side-apply", "Update"), annotated("argocd-controller", "Update")
	for _, c := range []struct {
		about   string
		tool    object.Tool
		entries []string
		trusted bool
	}{
		{"a client-side apply", object.Kubectl, []string{kubectl}, true},
		{"an edit since", object.Kubectl, []string{kubectl, wrote("kubectl-edit", "Update", "13:00")}, true},
		{"Helm before", object.Kubectl, []string{kubectl, wrote("helm", "Update", "11:00")}, true},
		{"Helm since", object.Kubectl, []string{kubectl, wrote("helm", "Update", "13:00")}, false},
		{"a server-side apply in the same second", object.Kubectl, []string{kubectl, wrote("kubectl", "Apply", "12:00")}, false},
		{"the annotation came with a server-side apply", object.Kubectl, []string{annotated("kubectl", "Apply")}, false},
		{"managedFields were wiped", object.Kubectl, nil, false},
		{"Argo CD's, and applied by hand since", object.ArgoCD, []string{argo, wrote("kubectl", "Apply", "13:00")}, true},
		{"Argo CD's, and synced server-side since", object.ArgoCD, []string{argo, wrote("argocd-controller", "Apply", "13:00")}, false},
		{"another tool wrote the annotation", object.ArgoCD, []string{kubectl}, false},
		{"a tool with a record", object.Helm, []string{annotated("helm", "Update")}, false},
	} {
		state := StateOf(configMap(t, annotation("web", ""), c.entries...), c.tool)
		if state.Exists() != c.trusted {
			t.Errorf("%s: got %v", c.about, state)
		}
		if state.Exists() && (state.Namespace() != "apps" || state.GetText("data", "a") != "b") {
			t.Errorf("%s: %v is not the manifest in the object's namespace", c.about, state)
		}
	}
}

func TestInventory(t *testing.T) {
	const (
		application = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {destination: {%s}}, status: {resources: [
			{group: apps, version: v1, kind: Deployment, namespace: apps, name: web}, {version: v1, kind: Namespace, name: apps},
			{version: v1, kind: Pod, name: hook, hook: true}, {version: v1, kind: Pod, name: old, requiresPruning: true}]}}`
		kustomization = `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop}, spec: {%s}, status: {inventory: {entries: [
			{id: apps_web_apps_Deployment, v: v1}, {id: _apps__Namespace, v: v1}, {id: broken, v: v1}]}}}`
	)
	both := []object.Ref{{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "apps", Name: "web"}, {APIVersion: "v1", Kind: "Namespace", Name: "apps"}}
	for _, c := range []struct {
		template, spec string
		want           []object.Ref
	}{
		{application, "server: 'https://kubernetes.default.svc'", both},
		{application, "name: in-cluster", both},
		{application, "name: production", nil},
		{kustomization, "prune: true", both},
		{kustomization, "kubeConfig: {secretRef: {name: production}}", nil},
	} {
		o := parse(t, strings.ReplaceAll(fmt.Sprintf(c.template, c.spec), "\t", " "))
		if got := Inventory(o); !slices.Equal(got.Refs, c.want) || got.Name != "shop" {
			t.Errorf("%s with %s: got %v", o.Kind(), c.spec, got.Refs)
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
	seen := []Seen{
		{Ref: ref("tracked"), Owner: argo("", "shop")},
		{Ref: ref("listed")},
		{Ref: ref("of-an-unread-application"), Owner: argo("", "blog")},
		{Ref: ref("argocds-own"), Owner: argo("", "")},
		{Ref: ref("loose")},
		{Ref: ref("skipped")},
	}
	inventories := []Group{{Owner: argo("argocd", "shop"), Refs: []object.Ref{ref("listed"), ref("absent"), ref("skipped")}}}
	groups, unmanaged := Sort(seen, inventories, func(id object.ID) bool { return id.Name == "skipped" })

	var got []string
	for _, group := range groups {
		got = append(got, fmt.Sprint(spell(group.Owner), group.Refs))
	}
	want := []string{
		"argocd apps/blog[ConfigMap/of-an-unread-application]",
		"argocd argocd/shop[ConfigMap/absent ConfigMap/listed ConfigMap/tracked]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the groups are %q, want %q", got, want)
	}
	if len(unmanaged) != 1 || unmanaged[0].Name != "loose" {
		t.Errorf("unmanaged are %v", unmanaged)
	}
}
