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
	Logs    bool
	// Timeout is for each test.
	Timeout time.Duration
}

// TestResult is how one test went. Its JSON is a public format.
type TestResult struct {
	Name    string  `json:"name"`
	Passed  bool    `json:"passed"`
	Reason  string  `json:"reason,omitempty"`
	Seconds float64 `json:"seconds"`
	Logs    []Log   `json:"logs,omitempty"`
}

// Log is the end of a container's output.
type Log struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Text      string `json:"text"`
}

// Test runs the tests of the deployed revision, one after another, and deletes
// their objects at the end. A test that fails is a result, and not an error.
func (d *Deployer) Test(ctx context.Context, request TestRequest) ([]TestResult, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) ([]TestResult, error) {
		// Tests take no lock: they change neither the record nor the release's objects.
		h, err := r.open(ctx, request.Target, Options{DryRun: ClientDryRun})
		switch {
		case err != nil:
			return nil, err
		case len(h.Revisions) == 0:
			return nil, &inspect.NotFoundError{Target: request.Target}
		case !h.isDeployed():
			return nil, inspect.NotDeployed(h.Release)
		}
		if takeover, _ := r.Takeover(ctx, h.deployed); takeover != nil { // Whoever runs tests need not be able to read the objects.
			r.Warn("these tests may be too old: %v", &inspect.OutdatedError{Owner: h.Owner, Takeover: takeover})
		}
		c := r.begin(release.Test, h, h.Deployed().Package, Options{Timeout: request.Timeout}).rollOut(h.deployed.Content)
		return c.test(ctx, request)
	})
}

func (c *rollout) test(ctx context.Context, request TestRequest) ([]TestResult, error) {
	results, created := c.runTests(ctx, request)
	cleaning, cancel := afterward(ctx)
	defer cancel()
	_, err := c.applier(c.Client).Delete(cleaning, created)
	return results, errors.Join(context.Cause(ctx), err)
}

// passTests runs them all, and has an error for each that fails.
func (c *rollout) passTests(ctx context.Context) error {
	results, err := c.test(ctx, TestRequest{Selects: func(string) bool { return true }})
	for _, result := range results {
		if !result.Passed {
			err = errors.Join(err, fmt.Errorf("the test %s failed: %s", result.Name, result.Reason))
		}
	}
	return err
}

func (c *rollout) runTests(ctx context.Context, request TestRequest) (results []TestResult, created plan.Plan) {
	results = []TestResult{}
	for _, test := range c.content.Tests {
		// A chart makes a test of each object, so one that runs nothing is there for the others.
		runs := slices.ContainsFunc(test.Objects, object.Object.RunsToEnd)
		if runs && !request.Selects(test.Name) || ctx.Err() != nil {
			continue
		}
		start := time.Now()
		if runs {
			c.Note("Running the test %s.", test.Name)
		}
		s := c.hookSituation(test.Objects)
		s.Test = true
		s.Others = (&release.Content{Hooks: c.content.Hooks}).HookObjects()
		steps, err := c.runHook(ctx, c.Client, test, s)
		created = append(created, steps...)
		result := TestResult{Name: test.Name, Passed: err == nil, Seconds: time.Since(start).Round(time.Millisecond).Seconds()}
		if err != nil {
			result.Reason = c.Masker.Text(err.Error())
		}
		if request.Logs {
			result.Logs = c.logsOf(ctx, test)
		}
		if runs || err != nil {
			results = append(results, result)
		}
	}
	return results, created
}

func (c *rollout) logsOf(ctx context.Context, test release.Hook) []Log {
	var pods []object.Object
	for _, o := range test.Objects {
		if object.Pod.Is(o) {
			pods = append(pods, o)
		} else if object.Job.Is(o) {
			own, err := c.Client.List(ctx, kube.Pods, kube.Query{Namespace: o.Namespace(), Labels: "job-name=" + o.Name()})
			if pods = append(pods, own...); err != nil {
				c.Warn("list the pods of %s: %v", o.Ref(), err)
			}
		}
	}
	var logs []Log
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Get("spec", "initContainers").Elements(), pod.Get("spec", "containers").Elements()) {
			text, err := c.Client.Logs(ctx, pod.Ref(), container.GetText("name"))
			if err != nil {
				c.Warn("read the log of %s: %v", pod.Ref(), err)
				continue
			}
			logs = append(logs, Log{pod.Name(), container.GetText("name"), c.Masker.Text(text)})
		}
	}
	return logs
}
