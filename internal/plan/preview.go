package plan

import (
	"slices"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/release"
)

// Preview is a plan as people read it. Its JSON is a public format.
type Preview struct {
	Name      string         `json:"name"`
	Namespace string         `json:"namespace"`
	ManagedBy object.Tool    `json:"managedBy"`
	Action    release.Action `json:"action"`
	// Revision is the one that would be made or, if none would, the deployed one.
	Revision int             `json:"revision"`
	Package  release.Package `json:"package"`
	// Changed is false if there is nothing to do. It can be true with no resources: a new version or override is recorded.
	Changed   bool       `json:"changed"`
	Resources []Resource `json:"resources"`
	Hooks     []Hook     `json:"hooks"`
	Summary   Summary    `json:"summary"`
	// Gated says that a change lies at one of the FailOn paths.
	Gated bool `json:"-"`
}

// Summary counts objects. One that is replaced is both added and destroyed.
type Summary struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Refused int `json:"refused"`
}

// Hook is one that would run.
type Hook struct {
	Phase string `json:"phase"`
	Name  string `json:"name"`
}

// Resource is what would become of one object.
type Resource struct {
	object.Ref
	Action Action `json:"action"`
	Reason string `json:"reason,omitempty"`
	// Template is where the object is written.
	Template string `json:"template,omitempty"`
	// Restarts says that the workload's pods would be replaced.
	Restarts bool `json:"restarts,omitempty"`
	// Refused is why the server would not take the write.
	Refused string  `json:"refused,omitempty"`
	Fields  []Field `json:"fields,omitempty"`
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
}

// Value is one that went into a field, and the flag or the line that set it.
type Value struct {
	Key string `json:"key"`
	At  string `json:"at"`
}

// Sources names the values that went into a rendered field.
type Sources func(rendered *document.Node) []Value

// Describe fills in a preview's resources, its summary and its gate. Secrets are masked unless the options say otherwise.
func (p *Preview) Describe(steps Plan, options drift.Options, refused map[*Step]string, sources Sources) {
	p.Resources = []Resource{}
	for _, step := range slices.SortedStableFunc(slices.Values(steps), func(a, b *Step) int { return a.Ref.ID().Compare(b.Ref.ID()) }) {
		if step.Action == None {
			continue
		}
		r := Resource{Ref: step.Ref, Action: step.Action, Reason: step.Reason, Template: step.Package.Position().String(), Refused: refused[step]}
		if step.Action == Update || step.Action == Replace {
			p.Gated = r.describeFields(step, options, sources) || p.Gated
		}
		if whole := map[Action]object.Object{Create: step.Package, Delete: step.Running, Replace: step.Package}[step.Action]; whole.Exists() {
			p.Gated = p.Gated || options.FailOn.Patterns(step.Ref.ID()).Hits(diff.Change{Type: diff.Added, New: whole.Node}, manifest.Matcher(step.Type))
		}
		p.Resources = append(p.Resources, r)
	}
	p.Summary = Summary{Add: len(steps.Only(Create, Replace)), Change: len(steps.Only(Update)), Destroy: len(steps.Only(Delete, Replace)), Refused: len(refused)}
}

// ChangedPaths names the fields of a running object that the step changes.
func (s *Step) ChangedPaths(options drift.Options) []string {
	if s.Action != Update && s.Action != Replace {
		return nil
	}
	var paths []string
	for _, resource := range s.findings(options).Resources {
		for _, f := range resource.Fields {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func (s *Step) findings(options drift.Options) drift.Findings {
	views := s.Views
	switch {
	case !views.State.Exists():
		views.State = views.Package
	case views.State.APIVersion() != views.Running.APIVersion(): // It was read in the package's version, and the state is in another.
		views.Running, views.Accepted = views.State, object.Object{}
	}
	options.ThreeWay = true
	return drift.Compare([]drift.Views{views}, options)
}

// describeFields reports whether a field lies at one of the FailOn paths.
func (r *Resource) describeFields(step *Step, options drift.Options, sources Sources) bool {
	findings := step.findings(options)
	unmasked := findings
	if object.Secret.Is(step.Package) { // Masks tell neither where a value came from, nor whether two are equal.
		options.ShowSecrets = true
		unmasked = step.findings(options)
	}
	rollsOut := step.Ref.ID().Group == "apps" && step.Ref.Kind != "ReplicaSet"
	r.Restarts = step.Action == Replace && (rollsOut || object.Pod.Is(step.Package))
	rollsOut = rollsOut && step.Package.GetText("spec", "updateStrategy", "type") != "OnDelete" && !step.Package.Get("spec", "paused").IsTrue()
	if step.Adopts {
		r.Reason = "it is taken over"
	}
	for i, resource := range findings.Resources {
		for j, f := range resource.Fields {
			field := Field{Path: f.Path, From: f.State, To: f.Package, Order: f.Order, Template: f.Package.Position().String()}
			plain := unmasked.Resources[i].Fields[j]
			if f.ClusterDrift {
				field.From = f.Running
			}
			if f.ClusterDrift && !document.Equal(plain.Running, plain.Package) {
				field.Overwrites, field.ChangedBy = true, f.ChangedBy
			}
			if f.PendingApply || !step.State.Exists() {
				field.Values = sources(plain.Package)
			}
			r.Fields = append(r.Fields, field)
			r.Restarts = r.Restarts || rollsOut && f.Under("spec", "template") && !document.Equal(f.Running, f.Package)
		}
	}
	return findings.Gated
}
