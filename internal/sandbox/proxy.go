package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"time"

	jsonv1 "github.com/go-json-experiment/json/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Request is what a Proxy remembers of a request.
type Request struct {
	Method, Path string
	Query        url.Values
}

// IsWrite reports whether the request can change the cluster. A dry run cannot.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && !r.Query.Has("dryRun") }

// Fault is a failure to inject into a request. The zero Fault lets the request through.
type Fault struct {
	// Delay holds the request up before Status or Cut apply.
	Delay time.Duration
	// Status, if it is set, is the HTTP error that the client gets.
	Status int
	// Cut breaks the request off with no answer.
	Cut bool
}

// Hook decides what becomes of a request. It is called concurrently, and may block.
type Hook func(Request) Fault

// Proxy stands between a client and the API server, to count requests and to
// make them fail. Watches stream through it, and the client's identity is kept.
type Proxy struct {
	// Config is like the cluster's Config, but connects to the proxy.
	Config *rest.Config
	// Kubeconfig is the path of a file that says the same as Config.
	Kubeconfig string

	server  *httptest.Server
	forward httputil.ReverseProxy

	mu            sync.Mutex
	requests      []Request
	before, after Hook
}

// Proxy starts a proxy on loopback, which runs until Close.
func (c *Cluster) Proxy() (*Proxy, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(c.credentials.cert, c.credentials.key)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0) // Tests break connections on purpose.
	p := &Proxy{
		Kubeconfig: c.path("proxy-" + rand.Text()),
		forward: httputil.ReverseProxy{
			Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
			Transport: transport,
			ErrorLog:  quiet,
		},
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	p.server.EnableHTTP2 = true
	p.server.Config.ErrorLog = quiet
	p.server.StartTLS()
	if p.Config, err = c.credentials.writeKubeconfig(p.Kubeconfig, p.server.URL); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Before sets the hook for requests that the server has not seen yet. Nil removes it.
func (p *Proxy) Before(hook Hook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.before = hook
}

// After sets the hook for requests that the server has carried out, and whose
// answer the client has not seen yet. Nil removes it.
func (p *Proxy) After(hook Hook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.after = hook
}

// Requests returns the requests since the start or the last Reset, in the order of arrival.
func (p *Proxy) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Reset forgets the requests so far.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = nil
}

// CutWatches breaks off every request that is open.
func (p *Proxy) CutWatches() { p.server.CloseClientConnections() }

// Close ends the proxy and its open watches.
func (p *Proxy) Close() {
	_ = p.server.Config.Close() // Close the connections first, or the test server would wait for the watches to end.
	p.server.Close()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	request := Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query()}
	p.mu.Lock()
	p.requests = append(p.requests, request)
	before, after := p.before, p.after
	p.mu.Unlock()

	if err := runHook(r.Context(), before, request); err != nil {
		fail(w, r, err)
		return
	}
	forward := p.forward
	forward.ModifyResponse = func(*http.Response) error { return runHook(r.Context(), after, request) }
	forward.ErrorHandler = fail
	forward.ServeHTTP(w, r)
}

// runHook waits out the hook's delay, and returns the error that it injects. It returns nil if the request may go on.
func runHook(ctx context.Context, hook Hook, request Request) error {
	if hook == nil {
		return nil
	}
	fault := hook(request)
	select {
	case <-time.After(fault.Delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	switch {
	case fault.Cut:
		return http.ErrAbortHandler
	case fault.Status != 0:
		const message = "refused by the test's proxy"
		return apierrors.NewGenericServerResponse(fault.Status, request.Method, schema.GroupResource{}, "", message, 0, false)
	}
	return nil
}

// fail answers with a Status, as the API server would. For any other error it drops the connection.
func fail(w http.ResponseWriter, _ *http.Request, err error) {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		panic(http.ErrAbortHandler)
	}
	status := refusal.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = jsonv1.NewEncoder(w).Encode(status) // The client may be gone.
}
