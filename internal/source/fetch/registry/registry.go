// Package registry fetches and publishes packages: in OCI registries, HTTP
// repositories and git. Whatever Helm or Docker is set up for works as it is.
//
// A download is checked whole before it enters the cache, where it is kept
// under its digest. Credentials are added to each request by its host, so no
// redirect carries them elsewhere.
package registry

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/sys/atomicfile"
	"hull.dev/hull/internal/sys/parallel"
)

// Client is safe for concurrent use.
type Client struct {
	// CacheDir and ConfigDir are hull's own.
	CacheDir, ConfigDir string
	// TLS is for registries, and beats the settings of a repository.
	TLS       TLS
	PlainHTTP bool
	Login     Login
	Helm      HelmFiles
	// ArchiveDir, if set, takes the place of the cache's folder of archives.
	ArchiveDir string
	// KeepIndexes takes an index from the cache even for a repository that is known only by its address.
	KeepIndexes bool
	// Progress, if set, is told how a download stands. Total is negative where it is unknown.
	Progress func(name string, done, total int64)

	Trust Trust
	// WithProvenance fetches an archive's provenance file too, even if it is not to be checked.
	WithProvenance bool
	// Only, unless it is nil, has all that may be fetched.
	Only Prefixes

	// fetched keeps two renders of one run from seeing two versions, and updated a run from fetching an index twice.
	fetched parallel.Memo[Request, Fetched]
	updated parallel.Memo[string, Index]
	tags    parallel.Memo[string, []string]
}

// Another returns a client with the same settings, which has fetched nothing yet.
func (c *Client) Another() *Client {
	return &Client{
		CacheDir: c.CacheDir, ConfigDir: c.ConfigDir, TLS: c.TLS, PlainHTTP: c.PlainHTTP, Login: c.Login, Helm: c.Helm,
		ArchiveDir: c.ArchiveDir, KeepIndexes: c.KeepIndexes, Progress: c.Progress, Trust: c.Trust,
		WithProvenance: c.WithProvenance, Only: c.Only,
	}
}

// Login is a user name and a password from the command line.
type Login struct {
	Username, Password string
	// Host is the only one that gets them, unless it is empty.
	Host string
}

func (l Login) isFor(address string) bool {
	return l.Username+l.Password != "" && (l.Host == "" || l.Host == HostOf(address))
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

// IsRemote reports whether an address is one that Fetch takes, REPO/NAME aside.
func IsRemote(address string) bool {
	return strings.HasPrefix(address, "git::") || strings.Contains(address, "://") && !strings.HasPrefix(address, "file://")
}

// Redacted returns text without the credentials and the queries of the addresses in it.
func Redacted(text string) string {
	text = regexp.MustCompile(`://[^/\s"]*@`).ReplaceAllString(text, "://")
	return regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*[^\s":]`).ReplaceAllString(text, "$1")
}

// Fetch returns a package. One whose digest or commit is given and cached takes no request, unless a signature is needed.
func (c *Client) Fetch(ctx context.Context, request Request) (Fetched, error) {
	if err := c.checkAllowed(request.Source); err != nil {
		return Fetched{}, err
	}
	fetched, err := c.fetched.Get(request, func() (Fetched, error) { return c.fetch(ctx, request) })
	if err != nil {
		told := errors.New(Redacted(fmt.Sprintf("fetch %s: %v", strings.TrimSpace(request.Source+" "+request.Name),
			c.withLoginHint(err, request.Source))))
		if _, refused := errors.AsType[*RefusedError](err); refused {
			told = &RefusedError{told}
		}
		return Fetched{}, told
	}
	fetched.Local = IsLocalGit(request.Source)
	fetched.From.Address = Redacted(cmp.Or(fetched.From.Address, request.Source))
	fetched.From.Digest = cmp.Or(fetched.From.Digest, fetched.Digest, fetched.Commit)
	return fetched, nil
}

// Reopen gives a package that was fetched its archive back, and reports whether the cache still has it.
func (c *Client) Reopen(fetched Fetched) (Fetched, bool) {
	cached, found := c.cached(fetched.Digest)
	fetched.Archive = cached.Archive
	return fetched, touch(cmp.Or(fetched.Checkout, c.archivePath(fetched.Digest))) && (found || fetched.Checkout != "")
}

func (c *Client) fetch(ctx context.Context, request Request) (Fetched, error) {
	if address, isGit := strings.CutPrefix(request.Source, "git::"); isGit {
		return c.fetchGit(ctx, address, request)
	}
	if cached, found := c.cached(request.Digest); found && !c.Trust.Asks() && !c.WithProvenance {
		return cached, nil
	}
	if strings.HasPrefix(request.Source, "oci://") {
		return c.fetchOCI(ctx, request)
	}
	return c.fetchHTTP(ctx, request)
}

// Digest returns sha256:HEX.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (c *Client) archivePath(digest string) string {
	return filepath.Join(cmp.Or(c.ArchiveDir, filepath.Join(c.CacheDir, "archives")),
		filepath.Base(strings.TrimPrefix(digest, "sha256:"))+".tgz")
}

func (c *Client) cached(digest string) (Fetched, bool) {
	if digest == "" || c.CacheDir == "" {
		return Fetched{}, false
	}
	data, err := os.ReadFile(c.archivePath(digest))
	return Fetched{Archive: data, Digest: digest}, err == nil && Digest(data) == digest
}

// receive reads an archive, and caches it if it is sound and has each of the digests that is not empty.
func (c *Client) receive(name string, body io.Reader, size int64, digests ...string) (Fetched, error) {
	data, err := c.download(name, body, size)
	if err != nil {
		return Fetched{}, err
	}
	fetched := Fetched{Archive: data, Digest: Digest(data)}
	for _, wanted := range digests {
		if wanted != "" && wanted != fetched.Digest {
			return Fetched{}, fmt.Errorf("the download has the digest %s, and should have %s", fetched.Digest, wanted)
		}
	}
	if _, err := archive.Unpack(bytes.NewReader(data)); err != nil {
		return Fetched{}, err
	}
	c.keep(c.archivePath(fetched.Digest), data)
	return fetched, nil
}

// keep does its best: a cache that cannot be written only costs time.
func (c *Client) keep(path string, data []byte) {
	if c.CacheDir != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = atomicfile.Write(path, data, 0o600)
	}
}

func (c *Client) download(name string, body io.Reader, size int64) ([]byte, error) {
	const step = 256 << 10
	var data bytes.Buffer
	for size <= archive.MaxSize && data.Len() <= archive.MaxSize {
		_, err := io.CopyN(&data, body, step)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("the download was cut short after %d bytes", data.Len())
		case errors.Is(err, io.EOF):
			return data.Bytes(), nil
		case err != nil:
			return nil, err
		case c.Progress != nil:
			c.Progress(name, int64(data.Len()), size)
		}
	}
	return nil, fmt.Errorf("the download is larger than the limit of %d MiB", archive.MaxSize>>20)
}
