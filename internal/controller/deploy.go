package controller

import (
	"cmp"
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
			return p.withPackage(ctx, in, func(src source.Source) (err error) {
				result, err = p.deployFrom(ctx, src, in)
				return err
			})
		})
	}
	switch {
	case interrupted(ctx, err):
		return 0, err
	case is[*deploy.FailedError](err):
		return p.backOff(in.String(), err), p.reportFailedChange(ctx, in, err)
	case err != nil:
		return p.retryLater(ctx, in.String(), err)
	}
	p.memo.packages = in.packages
	p.memo.backOff = backOff{}
	p.memo.warned = ""
	return 0, p.reportDeployed(ctx, in, result)
}

// retryLater reports a failed attempt, and returns how long until the next.
func (p *pass) retryLater(ctx context.Context, attempt string, cause error) (time.Duration, error) {
	return p.backOff(attempt, cause), p.reportFailed(ctx, cause)
}

func (p *pass) backOff(attempt string, cause error) time.Duration {
	delay := p.memo.backOff.fail(attempt, p.Interval)
	p.debug("%s; next attempt in %s", oneLine(cause), delay)
	return delay
}

func (p *pass) deployFrom(ctx context.Context, src source.Source, in input) (*deploy.Result, error) {
	options, err := p.options()
	if err := cmp.Or(err, p.claim(ctx)); err != nil {
		return nil, err
	}
	// From here on there may be something to uninstall.
	if err := p.changeFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
		return nil, err
	}
	result, err := p.deployer.Deploy(ctx, p.request(src, in, options))
	if is[*deploy.FailedError](err) && ctx.Err() == nil {
		err = errors.Join(err, p.settle(ctx, options))
	}
	return result, err
}

func (p *pass) request(src source.Source, in input, options deploy.Options) deploy.Request {
	return deploy.Request{
		Target: p.target(), Source: src, Options: options, Install: true, Upgrade: true, OnlyNewRender: true,
		WasUp: p.object.Status.Phase == hullv1.Deployed && p.object.Status.ObservedInput == in.digest,
		Values: inspect.Values{
			Overrides: in.overrides, Reset: true, Profile: &p.object.Spec.Profile, Environment: new(""),
			Patches: new(patchesOf(p.object.Spec)), PostRenderer: new(""),
		},
	}
}

func patchesOf(spec hullv1.HullReleaseSpec) (patches []release.Patch) {
	for i, patch := range spec.Patches {
		entry, _ := document.FromNative(patch) // It has only texts.
		patches = append(patches, release.Patch{File: fmt.Sprintf("spec.patches[%d]", i), Content: string(entry.YAML())})
	}
	return patches
}

// settle rolls back what an outdated spec had begun. An undo goes back only as far as that, and nobody else is there to do the rest.
func (p *pass) settle(ctx context.Context, options deploy.Options) error {
	head, err := p.deployer.History(ctx, p.target())
	if err != nil || !head.Unsettled() || head.Deployed() == nil || head.Deployed().By != p.deployer.Actor {
		return nil //nolint:nilerr // The failure that is being reported says more.
	}
	options.NoAtomic = true
	_, err = p.deployer.Rollback(ctx, p.target(), head.Deployed().Number, options)
	return err
}

// options returns usable ones even with an error, so that a bad spec can still be deleted.
func (p *pass) options() (deploy.Options, error) {
	options := deploy.Options{Wait: true, Timeout: 5 * time.Minute, LockTimeout: store.DefaultLockTimeout, HistoryMax: history}
	options.Adopt, options.Test = p.object.Spec.Adopt, p.object.Spec.Test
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
