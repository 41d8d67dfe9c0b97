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
	namesHost := first != "file:" && strings.Contains(first, ":")
	if namesHost {
		return isGit && exists(url) // A directory may have a colon in its name.
	}
	return isGit
}

func (c *Client) fetchGit(ctx context.Context, address string, request Request) (Fetched, error) {
	url, subdir, inAddress := splitGit(address)
	if c.needsSignatures() {
		return Fetched{}, &RefusedError{errors.New("a signature is asked for, and hull checks none in git")}
	}
	if !fs.ValidPath(subdir) {
		return Fetched{}, fmt.Errorf("the directory %s leads out of the repository", subdir)
	}
	if c.CacheDir == "" {
		return Fetched{}, errors.New("a checkout needs a cache directory; set HOME or XDG_CACHE_HOME")
	}
	if exists(url) { // git runs in another directory, where a relative path would not lead here.
		url, _ = filepath.Abs(url)
	}
	remote := git.Remote{URL: url, Guarded: c.guarded()}
	if c.guarded() && c.Login.isFor(url) {
		remote.Username, remote.Password = c.Login.Username, c.Login.Password
	}
	ref, err := c.chooseRef(ctx, remote, cmp.Or(request.Ref, inAddress), request)
	if err != nil {
		return Fetched{}, err
	}
	commit, err := c.checkOut(ctx, remote, ref)
	if err != nil {
		return Fetched{}, err
	}
	touch(c.checkoutPath(commit))
	return Fetched{Checkout: c.checkoutPath(commit), Subdir: subdir, Commit: commit}, nil
}

// chooseRef returns the ref that was named or else, if the request allows it, the highest tag that meets its version.
func (c *Client) chooseRef(ctx context.Context, remote git.Remote, named string, request Request) (string, error) {
	byVersion := request.AmongTags && request.Version != ""
	if named != "" || !byVersion {
		return named, nil
	}
	tags, err := c.tags.Get(remote.URL, func() ([]string, error) { return remote.Tags(ctx) })
	if err != nil {
		return "", err
	}
	versions := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !IsVersion(tag) })
	return Highest(versions, request.Version)
}

func (c *Client) checkoutPath(commit string) string { return filepath.Join(c.CacheDir, "git", commit) }

// checkOut puts the files of a ref into the cache, and returns its commit. A commit that is there already takes no request.
func (c *Client) checkOut(ctx context.Context, remote git.Remote, ref string) (commit string, err error) {
	isCommit := regexp.MustCompile(`^[0-9a-f]{40,64}$`).MatchString(ref)
	if isCommit && exists(c.checkoutPath(ref)) {
		return ref, nil
	}
	checkouts := c.checkoutPath("")
	if err := os.MkdirAll(checkouts, 0o700); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(checkouts, ".fetching-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // After the rename there is nothing to remove.
	if commit, err = remote.Checkout(ctx, ref, scratch); err != nil {
		return "", err
	}
	// The rename fails if the cache has that commit already, which is just as good.
	err = os.Rename(scratch, c.checkoutPath(commit))
	if err != nil && !exists(c.checkoutPath(commit)) {
		return "", err
	}
	return commit, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
