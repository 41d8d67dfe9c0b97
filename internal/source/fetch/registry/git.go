package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hull.dev/hull/internal/source/fetch/git"
)

// splitGit reads URL[//subdir][?ref=REF].
func splitGit(address string) (url, subdir, ref string) {
	address, ref, _ = strings.Cut(address, "?ref=")
	scheme := 0
	if i := strings.Index(address, "://"); i >= 0 {
		scheme = i + len("://")
	}
	url, subdir, _ = strings.Cut(address[scheme:], "//")
	return address[:scheme] + url, path.Clean(subdir), ref
}

// IsLocalGit reports whether a source is a git repository on this machine. As for git, a colon before the first slash marks a host.
func IsLocalGit(source string) bool {
	address, isGit := strings.CutPrefix(source, "git::")
	url, _, _ := splitGit(address)
	first, _, _ := strings.Cut(url, "/")
	return isGit && (first == "file:" || !strings.Contains(first, ":") || exists(url))
}

func (c *Client) fetchGit(ctx context.Context, address string, request Request) (_ Fetched, err error) {
	url, subdir, inAddress := splitGit(address)
	if c.Trust.Asks() || c.WithProvenance {
		return Fetched{}, &RefusedError{errors.New("a signature is asked for, and hull checks none in git")}
	}
	if !fs.ValidPath(subdir) {
		return Fetched{}, fmt.Errorf("the directory %s leads out of the repository", subdir)
	}
	if c.CacheDir == "" {
		return Fetched{}, errors.New("a checkout needs a cache directory; set HOME or XDG_CACHE_HOME")
	}
	if _, err := os.Stat(url); err == nil { // git runs elsewhere.
		url, _ = filepath.Abs(url)
	}
	remote := git.Remote{URL: url, Guarded: c.guarded()}
	if c.guarded() && c.Login.isFor(url) {
		remote.Username, remote.Password = c.Login.Username, c.Login.Password
	}
	ref := cmp.Or(request.Ref, inAddress)
	if ref == "" && request.Version != "" && request.AmongTags {
		tags, err := c.tags.Get(url, func() ([]string, error) { return remote.Tags(ctx) })
		if err != nil {
			return Fetched{}, err
		}
		if ref, err = highest(slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !isVersion(tag) }),
			request.Version); err != nil {
			return Fetched{}, err
		}
	}
	checkouts := filepath.Join(c.CacheDir, "git")
	fetched := func(commit string) Fetched {
		touch(filepath.Join(checkouts, commit))
		return Fetched{Checkout: filepath.Join(checkouts, commit), Subdir: subdir, Commit: commit}
	}
	if regexp.MustCompile(`^[0-9a-f]{40,64}$`).MatchString(ref) && exists(fetched(ref).Checkout) {
		return fetched(ref), nil
	}

	if err := os.MkdirAll(checkouts, 0o700); err != nil {
		return Fetched{}, err
	}
	scratch, err := os.MkdirTemp(checkouts, ".fetching-")
	if err != nil {
		return Fetched{}, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // After the rename there is nothing to remove.
	commit, err := remote.Checkout(ctx, ref, scratch)
	if err != nil {
		return Fetched{}, err
	}
	if err := os.Rename(scratch, fetched(commit).Checkout); err != nil && !exists(fetched(commit).Checkout) {
		return Fetched{}, err
	}
	return fetched(commit), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
