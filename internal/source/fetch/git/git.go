// Package git gets files out of repositories with the user's own git, so that
// its credentials and settings apply.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Export writes the repository that holds path, as it was at a revision, into
// an empty directory, and returns where path is in there. It exports all files,
// since a package's layers may lie anywhere. The working tree and the index stay as they are.
func Export(ctx context.Context, path, revision, into string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	// The path may exist only at that revision.
	dir := path
	for !isDirectory(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	top, err := run(ctx, dir, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	prefix, err := run(ctx, dir, nil, "rev-parse", "--show-prefix")
	if err != nil {
		return "", err
	}
	tree, err := run(ctx, dir, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return "", fmt.Errorf("git knows no revision %q in %s", revision, dir)
	}

	files := filepath.Join(into, "files")
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(into, "index")}
	if _, err := run(ctx, dir, index, "read-tree", tree); err != nil {
		return "", err
	}
	if _, err := run(ctx, top, index, "checkout-index", "--all", "--prefix="+filepath.ToSlash(files)+"/"); err != nil {
		return "", err
	}
	return filepath.Join(files, prefix, strings.TrimPrefix(path, dir)), nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func run(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second // When git is killed, its HTTP helper lives on and keeps the pipes open.
	out, err := cmd.Output()
	if err != nil {
		if message := strings.TrimSpace(stderr.String()); message != "" {
			return "", fmt.Errorf("git %s: %s", args[0], message)
		}
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
