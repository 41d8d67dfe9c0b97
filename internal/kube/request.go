package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"hull.dev/hull/internal/data/document"
)

// attemptTimeout is longer than the server's own limit of a minute.
const attemptTimeout = 75 * time.Second

type request struct {
	method, path        string
	query               url.Values
	accept, contentType string
	// etag asks for Not Modified in place of a body that the caller has.
	etag string
	body []byte
}

func (r request) writes() bool { return r.method != http.MethodGet && !r.query.Has("dryRun") }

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

// do sends a request, and sends it again while it fails for a reason that may pass.
// A write can therefore arrive twice, and each of hull's writes is made to be safe then.
func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	backoff := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: maxAttempts, Cap: 5 * time.Second}
	for attempt := 1; ; attempt++ {
		done, err := c.awaitTurn(ctx)
		if err != nil {
			return nil, err
		}
		// The guard comes after the wait for a turn, during which a lock may have been lost.
		if c.guard != nil && r.writes() {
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
		if err == nil || attempt >= c.attemptsFor(err) {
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

// attempt sends a request once. Its error is the server's *StatusError, or an *UnreachableError.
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
	// UnreachableError names the host, so the whole URL would only be noise.
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return nil, &UnreachableError{c.host, err}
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
