package kube

import (
	"context"
	"sync"
)

// maxInFlight is how many requests the whole process has open at one API server, however its work is nested.
const maxInFlight = 32

// turns has a semaphore of that size for each host, so that a server that hangs holds up no other.
var turns sync.Map

type urgentKey struct{}

// Urgent exempts the requests under ctx from that limit. A lock would be lost if its renewal had to queue.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// awaitTurn returns once a request may be sent. The caller calls done when it has the answer.
func (c *Client) awaitTurn(ctx context.Context) (done func(), err error) {
	if ctx.Value(urgentKey{}) != nil {
		return func() {}, nil
	}
	stored, _ := turns.LoadOrStore(c.host, make(chan struct{}, maxInFlight))
	open := stored.(chan struct{})
	select {
	case open <- struct{}{}:
		return func() { <-open }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
