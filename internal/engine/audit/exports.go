package audit

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// gkeEntry is an entry of Cloud Logging, as gcloud logging read prints it. It has no URI, and so no field manager.
// See https://cloud.google.com/kubernetes-engine/docs/how-to/audit-logging.
type gkeEntry struct {
	Payload *gkePayload `json:"protoPayload"`
	// Timestamp is a number in an event of EKS.
	Timestamp jsontext.Value `json:"timestamp"`
	Labels    struct {
		DryRun string `json:"command.gke.io/dryRun"`
	} `json:"labels"`
}

type gkePayload struct {
	Method         string `json:"methodName"`
	Resource       string `json:"resourceName"`
	Authentication struct {
		Email        string `json:"principalEmail"`
		Subject      string `json:"principalSubject"`
		Impersonated string `json:"authoritySelector"`
	} `json:"authenticationInfo"`
	Metadata struct {
		UserAgent string `json:"callerSuppliedUserAgent"`
	} `json:"requestMetadata"`
	// Status has a code of gRPC, in which 0 is success.
	Status  responseStatus `json:"status"`
	Request jsontext.Value `json:"request"`
}

func (g gkeEntry) event() event {
	p := g.Payload
	e := event{
		Verb:         Verb(p.Method[strings.LastIndex(p.Method, ".")+1:]),
		User:         userInfo{Name: cmp.Or(p.Authentication.Email, p.Authentication.Subject)},
		Impersonated: userInfo{Name: p.Authentication.Impersonated},
		UserAgent:    p.Metadata.UserAgent, Object: parseResourceName(p.Resource), Body: p.Request, dryRun: g.Labels.DryRun != "",
	}
	_ = json.Unmarshal(g.Timestamp, &e.Completed) // With no time, it does not count as an event.
	if p.Status.Code == 0 {
		e.Response.Code = http.StatusOK
	}
	return e
}

// parseResourceName reads GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE[/NAME[/SUBRESOURCE]].
func parseResourceName(name string) (ref objectRef) {
	parts := strings.Split(name, "/")
	if len(parts) < 3 {
		return ref
	}
	if parts[0] != "core" {
		ref.Group = parts[0]
	}
	parts = parts[2:]
	if parts[0] == "namespaces" && len(parts) > 2 {
		ref.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	ref.Resource, ref.Name, ref.Subresource = parts[0], parts[1], parts[2]
	return ref
}

// aksRow is a row of the table AKSAuditAdmin or AKSAudit. It has no column for an impersonated user.
// See https://learn.microsoft.com/en-us/azure/azure-monitor/reference/tables/aksauditadmin.
type aksRow struct {
	Stage     string                  `json:"Stage"`
	Verb      Verb                    `json:"Verb"`
	User      dynamic[userInfo]       `json:"User"`
	UserAgent string                  `json:"UserAgent"`
	Object    dynamic[objectRef]      `json:"ObjectRef"`
	URI       string                  `json:"RequestUri"`
	Response  dynamic[responseStatus] `json:"ResponseStatus"`
	Received  time.Time               `json:"RequestReceivedTime"`
	Completed time.Time               `json:"StageReceivedTime"`
	Body      dynamic[jsontext.Value] `json:"RequestObject"`
}

func (a aksRow) event() event {
	return event{
		Stage: a.Stage, Verb: a.Verb, User: a.User.value, UserAgent: a.UserAgent, Object: a.Object.value, URI: a.URI,
		Response: a.Response.value, Received: a.Received, Completed: a.Completed, Body: a.Body.value,
	}
}

// dynamic is a column of that type. az monitor log-analytics query prints its JSON as a string, and "None" for null.
type dynamic[T any] struct{ value T }

func (d *dynamic[T]) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' {
		data, _ = jsontext.AppendUnquote(nil, data)
		if !jsontext.Value(data).IsValid(lenient) {
			return nil
		}
	}
	return json.Unmarshal(data, &d.value, lenient)
}

// eksEvent is one of those that aws logs filter-log-events prints. Its message is the API server's line.
type eksEvent struct {
	Message string `json:"message"`
}

// isAudit is false for the lines of the control plane's other logs, which share the log group.
func (e eksEvent) isAudit() bool {
	return strings.HasPrefix(e.Message, "{") && strings.Contains(e.Message, "audit.k8s.io/")
}

// event takes CloudWatch's timestamp, in milliseconds. That cuts a long line off, but all that matters
// comes before the bodies, except for the times. See https://aws.github.io/aws-eks-best-practices/detective/.
func (e eksEvent) event(timestamp jsontext.Value) (parsed event) {
	if err := json.Unmarshal([]byte(e.Message), &parsed, lenient); err == nil {
		return parsed
	}
	var milliseconds int64
	if err := json.Unmarshal(timestamp, &milliseconds); err == nil {
		parsed.Completed, parsed.Body = time.UnixMilli(milliseconds), nil
	}
	return parsed
}
