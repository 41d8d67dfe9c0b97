package deploy

import (
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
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
	// NotesMasked says that a secret in the notes has been masked.
	NotesMasked bool `json:"-"`
	// Brings are the new objects and the changed CRDs, for Options.Ahead of a later release's dry run.
	Brings []object.Object `json:"-"`
	// NotReady are the custom resources that did not hold the run up, though their operators do not call them ready.
	NotReady []ready.Health `json:"notReady,omitempty"`
	// Partial says that a rollback has left objects that cannot go back.
	Partial bool `json:"partial,omitempty"`
	// Previous is the revision before the deployed one, for a rollback that stayed where it was.
	Previous int `json:"previous,omitempty"`
	// FurtherBack is the command that goes there.
	FurtherBack string `json:"-"`
	// OutdatedBy names the objects that an uninstall has left, since Argo CD or Flux has taken them over.
	OutdatedBy *drift.Takeover `json:"outdatedBy,omitempty"`
	// Restarted are the workloads that a reconcile has rolled, and NeedsRestart those whose pods it has left as they are.
	Restarted    []drift.Restart `json:"restarted,omitempty"`
	NeedsRestart []drift.Restart `json:"needsRestart,omitempty"`
	// RestartLine is the command that rolls the latter, or is empty.
	RestartLine string `json:"-"`
	// PodsUnchecked says why a reconcile could not check the pods, or is empty.
	PodsUnchecked string `json:"podsUnchecked,omitempty"`
	// Target is for the commands that are offered with the result.
	Target offer.Target `json:"-"`
}

// ObjectResult is what became of one object.
type ObjectResult struct {
	object.Ref
	Action plan.Action `json:"action"`
	Reason string      `json:"reason,omitempty"`
	// MovesFrom is as in a plan.
	MovesFrom string `json:"movesFrom,omitempty"`
	// Fields are the paths that a dry run would change. Their values are for a plan to show.
	Fields []string `json:"fields,omitempty"`
}

// resultOf is the result of a run that has carried out the steps, and left the release at a revision.
func resultOf(r *Run, c Change, revision int, steps plan.Plan) *Result {
	result := &Result{
		Name: c.History.Name, Namespace: c.History.Namespace, Action: c.Action, Revision: revision, Package: c.Package,
		Changed: true, DryRun: c.Options.isDryRun(), Objects: []ObjectResult{}, Target: r.target(c),
	}
	writesFields := slices.Contains([]release.Action{release.Install, release.Upgrade, release.Rollback, release.Reconcile}, c.Action)
	for _, step := range steps.Where(func(s *plan.Step) bool { return s.Action != plan.None }) {
		o := ObjectResult{Ref: step.Ref, Action: step.Action, Reason: r.Masker.Text(step.Reason)}
		if step.From != "" {
			o.MovesFrom, o.Reason = step.From, step.MoveReason()
		}
		if result.DryRun && writesFields {
			o.Fields = step.ChangedPaths(r.driftOptions(c))
		}
		result.Objects = append(result.Objects, o)
	}
	return result
}

// unchangedResult is the result of a run that has written nothing, and left the release at its deployed revision.
func unchangedResult(r *Run, c Change, steps plan.Plan) *Result {
	result := resultOf(r, c, c.History.deployed.Revision.Number, steps)
	result.Changed = false
	return result
}

// revisionResult is the result of a new revision. A rollback that has skipped objects gets an error too, which names them.
func revisionResult(r *Run, c Change, steps plan.Plan, skipped []*apply.Refusal) (*Result, error) {
	result := resultOf(r, c, c.History.NextNumber(), steps)
	result.Brings = newObjectsAndCRDs(steps)
	if c.Action != release.Rollback {
		result.Notes = r.Masker.Notes(c.Content.Notes)
		result.NotesMasked = result.Notes != c.Content.Notes
	}
	if len(skipped) == 0 {
		return result, nil
	}
	result.Partial = true
	return result, fmt.Errorf("%s cannot be rolled back:\n%w", markup.Count(len(skipped), "object"), apply.Join(skipped))
}

// newObjectsAndCRDs returns the objects that the steps create, and the CRDs that they change.
func newObjectsAndCRDs(steps plan.Plan) []object.Object {
	var objects []object.Object
	for _, step := range steps.Where((*plan.Step).Writes) {
		if step.Action == plan.Create || object.CRD.Is(step.Package) {
			objects = append(objects, step.Package)
		}
	}
	return objects
}
