package deploy

import (
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// Change is what a run means to do to one release. It is passed by value: a function that learns more returns a new one.
type Change struct {
	Action  release.Action
	History *History
	Options Options
	Package release.Package
	// Content is what the release is to have.
	Content release.Content
	// Steps say what happens to each object.
	Steps plan.Plan
	// KeepsRevision says that the deployed revision already has this content, so that no new one is needed.
	KeepsRevision bool
	// Required are the releases that have to be installed or upgraded before this one.
	Required []Request

	// Refusals are the writes that the server has refused in [Check], and that nothing in the run can make acceptable.
	Refusals []*apply.Refusal
	// Skipped are the refused writes that a rollback goes on without.
	Skipped []*apply.Refusal
	// CreatesNamespace says that the release's namespace does not exist yet.
	CreatesNamespace bool

	// takeBundle makes a bundle of the package that was rendered, once. Where it is nil, the revision gets bundle as it is.
	takeBundle func() pendingBundle
	bundle     release.BundleRef
	// checkout is as in the Request. Where it is empty, the revision gets commit as it is.
	checkout string
	commit   release.Commit
	// user is who makes the change, as the cluster knows them.
	user string
	// before is what was running before the first write, for [Undo] to restore.
	before snapshot
	// oldHooks are the objects that the hooks of earlier revisions have left in the cluster.
	oldHooks []release.InventoryEntry
	// uncompared is what a render with stand-ins for its secrets cannot compare.
	uncompared release.Uncompared
	// fieldManager, unless it is empty, is the name to write under in place of the installer's own.
	fieldManager string
}

// installOrUpgrade returns an upgrade for a release that is deployed, and otherwise an install. It has no steps yet.
func installOrUpgrade(h *History, pkg release.Package, content release.Content, options Options) Change {
	c := Change{Action: release.Install, History: h, Options: options, Package: pkg, Content: content}
	if h.isDeployed() {
		c.Action = release.Upgrade
	}
	return c
}

// onDeployed returns a change that works with the deployed revision's package and content. It has no steps yet.
func onDeployed(action release.Action, h *History, options Options) Change {
	revision := h.deployed.Revision
	return Change{
		Action: action, History: h, Options: options, Package: revision.Package, Content: h.deployed.Content, bundle: revision.Bundle,
	}
}

func (c Change) namespaceRef() object.Ref { return kube.Namespaces.Ref("", c.History.Namespace) }

// namespaceSteps returns the step for the release's own namespace, if the package has that Namespace.
func (c Change) namespaceSteps(steps plan.Plan) plan.Plan {
	return steps.Where(func(s *plan.Step) bool { return s.Ref == c.namespaceRef() })
}
