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
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/values"
)

// settleRequired deploys each required release that is absent or outdated, and then has the pass start over.
// First a dry run of them all and of this release must come through. A dry run only notes what they would bring.
func (c *change) settleRequired(ctx context.Context, request Request, requirements []source.Requirement) error {
	var pending []Request
	for _, required := range requirements {
		next, needed, err := c.requestFor(ctx, request, required)
		if err != nil {
			return err
		}
		if needed {
			pending = append(pending, next)
		}
	}
	if len(pending) == 0 {
		return nil
	}
	quiet := *c.deployer
	quiet.Observer = inspect.Silent{}
	if request.DryRun == "" {
		rehearsal := request
		rehearsal.DryRun = ServerDryRun
		// A required operator may register its kinds only once it runs.
		if _, err := quiet.Deploy(ctx, rehearsal); err != nil && !isNotServed(err) {
			return err
		}
	}
	for _, next := range pending {
		deployer, doing := c.deployer, "Deploying the required release %s."
		if request.DryRun != "" {
			deployer, doing = &quiet, "The required release %s would be deployed first."
		}
		c.Note(doing, next.Name)
		next.Ahead = c.options.Ahead
		result, err := deployer.Deploy(ctx, next)
		if err != nil {
			return fmt.Errorf("the required release %s: %w", next.Name, err)
		}
		c.pendingRequired = append(c.pendingRequired, next.Name)
		c.options.Ahead = slices.Concat(c.options.Ahead, result.Brings)
	}
	if request.DryRun == "" {
		return inspect.ErrStartOver
	}
	c.Client.Expect(c.options.Ahead)
	return nil
}

func isNotServed(err error) bool {
	_, notServed := errors.AsType[*kube.NotServedError](err)
	return notServed
}

// requestFor reports whether a required release has to be deployed. One that is there
// gets new values only if this release made its newest revision.
func (c *change) requestFor(ctx context.Context, request Request, required source.Requirement) (_ Request, needed bool, err error) {
	next := Request{
		Target:  inspect.Target{Namespace: request.Namespace, Name: required.Name},
		Options: request.Options, Install: true, Upgrade: true, requiredBy: append(slices.Clone(request.requiredBy), request.Name),
	}
	if slices.Contains(next.requiredBy, required.Name) {
		return next, false, fmt.Errorf("releases require each other in a cycle: %s requires %s", request.Name, required.Name)
	}
	next.Labels, next.Order, next.Description = nil, nil, "required by "+request.Name
	var secrets mask.Masker
	secrets.LearnTexts(c.content.SecretTexts()...)
	next.Values.Overrides = []values.Override{{
		Flag: values.File, Arg: "requires." + required.Name, Content: string(required.Values.YAML()),
		Secrets: secrets.FoundIn(required.Values),
	}}

	head, err := c.Find(ctx, next.Target)
	if _, notFound := errors.AsType[*inspect.NotFoundError](err); err != nil && !notFound {
		return next, false, err
	}
	isDeployed := head != nil && head.Deployed() != nil
	if isDeployed && c.UsesStandIns() && mask.HoldsStandIn(required.Values) {
		ref := object.Ref{Kind: "release", Namespace: request.Namespace, Name: required.Name}
		c.uncompared.Fields = append(c.uncompared.Fields, release.UncomparedField{Ref: ref, Unknown: true})
		return next, false, nil
	}
	if isDeployed {
		record, err := c.Load(ctx, head, *head.Deployed())
		if err != nil {
			return next, false, err
		}
		var differing []string
		for _, change := range diff.Compare(orEmpty(record.Content.Given), values.Merge(nil, required.Values), diff.Options{}) {
			differing = append(differing, change.Path.Dotted())
		}
		ours := record.Revision.Description == next.Description && head.Newest().Description == next.Description
		if !ours && len(differing) > 0 {
			c.Warn("the required release %s stays as it is, since its last change was not this release's; its values differ at %s",
				required.Name, strings.Join(differing, ", "))
		}
		if !ours || slices.EqualFunc(record.Content.Inputs.Overrides, next.Values.Overrides, values.Override.Same) {
			return next, false, nil
		}
	}
	next.Source, err = load.Load(required.Location)
	return next, true, err
}

func orEmpty(values *document.Node) *document.Node {
	if values.IsZero() {
		return document.NewMap()
	}
	return values
}
