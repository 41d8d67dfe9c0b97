package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	json "github.com/go-json-experiment/json/v1"

	admissionv1 "k8s.io/api/admission/v1"
)

// inject is a mutating webhook that moves a pod's image to a mirror, and adds a container.
func inject(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
		Patch: []byte(`[{"op": "replace", "path": "/spec/containers/0/image", "value": "mirror/box:1"},
			{"op": "add", "path": "/spec/containers/-", "value": {"name": "proxy", "image": "proxy:1"}}]`),
	}
	_ = json.NewEncoder(w).Encode(review)
}

func TestWhatAWebhookDoesToAPodIsNoDrift(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	server := httptest.NewTLSServer(http.HandlerFunc(inject))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	configuration := fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %[1]s},
webhooks: [{name: inject.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %[2]q, caBundle: %[3]q},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]}`,
		term.namespace, server.URL, base64.StdEncoding.EncodeToString(authority))
	term.run("sh", "-c", `printf '%s\n' --- "$0" | kubectl create -f -`, configuration)
	term.await("proxy:1", func() string {
		return term.run("kubectl", "run", "probe", "--image=box", "--dry-run=server", "-o", "yaml")
	})

	chart, err := filepath.Abs("testdata/packages/settings")
	term.check(err)
	term.run("hull", "install", "app", chart)
	term.run("kubectl", "delete", "mutatingwebhookconfiguration", term.namespace)
	term.run("kubectl", "label", "pods", "--all", "seen=yes")
	term.run("hull", "drift", "app", "--strict", "--detailed-exitcode")

	term.run("kubectl", "set", "image", "pods", "--all", "proxy=proxy:2")
	if found := term.run("hull", "drift", "app"); !strings.Contains(found, "proxy:2") || strings.Contains(found, "mirror") {
		t.Errorf("only the image that was set by hand is drift, but hull says:\n%s", found)
	}
}
