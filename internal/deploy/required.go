package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/values"
)

// This file deals with the releases that a package lists under requires.

// deployRequiredAndPropose is [Propose] for a caller that needs the steps, and may write. If there are required releases,
// a real run deploys them and starts over. A dry run assumes them deployed, and lists them in the Change.
func deployRequiredAndPropose(ctx context.Context, r *Run, h *History, request Request) (Change, error) {
	c, err := Propose(ctx, r, h, request)
	if err != nil {
		return Change{}, err
	}
	if len(c.Required) == 0 {
		c.Required = request.assumed
		return c, nil
	}

	if !request.isDryRun() {
		if err := dryRunWithRequired(ctx, r, request); err != nil {
			return Change{}, err
		}
	}
	request.Ahead, err = deployRequired(ctx, r, request, c.Required)
	if err != nil {
		return Change{}, err
	}
	if !request.isDryRun() {
		return Change{}, inspect.ErrStartOver
	}
	request.assumed = slices.Concat(request.assumed, c.Required)
	return deployRequiredAndPropose(ctx, r, h, request)
}

// dryRunWithRequired tries the whole request, so that no required release is installed for one that cannot work.
func dryRunWithRequired(ctx context.Context, r *Run, request Request) error {
	request.DryRun, request.WarnOfDeadValues = ServerDryRun, false
	_, err := r.deployer.silent().Deploy(ctx, request)
	if _, notServed := errors.AsType[*kube.NotServedError](err); notServed {
		return nil // A required operator may register its kinds only once it runs.
	}
	return err
}

// deployRequired deploys the releases in order, or has dry runs of them. It returns the request's Ahead with what they create.
func deployRequired(ctx context.Context, r *Run, request Request, required []Request) ([]object.Object, error) {
	deployer, note := r.deployer, "Deploying the required release %s."
	if request.isDryRun() {
		deployer, note = r.deployer.silent(), "The required release %s would be deployed first."
	}
	ahead := request.Ahead
	for _, next := range required {
		r.Note(note, next.Name)
		next.Ahead = ahead
		result, err := deployer.Deploy(ctx, next)
		if err != nil {
			return nil, fmt.Errorf("the required release %s: %w", next.Name, err)
		}
		ahead = slices.Concat(ahead, result.Brings)
	}
	return ahead, nil
}

// silent returns a deployer that reports no progress and no warnings.
func (d *Deployer) silent() *Deployer {
	other := *d
	other.Observer = inspect.Silent{}
	return &other
}

// pendingRequired returns a request for each required release that is missing or needs new values. It only reads.
// It also returns the releases of which a render with stand-ins for its secrets cannot tell that.
func pendingRequired(ctx context.Context, r *Run, parent Request, rendered *source.Rendered) (
	pending []Request, uncompared []release.UncomparedField, err error,
) {
	for _, required := range rendered.Requires {
		if slices.ContainsFunc(parent.assumed, func(done Request) bool { return done.Name == required.Name }) {
			continue
		}
		request, err := requestFor(parent, required, rendered.SecretTexts())
		if err != nil {
			return nil, nil, err
		}
		head, err := findDeployed(ctx, r, request.Target)
		if err != nil {
			return nil, nil, err
		}

		if head != nil {
			if r.UsesStandIns() && mask.HoldsStandIn(required.Values) {
				ref := object.Ref{Kind: "release", Namespace: parent.Namespace, Name: required.Name}
				uncompared = append(uncompared, release.UncomparedField{Ref: ref, Unknown: true})
				continue
			}
			upgrade, err := needsNewValues(ctx, r, head, request, required.Values)
			if err != nil {
				return nil, nil, err
			}
			if !upgrade {
				continue
			}
		}
		if request.Source, err = load.Load(required.Location); err != nil {
			return nil, nil, err
		}
		pending = append(pending, request)
	}
	return pending, uncompared, nil
}

// requestFor returns the request that deploys a required release, with no source yet. Secrets are those of the parent.
func requestFor(parent Request, required source.Requirement, secrets []string) (Request, error) {
	request := Request{
		Target:  inspect.Target{Namespace: parent.Namespace, Name: required.Name},
		Options: parent.Options, Install: true, Upgrade: true, WarnOfDeadValues: parent.WarnOfDeadValues,
		requiredBy: append(slices.Clone(parent.requiredBy), parent.Name),
	}
	if slices.Contains(request.requiredBy, required.Name) {
		return Request{}, fmt.Errorf("releases require each other in a cycle: %s requires %s", parent.Name, required.Name)
	}
	request.Labels, request.Order, request.Handover = nil, nil, plan.Handover{}
	request.Description = requiredMark(parent.Name)

	var masker mask.Masker
	masker.LearnTexts(secrets...)
	request.Values.Overrides = []values.Override{{
		Flag: values.File, Arg: "requires." + required.Name, Content: string(required.Values.YAML()),
		Secrets: masker.FoundIn(required.Values),
	}}
	return request, nil
}

// requiredMark is the description of each revision that a parent makes of a release that it requires.
// Stored records name the parent nowhere else, so this text is a part of their format.
func requiredMark(parent string) string { return "required by " + parent }

// hasMark reports whether the deployed revision, and any attempt since, is the work of the parent with that [requiredMark].
func hasMark(head *release.Release, mark string) bool {
	return head.Deployed().Description == mark && head.Newest().Description == mark
}

// findDeployed returns nil for a release that does not exist, or was never deployed.
func findDeployed(ctx context.Context, r *Run, target inspect.Target) (*release.Release, error) {
	head, err := r.Find(ctx, target)
	if inspect.IsNotFound(err) {
		return nil, nil
	}
	if err != nil || head.Deployed() == nil {
		return nil, err
	}
	return head, nil
}

// needsNewValues reports whether a required release that is deployed has to be upgraded.
// One that somebody else changed last is theirs, and gets only a warning.
func needsNewValues(ctx context.Context, r *Run, head *release.Release, request Request, wanted *document.Node) (bool, error) {
	record, err := r.Load(ctx, head, *head.Deployed())
	if err != nil {
		return false, err
	}
	if hasMark(head, request.Description) {
		return !slices.EqualFunc(record.Content.Inputs.Overrides, request.Values.Overrides, values.Override.Same), nil
	}

	given := record.Content.Given
	if given.IsZero() {
		given = document.NewMap()
	}
	var differing []string
	for _, change := range diff.Compare(given, values.Merge(nil, wanted), diff.Options{}) {
		differing = append(differing, change.Path.Dotted())
	}
	if len(differing) > 0 {
		r.Warn("the required release %s stays as it is, since its last change was not this release's; its values differ at %s",
			request.Name, strings.Join(differing, ", "))
	}
	return false, nil
}
