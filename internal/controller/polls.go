package controller

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"hull.dev/hull/internal/source/fetch/registry"
)

const (
	// cacheSize is how many bytes of downloads stay on disk after each sweep.
	cacheSize = 512 << 20
	// pollTimeout ends a poll that hangs.
	pollTimeout = 2 * time.Minute
	// retryPoll is the longest wait after a poll that failed.
	retryPoll = 15 * time.Second
	// pollWindow is how long polls of one source share a client, and so one request for its list of versions.
	// It is also how long a pass waits for a poll.
	pollWindow = time.Second
)

// remote is a remote package, with the login and the keys of one tenant.
type remote struct {
	request registry.Request
	login   registry.Login
	trust   registry.Trust
}

// sourceKey is the same for remotes that ask one address with the same login and keys, for whatever chart and version.
func (r remote) sourceKey() string {
	var keys []string
	for _, anyOf := range r.trust.Keys {
		for _, key := range anyOf {
			keys = append(keys, key.Name)
		}
		keys = append(keys, "and")
	}
	return fmt.Sprintf("%q %q %q", r.request.Source, r.login, keys)
}

// pollKey is the same for remotes that can share a poll.
type pollKey struct {
	source, name, version string
}

func (r remote) pollKey() pollKey { return pollKey{r.sourceKey(), r.request.Name, r.request.Version} }

// poll is one fetch of a remote, with the check of its signatures. Its other fields may be read once done is closed.
type poll struct {
	done chan struct{}
	// fetched lacks the archive, which stays on disk until a pass needs it.
	fetched registry.Fetched
	err     error
	expires time.Time
}

// polls shares one poll among all the objects that ask for the same remote, and keeps its result until the next is due.
type polls struct {
	// ctx is the controller's, since a poll outlasts the pass that began it.
	ctx      context.Context
	options  Options
	cacheDir string

	mu      sync.Mutex
	current map[pollKey]*poll
	// clients has a client for each source that was polled within the last pollWindow.
	clients map[string]*registry.Client
}

func newPolls(ctx context.Context, options Options, cacheDir string) *polls {
	return &polls{ctx: ctx, options: options, cacheDir: cacheDir, current: map[pollKey]*poll{}, clients: map[string]*registry.Client{}}
}

// of returns the current poll of a remote, and starts one if there is none.
func (ps *polls) of(r remote) *poll {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	key := r.pollKey()
	if p := ps.current[key]; p != nil {
		return p
	}
	p := &poll{done: make(chan struct{})}
	ps.current[key] = p
	go ps.fetch(p, r, ps.sharedClient(r))
	return p
}

// sharedClient returns the client of a remote's source. A client remembers the versions
// that it has seen, so it is dropped after pollWindow. The caller holds the mutex.
func (ps *polls) sharedClient(r remote) *registry.Client {
	key := r.sourceKey()
	if ps.clients[key] == nil {
		ps.clients[key] = ps.newClient(r)
		time.AfterFunc(pollWindow, func() {
			ps.mu.Lock()
			defer ps.mu.Unlock()
			delete(ps.clients, key)
		})
	}
	return ps.clients[key]
}

// newClient gives each login a cache of its own. Otherwise a digest would be enough to get what another tenant has fetched.
func (ps *polls) newClient(r remote) *registry.Client {
	return &registry.Client{
		CacheDir:  filepath.Join(ps.cacheDir, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", r.login)))),
		PlainHTTP: ps.options.PlainHTTP, TLS: ps.options.TLS, Only: ps.options.AllowedSources, Login: r.login, Trust: r.trust,
	}
}

// fetch carries a poll out, and arranges for it to expire.
func (ps *polls) fetch(p *poll, r remote, client *registry.Client) {
	defer close(p.done)
	ctx, cancel := context.WithTimeout(ps.ctx, pollTimeout)
	defer cancel()
	p.fetched, p.err = client.Fetch(ctx, r.request)
	p.fetched.Archive = nil
	interval := ps.options.SourceInterval
	if p.err != nil {
		interval = min(interval, retryPoll)
	}
	// Polls expire at multiples of the interval, so that the next ones of one source fall into one
	// window. Each lasts for at least a window, so that the passes that wait for it get to see it.
	p.expires = time.Now().Add(pollWindow).Truncate(interval).Add(interval)
	time.AfterFunc(time.Until(p.expires), func() { ps.forget(r, p) })
}

// forget drops a poll, unless a newer one has taken its place.
func (ps *polls) forget(r remote, p *poll) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if key := r.pollKey(); ps.current[key] == p {
		delete(ps.current, key)
	}
}

// trim cuts the downloads of all logins down to cacheSize.
func (ps *polls) trim() {
	if ps.cacheDir == "" {
		return
	}
	caches, _ := filepath.Glob(filepath.Join(ps.cacheDir, "*"))
	registry.Trim(caches, cacheSize)
}
