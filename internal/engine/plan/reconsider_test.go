package plan

import (
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
)

func writtenBy(o object.Object, manager string) object.Object {
	entry := document.NewMap().With("manager", document.NewString(manager)).With("operation", document.NewString("Update"))
	entry = entry.With("time", document.NewString("2026-01-01T12:00:00Z"))
	return o.Set(document.NewList(entry), "metadata", "managedFields")
}

func TestReasonToKeep(t *testing.T) {
	volume := web.Mark(named("v1", "PersistentVolume"))
	for _, c := range []struct {
		before, now object.Object
		want        string
	}{
		{ours, edited, ""},
		{ours, bare, ""},
		{kept(ours), kept(edited), ""},
		{writtenBy(ours, "argocd-controller"), writtenBy(edited, "argocd-controller"), ""},
		{ours, other.Mark(bare), "it now belongs to the hull release web in namespace test"},
		{ours, writtenBy(helm.Mark(ours), "helm"), "it now belongs to the helm release web in namespace prod"},
		{ours, writtenBy(ours, "argocd-controller"), "Argo CD has since applied it"},
		{ours, kept(ours), "its resource policy is keep"},
		{volume, volume.SetText("1", "spec", "claimRef", "uid"), "a PVC has since been bound to it"},
	} {
		step := &Step{Action: Delete, Views: drift.Views{Running: c.before}}
		if got := step.ReasonToKeep(c.now); got != c.want {
			t.Errorf("%s: got %q, want %q", c.now, got, c.want)
		}
	}
}

func TestASparedObjectKeepsItsNamespace(t *testing.T) {
	deletion := func(o object.Object) *Step {
		return &Step{Action: Delete, Ref: o.Ref(), Views: drift.Views{Running: o}}
	}
	namespace, spared := named("v1", "Namespace"), deletion(bare.SetText("a", "metadata", "namespace"))
	needed := Plan{deletion(namespace), deletion(namespace.SetText("b", "metadata", "name")), spared}.NeededBy(spared)
	if len(needed) != 1 || needed[namespace.ID()] != "ConfigMap/a stays, and needs it" {
		t.Errorf("got %v", needed)
	}
}

func TestIgnoredUpdate(t *testing.T) {
	service := named("v1", "Service")
	headless := service.SetText("None", "spec", "clusterIP")
	request := func(signer string) object.Object {
		return named("certificates.k8s.io/v1", "CertificateSigningRequest").SetText(signer, "spec", "signerName")
	}
	for _, c := range []struct {
		state, running, next object.Object
		want                 string
	}{
		{headless, headless, service, "spec.clusterIP"},
		{headless, headless, headless, ""},
		{headless, headless, service.SetText("ExternalName", "spec", "type"), ""},
		{service, headless, service, ""},
		{request("a"), request("a"), request("b"), "spec.signerName"},
		{request("a"), request("a"), request("a"), ""},
	} {
		step := &Step{Action: Update, Views: drift.Views{State: c.state, Running: c.running, Package: c.next}}
		if got := step.IgnoredUpdate(); got != c.want {
			t.Errorf("%s to %s: got %q", c.state, c.next, got)
		}
	}
}
