// Package message is the one table of Kubernetes' messages that hull acts on.
//
// A status code and a reason often say too little. An exhausted quota, a missing
// permission and a webhook's denial may all be 403 Forbidden, and hull reacts to
// each differently, so it has to read the text. That text is no API and may
// change. Each entry therefore links to the code that writes it, and has a test
// that makes a real server say it, where one can. No other package matches the
// server's words.
package message

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Validation.

// SchemaMismatch reports whether a server-side apply does not fit the kind's schema.
// The server sends this as a plain internal error, and not as Invalid.
//
// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/managedfields/internal/structuredmerge.go#L147
func SchemaMismatch(text string) bool { return says(text, "failed to create typed patch object") }

// FieldError is what is wrong with one field.
type FieldError struct {
	// Field is a path as the server spells it, such as spec.containers[name="web"].image.
	Field, Problem string
}

// SchemaErrors returns the fields that a [SchemaMismatch] lists, without their values. It returns nil for any other message.
//
// https://github.com/kubernetes-sigs/structured-merge-diff/blob/v6.4.2/typed/validate.go
func SchemaErrors(text string) []FieldError {
	if !SchemaMismatch(text) {
		return nil
	}
	var found []FieldError
	for _, parts := range schemaErrorLine().FindAllStringSubmatch(text, -1) {
		problem, _, _ := strings.Cut(parts[2], ", got ") // A dump of the value follows.
		found = append(found, FieldError{parts[1], strings.Replace(problem, "field not declared in schema", "unknown field", 1)})
	}
	return found
}

var schemaErrorLine = pattern(`(?m)(?:\): |^ +)\.(\S+): (.*)$`)

// Immutable reports whether an update changes a field that cannot change. Each built-in
// kind words this in its own way. A CRD's validation rules may use any words at all.
//
// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/api/validation/objectmeta.go#L34
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/apps/validation/validation.go#L268
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/core/validation/validation.go#L2509-L2519
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/core/validation/validation.go#L8804
func Immutable(text string) bool { return immutable().MatchString(text) }

var immutable = pattern(`immutable|(may not|cannot|can not|can't) (be )?(change|update|modif|mutat|` +
	`less than previous|less than status)|updates to .* forbidden`)

// WithoutDump removes from a validation error the struct or list that the server prints as the invalid
// value, and the diff that it appends to some [Immutable] errors. Either can fill a screen.
//
// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/validation/field/errors.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/core/validation/validation.go#L2509
func WithoutDump(text string) string {
	if firstLine, _, _ := strings.Cut(text, "\n"); Immutable(firstLine) {
		text = firstLine
	}
	return dumpedValue().ReplaceAllString(text, "")
}

var dumpedValue = pattern(`(?s)Invalid value: (?:"?[\w.\[\]*&]*\{.*\}"?|\[.*\]): `)

// AlreadyAllocated reports whether a Service asks for a node port or a cluster IP that another Service has.
//
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/core/service/portallocator/allocator.go#L43
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/core/service/ipallocator/interfaces.go#L46
func AlreadyAllocated(text string) bool { return says(text, "is already allocated") }

// Admission.

// WebhookDown reports whether the server could not get an answer from an admission webhook.
//
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/util/webhook/error.go#L36
func WebhookDown(text string) bool { return says(text, "failed calling webhook") }

// DeniedByAdmission reports whether a webhook or a ValidatingAdmissionPolicy has denied a request.
// Those choose their own status code and words, so ask this before looking for a validation error.
//
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/admission/plugin/webhook/errors/statuserror.go#L29
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/admission/plugin/policy/validating/dispatcher.go#L294
func DeniedByAdmission(text string) bool { return says(text, "admission webhook", "AdmissionPolicy") }

// NamesWebhook reports whether a [WebhookDown] or [DeniedByAdmission] message is about the webhook
// of that name. That is the name of an item in a configuration's webhooks, and not the configuration's.
func NamesWebhook(text, name string) bool { return says(text, fmt.Sprintf("webhook %q", name)) }

// NamesPolicy reports whether a denial is by the admission policy, or the binding, of that name.
//
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/admission/plugin/policy/validating/dispatcher.go#L294
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/admission/plugin/policy/generic/policy_dispatcher.go#L413
func NamesPolicy(text, name string) bool { return says(text, "'"+name+"'") }

// QuotaExceeded reports whether a ResourceQuota has no room for an object.
// A workload's conditions and events repeat the message when it is a pod that has no room.
//
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/admission/plugin/resourcequota/controller.go#L622
func QuotaExceeded(text string) bool { return says(text, "exceeded quota") }

// AboutQuota reports whether a ResourceQuota has refused an object for any reason, such as a pod that sets no limits.
//
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/admission/plugin/resourcequota/controller.go#L471
func AboutQuota(text string) bool { return says(strings.ToLower(text), "quota") }

// Missing reports whether a request was refused because the object of that kind and name does not
// exist, as in: serviceaccount "web" not found. Admission plugins do not agree on the wording.
//
// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/api/errors/errors.go#L155
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/plugin/pkg/admission/priority/admission.go#L178
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/plugin/pkg/admission/podnodeselector/admission.go#L229
func Missing(text, kind, name string) bool {
	text = strings.ToLower(text)
	namesObject := says(text, strings.ToLower(kind)) && says(text, name)
	return namesObject && says(text, "not found", "was found", "not exist")
}

// Mentions reports whether a message has an object's name anywhere. It is for denials with no fixed wording.
func Mentions(text, name string) bool { return says(strings.ToLower(text), name) }

// Authorization.

// Escalation reports whether a role or a binding would grant more than the caller has.
//
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/rbac/validation/rule.go#L81
func Escalation(text string) bool { return says(strings.ToLower(text), "attempting to grant") }

// AboutCRDs reports whether a Forbidden error is about CustomResourceDefinitions.
//
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/endpoints/handlers/responsewriters/errors.go#L76
func AboutCRDs(text string) bool { return says(text, "customresourcedefinitions") }

// Storage and transport.

// EtcdUnavailable reports whether an internal error comes from etcd and may go away, as during a
// leader election. The server passes etcd's text on. An object that is too large will never fit.
//
// https://github.com/etcd-io/etcd/blob/05dccdcbfe8f76f66f1d0225e1208c8ba77e27cb/api/v3rpc/rpctypes/error.go
func EtcdUnavailable(text string) bool { return says(text, "etcdserver:") && !says(text, "too large") }

// StreamReset reports whether the server, or a proxy before it, broke off one HTTP/2 request.
// The copy of this error in net/http has no exported type.
//
// https://github.com/golang/net/blob/v0.62.0/http2/errors.go#L88
func StreamReset(text string) bool { return says(text, "stream error") }

// Pods that cannot start. These messages are found in a pod's conditions and events.

// HostPortInUse reports whether the scheduler finds a pod's hostPort taken on the nodes.
//
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/scheduler/framework/plugins/nodeports/node_ports.go#L51
func HostPortInUse(text string) bool { return says(text, "free ports") }

// VolumeInUse reports whether a pod waits for a volume that another pod may hold.
func VolumeInUse(text string) bool {
	return says(text,
		// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/volume/attachdetach/reconciler/reconciler.go#L396
		"Multi-Attach",
		// https://github.com/kubernetes/kubernetes/tree/v1.34.0/pkg/scheduler/framework/plugins/volumerestrictions
		"ReadWriteOncePod", "no available disk",
		// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/kubelet.go#L2074
		"Unable to attach or mount",
		// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/events/event.go#L60
		"FailedAttachVolume",
		// Some CSI drivers say this: https://github.com/openebs/lvm-localpv/issues/491
		"already mounted",
	)
}

// says reports whether text has any of the phrases.
func says(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// pattern compiles on first use, since most commands meet no error.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Logs.

// LogIsGone reports whether a log is only the kubelet's word that the container has been removed. That comes with the status 200.
//
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/kuberuntime/kuberuntime_container.go#L1280
func LogIsGone(log string) bool {
	return strings.HasPrefix(log, "unable to retrieve container logs for ")
}
