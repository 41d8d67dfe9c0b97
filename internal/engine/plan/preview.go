package plan

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/release"
)

// Preview is a plan as people read it. Its JSON is a public format.
type Preview struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Context is the kubeconfig's context, where a stack names one.
	Context   string         `json:"context,omitempty"`
	ManagedBy object.Tool    `json:"managedBy"`
	Action    release.Action `json:"action"`
	// Revision is the one that would be made or, if none would, the deployed one.
	Revision int             `json:"revision"`
	Package  release.Package `json:"package"`
	// From is the package of the deployed revision, if there is one.
	From release.Package `json:"from,omitzero"`
	risk.Report
	// Images are those that change, in the objects and in the hooks and tests.
	Images []Image `json:"images"`
	// Defaults are those that differ between the two versions, and that the user does not override.
	Defaults []Default `json:"defaults,omitempty"`
	// ChartChanges are the chart's own notes on the versions after the deployed one, newest first.
	ChartChanges []release.ChartChange `json:"chartChanges,omitempty"`
	// Changed is false if there is nothing to do. It can be true with no resources: a new version or override is recorded.
	Changed   bool       `json:"changed"`
	Resources []Resource `json:"resources"`
	Hooks     []Hook     `json:"hooks"`
	// HookChanges say how the objects of hooks and tests differ from the deployed revision's.
	HookChanges []Resource `json:"hookChanges"`
	Summary     Summary    `json:"summary"`
	release.Uncompared
	// MatchesFailOn says that --fail-on selects one of the changes, so that the command exits with 2.
	MatchesFailOn bool `json:"-"`
}

// WithLists returns the preview with an empty list in place of each nil one, so that a script can loop over them in JSON.
func (p Preview) WithLists() Preview {
	p.Risks = append([]risk.Risk{}, p.Risks...)
	p.Images = append([]Image{}, p.Images...)
	p.Resources = append([]Resource{}, p.Resources...)
	return p
}

// Default is a default value that has changed. Secrets in it are masked.
type Default struct {
	Value string         `json:"value"`
	From  *document.Node `json:"from"`
	To    *document.Node `json:"to"`
}

// Summary counts objects. One that is replaced is both added and destroyed.
type Summary struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Refused int `json:"refused"`
}

// Hook is a hook that would run.
type Hook struct {
	Phase string `json:"phase"`
	Name  string `json:"name"`
}

// Resource is what would become of one object.
type Resource struct {
	object.Ref
	Action Action `json:"action"`
	Reason string `json:"reason,omitempty"`
	// MovesFrom names the release of the same stack that hands the object over to this one.
	MovesFrom string `json:"movesFrom,omitempty"`
	// Template is the file and line that render the object.
	Template string `json:"template,omitempty"`
	// Restarts says that the workload's pods would be replaced.
	Restarts bool `json:"restarts,omitempty"`
	// Refused is why the server would refuse the write.
	Refused string  `json:"refused,omitempty"`
	Fields  []Field `json:"fields,omitempty"`
	// Object is what a new object holds.
	Object *document.Node `json:"object,omitempty"`
	// Masked says that a secret in Object is masked.
	Masked bool `json:"masked,omitempty"`
}

// Field is one change to a running object. A side that lacks the field has nil.
type Field struct {
	Path string         `json:"path"`
	From *document.Node `json:"from,omitempty"`
	To   *document.Node `json:"to,omitempty"`
	// Order says that From and To are the keys of a list's items.
	Order    bool    `json:"order,omitempty"`
	Template string  `json:"template,omitempty"`
	Values   []Value `json:"values,omitempty"`
	// Overwrites says that From is drift. ChangedBy is nil where its author is unknown.
	Overwrites bool          `json:"overwrites,omitempty"`
	ChangedBy  *drift.Author `json:"changedBy,omitempty"`
	// Overrides is the entry of the drift policy that accepts From, which the write changes all the same.
	Overrides *drift.Entry `json:"overrides,omitempty"`
	// Masked says that a secret in From or To is masked.
	Masked bool `json:"masked,omitempty"`
	// Churn is set for a change that only JSON lists, and that the other formats count.
	Churn Churn `json:"churn,omitempty"`

	// keys are those of Path, without its steps into lists.
	keys []string
}

// Value is a value of the package that went into a field, with the flag or the line that set it.
type Value struct {
	Key string `json:"key"`
	At  string `json:"at"`
}
