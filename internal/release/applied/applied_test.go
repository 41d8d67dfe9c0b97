package applied

import (
	"fmt"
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
		helmMarks  = "annotations: {meta.helm.sh/release-name: old, meta.helm.sh/release-namespace: apps}"
		hook       = "annotations: {argocd.argoproj.io/hook: PreSync}"
		owned      = "ownerReferences: [{kind: Database, name: db}]"
	)
	tracked := func(id string) string { return "annotations: {argocd.argoproj.io/tracking-id: '" + id + "'}" }
	argo, operator := wrote("argocd-controller", "Update", "12:00"), wrote("operator", "Update", "12:00")
	ownsHook := func(manager string) string {
		return strings.Replace(annotated(manager, "Update"), object.LastApplied, "argocd.argoproj.io/hook", 1)
	}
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
		{"made at Argo CD's page", configMap(t, argoLabel, wrote("argocd-server", "Update", "12:00")), unmanaged},
		{"a hook of Argo CD's", configMap(t, hook, argo, ownsHook("argocd-controller")), leftOut},
		{"called a hook by hand", configMap(t, argoLabel+", "+hook, argo, ownsHook("kubectl-annotate")), "argocd /shop"},
		{"Helm's, with its marks", configMap(t, helmMarks, helm), "/ of helm apps/old"},
		{"Helm's, and applied by kubectl since", configMap(t, helmMarks, helm, wrote("kubectl", "Apply", "12:00")), "kubectl apps/kubectl of helm apps/old"},
		{"kubectl's, and taken over by Helm", configMap(t, helmMarks, helm, wrote("kubectl", "Apply", "10:00")), "/ of helm apps/old"},
		{"with Helm's marks, and written by hull since", configMap(t, helmMarks, helm, wrote("hull", "Apply", "12:00")), leftOut},
		{"Helm's, with no marks", configMap(t, "", helm), leftOut},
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
			got = strings.TrimSuffix(spell(seen.Owner)+" of "+spell(seen.Release), " of /")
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
		{"Argo CD's, and edited at its page since", object.ArgoCD, []string{argo, wrote("argocd-server", "Update", "13:00")}, true},
		{"Argo CD's, and its rules put back since", object.ArgoCD, []string{argo, wrote("argocd-application-controller", "Update", "13:00")}, true},
		{"kubectl's, and edited at Argo CD's page", object.Kubectl, []string{kubectl, wrote("argocd-server", "Update", "13:00")}, true},
		{"kubectl's, and its rules synced since", object.Kubectl, []string{kubectl, wrote("argocd-application-controller", "Update", "13:00")}, false},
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
