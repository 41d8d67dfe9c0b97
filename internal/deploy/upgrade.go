package deploy

import (
	"context"
	"fmt"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/source"
)

// Request asks for a release to be as a package renders.
type Request struct {
	inspect.Target
	Source source.Source
	Values inspect.Values
	// Checkout is a path on this machine, whose git commit the revision is to record. It may be empty.
	Checkout string
	Options
	// Install allows a release that does not exist yet, and Upgrade one that is deployed already.
	Install, Upgrade bool
	SkipRequires     bool
	// OnlyNewRender makes a revision only if the rendered objects differ: not for drift, and not for other values that render the same.
	OnlyNewRender bool
	// NewRevision makes one even if nothing has changed, as Helm does.
	NewRevision bool
	// WasUp says that this render has been seen ready, so that with OnlyNewRender it is not waited for again.
	WasUp bool
	// ToManifests lets plain manifests take the place of a package or a chart.
	ToManifests bool
	// Wrapped says that the deployed chart may be one that helmfile generated from these very manifests.
	Wrapped bool
	// WarnOfDeadValues renders both versions before the first write, if the version changes.
	WarnOfDeadValues bool
	// Regenerate selects the fields that get new random values.
	Regenerate drift.Selectors

	// requiredBy is the chain of releases that are waiting for this one, to find a cycle by.
	requiredBy []string
	// reportsUnserved is for a plan, which names an API version that is not served as a risk and a refusal, and does not stop at it.
	reportsUnserved bool
	// assumed are the required releases that a dry run treats as deployed. Their objects are in Ahead.
	assumed []Request
}

// ExistsError means that an install found its release deployed, and different.
type ExistsError struct {
	inspect.Target
}

func (e *ExistsError) Error() string {
	return fmt.Sprintf("release %s is already installed in namespace %s", e.Name, e.Namespace)
}

// Deploy installs or upgrades. It writes only what changed or drifted, and
// with nothing to do it makes no revision. A release that was never deployed
// is installed, whichever was asked for.
func (d *Deployer) Deploy(ctx context.Context, request Request) (*Result, error) {
	if d.Secrets == inspect.StandInSecrets && !request.isDryRun() {
		return nil, errStandIns
	}
	return performDespiteLoss(ctx, d, func(ctx context.Context, r *Run) (*Result, error) {
		h, err := openHistory(ctx, r, request.Target, request.Options)
		if err != nil {
			return nil, err
		}
		if h.Tool.Foreign && !request.Adopt {
			return nil, refuseForeign(ctx, r, h)
		}

		c, err := deployRequiredAndPropose(ctx, r, h, request)
		// Adopt only once the package has rendered, so that a mistyped command leaves the release with Helm.
		if err == nil && h.Tool.Foreign {
			err = adoptFirst(ctx, r, h, request.Options)
		}
		switch {
		case err != nil && request.Upgrade:
			return nil, recordRefusal(ctx, r, h, request.Options, err)
		case err != nil:
			return nil, err
		case c.KeepsRevision:
			return keepRevision(ctx, r, c)
		case h.isDeployed() && !request.Upgrade:
			return nil, &ExistsError{request.Target}
		}
		if request.WarnOfDeadValues {
			warnOfDeadValues(ctx, r, c, request)
		}
		return makeRevision(ctx, r, c)
	})
}
