package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/kube/message"
)

const (
	// maxAttempts with the back-off below rides out some 40 seconds.
	maxAttempts = 14
	// attemptTimeout is longer than the server's own limit of a minute.
	attemptTimeout = 75 * time.Second
)

type request struct {
	method, path        string
	query               url.Values
	accept, contentType string
	// etag asks for Not Modified in place of a body that the caller has.
	etag string
	body []byte
}

func (r request) writes() bool { return r.method != http.MethodGet && !r.query.Has("dryRun") }

// UnreachableError means that the API server gave no answer.
type UnreachableError struct {
	Host string
	Err  error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach the cluster at %s: %v", e.Host, e.Err)
}

func (e *UnreachableError) Unwrap() error { return e.Err }

func (c *Client) build(r request) *rest.Request {
	built := c.rest.Verb(r.method).AbsPath(r.path).MaxRetries(0).SetHeader("Accept", "application/json")
	for key := range r.query {
		built.Param(key, r.query.Get(key))
	}
	if r.accept != "" {
		built.SetHeader("Accept", r.accept)
	}
	if c.as != "" {
		built.SetHeader(transport.ImpersonateUserHeader, c.as)
	}
	if r.etag != "" {
		built.SetHeader("If-None-Match", r.etag)
	}
	if r.body != nil {
		built.SetHeader("Content-Type", r.contentType).Body(r.body)
	}
	return built
}

// do sends a request until the server has given a verdict on it. A write may
// therefore arrive twice, and each of hull's is made so that it can.
func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	backoff := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: maxAttempts, Cap: 5 * time.Second}
	for attempt := 1; ; attempt++ {
		done, err := c.awaitTurn(ctx)
		if err != nil {
			return nil, err
		}
		if c.guard != nil && r.writes() { // After the wait, in which a lock may have been lost.
			if err := c.guard(ctx); err != nil {
				done()
				return nil, err
			}
		}
		body, err := c.attempt(ctx, r)
		done()
		if ctx.Err() != nil && err != nil {
			return nil, context.Cause(ctx)
		}
		if err == nil || c.tryOnce || attempt >= c.attemptsFor(err) {
			return body, err
		}
		delay := backoff.Step()
		if seconds, asked := apierrors.SuggestsClientDelay(err); asked {
			delay = max(delay, time.Duration(seconds)*time.Second)
		}
		if err := Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

func (c *Client) attempt(ctx context.Context, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	result := c.build(r).Do(ctx)
	err := result.Error()
	if _, answered := errors.AsType[*apierrors.StatusError](err); err == nil || answered {
		c.reached.Store(true)
		body, _ := result.Raw()
		return body, err
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return nil, &UnreachableError{c.host, err}
}

func (c *Client) attemptsFor(err error) int {
	if _, unreachable := errors.AsType[*UnreachableError](err); unreachable {
		dropped := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsConnectionReset(err) ||
			utilnet.IsHTTP2ConnectionLost(err) || message.StreamReset(err.Error())
		if op, ok := errors.AsType[*net.OpError](err); c.reached.Load() || dropped && (!ok || op.Op != "dial") {
			return maxAttempts
		}
		return 1
	}
	status, _ := errors.AsType[*apierrors.StatusError](err)
	_, asked := apierrors.SuggestsClientDelay(err)
	switch code := int(status.Status().Code); {
	case asked, code == http.StatusTooManyRequests, code == http.StatusBadGateway, code == http.StatusGatewayTimeout,
		code == http.StatusInternalServerError && message.EtcdUnavailable(err.Error()):
		return maxAttempts
	case code == http.StatusServiceUnavailable:
		// An aggregated API that is down says this for hours.
		return 4
	case code == http.StatusUnauthorized:
		// client-go answers a 401 by asking the credential plugin, or reading the token's file, again.
		return 3
	}
	return 1
}

func (c *Client) doJSON(ctx context.Context, r request) (*document.Node, error) {
	body, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	n, err := document.FromJSON(body)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer as a Kubernetes API server: %w", c.host, err)
	}
	return n, nil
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

// Fatal reports whether an error is about the connection or the caller, so
// that no other request would fare better.
func Fatal(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	_, notServed := errors.AsType[*NotServedError](err)
	return err != nil && !notServed && (!answered || apierrors.IsUnauthorized(err))
}

// OverQuota reports whether a ResourceQuota refused a write. The server says so in words alone.
func OverQuota(err error) bool {
	return apierrors.IsForbidden(err) && message.QuotaExceeded(err.Error())
}

// Passing reports whether an error may be an outage, so that the same request could succeed later.
func Passing(err error) bool {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		code := status.Status().Code
		return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
	_, unreachable := errors.AsType[*UnreachableError](err)
	return unreachable || errors.Is(err, context.DeadlineExceeded)
}
