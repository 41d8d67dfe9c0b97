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
	"strings"

	"hull.dev/hull/internal/git"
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

func (c *Client) fetchGit(ctx context.Context, address, ref string) (Fetched, error) {
	url, subdir, inAddress := splitGit(address)
	if !fs.ValidPath(subdir) {
		return Fetched{}, fmt.Errorf("the directory %s leads out of the repository", subdir)
	}
	if c.CacheDir == "" {
		return Fetched{}, errors.New("a checkout needs a cache directory; set HOME or XDG_CACHE_HOME")
	}
	if _, err := os.Stat(url); err == nil { // git runs elsewhere.
		url, _ = filepath.Abs(url)
	}
	ref = cmp.Or(ref, inAddress)
	checkouts := filepath.Join(c.CacheDir, "git")
	fetched := func(commit string) Fetched {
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
	commit, err := git.Checkout(ctx, url, ref, scratch)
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
