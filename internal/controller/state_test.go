package controller

import (
	"testing"
	"time"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/release"
)

func TestStateOf(t *testing.T) {
	in := input{digest: "a", packages: 1}
	deployed := hullv1.HullReleaseStatus{Phase: hullv1.Deployed, ObservedInput: "a"}
	failed := hullv1.HullReleaseStatus{Phase: hullv1.Failed, ObservedInput: "a"}
	waiting := &memo{packages: 1}
	waiting.backOff.fail(in.String(), time.Hour)
	for name, c := range map[string]struct {
		status hullv1.HullReleaseStatus
		in     input
		memo   *memo
		want   state
	}{
		"new":                    {hullv1.HullReleaseStatus{}, in, &memo{}, outOfDate},
		"deployed":               {deployed, in, &memo{packages: 1}, upToDate},
		"edited":                 {deployed, input{digest: "b", packages: 1}, &memo{packages: 1}, outOfDate},
		"a package changed":      {deployed, input{digest: "a", packages: 2}, &memo{packages: 1}, outOfDate},
		"just failed":            {failed, in, waiting, backingOff},
		"edited since it failed": {failed, input{digest: "b", packages: 1}, waiting, outOfDate},
		"one attempt left":       {hullv1.HullReleaseStatus{FailedInput: in.String(), Failures: 3}, in, &memo{}, outOfDate},
		"none left":              {hullv1.HullReleaseStatus{FailedInput: in.String(), Failures: 4}, in, &memo{}, exhausted},
		"none left, and the source is down": {
			hullv1.HullReleaseStatus{FailedInput: "o-b-0", Failures: 4}, input{own: "o", sourceFault: errPolling}, &memo{},
			exhausted,
		},
		"none left for another input": {hullv1.HullReleaseStatus{FailedInput: "b", Failures: 4}, in, &memo{}, outOfDate},
		"failed before the last boot": {failed, in, &memo{}, outOfDate},
	} {
		if got := stateOf(&hullv1.HullRelease{Status: c.status}, c.in, c.memo); got != c.want {
			t.Errorf("%s: got state %d, want %d", name, got, c.want)
		}
	}
}

func headWith(holder string, statuses ...release.Status) *release.Release {
	head := &release.Release{}
	if holder != "" {
		head.Lock = &release.Lock{Holder: holder}
	}
	for _, status := range statuses {
		head.Append(release.Revision{Number: head.NextNumber(), Status: status, By: "controller"}, 0)
	}
	return head
}

func TestRecordStateOf(t *testing.T) {
	status := hullv1.HullReleaseStatus{Phase: hullv1.Deployed, Revision: 1}
	undone := headWith("", release.Deployed, release.Failed)
	undone.Newest().Undone = true
	for name, c := range map[string]struct {
		head *release.Release
		want recordState
	}{
		"untouched":                {headWith("", release.Deployed), asReported},
		"a failure that is undone": {undone, asReported},
		"no record":                {nil, gone},
		"uninstalled":              {headWith("", release.Superseded, release.Uninstalled), gone},
		"a run under way":          {headWith("live", release.Deployed, release.Pending), busy},
		"a run that died":          {headWith("dead", release.Deployed, release.Pending), unfinished},
		"a lock left behind":       {headWith("dead", release.Deployed), staleLock},
		"upgraded by hand":         {headWith("", release.Superseded, release.Deployed), superseded},
	} {
		if got := recordStateOf(status, c.head, func(l release.Lock) bool { return l.Holder == "dead" }); got != c.want {
			t.Errorf("%s: got state %d, want %d", name, got, c.want)
		}
	}
}

func TestDeletionSparesAReleaseThatWasThereBefore(t *testing.T) {
	o := &hullv1.HullRelease{}
	byHand := release.Revision{Status: release.Deployed, By: "person"}
	for name, c := range map[string]struct {
		revisions []release.Revision
		want      bool
	}{
		"deployed by it":       {[]release.Revision{byHand, {Status: release.Deployed, By: "controller"}}, true},
		"only its own failure": {[]release.Revision{{Status: release.Failed, By: "controller"}}, true},
		"never taken over":     {[]release.Revision{byHand, {Status: release.Failed, By: "controller"}}, false},
	} {
		if got := deployedBy(o, "controller", c.revisions); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
