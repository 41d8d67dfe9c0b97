package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Head returns the commit that is checked out around a file or a folder, or "" if git does not track that.
// The tree is dirty if a tracked file anywhere has changed, or the path has a file that is neither tracked nor ignored.
func Head(ctx context.Context, path string) (commit string, dirty bool) {
	dir, pathspec := path, "."
	if !isDirectory(path) {
		dir, pathspec = filepath.Dir(path), filepath.Base(path)
	}
	env := []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_LITERAL_PATHSPECS=1", "HULL_NO_FILTER="}
	options := withoutPrograms(ctx, dir)
	git := func(args ...string) (string, error) { return run(ctx, dir, env, slices.Concat(options, args)...) }

	files, err := git("ls-files", "-t", "--cached", "--others", "--exclude-standard", "--", pathspec)
	tracked, untracked := false, false
	for line := range strings.Lines(files) {
		if strings.HasPrefix(line, "?") {
			untracked = true
		} else {
			tracked = true
		}
	}
	if err != nil || !tracked {
		return "", false
	}
	commit, err = git("rev-parse", "--verify", "HEAD")
	if err != nil {
		return "", false
	}
	changed, err := git("status", "--porcelain", "--untracked-files=no", "--ignore-submodules=dirty")
	if err != nil {
		return "", false
	}
	return commit, untracked || changed != ""
}

// withoutPrograms returns options that keep git from running the programs that the repository's own
// configuration names. A package that was unpacked from someone's archive may bring a .git folder.
func withoutPrograms(ctx context.Context, dir string) []string {
	options := []string{"-c", "core.fsmonitor=false"}
	settings, _ := run(ctx, dir, nil, "config", "--show-scope", "--name-only", "--get-regexp", `^filter\.`) // It fails if there are none.
	for line := range strings.Lines(settings) {
		scope, key, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if scope == "local" || scope == "worktree" {
			options = append(options, "--config-env="+key+"=HULL_NO_FILTER")
		}
	}
	return options
}
