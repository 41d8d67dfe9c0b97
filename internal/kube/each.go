package kube

import (
	"context"

	"hull.dev/hull/internal/data/object"
)

// Each is List for a caller that keeps little of each object, so that only one page is in memory at a time.
// see may get an object twice, if the list has to start over.
func (c *Client) Each(ctx context.Context, resource Resource, query Query, see func(object.Object)) error {
	_, err := c.list(ctx, resource, query, "", func(o object.Object) bool {
		see(o)
		return false
	})
	return err
}
