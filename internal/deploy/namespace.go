package deploy

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
)

// checkNamespace reports whether the release's namespace is missing. It refuses the change if nothing would create it.
func checkNamespace(ctx context.Context, r *Run, c Change) (missing bool, err error) {
	if c.History.Stored() { // The record is in it.
		return false, nil
	}
	namespace, err := r.Client.Get(ctx, c.namespaceRef())
	if apierrors.IsForbidden(err) { // An account that has only a Role in the namespace cannot read the Namespace itself.
		return false, nil
	}
	if err != nil || namespace.Exists() {
		return false, err
	}

	switch {
	case c.willHaveNamespace():
	case c.Options.isDryRun():
		r.Advise(inspect.AbsentNamespace, "namespace %s does not exist yet", c.History.Namespace)
	default:
		return true, &inspect.NoNamespaceError{Namespace: c.History.Namespace}
	}
	return true, nil
}

// willHaveNamespace reports whether a flag, the package or an earlier release creates the release's namespace.
func (c Change) willHaveNamespace() bool {
	if c.Options.CreateNamespace || len(c.namespaceSteps(c.Steps)) > 0 {
		return true
	}
	return slices.Contains(object.Refs(c.Options.Ahead), c.namespaceRef())
}

// createNamespace is the one write that comes before the lock, since the lock is stored in the namespace.
func createNamespace(ctx context.Context, r *Run, c Change) error {
	if fromPackage := c.namespaceSteps(c.Steps); len(fromPackage) > 0 {
		_, err := r.applier(c, c.Steps).Write(ctx, fromPackage)
		return err
	}
	// Helm sets the label "name", and charts select by it: https://github.com/helm/helm/blob/v4.3.2/pkg/action/install.go#L439
	namespace := c.namespaceRef().Object().SetText(c.History.Namespace, "metadata", "labels", "name")
	_, err := r.Client.Create(ctx, namespace, kube.WriteOptions{Manager: object.Hull})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", c.History.Namespace, err)
	}
	return nil
}
