package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/source"
)

const (
	// historyMax is how many revisions of each release are kept.
	historyMax     = 10
	defaultTimeout = 5 * time.Minute
)

// deploy installs or upgrades the release once its dependencies are deployed, and reports the result.
// If the render is the one on record, it makes no new revision.
func (p *pass) deploy(ctx context.Context, in input) (time.Duration, error) {
	pending, err := p.pendingDependency(ctx)
	if err != nil {
		return p.deployFailed(ctx, in, err)
	}
	if pending != "" {
		return 0, p.reportWaiting(ctx, "DependencyNotReady", fmt.Sprintf("waiting for HullRelease %s to be deployed", pending))
	}

	var result *deploy.Result
	err = p.work(ctx, func(ctx context.Context) error {
		return p.withPackage(ctx, in, func(src source.Source) (err error) {
			result, err = p.deployFrom(ctx, src, in)
			return err
		})
	})
	if err == nil && p.isUnhealthy() {
		err = stillUnhealthy(result)
	}
	if _, unhealthy := errors.AsType[*deploy.UnhealthyError](err); unhealthy && result != nil {
		delay := p.backOff(in.String(), err)
		return delay, p.reportUnhealthy(ctx, in, result, err)
	}
	if err != nil {
		return p.deployFailed(ctx, in, err)
	}
	p.memo.packages = in.packages
	p.memo.backOff = backOff{}
	p.memo.warned = ""
	return 0, p.reportDeployed(ctx, in, result)
}

// deployFailed reports a failed deploy. Only one that had begun to write uses up an attempt. The others harm nothing, so they never end.
func (p *pass) deployFailed(ctx context.Context, in input, cause error) (time.Duration, error) {
	if interrupted(ctx, cause) {
		return 0, cause
	}
	delay := p.backOff(in.String(), cause)
	if failedAfterWriting(cause) {
		return delay, p.reportFailedChange(ctx, in, cause)
	}
	return delay, p.reportFailed(ctx, cause)
}

func failedAfterWriting(err error) bool {
	_, failed := errors.AsType[*deploy.FailedError](err)
	return failed
}

// backOff notes a failed attempt, and returns the delay before the next.
func (p *pass) backOff(attempt string, cause error) time.Duration {
	delay := p.memo.backOff.fail(attempt, p.Interval)
	p.debug("%s; next attempt in %s", oneLine(cause), delay)
	return delay
}

func (p *pass) deployFrom(ctx context.Context, src source.Source, in input) (*deploy.Result, error) {
	// An object owns its release even while its spec is invalid.
	ownerErr := p.ownRelease(ctx)
	options, err := p.options()
	if err != nil {
		return nil, err
	}
	if ownerErr != nil {
		return nil, ownerErr
	}
	if p.deployer.Health, err = healthRulesOf(p.object.Spec); err != nil {
		return nil, err
	}
	// The finalizer comes before the first write, so that a crash leaves no release that a deletion would miss.
	if err := p.changeFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
		return nil, err
	}
	result, err := p.deployer.Deploy(ctx, p.request(src, in, options))
	if failedAfterWriting(err) && ctx.Err() == nil {
		err = errors.Join(err, p.rollBackUnfinished(ctx, options))
	}
	return result, err
}

// request sets every field of the values, even to nothing. The spec is the whole truth, so no value may come from the record.
func (p *pass) request(src source.Source, in input, options deploy.Options) deploy.Request {
	return deploy.Request{
		Target: p.target(), Source: src, Options: options, Install: true, Upgrade: true, OnlyNewRender: true,
		WasUp: isDeployedFrom(p.object.Status, in),
		Values: inspect.Values{
			Overrides: in.overrides, Reset: true, Profile: &p.object.Spec.Profile, Environment: new(""),
			Patches: new(patchesOf(p.object.Spec)), PostRenderer: new(""),
		},
	}
}

func patchesOf(spec hullv1.HullReleaseSpec) (patches []release.Patch) {
	for i, patch := range spec.Patches {
		entry, _ := document.FromNative(patch) // A patch has only strings, which always convert.
		patches = append(patches, release.Patch{File: fmt.Sprintf("spec.patches[%d]", i), Content: string(entry.YAML())})
	}
	return patches
}

// rollBackUnfinished returns to the controller's last deployed revision after a failed upgrade. The undo of that upgrade
// goes back only to where it began, and that may be the middle of an earlier one which a newer spec interrupted.
func (p *pass) rollBackUnfinished(ctx context.Context, options deploy.Options) error {
	head, err := p.deployer.History(ctx, p.target())
	if err != nil || !head.Unfinished() {
		return nil //nolint:nilerr // The failure that is being reported says more.
	}
	deployed := head.Deployed()
	if deployed == nil || deployed.By != p.deployer.Actor {
		return nil
	}
	options.NoAtomic = true
	_, err = p.deployer.Rollback(ctx, p.target(), deployed.Number, options)
	return err
}

// options turns the spec into those of a workflow. They are usable even with an error, so that a bad spec can still be deleted.
func (p *pass) options() (deploy.Options, error) {
	spec := p.object.Spec
	options := deploy.Options{
		Wait: true, Timeout: defaultTimeout, LockTimeout: store.DefaultLockTimeout, HistoryMax: historyMax,
		Adopt: spec.Adopt, Test: spec.Test, NoLogs: p.NoLogs,
	}
	if spec.Timeout != "" {
		timeout, err := time.ParseDuration(spec.Timeout)
		if err != nil || timeout <= 0 {
			return options, fmt.Errorf("spec.timeout: %q is not a duration above zero", spec.Timeout)
		}
		options.Timeout = timeout
	}
	ignore, err := drift.ParseSelectors(spec.Drift.Ignore...)
	options.Drift.Ignore = ignore
	if err != nil {
		return options, fmt.Errorf("spec.drift.ignore: %w", err)
	}
	return options, nil
}
