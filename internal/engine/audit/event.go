package audit

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/go-json-experiment/json/jsontext"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/kube/managed"
)

// event has the members of an audit.k8s.io/v1 Event that hull reads. The exports are turned into one.
type event struct {
	Stage        string         `json:"stage"`
	Verb         Verb           `json:"verb"`
	User         userInfo       `json:"user"`
	Impersonated userInfo       `json:"impersonatedUser"`
	UserAgent    string         `json:"userAgent"`
	Object       objectRef      `json:"objectRef"`
	URI          string         `json:"requestURI"`
	Response     responseStatus `json:"responseStatus"`
	Received     time.Time      `json:"requestReceivedTimestamp"`
	Completed    time.Time      `json:"stageTimestamp"`
	Body         jsontext.Value `json:"requestObject"`

	// dryRun is for an export that has no URI.
	dryRun bool
}

type userInfo struct {
	Name  string              `json:"username"`
	Extra map[string][]string `json:"extra"`
}

type objectRef struct {
	Group       string `json:"apiGroup"`
	Resource    string `json:"resource"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Subresource string `json:"subresource"`
}

type responseStatus struct {
	Code int `json:"code"`
}

func (e *event) exists() bool { return e.Verb != "" && !e.time().IsZero() }

func (e *event) time() time.Time { return cmp.Or(e.Completed, e.Received) }

func (e *event) user() User {
	user := UserOf(e.User.Name, e.User.Extra)
	user.As = e.Impersonated.Name
	return user
}

// client is the field manager of a request that names none. See managerOrUserAgent in
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/endpoints/handlers/create.go.
func (e *event) client() string {
	name, _, _ := strings.Cut(e.UserAgent, "/")
	return name
}

func (e *event) target() target {
	t := target{e.Object.Group, e.Object.Resource, e.Object.Namespace, e.Object.Name}
	if t.group == "" && t.resource == "namespaces" { // The server gives a Namespace its own name as a namespace.
		t.namespace = ""
	}
	return t
}

// succeededInWriting reports whether the request asked to change an object, and was not refused.
func (e *event) succeededInWriting() bool {
	isWrite := slices.Contains([]Verb{Create, Update, Patch, Delete, DeleteCollection}, e.Verb)
	// The other subresources change only the status, or nothing that is stored.
	changesObject := slices.Contains([]string{"", Scale, "ephemeralcontainers", "resize"}, e.Object.Subresource)
	if !isWrite || !changesObject {
		return false
	}
	isNamed := e.Object.Name != "" || e.Verb == DeleteCollection
	succeeded := e.Response.Code/100 == 2 && cmp.Or(e.Stage, "ResponseComplete") == "ResponseComplete"
	return isNamed && succeeded
}

// isRoutine reports whether the request is Kubernetes' everyday work, which would crowd the rest out of memory.
func (e *event) isRoutine() bool {
	switch e.Object.Resource {
	case "events":
		return true
	case "pods", "replicasets", "endpoints", "endpointslices", "leases", "nodes":
		return managed.IsKubernetes(e.client())
	}
	return false
}

// write returns what is remembered of a request. It reports false for a dry run.
func (e *event) write() (Write, bool) {
	_, rawQuery, _ := strings.Cut(e.URI, "?")
	query, _ := url.ParseQuery(rawQuery) // The server, too, goes on with the parameters that parse.
	body := parseBody(e.Body)
	// kubectl delete --dry-run=server has the option in its body, and not in its URI.
	inOptions := e.Verb != Patch && !body.Get("dryRun").IsZero()
	if slices.Contains([]bool{e.dryRun, query.Has("dryRun"), inOptions}, true) {
		return Write{}, false
	}

	w := Write{
		User: unique.Make(e.user()).Value(), Verb: e.Verb, Subresource: e.Object.Subresource,
		Manager: unique.Make(cmp.Or(query.Get("fieldManager"), e.client())).Value(), managerUnknown: e.URI == "",
		Received: cmp.Or(e.Received, e.Completed).UTC(), Completed: e.time().UTC(),
	}
	switch {
	case e.Response.Code == http.StatusCreated:
		w.Verb = Create
	case w.Subresource == Scale:
		w.replicas = replicasIn(body)
	case w.Verb == Patch:
		w.patch = patchOf(body)
	}
	return w, true
}

// parseBody returns nil for a body that was not logged, or is too large to be worth reading.
func parseBody(data []byte) *document.Node {
	const largest = 64 << 10
	if len(data) == 0 || len(data) > largest {
		return nil
	}
	body, err := document.FromJSON(data)
	if err != nil {
		return nil
	}
	return body
}

// replicasIn returns the Digest of the number in a write to the subresource scale. A whole Scale leaves a zero out.
func replicasIn(body *document.Node) string {
	if replicas := body.Get("spec", "replicas"); replicas != nil {
		return Digest(replicas)
	}
	if body.GetText("kind") == "Scale" {
		return Digest(document.NewString("0"))
	}
	return ""
}
