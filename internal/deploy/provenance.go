package deploy

import (
	"context"
	"sync"
	"time"

	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch/git"
	"hull.dev/hull/internal/source/fetch/registry"
)

// A revision records who made it, and from which commit. Either is left out if it cannot be learnt in time.
const provenanceTimeout = 3 * time.Second

// beginProvenance starts to look both up. The function that it returns waits for them, and adds them to a change.
func beginProvenance(ctx context.Context, r *Run, c Change) func(Change) Change {
	var user string
	var commit release.Commit
	var lookups sync.WaitGroup
	if !c.Options.isDryRun() {
		lookups.Go(func() { user = clusterUser(ctx, r) })
		lookups.Go(func() { commit = commitOf(ctx, c) })
	}
	return func(c Change) Change {
		lookups.Wait()
		c.user, c.commit = user, commit
		return c
	}
}

// clusterUser returns the name under which the cluster knows this run, or "".
func clusterUser(ctx context.Context, r *Run) string {
	ctx, cancel := context.WithTimeout(ctx, provenanceTimeout)
	defer cancel()
	name, extra, err := r.Client.WhoAmI(ctx)
	if err != nil {
		return ""
	}
	return audit.UserOf(name, extra).String()
}

// commitOf returns the commit of a change's source, or zero.
func commitOf(ctx context.Context, c Change) release.Commit {
	switch origin := c.Package.Source; {
	case registry.IsGit(origin.Address):
		return release.Commit{ID: origin.Digest}
	case c.checkout == "":
		return c.commit
	}
	ctx, cancel := context.WithTimeout(ctx, provenanceTimeout)
	defer cancel()
	id, dirty := git.Head(ctx, c.checkout)
	return release.Commit{ID: id, Dirty: dirty}
}
