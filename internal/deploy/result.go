package deploy

import (
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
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
	Objects []Fate `json:"objects"`
	Notes   string `json:"notes,omitempty"`
}

// Fate is what became of one object.
type Fate struct {
	object.Ref
	Action plan.Action `json:"action"`
	Reason string      `json:"reason,omitempty"`
	// Fields are the paths that a dry run would change. Their values are for a plan to show.
	Fields []string `json:"fields,omitempty"`
}

func (c *change) result(revision int, changed bool) *Result {
	result := &Result{
		Name: c.history.Name, Namespace: c.history.Namespace, Action: c.action, Revision: revision, Package: c.pkg,
		Changed: changed, DryRun: c.options.DryRun != "", Objects: []Fate{},
	}
	for _, step := range c.steps {
		if step.Action == plan.None {
			continue
		}
		fate := Fate{Ref: step.Ref, Action: step.Action, Reason: c.redactor.String(step.Reason)}
		if result.DryRun && (c.action == release.Install || c.action == release.Upgrade || c.action == release.Rollback) {
			fate.Fields = step.ChangedPaths(c.applier(c.client).Drift)
		}
		result.Objects = append(result.Objects, fate)
	}
	if changed && (c.action == release.Install || c.action == release.Upgrade) {
		if result.Notes = c.redactor.Known(c.content.Notes); result.Notes != c.content.Notes && !result.DryRun {
			c.note("The notes hold a secret, which this shows: hull get notes %s -n %s", result.Name, result.Namespace)
		}
	}
	return result
}
