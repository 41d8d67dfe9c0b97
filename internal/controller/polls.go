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
	// cacheSize is how much of what was fetched stays on disk after each sweep.
	cacheSize = 512 << 20
	// pollTimeout ends a poll, and retryPoll is the longest wait after one that failed.
	pollTimeout = 2 * time.Minute
	retryPoll   = 15 * time.Second
	// together is how long polls of one source share its list of versions, and so one request.
	together = time.Second
)

// remote is a package as one tenant may see it.
type remote struct {
	request registry.Request
	login   registry.Login
	trust   registry.Trust
}

// feed is the same for remotes that differ only in their range.
func (r remote) feed() string {
	var keys []string
	for _, anyOf := range r.trust.Keys {
		for _, key := range anyOf {
			keys = append(keys, key.Name)
		}
		keys = append(keys, "and")
	}
	return fmt.Sprintf("%q %q %q", r.request.Source, r.login, keys)
}

// poll is one look at a remote. Its other fields may be read once done is closed.
type poll struct {
	done chan struct{}
	// fetched has no archive, which stays on disk.
	fetched registry.Fetched
	err     error
	expires time.Time
}

// polls makes one for all the objects that ask for the same with the same login, and keeps it until the next is due.
type polls struct {
	// ctx is the controller's, since a poll outlasts the pass that began it.
	ctx      context.Context
	options  Options
	cacheDir string

	mu      sync.Mutex
	current map[[3]string]*poll
	clients map[string]*registry.Client
}

// clientFor gives each login a cache of its own, or a digest would be enough to get what another tenant has fetched.
func (ps *polls) clientFor(r remote) *registry.Client {
	return &registry.Client{
		CacheDir:  filepath.Join(ps.cacheDir, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", r.login)))),
		PlainHTTP: ps.options.PlainHTTP, TLS: ps.options.TLS, Only: ps.options.AllowedSources, Login: r.login, Trust: r.trust,
	}
}

func keyOf(r remote) [3]string { return [3]string{r.feed(), r.request.Name, r.request.Version} }

func (ps *polls) of(r remote) *poll {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.current[keyOf(r)] == nil {
		if ps.clients[r.feed()] == nil {
			ps.clients[r.feed()] = ps.clientFor(r)
			time.AfterFunc(together, func() {
				ps.mu.Lock()
				defer ps.mu.Unlock()
				delete(ps.clients, r.feed())
			})
		}
		ps.current[keyOf(r)] = &poll{done: make(chan struct{})}
		go ps.make(ps.current[keyOf(r)], r, ps.clients[r.feed()])
	}
	return ps.current[keyOf(r)]
}

func (ps *polls) make(p *poll, r remote, client *registry.Client) {
	defer close(p.done)
	ctx, cancel := context.WithTimeout(ps.ctx, pollTimeout)
	defer cancel()
	p.fetched, p.err = client.Fetch(ctx, r.request)
	p.fetched.Archive = nil
	interval := ps.options.SourceInterval
	if p.err != nil {
		interval = min(interval, retryPoll)
	}
	// All expire on the same beat, so that those of one source are made together. Each lasts until its objects have seen it.
	p.expires = time.Now().Add(together).Truncate(interval).Add(interval)
	time.AfterFunc(time.Until(p.expires), func() { ps.forget(r, p) })
}

func (ps *polls) forget(r remote, p *poll) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.current[keyOf(r)] == p {
		delete(ps.current, keyOf(r))
	}
}

func (ps *polls) trim() {
	if ps.cacheDir == "" {
		return
	}
	caches, _ := filepath.Glob(filepath.Join(ps.cacheDir, "*"))
	registry.Trim(caches, cacheSize)
}
