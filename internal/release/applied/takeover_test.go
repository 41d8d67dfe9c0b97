package applied

import (
	"fmt"
	"testing"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

func TestSince(t *testing.T) {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	at := func(clock string) string { return "2026-01-01T" + clock + ":00Z" }
	entry := func(manager, operation, clock string) string {
		return `{"manager": "` + manager + `", "operation": "` + operation + `", "time": "` + at(clock) + `"}`
	}
	for _, c := range []struct {
		name, kind, entries, stored, want string
	}{
		{"a sync", "Service", entry("argocd-controller", "Update", "13:00"), "", "argocd"},
		{"in the same second", "Service", entry("argocd-controller", "Apply", "12:00"), "", "argocd"},
		{"with no change, and so no time", "Service", `{"manager": "argocd-controller", "operation": "Apply"}`, "", "argocd"},
		{"before the revision", "Service", entry("argocd-controller", "Update", "11:00"), "", ""},
		{"a fast clock ran Helm", "Service", entry("argocd-controller", "Update", "11:00"), at("10:00"), "argocd"},
		{"a fast clock ran hull", "Service", entry("argocd-controller", "Update", "11:00") + "," + entry("hull", "Apply", "10:00"), "", "argocd"},
		{"helm test has rewritten the record", "Service", entry("argocd-controller", "Update", "13:00"), at("14:00"), "argocd"},
		{"Replace=true", "Service", entry("argocd-application-controller", "Update", "13:00"), "", "argocd"},
		{"an Application's status", "Application", entry("argocd-application-controller", "Update", "13:00"), "", ""},
		{"a person at Argo CD's page", "Service", entry("argocd-server", "Update", "13:00"), "", ""},
		{"Flux", "Service", entry("kustomize-controller", "Apply", "13:00"), "", "flux"},
		{"Flux's finalizer", "Kustomization", entry("kustomize-controller", "Update", "13:00"), "", ""},
	} {
		const form = `{"apiVersion": "argoproj.io/v1alpha1", "kind": %q, "metadata": {"name": "a", "managedFields": [%s]}}`
		n, err := document.FromJSON(fmt.Appendf(nil, form, c.kind, c.entries))
		if err != nil {
			t.Fatal(err)
		}
		got := Since(object.Object{Node: n}, &release.Record{Revision: release.Revision{Time: noon, Stored: c.stored}})
		if got.Tool.Name != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got.Tool.Name, c.want)
		}
	}
}
