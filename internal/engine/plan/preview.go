package plan

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
)

// Preview is a plan as people read it. Its JSON is a public format.
type Preview struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Context is the kubeconfig's, where a stack names one.
	Context   string         `json:"context,omitempty"`
	ManagedBy object.Tool    `json:"managedBy"`
	Action    release.Action `json:"action"`
	// Revision is the one that would be made or, if none would, the deployed one.
	Revision int             `json:"revision"`
	Package  release.Package `json:"package"`
	// Changed is false if there is nothing to do. It can be true with no resources: a new version or override is recorded.
	Changed   bool       `json:"changed"`
	Resources []Resource `json:"resources"`
	Hooks     []Hook     `json:"hooks"`
	// HookChanges say how the objects of hooks and tests differ from the deployed revision's.
	HookChanges []Resource `json:"hookChanges"`
	Summary     Summary    `json:"summary"`
	release.Uncompared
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
	// Overrides is the entry of the policy that has accepted From.
	Overrides *drift.Entry `json:"overrides,omitempty"`
	// Masked says that a secret in From or To is masked.
	Masked bool `json:"masked,omitempty"`
}

// Value is one that went into a field, and the flag or the line that set it.
type Value struct {
	Key string `json:"key"`
	At  string `json:"at"`
}

// Sources names the values that went into a rendered field. Those of a masked one are secret too.
type Sources func(rendered *document.Node, masked bool) []Value

// Describe fills in a preview's resources, its summary and its gate. Secrets are masked.
func (p *Preview) Describe(steps Plan, options drift.Options, refused map[*Step]string, sources Sources) {
	p.Resources = []Resource{}
	options.Masker = options.MaskerFor(steps.Views()...)
	for _, step := range slices.SortedStableFunc(slices.Values(steps), func(a, b *Step) int { return a.Ref.ID().Compare(b.Ref.ID()) }) {
		if step.Action == None {
			continue
		}
		r := Resource{Ref: step.Ref, Action: step.Action, Template: step.Package.Position().String()}
		if step.Reason+refused[step] != "" {
			r.Reason, r.Refused = options.Masker.Text(step.Reason), options.Masker.Text(refused[step])
		}
		if step.Action == Update || step.Action == Replace {
			p.Gated = r.describeFields(step, options, sources) || p.Gated
		}
		if step.Action == Create {
			r.Object, r.Masked = options.Masker.Document(manifest.Normalize(options.Tool.Unmark(step.Package), step.Type).Node)
		}
		if whole := map[Action]object.Object{Create: step.Package, Delete: step.Running, Replace: step.Package}[step.Action]; whole.Exists() {
			p.Gated = p.Gated || options.FailOn.Patterns(step.Ref.ID()).Hits(diff.Change{Type: diff.Added, New: whole.Node},
				manifest.Matcher(step.Type))
		}
		p.Resources = append(p.Resources, r)
	}
	p.Summary = Summary{
		Add: len(steps.Only(Create, Replace)), Change: len(steps.Only(Update)), Destroy: len(steps.Only(Delete, Replace)),
		Refused: len(refused),
	}
}

// DescribeHooks fills in how the hooks and tests change from one content to another, and adds to the gate.
func (p *Preview) DescribeHooks(
	from, to *release.Content, typeOf func(object.Object) *schema.Type, options drift.Options, sources Sources,
) {
	before := object.Index(from.HookObjects())
	schedules := schedulesOf(from)
	wanted := schedulesOf(to)
	var steps Plan
	for id, o := range object.Index(to.HookObjects()) {
		old := before[id]
		step := &Step{Action: Update, Ref: o.Ref(), Views: drift.Views{Package: o, State: old, Accepted: old, Type: typeOf(o)}}
		step.Running = manifest.Normalize(old, step.Type)
		switch {
		case !old.Exists():
			step.Action = Create
			step.Reason = wanted[id]
		case schedules[id] != wanted[id]:
			step.Reason = schedules[id] + " → " + wanted[id]
		case document.Equal(old.Node, o.Node):
			continue
		}
		step.Accepted = step.Running
		steps = append(steps, step)
	}
	for id, old := range before {
		if _, stays := wanted[id]; !stays {
			steps = append(steps, &Step{Action: Delete, Ref: old.Ref(), Views: drift.Views{Running: old}, Reason: schedules[id]})
		}
	}
	var hooks Preview
	hooks.Describe(steps, options, nil, sources)
	for i := range hooks.Resources {
		hooks.Resources[i].Restarts = false
	}
	p.HookChanges = hooks.Resources
	p.Gated = p.Gated || hooks.Gated
}

// schedulesOf says of each object of a hook or a test when it runs.
func schedulesOf(content *release.Content) map[object.ID]string {
	schedules := map[object.ID]string{}
	for i, hook := range slices.Concat(content.Hooks, content.Tests) {
		text := "at " + strings.Join(hook.Phases, ", ")
		if i >= len(content.Hooks) {
			text = "as a test"
		}
		if hook.Weight != 0 {
			text += fmt.Sprintf(", weight %d", hook.Weight)
		}
		if len(hook.DeletePolicies) > 0 {
			text += ", deleted on " + strings.Join(hook.DeletePolicies, ", ")
		}
		if hook.TimeoutSeconds > 0 {
			text += fmt.Sprintf(", within %gs", hook.TimeoutSeconds)
		}
		for _, o := range hook.Objects {
			schedules[o.ID()] = strings.TrimPrefix(schedules[o.ID()]+" and "+text, " and ")
		}
	}
	return schedules
}

// ChangedPaths names the fields of a running object that the step changes.
func (s *Step) ChangedPaths(options drift.Options) []string {
	if s.Action != Update && s.Action != Replace {
		return nil
	}
	var paths []string
	findings, m := s.findings(options), options.MaskerFor()
	for _, resource := range findings.Resources {
		for _, f := range resource.Fields {
			paths = append(paths, m.Path(f.Path))
		}
	}
	for _, removed := range s.syncedFields() {
		paths = append(paths, m.Path(removed.Path.Dotted()))
	}
	for _, addition := range findings.Additions {
		if options.Strict && addition.Through == "" {
			paths = append(paths, m.Path(addition.Path))
		}
	}
	return paths
}

// findings are not masked.
func (s *Step) findings(options drift.Options) drift.Findings {
	views := s.Views
	switch {
	case !views.State.Exists():
		views.State = views.Package
	case views.State.APIVersion() != views.Running.APIVersion(): // It was read in the package's version, and the state is in another.
		views.Running = views.State
		views.Accepted = object.Object{}
	}
	options.ThreeWay = true
	options.GateWrites = true
	options.Masker = &mask.Masker{Lifted: true}
	return drift.Compare([]drift.Views{views}, options)
}

// describeFields reports whether a field lies at one of the FailOn paths.
func (r *Resource) describeFields(step *Step, options drift.Options, sources Sources) bool {
	findings := step.findings(options)
	rollsOut := step.Ref.ID().Group == "apps" && step.Ref.Kind != "ReplicaSet"
	r.Restarts = step.Action == Replace && (rollsOut || object.Pod.Is(step.Package))
	rollsOut = rollsOut && step.Package.GetText("spec", "updateStrategy", "type") != "OnDelete" && !step.Package.Get("spec", "paused").IsTrue()
	if step.Adopts {
		r.Reason = "it is taken over"
	}
	for _, resource := range findings.Resources {
		for _, f := range resource.Fields {
			field := describeField(f, options.Masker)
			if f.PendingApply || !step.State.Exists() {
				field.Values = sources(f.Package, field.Masked)
			}
			r.Fields = append(r.Fields, field)
			r.Restarts = r.Restarts || rollsOut && f.Under("spec", "template") && !document.Equal(f.Running, f.Package)
		}
	}
	gated := findings.Gated
	for _, removed := range step.syncedFields() {
		shown, masked := options.Masker.Field(mask.Place{Path: removed.Path, New: step.Running.Node}, removed.New)
		r.Fields = append(r.Fields, Field{Path: options.Masker.Path(removed.Path.Dotted()), From: shown[0], Masked: masked, Overwrites: true})
		r.Restarts = r.Restarts || rollsOut && removed.Path.HasPrefix("spec", "template")
		gated = gated || options.FailOn.Patterns(step.Ref.ID()).Hits(removed, manifest.Matcher(step.Type))
	}
	return gated
}

// syncedFields are those that only Argo CD or Flux has set, and that go when the object is taken from it.
func (s *Step) syncedFields() []diff.Change {
	if !s.Adopts {
		return nil
	}
	return drift.Examine(drift.Views{State: s.Package, Running: s.Running, Type: s.Type}, drift.Options{}).SyncedFields()
}

// describeField goes from what runs where that has drifted, and otherwise from the state.
func describeField(f drift.Field, m *mask.Masker) Field {
	field := Field{Path: m.Path(f.Path), Order: f.Order, Template: f.Package.Position().String(), Overrides: f.Overrides}
	from := f.State
	if f.ClusterDrift || f.Overrides != nil {
		from = f.Running
	}
	shown, _ := m.Field(f.Place(), from, f.Package, f.State) // What has replaced the state's secret is one too.
	field.From, field.To, field.Masked = shown[0], shown[1], shown[0] != from || shown[1] != f.Package
	if f.ClusterDrift && !document.Equal(f.Running, f.Package) {
		field.Overwrites, field.ChangedBy = true, f.ChangedBy
	}
	return field
}
