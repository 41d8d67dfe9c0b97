package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Remote is a repository to fetch from.
type Remote struct {
	URL string
	// Guarded is for a fetch on someone else's behalf. git then uses none of this machine's
	// settings or keys, follows no redirect, and has no login but Username and Password.
	Guarded            bool
	Username, Password string
}

func (r Remote) environment() []string {
	if !r.Guarded {
		return nil
	}
	header := ""
	if r.Username+r.Password != "" {
		header = "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(r.Username+":"+r.Password))
	}
	return []string{
		"HOME=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=",
		"GIT_ALLOW_PROTOCOL=https:http:file",
		// Settings go by the environment, since anyone on the machine can read a command line.
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=http.followRedirects", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=http.extraHeader", "GIT_CONFIG_VALUE_1=" + header,
	}
}

// Tags returns the names of the repository's tags.
func (r Remote) Tags(ctx context.Context) (tags []string, err error) {
	listed, err := run(ctx, os.TempDir(), r.environment(), "ls-remote", "--tags", "--refs", "--", r.URL)
	for line := range strings.Lines(listed) {
		_, tag, _ := strings.Cut(strings.TrimSpace(line), "refs/tags/")
		tags = append(tags, tag)
	}
	return tags, err
}

// Checkout writes a remote repository's files at a branch, tag or commit into
// an empty directory, and returns the commit. An empty ref is the default branch.
func (r Remote) Checkout(ctx context.Context, ref, into string) (commit string, err error) {
	// When hull runs in a git hook, these variables point at the user's repository. That would get the checkout if they were inherited.
	dir := filepath.Join(into, ".git")
	own := []string{
		"GIT_DIR=" + dir, "GIT_COMMON_DIR=" + dir, "GIT_WORK_TREE=" + into,
		"GIT_INDEX_FILE=" + filepath.Join(dir, "index"), "GIT_OBJECT_DIRECTORY=" + filepath.Join(dir, "objects"),
	}
	own = append(own, r.environment()...)
	if _, err := run(ctx, into, own, "init", "--quiet"); err != nil {
		return "", err
	}
	if commit, err = r.fetch(ctx, ref, into, own); err != nil {
		return "", err
	}
	if _, err := run(ctx, into, own, "-c", "core.autocrlf=false", "checkout", "--quiet", "--detach", commit); err != nil {
		return "", err
	}
	if err := r.checkOutSubmodules(ctx, into, own); err != nil {
		return "", fmt.Errorf("fetch its submodules: %w", err)
	}
	if err := removeGitFiles(into); err != nil {
		return "", err
	}
	return commit, nil
}

// fetch brings a ref into the repository at dir, and returns its commit.
func (r Remote) fetch(ctx context.Context, ref, dir string, env []string) (commit string, err error) {
	names := []string{"FETCH_HEAD"}
	_, shallowErr := run(ctx, dir, env, "fetch", "--quiet", "--depth=1", "--", r.URL, cmp.Or(ref, "HEAD"))
	if shallowErr != nil {
		// No server hands out a commit by an abbreviated hash, and a plain web server makes no
		// shallow copy at all. So fetch everything, and look there.
		wanted := "+refs/heads/*:refs/remotes/origin/*"
		if ref == "" {
			wanted = "+HEAD:refs/remotes/origin/HEAD"
		}
		if _, err := run(ctx, dir, env, "fetch", "--quiet", "--tags", "--", r.URL, wanted); err != nil {
			return "", shallowErr
		}
		names = []string{ref, "origin/" + strings.TrimPrefix(cmp.Or(ref, "HEAD"), "refs/heads/")}
	}
	for _, name := range names {
		commit, err = run(ctx, dir, env, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
		if err == nil || ctx.Err() != nil {
			return commit, err
		}
	}
	return "", fmt.Errorf("%s %q", missingRef, ref)
}

const missingRef = "it has no branch, tag or commit"

// IsMissingRef reports whether a repository has answered, and lacks the ref. It goes by the error's
// text, since callers flatten the error to take logins out of it.
func IsMissingRef(err error) bool { return err != nil && strings.Contains(err.Error(), missingRef) }

func (r Remote) checkOutSubmodules(ctx context.Context, into string, env []string) error {
	if _, err := os.Stat(filepath.Join(into, ".gitmodules")); err != nil {
		return nil //nolint:nilerr // It has none.
	}
	if r.Guarded {
		return errors.New("they can point at any address, so the controller does not fetch them")
	}
	// A submodule's address may be relative to that of its parent.
	if _, err := run(ctx, into, env, "config", "remote.origin.url", r.URL); err != nil {
		return err
	}
	_, err := run(ctx, into, env, "-c", "core.autocrlf=false", "submodule", "--quiet", "update", "--init", "--recursive")
	return err
}

func removeGitFiles(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" {
			return err
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil // In a submodule, .git is a file.
	})
}
