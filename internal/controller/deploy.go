package controller

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

const history = 10

// deploy installs or upgrades, unless the render is the one on record.
func (p *pass) deploy(ctx context.Context, in input) (time.Duration, error) {
	pending, err := p.pendingDependency(ctx)
	if err == nil && pending != "" {
		return 0, p.reportWaiting(ctx, "DependencyNotReady", fmt.Sprintf("waiting for HullRelease %s to be deployed", pending))
	}
	var result *deploy.Result
	if err == nil {
		err = p.work(ctx, func(ctx context.Context) error {
			return p.withPackage(func(src source.Source) (err error) {
				result, err = p.deployFrom(ctx, src, in)
				return err
			})
		})
	}
	switch {
	case interrupted(ctx, err):
		return 0, err
	case err != nil:
		return p.retryLater(ctx, in.String(), err)
	}
	p.memo.packages, p.memo.backOff, p.memo.warned = in.packages, backOff{}, ""
	return 0, p.reportDeployed(ctx, in, result)
}

// retryLater reports a failed attempt, and returns how long until the next.
func (p *pass) retryLater(ctx context.Context, attempt string, cause error) (time.Duration, error) {
	delay := p.memo.backOff.fail(attempt, p.Interval)
	p.debug("%s; next attempt in %s", oneLine(cause), delay)
	return delay, p.reportFailed(ctx, cause)
}

func (p *pass) deployFrom(ctx context.Context, src source.Source, in input) (*deploy.Result, error) {
	options, err := p.options()
	if err := cmp.Or(err, p.claim(ctx)); err != nil {
		return nil, err
	}
	// From here on there may be something to uninstall.
	if err := p.setFinalizer(ctx, true); err != nil {
		return nil, err
	}
	return p.deployer.Deploy(ctx, deploy.Request{
		Target: p.target(), Source: src, Options: options, Install: true, Upgrade: true, OnlyNewRender: true,
		Values: deploy.Values{Overrides: in.overrides, Reset: true, Profile: &p.object.Spec.Profile, Environment: new("")},
	})
}

// options returns usable ones even with an error, so that a bad spec can still be deleted.
func (p *pass) options() (deploy.Options, error) {
	options := deploy.Options{Wait: true, Timeout: 5 * time.Minute, LockTimeout: release.DefaultLockTimeout, HistoryMax: history}
	if text := p.object.Spec.Timeout; text != "" {
		timeout, err := time.ParseDuration(text)
		if err != nil || timeout <= 0 {
			return options, fmt.Errorf("spec.timeout: %q is not a duration above zero", text)
		}
		options.Timeout = timeout
	}
	var err error
	if options.Drift.Ignore, err = drift.ParseSelectors(p.object.Spec.Drift.Ignore...); err != nil {
		return options, fmt.Errorf("spec.drift.ignore: %w", err)
	}
	return options, nil
}
