package deploy

import (
	"context"
	"errors"
	"slices"
	"time"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/release"
)

// TestRequest asks for a release's tests to be run.
type TestRequest struct {
	Target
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
		h, err := r.openToChange(ctx, request.Target, Options{DryRun: ClientDryRun})
		switch {
		case err != nil:
			return nil, err
		case len(h.Revisions) == 0:
			return nil, &NotFoundError{request.Target}
		case !h.isDeployed():
			return nil, notDeployed(h.Release)
		}
		c := &change{run: r, history: h, options: Options{Timeout: request.Timeout}, content: h.deployed.Content}
		results, created := c.runTests(ctx, request)
		cleaning, cancel := afterward(ctx)
		defer cancel()
		return results, errors.Join(context.Cause(ctx), c.applier(r.client).Delete(cleaning, created, false))
	})
}

func (c *change) runTests(ctx context.Context, request TestRequest) (results []TestResult, created plan.Plan) {
	results = []TestResult{}
	for _, test := range c.content.Tests {
		// A chart makes a test of each object, so one that runs nothing is there for the others.
		runs := slices.ContainsFunc(test.Objects, func(o object.Object) bool { return object.Pod.Is(o) || object.Job.Is(o) })
		if runs && !request.Selects(test.Name) || ctx.Err() != nil {
			continue
		}
		start := time.Now()
		if runs {
			c.note("Running the test %s.", test.Name)
		}
		steps, err := c.runHook(ctx, c.client, test)
		created = append(created, steps...)
		result := TestResult{Name: test.Name, Passed: err == nil, Seconds: time.Since(start).Round(time.Millisecond).Seconds()}
		if err != nil {
			result.Reason = c.redactor.String(err.Error())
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

func (c *change) logsOf(ctx context.Context, test release.Hook) []Log {
	var pods []object.Object
	for _, o := range test.Objects {
		if object.Pod.Is(o) {
			pods = append(pods, o)
		} else if object.Job.Is(o) {
			own, err := c.client.List(ctx, kube.Pods, kube.Query{Namespace: o.Namespace(), Labels: "job-name=" + o.Name()})
			if pods = append(pods, own...); err != nil {
				c.warn("list the pods of %s: %v", o.Ref(), err)
			}
		}
	}
	var logs []Log
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Get("spec", "initContainers").Elements(), pod.Get("spec", "containers").Elements()) {
			text, err := c.client.Logs(ctx, pod.Ref(), container.GetText("name"))
			if err != nil {
				c.warn("read the log of %s: %v", pod.Ref(), err)
				continue
			}
			logs = append(logs, Log{pod.Name(), container.GetText("name"), c.redactor.Known(text)})
		}
	}
	return logs
}
