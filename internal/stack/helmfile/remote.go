package helmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/parallel"
)

// A file from git is read from a checkout in the cache, so that its relative paths, charts and commands work as
// any other file's do. That folder differs from one machine and commit to the next, so [Machine.Named] keeps it
// out of messages and records.

// remoteAddress matches the start of git::... and of s3://... and the like.
var remoteAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+::|^[\w+]+://`) })

func isRemote(pattern string) bool { return remoteAddress().MatchString(pattern) }

// gitAddress is git::URL@FILE?ref=REF.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/remote/remote.go#L116.
type gitAddress struct {
	url, file, ref string
}

const gitForm = "git::URL@PATH?ref=REF"

// parseGitAddress quotes no part of a malformed address, in which a login cannot be told from the rest.
func parseGitAddress(address string) (gitAddress, error) {
	address, query, _ := strings.Cut(strings.TrimPrefix(address, "git::"), "?")
	at := strings.LastIndex(address, "@")
	repository, file := address[:max(at, 0)], address[at+1:]
	parsed, err := url.Parse(repository)
	if err != nil {
		parsed = &url.URL{}
	}
	if parsed.Scheme == "" || parsed.Path == "" {
		return gitAddress{}, errors.New("a git address has the form " + gitForm + ", with a URL that starts with a scheme such as ssh://")
	}
	// URL//FOLDER@FILE is go-getter's way to name a folder of the repository.
	scheme, rest, _ := strings.Cut(repository, "://")
	rest, folder, _ := strings.Cut(rest, "//")
	a := gitAddress{url: scheme + "://" + rest, file: path.Join(".", folder, file)}
	if !fs.ValidPath(a.file) {
		return gitAddress{}, fmt.Errorf("%s leads out of the repository", a)
	}

	options, err := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B")) // A tag such as v1+build has no space in it.
	if err != nil {
		return gitAddress{}, fmt.Errorf("%s: what follows its ? is malformed", a)
	}
	a.ref = options.Get("ref")
	for _, name := range slices.Sorted(maps.Keys(options)) {
		// hull always fetches as little as it can, and always asks where a branch is now.
		if !slices.Contains([]string{"ref", "depth", "cache"}, name) {
			return gitAddress{}, fmt.Errorf("%s: hull does not take the option %s; git gets its keys from ssh-agent", a, name)
		}
	}
	return a, nil
}

// repository returns git::URL without the login.
func (a gitAddress) repository() string { return registry.Redacted("git::" + a.url) }

func (a gitAddress) String() string {
	if a.ref == "" {
		return a.repository() + "@" + a.file
	}
	return a.repository() + "@" + a.file + "?ref=" + a.ref
}

// shownPath returns a path as it is to appear in a message, and an address without its login.
func shownPath(dir, pattern string) string {
	if !isRemote(pattern) {
		return within(dir, pattern)
	}
	if address, err := parseGitAddress(pattern); err == nil {
		return address.String()
	}
	return registry.Redacted(pattern)
}

// locate returns where a path or a glob leads on this machine. For a git:: address, it fetches the repository.
func (m *Machine) locate(ctx context.Context, dir, pattern string) (string, error) {
	if !isRemote(pattern) {
		return within(dir, pattern), nil
	}
	shown := shownPath(dir, pattern)
	switch {
	case !registry.IsGit(pattern) || m.first().Git == nil:
		return "", fmt.Errorf("hull does not read remote files such as %s; use %s, or put a copy into the checkout", shown, gitForm)
	case m.Checkout != nil:
		return "", m.refuse("fetch " + shown)
	case m.Variables.NoInsecureFunctions:
		return "", fmt.Errorf("HELMFILE_DISABLE_INSECURE_FEATURES forbids remote files such as %s", shown)
	}
	address, err := parseGitAddress(pattern)
	if err != nil {
		return "", err
	}
	checkout, err := m.checkOut(ctx, address)
	if err != nil {
		return "", err
	}
	return filepath.Join(checkout, filepath.FromSlash(address.file)), nil
}

// locateRoot is locate for the path that the command line gives.
func (m *Machine) locateRoot(ctx context.Context, path string) (string, error) {
	if !isRemote(path) {
		return path, nil
	}
	return m.locate(ctx, "", path)
}

// repositories are the checkouts of one run.
type repositories struct {
	// fetched is by repository and ref, without the login, for which the second reading may have a stand-in.
	fetched parallel.Memo[[2]string, checkout]
	// names has the address of each checkout's repository, by its folder.
	names sync.Map
}

// checkout is the outcome of a fetch. A failure is kept too, so that a missing branch is asked for only once.
type checkout struct {
	dir string
	err error
}

// checkOut fetches a ref once in a run, so all its files are of one commit. The next run asks for a branch or a tag again.
func (m *Machine) checkOut(ctx context.Context, address gitAddress) (dir string, err error) {
	known := &m.first().repositories
	done, err := known.fetched.Get([2]string{address.repository(), address.ref}, func() (checkout, error) {
		if m.actual != nil {
			return checkout{}, errors.New("a secret decides which files come from git")
		}
		// Hooks and commands may write into the checkout. So it is not one of those that git:: charts are read from.
		client := m.Git.Clone()
		if client.CacheDir != "" {
			client.CacheDir = filepath.Join(client.CacheDir, "helmfiles")
		}
		fetched, err := client.Fetch(ctx, registry.Request{Source: "git::" + address.url, Ref: address.ref})
		if err == nil {
			known.names.LoadOrStore(fetched.Checkout, address.repository())
		}
		return checkout{fetched.Checkout, err}, ctx.Err()
	})
	return done.dir, cmp.Or(err, done.err)
}

// first returns the Machine of the first reading, which is the only one that fetches.
func (m *Machine) first() *Machine { return cmp.Or(m.actual, m) }

// Named returns a path or a message with git::URL@PATH in place of each path into a fetched repository.
// It names no ref, so a stack and its secrets stay the same when the helmfile moves to another.
func (m *Machine) Named(text string) string {
	for dir, repository := range m.first().repositories.names.Range {
		name := repository.(string) + "@"
		text = strings.NewReplacer(dir.(string)+string(filepath.Separator), name, dir.(string), name).Replace(text)
	}
	return text
}
