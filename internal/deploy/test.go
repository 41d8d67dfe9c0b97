package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// TestRequest asks for a release's tests to be run.
type TestRequest struct {
	inspect.Target
	// Selects picks tests by name.
	Selects func(name string) bool
	// Logs asks for the logs of all containers, and NoLogs for none. By default, a test that fails has an excerpt.
	Logs, NoLogs bool
	// Timeout is for each test.
	Timeout time.Duration
}

// TestResult is how one test went. Its JSON is a public format.
type TestResult struct {
	Name    string        `json:"name"`
	Passed  bool          `json:"passed"`
	Reason  string        `json:"reason,omitempty"`
	Seconds float64       `json:"seconds"`
	Logs    []release.Log `json:"logs,omitempty"`
}

// Test runs the tests of the deployed revision, one after another, and deletes
// their objects at the end. A test that fails is a result, and not an error.
func (d *Deployer) Test(ctx context.Context, request TestRequest) ([]TestResult, error) {
	return perform(ctx, d, func(ctx context.Context, r *Run) ([]TestResult, error) {
		// Tests change neither the record nor the release's objects. So like a dry run, they do not wait for the lock.
		h, err := openHistory(ctx, r, request.Target, Options{DryRun: ClientDryRun})
		switch {
		case err != nil:
			return nil, err
		case len(h.Revisions) == 0:
			return nil, &inspect.NotFoundError{Target: request.Target}
		case !h.isDeployed():
			return nil, inspect.NotDeployed(h.Release)
		}
		// The error is dropped, since whoever runs tests need not be able to read the objects.
		takeover, _ := r.Takeover(ctx, h.deployed)
		if takeover != nil {
			r.Warn("these tests may be too old: %v", &inspect.OutdatedError{Owner: h.Owner, Takeover: takeover})
		}
		c := onDeployed(release.Test, h, Options{Timeout: request.Timeout, NoLogs: request.NoLogs})
		return runTests(ctx, r, c, newJournal(c), request)
	})
}

// requireTests runs all tests as a part of a change, and has an error for each that fails.
func requireTests(ctx context.Context, r *Run, c Change, j *Journal) error {
	results, err := runTests(ctx, r, c, j, TestRequest{Selects: func(string) bool { return true }})
	for _, result := range results {
		if !result.Passed {
			err = withLogs(errors.Join(err, fmt.Errorf("the test %s failed: %s", result.Name, result.Reason)), result.Logs)
		}
	}
	return err
}

func runTests(ctx context.Context, r *Run, c Change, j *Journal, request TestRequest) ([]TestResult, error) {
	results := []TestResult{}
	var cleanup plan.Plan
	for _, test := range c.Content.Tests {
		if ctx.Err() != nil {
			break
		}
		// In a chart each object is a test of its own. One with no Job or Pod, such as a ConfigMap, is a fixture for the others.
		isFixture := !slices.ContainsFunc(test.Objects, object.Object.RunsToEnd)
		if !isFixture {
			if !request.Selects(test.Name) {
				continue
			}
			r.Note("Running the test %s.", test.Name)
		}
		result, deletions := runTest(ctx, r, c, j, test)
		cleanup = append(cleanup, deletions...)
		if request.Logs {
			result.Logs = allLogs(ctx, r, test)
		}
		if !isFixture || !result.Passed {
			results = append(results, result)
		}
	}

	// Clean up even after Ctrl-C. If a change has lost its lock, the client refuses: the objects may be the other run's by now.
	cleaning, cancel := uninterruptible(ctx)
	defer cancel()
	_, err := r.applier(c, j.Steps).Delete(cleaning, cleanup)
	return results, errors.Join(context.Cause(ctx), err)
}

// runTest also returns the steps that delete the test's objects.
func runTest(ctx context.Context, r *Run, c Change, j *Journal, test release.Hook) (TestResult, plan.Plan) {
	start := time.Now()
	s := c.hookSituation(test.Objects)
	s.Test = true
	s.Others = release.ObjectsOf(c.Content.Hooks)
	deletions, err := runHook(ctx, r, c, j, test, s)
	result := TestResult{Name: test.Name, Passed: err == nil, Seconds: time.Since(start).Round(time.Millisecond).Seconds()}
	if err != nil {
		result.Reason = r.Masker.Text(err.Error())
		result.Logs = LogsOf(err)
	}
	return result, deletions
}

// allLogs reads the log of each container of a test. It says why of one that it cannot show.
func allLogs(ctx context.Context, r *Run, test release.Hook) []release.Log {
	const lines = 1000
	var logs []release.Log
	for _, pod := range podsOf(ctx, r, test) {
		for _, container := range pod.Containers() {
			log, err := r.logReader().Read(ctx, pod, kube.LogQuery{Container: container.GetText("name"), Lines: lines})
			if err != nil {
				explainNoLog(ctx, r, pod, err)
				continue
			}
			logs = append(logs, log)
		}
	}
	return logs
}

// podsOf returns a test's pods as they run, since admission may have given them more Secrets than their manifests have.
func podsOf(ctx context.Context, r *Run, test release.Hook) []object.Object {
	var pods []object.Object
	for _, o := range test.Objects {
		if !o.RunsToEnd() {
			continue
		}
		query := kube.Query{Namespace: o.Namespace(), Fields: "metadata.name=" + o.Name()}
		if object.Job.Is(o) {
			query = kube.Query{Namespace: o.Namespace(), Labels: "job-name=" + o.Name()}
		}
		found, err := r.Client.List(ctx, kube.Pods, query)
		if err != nil {
			r.Warn("list the pods of %s: %v", o.Ref(), err)
		}
		pods = append(pods, found...)
	}
	return pods
}
