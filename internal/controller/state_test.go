package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch/registry"
)

func TestStateOf(t *testing.T) {
	type status = hullv1.HullReleaseStatus
	with := func(s status) *hullv1.HullRelease { return &hullv1.HullRelease{Status: s} }
	in := input{specDigest: "o", digest: "a", packages: 1}
	edited := input{specDigest: "p", digest: "b", packages: 1}
	sourceFails := func(err error) input { return input{specDigest: "o", digest: "a", sourceErr: err} }
	fresh := with(status{})
	deployed := with(status{Phase: hullv1.Deployed, ObservedInput: "a"})
	failed := with(status{Phase: hullv1.Failed, ObservedInput: "a"})
	noneLeft := with(status{FailedInput: in.String(), Failures: 4})
	noRetries := with(status{FailedInput: in.String(), Failures: 1})
	noRetries.Spec.Retries = new(int32(0))
	paused := &hullv1.HullRelease{Spec: hullv1.HullReleaseSpec{Suspend: true}}
	deleted := paused.DeepCopy()
	deleted.DeletionTimestamp = new(metav1.Now())
	outage := fmt.Errorf("read: %w", &kube.UnreachableError{Err: errors.New("timeout")})
	refusal := &registry.RefusedError{Err: errors.New("not signed")}
	var waiting backOff
	waiting.fail(in.String(), time.Hour)

	for name, c := range map[string]struct {
		seen observation
		want state
	}{
		"deleted, though suspended": {observation{object: deleted}, deleting},
		"suspended":                 {observation{object: paused}, suspended},

		"the controller stops":           {observation{object: deployed, inputErr: context.Canceled, stopping: true}, inputUnknown},
		"no cluster for the values":      {observation{object: deployed, inputErr: outage}, inputUnknown},
		"no cluster for a source's keys": {observation{object: deployed, input: sourceFails(outage)}, inputUnknown},
		"values do not exist yet":        {observation{object: deployed, inputErr: &missingError{}}, valuesMissing},
		"values are no YAML":             {observation{object: deployed, inputErr: errors.New("line 1")}, inputInvalid},

		"new":                                 {observation{object: fresh, input: in}, outOfDate},
		"deployed":                            {observation{object: deployed, input: in, deployedPackages: 1}, upToDate},
		"deployed, and the source is down":    {observation{object: deployed, input: sourceFails(errPolling)}, upToDate},
		"deployed, and the source is refused": {observation{object: deployed, input: sourceFails(refusal)}, upToDate},
		"edited":                              {observation{object: deployed, input: edited, deployedPackages: 1}, outOfDate},
		"a package changed":                   {observation{object: deployed, input: in, deployedPackages: 2}, outOfDate},

		"just failed":                       {observation{object: failed, input: in, backingOff: waiting.remaining(in.String()) > 0}, backingOff},
		"edited since it failed":            {observation{object: failed, input: edited, backingOff: waiting.remaining(edited.String()) > 0}, outOfDate},
		"failed before the last boot":       {observation{object: failed, input: in}, outOfDate},
		"one attempt left":                  {observation{object: with(status{FailedInput: in.String(), Failures: 3}), input: in}, outOfDate},
		"none left":                         {observation{object: noneLeft, input: in, backingOff: true}, exhausted},
		"none left, and the source is down": {observation{object: noneLeft, input: sourceFails(errPolling)}, exhausted},
		"none left for another input":       {observation{object: noneLeft, input: edited}, outOfDate},
		"none left for an older version":    {observation{object: noneLeft, input: input{specDigest: "o", digest: "b", packages: 1}}, outOfDate},
		"no retries":                        {observation{object: noRetries, input: in}, exhausted},

		"the source is slow":           {observation{object: fresh, input: sourceFails(errPolling)}, sourceNotReady},
		"its login does not exist yet": {observation{object: fresh, input: sourceFails(&missingError{})}, sourceNotReady},
		"the source is refused":        {observation{object: fresh, input: sourceFails(refusal)}, sourceRefused},
	} {
		if got := stateOf(c.seen); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyCorrectionUndoesARunByHand(t *testing.T) {
	for state, want := range map[recordState]struct{ detecting, correcting bool }{
		asReported: {false, false},
		busy:       {false, false},
		gone:       {true, true},
		unfinished: {false, true},
		staleLock:  {false, true},
		superseded: {false, true},
	} {
		if state.callsForDeploy(false) != want.detecting || state.callsForDeploy(true) != want.correcting {
			t.Errorf("%s: want a deploy for %+v", state, want)
		}
	}
}

func TestCycleThrough(t *testing.T) {
	dependsOn := map[string][]string{"self": {"self"}, "a": {"leaf", "b"}, "b": {"a"}, "outside": {"a"}, "diamond": {"leaf", "leaf"}}
	for start, want := range map[string]string{"self": "self self", "a": "a b a", "outside": "", "diamond": "", "leaf": ""} {
		cycle := cycleThrough(start, func(name string) []string { return dependsOn[name] })
		if got := strings.Join(cycle, " "); got != want {
			t.Errorf("from %s: got %q, want %q", start, got, want)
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
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDeletionSparesAReleaseThatWasThereBefore(t *testing.T) {
	created := time.Date(2025, 1, 2, 0, 0, 0, 0, time.UTC)
	o := &hullv1.HullRelease{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)}}
	byHand := release.Revision{Status: release.Deployed, By: "person"}
	for name, c := range map[string]struct {
		revisions []release.Revision
		want      bool
	}{
		"deployed by it":            {[]release.Revision{byHand, {Status: release.Deployed, By: "controller", Time: created}}, true},
		"kept by an earlier object": {[]release.Revision{{Status: release.Deployed, By: "controller", Time: created.Add(-time.Hour)}}, false},
		"only its own failure":      {[]release.Revision{{Status: release.Failed, By: "controller"}}, true},
		"never taken over":          {[]release.Revision{byHand, {Status: release.Failed, By: "controller"}}, false},
	} {
		if got := deployedBy(o, "controller", c.revisions); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
