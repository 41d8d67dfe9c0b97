// Package kube is how hull reads and writes the objects of a cluster.
//
// Its callers deal in [object.Object] and [object.Ref]. It finds out which URL
// serves a kind (discovery.go, resolve.go), reads many objects in few requests
// (read.go), and retries what is worth retrying (retry.go). Every write passes
// through one function in request.go, so that is where a lost lock stops it.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Client is safe for concurrent use. It remembers which APIs the cluster
// serves, so it is meant for one operation; see [Client.WithEmptyDiscovery].
type Client struct {
	rest *rest.RESTClient
	host string
	// reached says that the server has answered once. That tells a cluster that is restarting from one that was never there.
	reached *atomic.Bool
	catalog *catalog
	// guard is asked before each write, or is nil.
	guard func(context.Context) error
	// confinedTo is the only namespace within reach, or empty.
	confinedTo string
	// as is the user to impersonate, or empty.
	as string
	// cascade is what a deletion does to the objects that the deleted one owns. Empty means Background.
	cascade metav1.DeletionPropagation
	// piecemeal keeps Read from listing across namespaces.
	piecemeal bool
	// noRetries leaves retries to the caller.
	noRetries bool
	// CacheDir keeps OpenAPI documents between runs. Empty means no cache.
	CacheDir string
}

// ErrNoConfig means that there is no kubeconfig, and that this is no pod.
var ErrNoConfig = errors.New("no cluster is configured")

// LoadConfig reads the kubeconfig as kubectl does, falling back on the
// in-cluster configuration. It also returns the context's namespace.
func LoadConfig(path string, overrides clientcmd.ConfigOverrides) (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil // hull does not move the user's files.
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", ErrNoConfig
	}
	if err != nil {
		return nil, "", fmt.Errorf("read the kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

// New returns a client. It makes no request.
func New(config *rest.Config) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.GroupVersion = nil
	config.APIPath = "/"
	config.UserAgent = "hull"
	config.WarningHandlerWithContext = warningHandler{}
	// Turn off client-go's limit of five requests a second. The server's priority and fairness paces its clients better.
	config.QPS = cmp.Or(config.QPS, -1)
	config.Burst = max(config.Burst, 1)
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("set up the connection to %s: %w", config.Host, err)
	}
	return &Client{rest: client, host: config.Host, reached: &atomic.Bool{}, catalog: &catalog{}}, nil
}

// Host returns the API server's address.
func (c *Client) Host() string { return c.host }

// Guarded returns a client that calls guard before each attempt at a write, and sends nothing if that fails.
func (c *Client) Guarded(guard func(context.Context) error) *Client {
	guarded := *c
	guarded.guard = guard
	return &guarded
}

type warningsKey struct{}

// WithWarnings sends the server's warnings about requests under ctx to warn.
// Without it they are dropped.
func WithWarnings(ctx context.Context, warn func(text string)) context.Context {
	return context.WithValue(ctx, warningsKey{}, warn)
}

type warningHandler struct{}

func (warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if warn, ok := ctx.Value(warningsKey{}).(func(string)); ok {
		warn(text)
	}
}
