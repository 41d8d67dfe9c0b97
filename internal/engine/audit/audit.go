// Package audit finds the person behind a change in the API server's audit log, the only place where Kubernetes keeps that.
//
// A [Log] reads events in any of four forms (event.go, exports.go), and remembers only the requests that changed something,
// each as a small [Write]. It keeps no value from their bodies (patch.go), and its memory is bounded (log.go).
//
// A [Clue] is what the cluster itself says of a change: the object, the field, and the field's manager.
// [Finder.Match] returns the writes that fit it (match.go). A wrong name is worse than none, so a write is
// ruled out only where it cannot have made the change, and a user is certain only where nobody else can have.
package audit

import (
	"cmp"
	"strings"
	"time"

	"hull.dev/hull/internal/kube/managed"
)

// User is who sent a request. Its JSON is a public format.
type User struct {
	Name string `json:"name"`
	// Session is the person behind a name that several share, where the cluster's authenticator tells.
	Session string `json:"session,omitempty"`
	// As is the user that they impersonated.
	As string `json:"as,omitempty"`
}

// UserOf names an authenticated user. EKS may map a role to one name, and then has the person among the extras:
// https://github.com/kubernetes-sigs/aws-iam-authenticator/blob/master/pkg/server/server.go
func UserOf(name string, extra map[string][]string) User {
	session := cmp.Or(strings.Join(extra["sessionName"], ","), strings.Join(extra["arn"], ","))
	if strings.HasSuffix(name, session) {
		return User{Name: name}
	}
	return User{Name: name, Session: session}
}

func (u User) String() string {
	text := u.Name
	if u.Session != "" {
		text += " (" + u.Session + ")"
	}
	if u.As != "" {
		text += " as " + u.As
	}
	return text
}

// IsPerson reports whether what the user writes under a field manager is likely a person's doing. That of a
// ServiceAccount is only with a tool that people drive, or if it impersonates one, as an authenticating proxy does.
func (u User) IsPerson(manager string) bool {
	if managed.IsKubernetes(manager) {
		return false
	}
	isSystem := strings.HasPrefix(u.Name, "system:") && strings.HasPrefix(cmp.Or(u.As, u.Name), "system:")
	return managed.IsHuman(manager) || !isSystem
}

// Verb is what a request did to its object.
type Verb string

// The verbs, as the API server spells them. A patch or an update that made the object counts as Create.
const (
	Create           Verb = "create"
	Update           Verb = "update"
	Patch            Verb = "patch"
	Delete           Verb = "delete"
	DeleteCollection Verb = "deletecollection"
)

// Scale is the subresource that kubectl scale and autoscalers write to.
const Scale = "scale"

// Write is a request that succeeded, and was no dry run.
type Write struct {
	User        User
	Verb        Verb
	Subresource string
	// Manager is the field manager or, where the log does not tell that, the client's name.
	Manager string
	// Received and Completed are the same where the log has only one time.
	Received, Completed time.Time

	// managerUnknown says that Manager is the client's name, and that the client may have chosen another.
	managerUnknown bool
	// replicas is the Digest of the number that a write to Scale asked for, or empty.
	replicas string
	patch    patch
}

// isBy reports whether the write may have been made under a field manager.
func (w Write) isBy(manager string) bool {
	if !w.managerUnknown {
		return w.Manager == manager
	}
	// A program names its managers after itself, as kubectl does with kubectl-edit.
	return program(w.Manager) == program(manager)
}

func program(name string) string {
	first, _, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(name), ".exe"), "-")
	return first
}

// target is an object as a request names it. A DeleteCollection has no name.
type target struct {
	group, resource, namespace, name string
}

// ParseTime reads a time of the API, which is in RFC 3339. It returns zero for "".
func ParseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text)
	return parsed
}
