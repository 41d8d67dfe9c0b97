package watch

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

const (
	// lockCheckInterval is how often a locked release is read, to see whether the lock is still being renewed.
	lockCheckInterval = 2 * time.Second
	// foreignRunTimeout is how long a pending revision of Helm's counts as under way. Helm has no heartbeat to go by.
	foreignRunTimeout = 10 * time.Minute
	// rollbackGrace is how long Helm gets to begin its rollback, after it has recorded a failure.
	rollbackGrace = 2 * time.Second
)

// run follows a release's last install, upgrade or other run over several comparisons, to tell whether it is alive.
type run struct {
	// version is that of the record, and since is when that was first seen.
	version string
	since   time.Time
	pulse   store.Pulse
	dead    bool
}

// versionOf returns a text that changes with each step of a run, but not with the heartbeat of its lock.
func versionOf(head *release.Release) string {
	newest := head.Newest()
	state := cmp.Or(head.Deployed(), newest)
	blobs := state.Content.ID + " " + state.Outcome.ID // A run can rewrite these without making a revision.
	lock := cmp.Or(head.Lock, &release.Lock{})
	return fmt.Sprint(head.Tool, newest.Number, newest.Status, newest.Time, lock.Token, head.Uninstalling, blobs)
}

// showsRun reports whether the record shows a run that has not finished, be that alive or dead.
func showsRun(head *release.Release) bool {
	return head.Lock != nil || head.Newest().Status == release.Pending
}

// observe takes in a head that has just been read.
func (r *run) observe(head *release.Release, objectsRead, synced bool) runStatus {
	now := time.Now()
	if version := versionOf(head); version != r.version {
		*r = run{version: version, since: now}
	}
	facts := runFacts{head: head, now: now, firstSeen: r.since, knownDead: r.dead, objectsRead: objectsRead, synced: synced}
	if head.Lock != nil {
		facts.lockRenewed = !r.pulse.Stopped(*head.Lock)
	}
	r.dead = facts.showsDeadRun()
	return facts.status()
}

// runFacts is all that the status of a run depends on.
type runFacts struct {
	head *release.Release
	// firstSeen is when the follower first read this version of the record.
	now, firstSeen time.Time
	// lockRenewed says that the release has a lock, whose lease has not run out.
	lockRenewed bool
	// knownDead says that the comparison before this one found the run dead, and objectsRead that this one has read the objects.
	knownDead, objectsRead bool
	// synced is false in the first comparison, where a failure is most likely an old one.
	synced bool
}

// runStatus is zero for a release whose last run has succeeded, or has been undone.
type runStatus struct {
	// busyFor is positive while the findings are held back. It is how long to wait before the next comparison.
	busyFor time.Duration
	died    bool
	trouble string
}

func (f runFacts) status() runStatus {
	if alive := f.aliveFor(); alive > 0 {
		return runStatus{busyFor: alive}
	}
	newest := f.head.Newest()
	switch {
	case showsRun(f.head) && f.needsObjects():
		return runStatus{busyFor: debounce}
	case showsRun(f.head):
		return runStatus{died: true, trouble: fmt.Sprintf("a run has died at revision %d; run it again, or roll back", newest.Number)}
	case f.head.Unfinished() || f.head.Deployed() == nil:
		trouble := fmt.Sprintf("revision %d is %s: %s", newest.Number, newest.Status, newest.Reason)
		return runStatus{trouble: strings.TrimSuffix(trouble, ": ")}
	}
	return runStatus{}
}

// aliveFor returns how much longer the run counts as under way, unless the record changes. It is not positive if there is no such run.
func (f runFacts) aliveFor() time.Duration {
	newest := f.head.Newest()
	switch {
	case f.lockRenewed:
		return lockCheckInterval
	case !f.head.Tool.Foreign:
		return 0
	case newest.Status == release.Pending:
		return foreignRunTimeout - f.now.Sub(cmp.Or(newest.Time, f.firstSeen))
	case newest.Status == release.Failed && f.synced:
		return rollbackGrace - f.now.Sub(f.firstSeen)
	}
	return 0
}

func (f runFacts) showsDeadRun() bool { return showsRun(f.head) && f.aliveFor() <= 0 }

// needsObjects reports whether a dead run takes one more comparison. This one skipped the objects, since it took the run for alive.
func (f runFacts) needsObjects() bool {
	if f.knownDead || f.objectsRead {
		return false
	}
	return f.head.Deployed() != nil
}
