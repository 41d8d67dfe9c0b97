// Package registry fetches and publishes packages: in OCI registries, HTTP
// repositories and git. It uses the repositories and logins that Helm and Docker have.
//
// A download is checked in full before it enters the cache, where it is stored
// under its digest. Credentials are added to each request by its host, so no
// redirect carries them elsewhere.
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// Client is safe for concurrent use.
type Client struct {
	// CacheDir and ConfigDir are hull's own.
	CacheDir, ConfigDir string
	// TLS is for registries, and overrides the settings of a repository.
	TLS       TLS
	PlainHTTP bool
	Login     Login
	Helm      HelmFiles
	// Given come before the repositories and logins that this machine has stored. Of two with one name, the first counts.
	Given []Given
	// ArchiveDir, if set, takes the place of the cache's folder of archives.
	ArchiveDir string
	// KeepIndexes takes an index from the cache even for a repository that is known only by its address.
	KeepIndexes bool
	// Progress, if set, is called as a download goes on. total is negative if the size is unknown.
	Progress func(name string, done, total int64)

	Trust Trust
	// WithProvenance fetches an archive's provenance file too, even if it is not to be checked.
	WithProvenance bool
	// Only, unless it is nil, lists the only addresses that may be fetched from.
	Only Prefixes

	// These remember answers, so that two renders of one run see the same version, and nothing is asked for twice.
	fetched parallel.Memo[Request, Fetched]
	updated parallel.Memo[string, Index]
	tags    parallel.Memo[string, []string]
	// parsing has downloaded indexes parsed one at a time, since that takes many times their size in memory.
	parsing sync.Mutex
}

// Clone returns a client with the same settings, which has fetched nothing yet.
func (c *Client) Clone() *Client {
	return &Client{
		CacheDir: c.CacheDir, ConfigDir: c.ConfigDir, TLS: c.TLS, PlainHTTP: c.PlainHTTP, Login: c.Login, Helm: c.Helm,
		ArchiveDir: c.ArchiveDir, KeepIndexes: c.KeepIndexes, Progress: c.Progress, Trust: c.Trust,
		WithProvenance: c.WithProvenance, Only: c.Only, Given: c.Given,
	}
}

// Login is a user name and a password from the command line.
type Login struct {
	Username, Password string
	// Host is the only host that gets them. If it is empty, any host does.
	Host string
}

func (l Login) isFor(address string) bool {
	if l.Username+l.Password == "" {
		return false
	}
	return l.Host == "" || l.Host == HostOf(address)
}

// Request names a package.
type Request struct {
	// Source is an oci://, git:: or http(s):// address, or REPO/NAME.
	Source string
	// Name is the package's, where Source is a repository's address.
	Name string
	// Version is a SemVer constraint, and Ref a branch, tag or commit.
	Version, Ref string
	// Digest, as sha256:HEX, is what the archive must have.
	Digest string
	// PreferLatest takes the tag latest over the highest version, where neither is named.
	PreferLatest bool
	// AmongTags lets Version choose among the tags of a git repository, where no ref is named.
	AmongTags bool
}

// Fetched is a package in the cache.
type Fetched struct {
	// Archive is the archive's content, and is nil for a git checkout.
	Archive []byte
	Digest  string
	// Checkout is a git repository's top directory, and Subdir the package's place in it.
	Checkout, Subdir, Commit string
	// Local says that it came from this machine.
	Local bool
	From  release.Origin
	// Provenance is the archive's provenance file, if that was asked for.
	Provenance []byte
}

// Fetch returns a package. One whose digest or commit is given and cached takes no request, unless a signature is needed.
func (c *Client) Fetch(ctx context.Context, request Request) (Fetched, error) {
	if err := c.checkAllowed(request.Source); err != nil {
		return Fetched{}, err
	}
	fetched, err := c.fetched.Get(request, func() (Fetched, error) { return c.fetch(ctx, request) })
	if err != nil {
		return Fetched{}, c.fetchError(err, request)
	}
	fetched.Local = IsLocalGit(request.Source)
	fetched.From.Address = Redacted(cmp.Or(fetched.From.Address, request.Source))
	fetched.From.Digest = cmp.Or(fetched.From.Digest, fetched.Digest, fetched.Commit)
	return fetched, nil
}

// fetchError flattens err to its text, so that credentials can be taken out. Only a RefusedError keeps its type.
func (c *Client) fetchError(err error, request Request) error {
	what := strings.TrimSpace(request.Source + " " + request.Name)
	redacted := errors.New(Redacted(fmt.Sprintf("fetch %s: %v", what, c.withLoginHint(err, request.Source))))
	if _, refused := errors.AsType[*RefusedError](err); refused {
		return &RefusedError{redacted}
	}
	return redacted
}

func (c *Client) fetch(ctx context.Context, request Request) (Fetched, error) {
	if address, isGit := strings.CutPrefix(request.Source, "git::"); isGit {
		return c.fetchGit(ctx, address, request)
	}
	if cached, found := c.cached(request.Digest); found && !c.needsSignatures() {
		return cached, nil
	}
	if IsOCI(request.Source) {
		return c.fetchOCI(ctx, request)
	}
	return c.fetchHTTP(ctx, request)
}
