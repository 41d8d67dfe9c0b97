package outdated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/sys/parallel"
)

// Catalog asks repositories and registries for versions and archives. It asks for each only once, even
// if that fails, so that forty releases do not each wait for the same server. It is safe for concurrent use.
type Catalog struct {
	Finder load.Finder
	// Timeout is how long one index, list of tags or archive may take.
	Timeout time.Duration

	listings parallel.Memo[string, answer[registry.Listing]]
	archives parallel.Memo[registry.Request, answer[registry.Fetched]]
	// silent has the addresses of the sources that have run out of time. They are asked for nothing more.
	silent sync.Map
	// unanswered has the texts of Unanswered as its keys.
	unanswered sync.Map
}

// answer holds an error as a value, since a Memo would forget it.
type answer[T any] struct {
	value T
	err   error
}

// ask makes one request to the source at an address, within the timeout.
func ask[T any](ctx context.Context, c *Catalog, address string, request func(context.Context) (T, error)) answer[T] {
	tooSlow := answer[T]{err: fmt.Errorf("it took more than %s", c.Timeout)}
	if _, isSilent := c.silent.Load(address); isSilent {
		return tooSlow
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	value, err := request(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		c.silent.Store(address, true)
		return tooSlow
	}
	return answer[T]{value, err}
}

// list returns what a source has of its package, which may be nothing.
func (c *Catalog) list(ctx context.Context, s Source) ([]registry.Listed, error) {
	got, _ := c.listings.Get(s.Address, func() (answer[registry.Listing], error) {
		return ask(ctx, c, s.Address, func(ctx context.Context) (registry.Listing, error) { return c.Finder.List(ctx, s.Address) }), nil
	})
	if got.err != nil {
		return nil, c.noteUnanswered(s, got.err)
	}
	return got.value[s.Name], nil
}

func (c *Catalog) noteUnanswered(s Source, cause error) error {
	err := unansweredError{fmt.Errorf("%s did not answer: %w", s.title(), cause)}
	if s.Alias != "" {
		c.unanswered.Store(err.Error(), true)
	}
	return err
}

// Unanswered says which of the named repositories did not answer, and why. That matters even
// where it has spoilt no row: a release's source may be there, and only a copy elsewhere.
func (c *Catalog) Unanswered() (texts []string) {
	for text := range c.unanswered.Range {
		texts = append(texts, text.(string))
	}
	slices.Sort(texts)
	return texts
}

// Versions returns those that a source has now. It is an error if there are none, since they may have moved elsewhere.
func (c *Catalog) Versions(ctx context.Context, s Source) ([]string, error) {
	listed, err := c.list(ctx, s)
	if err == nil && len(listed) == 0 {
		err = fmt.Errorf("%s has no version of %s", s.title(), cmp.Or(s.Name, "it"))
	}
	return versionsOf(listed), err
}

func versionsOf(listed []registry.Listed) []string {
	versions := make([]string, len(listed))
	for i, one := range listed {
		versions[i] = one.Version
	}
	return versions
}

// fetch downloads a version, and checks the signatures that the finder asks for.
func (c *Catalog) fetch(ctx context.Context, s Source, version string) (registry.Fetched, error) {
	request := registry.Request{Source: s.Address, Name: s.Name, Version: version}
	got, _ := c.archives.Get(request, func() (answer[registry.Fetched], error) {
		return ask(ctx, c, s.Address, func(ctx context.Context) (registry.Fetched, error) { return c.Finder.Fetch(ctx, request) }), nil
	})
	if got.err != nil {
		return registry.Fetched{}, unansweredError{fmt.Errorf("%s did not deliver version %s: %w", s.title(), version, got.err)}
	}
	return got.value, nil
}

// CheckTrust refuses to go on without the signatures that a deployed package was checked for.
// A record has no key, so the user must give it.
func (c *Catalog) CheckTrust(deployed release.Package) error {
	if deployed.Source.Signer == "" || c.Finder.Trust.NeedsSignature() {
		return nil
	}
	return fmt.Errorf("version %s was signed by %s, and this run has no key for the next; pass --verify-key or --verify",
		deployed.Version, deployed.Source.Signer)
}

// With downloads a version, loads it and calls use. Only a few such calls run at once, and a download holds none of them up.
func (c *Catalog) With(ctx context.Context, s Source, version string, use func(source.Source) error) error {
	if _, err := c.fetch(ctx, s, version); err != nil {
		return err
	}
	defer takeSlot()()
	spec := load.Spec{Address: s.Name, Repository: s.Address, Version: version}
	if s.isOCI() {
		spec = load.Spec{Address: s.Address, Version: version}
	}
	src, err := c.Finder.Open(ctx, spec) // The finder remembers the download.
	if err != nil {
		return err
	}
	return use(src)
}

// slots bounds the memory of a run: whoever holds a chart or a record has one.
var slots = make(chan struct{}, 4)

func takeSlot() (free func()) {
	slots <- struct{}{}
	return func() { <-slots }
}
