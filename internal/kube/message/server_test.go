package message_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/message"
	"hull.dev/hull/internal/sandbox"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

// site is a namespace on the real API server. In a manifest, NAMESPACE stands for its name.
type site struct {
	*testing.T
	namespace string
	client    *kube.Client
}

func newSite(t *testing.T) site {
	cluster := sandbox.Shared(t)
	t.Parallel()
	client, err := kube.New(cluster.Config)
	if err != nil {
		t.Fatal(err)
	}
	return site{t, cluster.Namespace(t), client}
}

// send applies a manifest that is written as "apiVersion Kind name" and then the rest in YAML.
func (s site) send(manifest string, dryRun bool) (object.Object, error) {
	s.Helper()
	words := strings.SplitN(strings.ReplaceAll(manifest, "NAMESPACE", s.namespace)+" ", " ", 4)
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}, %s}", words[0], words[1], words[2], s.namespace, words[3])
	documents, err := document.ParseYAML("test.yaml", []byte(text), document.Options{})
	if err != nil {
		s.Fatal(err)
	}
	return s.client.Apply(s.Context(), object.Object{Node: documents[0]}, kube.WriteOptions{Manager: object.Hull, DryRun: dryRun})
}

func (s site) apply(manifest string) object.Object {
	s.Helper()
	stored, err := s.send(manifest, false)
	if err != nil {
		s.Fatal(err)
	}
	return stored
}

// refused returns the error of a dry run that the predicate matches. It tries again, since admission hears of new rules late.
func (s site) refused(manifest string, matches func(string) bool) error {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		_, err := s.send(manifest, true)
		if err != nil && matches(err.Error()) {
			return err
		}
		if time.Now().After(deadline) {
			s.Fatalf("%s: got error %v", manifest, err)
		}
	}
}

const (
	container   = "containers: [{name: a, image: a}]"
	inNamespace = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}"
	onSecrets   = `[{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]`
)

func TestSchemaErrors(t *testing.T) {
	s := newSite(t)
	for body, want := range map[string]message.FieldError{
		"dta: {}":                {Field: "dta", Problem: "unknown field"},
		"data: {a: 1}":           {Field: "data.a", Problem: "expected string"},
		"data: {a: 1, b: [two]}": {Field: "data.b", Problem: "expected string"},
	} {
		err := s.refused("v1 ConfigMap c "+body, message.SchemaMismatch)
		if got := message.SchemaErrors(err.Error()); !slices.Contains(got, want) {
			t.Errorf("%s: got %v from %v", body, got, err)
		}
	}
}

func TestImmutable(t *testing.T) {
	s := newSite(t)
	workload := func(kind, app, more string) string {
		return fmt.Sprintf("apps/v1 %s a spec: {replicas: 0, selector: {matchLabels: {app: %s}}, %s "+
			"template: {metadata: {labels: {app: %[2]s}}, spec: {%[4]s}}}", kind, app, more, container)
	}
	pvc := func(mode string) string {
		return "v1 PersistentVolumeClaim a spec: {accessModes: [" + mode + "], resources: {requests: {storage: 1Gi}}}"
	}
	binding := func(role string) string {
		return "rbac.authorization.k8s.io/v1 RoleBinding a roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: " + role + "}"
	}
	for before, after := range map[string]string{
		workload("Deployment", "a", ""):                 workload("Deployment", "b", ""),
		workload("StatefulSet", "a", "serviceName: a,"): workload("StatefulSet", "a", "serviceName: b,"),
		"v1 Service a spec: {ports: [{port: 80}]}":      "v1 Service a spec: {clusterIP: None, ports: [{port: 80}]}",
		pvc("ReadWriteOnce"):                            pvc("ReadWriteMany"),
		binding("a"):                                    binding("b"),
	} {
		s.apply(before)
		err := s.refused(after, message.Immutable)
		if short := message.WithoutDump(err.Error()); strings.ContainsAny(short, "{\n") || !message.Immutable(short) {
			t.Errorf("without its dump, %q is %q", err, short)
		}
	}
	if err := s.refused("v1 Service b spec: {ports: [{port: 99999}]}", func(string) bool { return true }); message.Immutable(err.Error()) {
		t.Errorf("%q counts as immutable", err)
	}
}

func TestAlreadyAllocated(t *testing.T) {
	s := newSite(t)
	first := s.apply("v1 Service first spec: {type: NodePort, ports: [{port: 80}]}")
	for _, spec := range []string{
		"type: NodePort, ports: [{port: 80, nodePort: " + first.Get("spec", "ports").At(0).GetText("nodePort") + "}]",
		"clusterIP: " + first.GetText("spec", "clusterIP") + ", ports: [{port: 80}]",
	} {
		if _, err := s.send("v1 Service second spec: {"+spec+"}", false); err == nil || !message.AlreadyAllocated(err.Error()) {
			t.Errorf("%s: got error %v", spec, err)
		}
	}
}

// webhook registers a handler for the Secrets of the site, under the name a.example.com.
func (s site) webhook(handler http.HandlerFunc) {
	server := httptest.NewTLSServer(handler)
	s.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.apply(fmt.Sprintf("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration NAMESPACE webhooks: [{name: a.example.com, "+
		"sideEffects: None, admissionReviewVersions: [v1], %s, rules: %s, clientConfig: {url: %q, caBundle: %q}}]",
		inNamespace, onSecrets, server.URL, base64.StdEncoding.EncodeToString(authority)))
}

func TestWebhookDown(t *testing.T) {
	s := newSite(t)
	s.webhook(http.NotFound)
	text := s.refused("v1 Secret a", message.WebhookDown).Error()
	if !message.NamesWebhook(text, "a.example.com") || message.NamesWebhook(text, "a.example") || message.DeniedByAdmission(text) {
		t.Errorf("got %q", text)
	}
}

func TestWebhookDenies(t *testing.T) {
	s := newSite(t)
	s.webhook(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		review, _ := document.FromJSON(body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": %q, "allowed": false}}`,
			review.GetText("request", "uid"))
	})
	text := s.refused("v1 Secret a", message.DeniedByAdmission).Error()
	if !message.NamesWebhook(text, "a.example.com") || message.WebhookDown(text) {
		t.Errorf("got %q", text)
	}
}

func TestPolicyDenies(t *testing.T) {
	s := newSite(t)
	s.apply("admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy NAMESPACE-policy " +
		`spec: {matchConstraints: {resourceRules: ` + onSecrets + `}, validations: [{expression: "false"}]}`)
	s.apply("admissionregistration.k8s.io/v1 ValidatingAdmissionPolicyBinding NAMESPACE-binding " +
		"spec: {policyName: NAMESPACE-policy, validationActions: [Deny], matchResources: {" + inNamespace + "}}")
	text := s.refused("v1 Secret a", message.DeniedByAdmission).Error()
	for name, want := range map[string]bool{s.namespace + "-policy": true, s.namespace + "-binding": true, s.namespace: false} {
		if message.NamesPolicy(text, name) != want {
			t.Errorf("%q names %s: want %t", text, name, want)
		}
	}
}

func TestQuota(t *testing.T) {
	s := newSite(t)
	s.apply(`v1 ResourceQuota q spec: {hard: {secrets: "0", limits.cpu: "1"}}`)
	if err := s.refused("v1 Secret a", message.QuotaExceeded); !kube.OverQuota(err) {
		t.Errorf("%v is not over quota", err)
	}
	if err := s.refused("v1 Pod no-limits spec: {"+container+"}", message.AboutQuota); message.QuotaExceeded(err.Error()) {
		t.Errorf("%q counts as exceeded", err)
	}
}

func TestMissing(t *testing.T) {
	s := newSite(t)
	for kind, field := range map[string]string{
		"ServiceAccount": "serviceAccountName", "PriorityClass": "priorityClassName", "RuntimeClass": "runtimeClassName",
	} {
		err := s.refused("v1 Pod a spec: {"+field+": absent, "+container+"}", func(text string) bool { return message.Missing(text, kind, "absent") })
		if !message.Mentions(err.Error(), "absent") || message.Mentions(err.Error(), "another") {
			t.Errorf("got %q", err)
		}
	}
}

func TestAuthorization(t *testing.T) {
	s := newSite(t)
	s.apply(`rbac.authorization.k8s.io/v1 Role roles rules: [{apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [create, patch]}]`)
	s.apply("rbac.authorization.k8s.io/v1 RoleBinding roles subjects: [{kind: User, name: tenant}], " +
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roles}")
	s.client = s.client.Impersonating("tenant")

	escalation := s.refused(`rbac.authorization.k8s.io/v1 Role more rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]`, message.Escalation)
	crd := s.refused("apiextensions.k8s.io/v1 CustomResourceDefinition as.example.com", message.AboutCRDs)
	if !apierrors.IsForbidden(crd) || message.Escalation(crd.Error()) || message.AboutCRDs(escalation.Error()) {
		t.Errorf("got errors %v and %v", escalation, crd)
	}
}

func TestObjectTooLargeForEtcdIsNoOutage(t *testing.T) {
	s := newSite(t)
	image := strings.Repeat("a", 1_700_000)
	_, err := s.send("v1 PodTemplate a template: {spec: {containers: [{name: a, image: "+image+"}]}}", false)
	if err == nil || !strings.Contains(err.Error(), "etcdserver:") || message.EtcdUnavailable(err.Error()) {
		t.Errorf("got error %.200v", err)
	}
}
