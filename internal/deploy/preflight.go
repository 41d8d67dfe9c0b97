package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/plan"
)

// NoNamespaceError means that a release's namespace does not exist.
type NoNamespaceError struct {
	Namespace string
}

func (e *NoNamespaceError) Error() string {
	return fmt.Sprintf("namespace %s does not exist", e.Namespace)
}

// preflight finds out whatever can be known to fail, before the first write.
func (c *change) preflight(ctx context.Context) ([]*apply.Refusal, error) {
	if err := c.checkNamespace(ctx); err != nil {
		return nil, err
	}
	hooks, err := c.hookSteps(ctx, c.hookObjects(c.phases()...))
	if err != nil || c.options.DryRun == ClientDryRun {
		return nil, err
	}

	var coming []object.Ref
	for _, step := range slices.Concat(c.steps, hooks).Only(plan.Create) {
		coming = append(coming, step.Ref)
	}
	if c.newNamespace {
		coming = append(coming, c.namespaceRef())
	}
	var refusals, hookRefusals []*apply.Refusal
	applier, checkable := c.applier(c.client), c.checkable(hooks)
	err = parallel.All(
		func() (err error) {
			refusals, err = applier.Check(ctx, c.steps, coming, c.options.ForceReplace)
			return err
		},
		func() (err error) {
			hookRefusals, err = applier.Check(ctx, checkable, coming, true)
			return err
		})
	if err == nil { // A missing permission is the better explanation of a refusal.
		err = apply.CheckPermissions(ctx, c.client, c.needs(slices.Concat(c.steps, hooks)))
	}
	if err != nil {
		return nil, err
	}
	return slices.Concat(refusals, hookRefusals), nil
}

// checkable leaves out the hooks' objects whose kind the change itself defines.
func (c *change) checkable(hooks plan.Plan) plan.Plan {
	return hooks.Where(func(hook *plan.Step) bool {
		return !slices.ContainsFunc(c.steps, func(s *plan.Step) bool {
			return s.Writes() && object.CRD.Is(s.Package) && object.Defines(s.Package) == hook.Ref.ID().GroupKind
		})
	})
}

func namespaceRef(name string) object.Ref {
	return object.Ref{APIVersion: kube.Namespaces.APIVersion, Kind: kube.Namespaces.Kind, Name: name}
}

func (c *change) namespaceRef() object.Ref { return namespaceRef(c.history.Namespace) }

// ownNamespace returns the step for the release's namespace, if the package holds it.
func (c *change) ownNamespace() plan.Plan {
	return c.steps.Where(func(s *plan.Step) bool { return s.Ref == c.namespaceRef() })
}

func (c *change) checkNamespace(ctx context.Context) error {
	if c.history.Stored() {
		return nil
	}
	namespace, err := c.client.Get(ctx, c.namespaceRef())
	if apierrors.IsForbidden(err) { // An account with a Role in the namespace cannot see it.
		return nil
	}
	if c.newNamespace = !namespace.Exists(); err != nil || !c.newNamespace || c.options.CreateNamespace || len(c.ownNamespace()) > 0 {
		return err
	}
	if c.options.DryRun == "" {
		return &NoNamespaceError{c.history.Namespace}
	}
	c.warn("namespace %s does not exist yet; --create-namespace creates it", c.history.Namespace)
	return nil
}

// createNamespace comes before the lock, which lives in the namespace.
func (c *change) createNamespace(ctx context.Context) error {
	if own := c.ownNamespace(); len(own) > 0 {
		_, err := c.applier(c.client).Write(ctx, own)
		return err
	}
	_, err := c.client.Create(ctx, c.namespaceRef().Object(), kube.WriteOptions{Manager: object.Hull})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", c.history.Namespace, err)
	}
	return nil
}

// needs lists the permissions for the steps and for the record.
func (c *change) needs(steps plan.Plan) []apply.Need {
	var needs []apply.Need
	need := func(ref object.Ref, verbs ...string) {
		for _, verb := range verbs {
			needs = append(needs, apply.Need{Verb: verb, Ref: ref})
		}
	}
	verbs := map[plan.Action][]string{
		plan.Create: {"create", "patch"}, plan.Update: {"patch"}, plan.Replace: {"create", "patch", "delete"}, plan.Delete: {"delete"},
	}
	for _, step := range steps.Where(func(s *plan.Step) bool { return !s.Vetted || s.Action == plan.Replace }) {
		need(cmp.Or(step.Package, step.Running).Ref(), verbs[step.Action]...)
	}
	if c.history.Tool == object.Hull {
		need(object.Ref{APIVersion: kube.Secrets.APIVersion, Kind: kube.Secrets.Kind, Namespace: c.history.Namespace}, "create", "update", "delete", "list")
	}
	return needs
}
