package kube

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// noNamespace confines a client to nothing, since no namespace can have this name.
const noNamespace = "(none)"

// Confined returns a client that reaches only the namespaced objects of one
// namespace. The check is on the URL, so no manifest or record can get around it.
//
// It never widens a client's reach. With an empty namespace, or one outside an
// earlier confinement, the result reaches no object at all.
func (c *Client) Confined(namespace string) *Client {
	confined := *c
	confined.confinedTo = namespace
	if namespace == "" || !c.reaches(namespace) {
		confined.confinedTo = noNamespace
	}
	return &confined
}

// Unconfined returns a client that reaches all that its user may. It is only for
// requests that hull makes for itself, and never for one that a manifest or a record names.
func (c *Client) Unconfined() *Client {
	unconfined := *c
	unconfined.confinedTo = ""
	return &unconfined
}

// Impersonating returns a client on the same connection that acts as another user.
func (c *Client) Impersonating(user string) *Client {
	other := *c
	other.as = user
	return &other
}

// OutsideError is a request that a confined client did not send. It counts as Forbidden.
type OutsideError struct {
	Namespace string
}

func (e *OutsideError) Error() string {
	return "it is outside namespace " + e.Namespace + ", to which the release is confined"
}

func (e *OutsideError) Unwrap() error {
	return apierrors.NewForbidden(schema.GroupResource{}, "", nil)
}

// reaches reports whether the client may send requests for a namespace. An empty one means the whole cluster.
func (c *Client) reaches(namespace string) bool {
	return c.confinedTo == "" || c.confinedTo == namespace
}

// pathOf returns the URL path of an object or a collection. Every request for objects passes here, so this enforces the confinement.
func (c *Client) pathOf(resource Resource, namespace, name string) (string, error) {
	scope := namespace
	if !resource.Namespaced {
		scope = "" // A manifest may give a cluster-scoped object any namespace.
	}
	if !c.reaches(scope) {
		return "", &OutsideError{c.confinedTo}
	}
	return resource.path(namespace, name)
}
