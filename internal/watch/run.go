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
	// foreignPatience is how long a pending revision of Helm's counts as under way, since Helm has no heartbeat.
	foreignPatience = 10 * time.Minute
	// undoPatience is how long Helm gets to begin its rollback after it has recorded a failure.
	undoPatience = 2 * time.Second
)

// run is what is known of a run on a release, over several looks.
type run struct {
	version string
	since   time.Time
	pulse   store.Pulse
	dead    bool
}

func (r *run) isDead() bool { return r != nil && r.dead }

// underWay reports whether the record shows a run, dead or alive.
func underWay(head *release.Release) bool {
	return head.Lock != nil || head.Newest().Status == release.Pending
}

// judgeRun notes in a look's entry how the last run stands. For one that is busy, it returns when to look again.
func (f *follower) judgeRun(l look) time.Duration {
	head, newest := l.head, l.head.Newest()
	r := f.runs[l.key]
	if l.entry.version = versionOf(head); r == nil || r.version != l.entry.version {
		r = &run{version: l.entry.version, since: time.Now()}
		f.runs[l.key] = r
	}
	var left time.Duration
	switch {
	case head.Lock != nil && !r.pulse.Stopped(*head.Lock):
		left = retry
	case head.Tool.Foreign && newest.Status == release.Pending:
		left = foreignPatience - time.Since(cmp.Or(newest.Time, r.since))
	case head.Tool.Foreign && newest.Status == release.Failed && f.whole:
		left = undoPatience - time.Since(r.since)
	}
	switch {
	case left > 0:
		r.dead = false
	case underWay(head) && !r.dead && head.Deployed() != nil && l.held == nil:
		r.dead, left = true, gather // Its objects have yet to be read.
	case underWay(head):
		r.dead, l.entry.died = true, true
		l.entry.Trouble = fmt.Sprintf("a run has died at revision %d; run it again, or roll back", newest.Number)
	case head.Unsettled() || head.Deployed() == nil:
		l.entry.Trouble = strings.TrimSuffix(fmt.Sprintf("revision %d is %s: %s", newest.Number, newest.Status, newest.Reason), ": ")
	}
	l.entry.Busy = left > 0
	return left
}
