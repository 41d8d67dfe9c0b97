package e2e

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sandbox"
)

// These are the steps of TestModel in which the release is not alone: beside a second
// release, beside Argo CD or Flux, and beside a namesake in another context.

// prepareNeighbours installs the namesake, in a namespace that stands in for a second cluster.
func (w *walk) prepareNeighbours() {
	w.write("other/Chart.yaml", "{apiVersion: v2, name: other, version: 1.0.0}")
	w.write("other/templates/all.yaml", `
{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}
---
{{ if .Values.traded }}{apiVersion: v1, kind: ConfigMap, metadata: {name: traded}, data: {holder: other}}{{ end }}`)
	w.elsewhere = w.cluster.Namespace(w.t)
	w.addContexts(map[string]string{"here": w.namespace, "elsewhere": w.elsewhere})
	w.run("hull", "install", "app", "./other", "--kube-context", "elsewhere")
	w.namesake = w.namesakeVersions()
}

// namesakeVersions changes with any write to the namesake's objects or record.
func (w *walk) namesakeVersions() (versions []string) {
	secrets, err := w.client.Names(w.t.Context(), kube.Secrets, kube.Query{Namespace: w.elsewhere})
	w.check(err)
	own, err := w.client.Get(w.t.Context(), object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: w.elsewhere, Name: "other"})
	w.check(err)
	for _, o := range append(secrets, own) {
		versions = append(versions, o.ResourceVersion())
	}
	return versions
}

// twoContexts works on the release from a shell whose current context is the namesake's.
func (w *walk) twoContexts() {
	w.addContexts(map[string]string{"here": w.namespace, "elsewhere": w.elsewhere}) // A killed run has renewed the kubeconfig.
	w.run("kubectl", "config", "use-context", "elsewhere")
	args := pick(w, w.upgrade(), w.rollback(), w.uninstall())
	if _, err := w.hull(append(args, "--kube-context", "here", "--kube-context", "elsewhere")...); err == nil {
		w.fatalf("a command took one of two contexts")
	}
	if _, err := w.hull(append(args, "--kube-context", "here")...); err != nil {
		w.fatalf("the command failed: %v", err)
	}
	w.run("kubectl", "config", "use-context", "here")
	w.verifySettled(args)
}

// trade has a second release take an object just as the first deletes it. It must stay, whichever request comes first.
func (w *walk) trade() {
	w.succeed(append(w.upgrade(), "--set", "traded=true", "--take-ownership"))
	uid := w.seen["ConfigMap/traded"].UID()
	taking := w.command("hull", "upgrade", "other", "./other", "--install", "--set", "traded=true", "--take-ownership",
		"--kubeconfig", w.kubeconfigCopy())
	taken := make(chan error, 1)
	proxy := w.proxy()
	proxy.Before(func(r sandbox.Request) sandbox.Fault {
		if r.Method == "DELETE" && strings.HasSuffix(r.Path, "/traded") && taking.Process == nil {
			taken <- taking.Run()
		}
		return sandbox.Fault{}
	})
	w.succeed(pick(w, w.upgrade(), w.uninstall()))
	proxy.Close()
	w.connect(w.cluster.Kubeconfig, "")
	if len(taken) == 0 || <-taken != nil {
		w.fatalf("the second release did not get to take the object")
	}
	if owner, _ := w.seen["ConfigMap/traded"].Owner(); owner.Name != "other" || w.seen["ConfigMap/traded"].UID() != uid {
		w.fatalf("the object was deleted under its new release")
	}
	w.run("hull", "uninstall", "other")
	w.seen = w.look()
}

// takeOver has Argo CD or Flux apply one of the release's objects. Nothing may write it then, short of --take-ownership.
func (w *walk) takeOver() {
	w.succeed(w.upgrade())
	w.write("synced.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {version: synced}}")
	sync := pick(w, "--field-manager=argocd-controller", "--field-manager=argocd-controller --server-side --force-conflicts",
		"--field-manager=kustomize-controller --server-side --force-conflicts")
	w.run("kubectl", append([]string{"apply", "-f", "synced.yaml"}, strings.Fields(sync)...)...)
	w.story = append(w.story, fmt.Sprintf("$ kubectl apply -f synced.yaml %s", sync))
	w.seen = w.look()
	before := w.seen

	args := pick(w, w.upgrade(), w.rollback(), []string{"reconcile", "app"}, []string{"reconcile", "--all"})
	if output, err := w.hull(args...); !strings.Contains(output, "outdated") || (err == nil) != slices.Contains(args, "--all") {
		w.fatalf("the outdated record was not refused: %v", err)
	}
	w.verify(func(string) bool { return false })
	if pick(w, true, false) {
		if _, err := w.hull(w.uninstall()...); err != nil {
			w.fatalf("the uninstall failed: %v", err)
		}
		w.verify(func(name string) bool { return name != "ConfigMap/settings" })
	}
	if w.seen["ConfigMap/settings"].ResourceVersion() != before["ConfigMap/settings"].ResourceVersion() {
		w.fatalf("the other tool's object was written")
	}
	w.succeed(append(w.upgrade(), "--take-ownership"))
	if output, _ := w.hull("drift", "app"); strings.Contains(output, "outdated") {
		w.fatalf("the record is still outdated")
	}
}
