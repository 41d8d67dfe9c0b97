package controller

import (
	"cmp"
	"strings"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/release"
)

// state is where a HullRelease stands against its spec. A pass names it first, and then acts on it.
type state int

const (
	// upToDate: the spec is deployed, so only others' changes are left to look for.
	upToDate state = iota
	// outOfDate: the spec, its values or the packages have changed, or the last attempt failed.
	outOfDate
	// backingOff: it is out of date, and the next attempt is not due yet.
	backingOff
	// exhausted: it is out of date, and this input has had all its attempts.
	exhausted
)

const defaultRetries = 3

func attemptsFor(spec hullv1.HullReleaseSpec) int64 {
	return 1 + int64(*cmp.Or(spec.Retries, new(int32(defaultRetries))))
}

func stateOf(o *hullv1.HullRelease, in input, m *memo) state {
	sameAttempt := o.Status.FailedInput == in.String() || in.sourceFault != nil && strings.HasPrefix(o.Status.FailedInput, in.own)
	switch status := o.Status; {
	case status.Phase == hullv1.Deployed && status.ObservedInput == in.digest && m.packages == in.packages:
		return upToDate
	case sameAttempt && int64(status.Failures) >= attemptsFor(o.Spec):
		return exhausted
	case m.backOff.remaining(in.String()) > 0:
		return backingOff
	}
	return outOfDate
}

// recordState is how a release's record stands against what its HullRelease reports.
type recordState int

const (
	// asReported: nobody else has touched it, or the status claims nothing.
	asReported recordState = iota
	// gone: someone has uninstalled the release.
	gone
	// busy: a live run holds the lock.
	busy
	// unfinished: a run by hand has broken off.
	unfinished
	// staleLock: a run has died before it changed anything.
	staleLock
	// superseded: a run by hand has deployed another revision.
	superseded
)

// recordStateOf takes a nil head for a release with no record. It asks stopped whether the holder of a lock is dead.
func recordStateOf(status hullv1.HullReleaseStatus, head *release.Release, stopped func(release.Lock) bool) recordState {
	switch {
	case head == nil || head.Newest().Status == release.Uninstalled:
		return gone
	case head.Lock != nil && !stopped(*head.Lock):
		return busy
	case status.Phase != hullv1.Deployed || head.Deployed() == nil:
		return asReported
	case head.Unsettled():
		return unfinished
	case int64(head.Deployed().Number) != status.Revision:
		return superseded
	case head.Lock != nil:
		return staleLock
	}
	return asReported
}
