package kube

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"hull.dev/hull/internal/kube/message"
)

// maxAttempts, with the back-off in do, rides out some 40 seconds, which is enough for an API server to restart.
const maxAttempts = 14

// attemptsFor returns how often a request that fails with err is sent in all.
func (c *Client) attemptsFor(err error) int {
	if c.noRetries {
		return 1
	}
	if _, unreachable := errors.AsType[*UnreachableError](err); unreachable {
		// A cluster that has never answered is probably a wrong address, and the user should hear that at once.
		if c.reached.Load() || connectionDropped(err) {
			return maxAttempts
		}
		return 1
	}
	if _, asksForRetry := apierrors.SuggestsClientDelay(err); asksForRetry {
		return maxAttempts
	}
	status, _ := errors.AsType[*apierrors.StatusError](err)
	switch status.Status().Code {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusGatewayTimeout:
		return maxAttempts
	case http.StatusInternalServerError:
		if message.EtcdUnavailable(err.Error()) {
			return maxAttempts
		}
	case http.StatusServiceUnavailable:
		// An aggregated API that is down says this for hours.
		return 4
	case http.StatusUnauthorized:
		// client-go answers a 401 by asking the credential plugin, or reading the token's file, again.
		return 3
	}
	return 1
}

// connectionDropped reports whether a connection was made and then broke, which shows that something is listening.
func connectionDropped(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return true
	case utilnet.IsConnectionReset(err), utilnet.IsHTTP2ConnectionLost(err):
		return true
	}
	return message.StreamReset(err.Error())
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
