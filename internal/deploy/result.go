package deploy

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
)

// Result is what a workflow did or, in a dry run, would do. Its JSON is a public format.
type Result struct {
	Name      string         `json:"name"`
	Namespace string         `json:"namespace"`
	Action    release.Action `json:"action"`
	// Revision is the one that was made or, if none was, the deployed one.
	Revision int             `json:"revision"`
	Package  release.Package `json:"package"`
	// Changed is false if there was nothing to do.
	Changed bool `json:"changed"`
	DryRun  bool `json:"dryRun"`
	// Objects leaves out those that were as they should be.
	Objects []ObjectResult `json:"objects"`
	Notes   string         `json:"notes,omitempty"`
	// NotesMasked says that a secret was taken out of them.
	NotesMasked bool `json:"-"`
	// Brings are the new objects and the changed CRDs, for the Ahead of a later dry run.
	Brings []object.Object `json:"-"`
	// Partial says that a rollback has left objects that cannot go back.
	Partial bool `json:"partial,omitempty"`
	// Previous is the revision before the deployed one, for a rollback that stayed where it was.
	Previous int `json:"previous,omitempty"`
	// FurtherBack is the command that goes there.
	FurtherBack string `json:"-"`
	// OutdatedBy is what an uninstall has left to Argo CD or Flux.
	OutdatedBy *drift.Takeover `json:"outdatedBy,omitempty"`
	// Target is for the commands that are offered with the result.
	Target offer.Target `json:"-"`
}

// ObjectResult is what became of one object.
type ObjectResult struct {
	object.Ref
	Action plan.Action `json:"action"`
	Reason string      `json:"reason,omitempty"`
	// Fields are the paths that a dry run would change. Their values are for a plan to show.
	Fields []string `json:"fields,omitempty"`
}

// unchanged is the result of a job that has left the release at its deployed revision, and written nothing.
func (c *job) unchanged(steps plan.Plan) *Result {
	result := c.changed(c.history.deployed.Revision.Number, steps)
	result.Changed = false
	return result
}

func (c *job) changed(revision int, steps plan.Plan) *Result {
	result := &Result{
		Name: c.history.Name, Namespace: c.history.Namespace, Action: c.action, Revision: revision, Package: c.pkg,
		Changed: true, DryRun: c.options.DryRun != "", Objects: []ObjectResult{}, Target: c.target(),
	}
	writesFields := slices.Contains([]release.Action{release.Install, release.Upgrade, release.Rollback, release.Reconcile}, c.action)
	for _, step := range steps.Where(func(s *plan.Step) bool { return s.Action != plan.None }) {
		o := ObjectResult{Ref: step.Ref, Action: step.Action, Reason: c.Masker.Text(step.Reason)}
		if result.DryRun && writesFields {
			o.Fields = step.ChangedPaths(c.driftOptions())
		}
		result.Objects = append(result.Objects, o)
	}
	return result
}

// result is that of the new revision.
func (c *change) result() *Result {
	result := c.changed(c.history.NextNumber(), c.steps)
	result.Partial = len(c.skipped) > 0
	result.Brings = c.brings()
	if c.action != release.Rollback {
		result.Notes = c.Masker.Notes(c.content.Notes)
		result.NotesMasked = result.Notes != c.content.Notes
	}
	return result
}

func (c *change) brings() (objects []object.Object) {
	for _, step := range c.steps {
		if step.Action == plan.Create || step.Writes() && object.CRD.Is(step.Package) {
			objects = append(objects, step.Package)
		}
	}
	return objects
}
