package kube

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Confined returns a client that reaches only the namespaced objects of one
// namespace. The check is on the URL, so no manifest or record can talk its way past.
func (c *Client) Confined(namespace string) *Client {
	confined := *c
	confined.confinedTo = namespace
	return &confined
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

func (c *Client) pathOf(resource Resource, namespace, name string) (string, error) {
	if c.confinedTo != "" && (!resource.Namespaced || namespace != c.confinedTo) {
		return "", &OutsideError{c.confinedTo}
	}
	return resource.path(namespace, name)
}
