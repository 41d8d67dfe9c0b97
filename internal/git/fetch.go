package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// Checkout writes a remote repository's files at a branch, tag or commit into
// an empty directory, and returns the commit. An empty ref is the default branch.
func Checkout(ctx context.Context, url, ref, into string) (commit string, err error) {
	// In a git hook these variables name the user's repository, which would get the checkout.
	dir := filepath.Join(into, ".git")
	own := []string{
		"GIT_DIR=" + dir, "GIT_COMMON_DIR=" + dir, "GIT_WORK_TREE=" + into,
		"GIT_INDEX_FILE=" + filepath.Join(dir, "index"), "GIT_OBJECT_DIRECTORY=" + filepath.Join(dir, "objects"),
	}
	if _, err := run(ctx, into, own, "init", "--quiet"); err != nil {
		return "", err
	}
	wanted := "FETCH_HEAD"
	if _, shallowErr := run(ctx, into, own, "fetch", "--quiet", "--depth=1", "--", url, cmp.Or(ref, "HEAD")); shallowErr != nil {
		// A server gives no commit by a part of its name, and some not by the whole.
		if _, err := run(ctx, into, own, "fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*"); err != nil {
			return "", shallowErr
		}
		wanted = ref
	}
	if commit, err = run(ctx, into, own, "rev-parse", "--verify", "--quiet", "--end-of-options", wanted+"^{commit}"); err != nil {
		return "", fmt.Errorf("it has no branch, tag or commit %q", ref)
	}
	if _, err := run(ctx, into, own, "-c", "core.autocrlf=false", "checkout", "--quiet", "--detach", commit); err != nil {
		return "", err
	}
	return commit, os.RemoveAll(dir)
}
