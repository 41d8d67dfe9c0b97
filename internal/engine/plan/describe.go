package plan

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// Sources names the values that went into a rendered field. The values of a masked field are secret too.
type Sources func(rendered *document.Node, masked bool) []Value

// Describe fills in a preview's resources, images and summary, and sets MatchesFailOn if a change matches options.FailOn.
// Secrets are masked.
func (p *Preview) Describe(steps Plan, options drift.Options, refused map[*Step]string, sources Sources) {
	options.Masker = options.MaskerFor(steps.Views()...)
	p.Resources = []Resource{}
	d := describer{options: options, sources: sources, old: p.From, next: p.Package}
	byID := func(a, b *Step) int { return a.Ref.ID().Compare(b.Ref.ID()) }
	for _, step := range slices.SortedStableFunc(slices.Values(steps), byID) {
		if step.Action == None {
			continue
		}
		r, matchesFailOn := d.step(step, refused[step])
		p.Resources = append(p.Resources, r)
		p.MatchesFailOn = p.MatchesFailOn || matchesFailOn
	}
	p.Images = d.images.list()
	p.Summary = Summary{
		Add:     len(steps.Only(Create, Replace)),
		Change:  len(steps.Only(Update)),
		Destroy: len(steps.Only(Delete, Replace)),
		Refused: len(refused),
	}
}

// describer turns steps into resources, and collects their images on the way.
type describer struct {
	options   drift.Options
	sources   Sources
	old, next release.Package
	images    imageChanges
}

func (d *describer) step(step *Step, refusal string) (r Resource, matchesFailOn bool) {
	options := d.options
	r = Resource{Ref: step.Ref, Action: step.Action, Template: step.Package.Position().String()}
	// A masker does its costly learning on first use, so it is not asked about empty texts.
	if step.Reason != "" || refusal != "" {
		r.Reason = options.Masker.Text(step.Reason)
		r.Refused = options.Masker.Text(refusal)
	}
	switch step.Action {
	case Create:
		whole := manifest.Normalize(options.Tool.Unmark(step.Package), step.Type).Node
		r.Object, r.Masked = options.Masker.Document(whole)
		d.images.addCreated(step.Ref, whole, r.Object)
		matchesFailOn = step.hasFailOnPath(step.Package, options)
	case Update:
		matchesFailOn = d.fields(&r, step)
	case Replace:
		fieldMatches := d.fields(&r, step)
		matchesFailOn = fieldMatches || step.hasFailOnPath(step.Package, options)
	case Delete:
		d.images.addDeleted(step, options.Masker)
		matchesFailOn = step.hasFailOnPath(step.Running, options)
	}
	return r, matchesFailOn
}

// hasFailOnPath reports whether an object that is created or deleted whole has a field that options.FailOn selects.
func (s *Step) hasFailOnPath(whole object.Object, options drift.Options) bool {
	return whole.Exists() && s.matchesFailOn(diff.Change{Type: diff.Added, New: whole.Node}, options)
}

func (s *Step) matchesFailOn(c diff.Change, options drift.Options) bool {
	return options.FailOn.Patterns(s.Ref.ID()).Hits(c, manifest.Matcher(s.Type))
}

// fields adds the fields that an update or a replacement changes, and notes whether that restarts pods.
func (d *describer) fields(r *Resource, step *Step) (matchesFailOn bool) {
	options := d.options
	if step.Adopts {
		r.Reason = "it is taken over"
	}
	if step.From != "" {
		r.MovesFrom = step.From
		r.Reason = step.MoveReason()
	}
	findings := step.unmaskedFindings(options)
	matchesFailOn = findings.MatchesFailOn
	changesTemplate := false
	for _, resource := range findings.Resources {
		for _, f := range resource.Fields {
			field := describeField(f, options.Masker)
			if f.PendingApply || !step.State.Exists() {
				field.Values = d.sources(f.Package, field.Masked)
			}
			change := fieldChange{step.Ref.ID().GroupKind, f.Place().Path, valueBefore(f), f.Package}
			field.keys = change.keys()
			if r.mayFold(field) {
				field.Churn = change.churn(d.old, d.next)
			}
			d.images.addField(step.Ref, change, field)
			r.Fields = append(r.Fields, field)
			if f.Under("spec", "template") && !document.Equal(f.Running, f.Package) {
				changesTemplate = true
			}
		}
	}
	for _, removed := range step.syncedFields() {
		shown, masked := options.Masker.Field(mask.Place{Path: removed.Path, New: step.Running.Node}, removed.New)
		path := options.Masker.Path(removed.Path.Dotted())
		r.Fields = append(r.Fields, Field{Path: path, From: shown[0], Masked: masked, Overwrites: true})
		changesTemplate = changesTemplate || removed.Path.HasPrefix("spec", "template")
		matchesFailOn = matchesFailOn || step.matchesFailOn(removed, options)
	}
	r.Restarts = step.restartsPods(changesTemplate)
	return matchesFailOn
}

// restartsPods reports whether carrying the step out replaces running pods.
func (s *Step) restartsPods(changesTemplate bool) bool {
	// Of the workloads in the group apps, a ReplicaSet alone never rolls out a new template.
	rollsOut := s.Ref.ID().Group == "apps" && s.Ref.Kind != "ReplicaSet"
	if s.Action == Replace {
		return rollsOut || object.Pod.Is(s.Package)
	}
	onHold := s.Package.GetText("spec", "updateStrategy", "type") == "OnDelete" || s.Package.Get("spec", "paused").IsTrue()
	if onHold {
		return false
	}
	return rollsOut && changesTemplate
}

// mayFold reports whether a field can count as churn. It cannot if it undoes an edit, or may be why a write is refused.
func (r *Resource) mayFold(f Field) bool {
	undoesEdit := f.Overwrites || f.Overrides != nil
	isPlainUpdate := r.Action == Update && r.Refused == ""
	return isPlainUpdate && !undoesEdit
}

// valueBefore returns the running value where that has drifted, and otherwise the state's.
func valueBefore(f drift.Field) *document.Node {
	if f.ClusterDrift || f.Overrides != nil {
		return f.Running
	}
	return f.State
}

func describeField(f drift.Field, m *mask.Masker) Field {
	field := Field{Path: m.Path(f.Path), Order: f.Order, Template: f.Package.Position().String(), Overrides: f.Overrides}
	from := valueBefore(f)
	// The state's value is not shown. The masker gets it because whatever has replaced a secret is a secret too.
	shown, _ := m.Field(f.Place(), from, f.Package, f.State)
	field.From, field.To = shown[0], shown[1]
	// The masker returns the same node for a value in which it hides nothing.
	field.Masked = field.From != from || field.To != f.Package
	if f.ClusterDrift && !document.Equal(f.Running, f.Package) {
		field.Overwrites = true
		field.ChangedBy = f.ChangedBy
	}
	return field
}

// ChangedPaths names the fields of a running object that the step changes.
func (s *Step) ChangedPaths(options drift.Options) []string {
	if s.Action != Update && s.Action != Replace {
		return nil
	}
	var paths []string
	findings := s.unmaskedFindings(options)
	m := options.MaskerFor()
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

// unmaskedFindings compares the step's three views. The caller compares the real values further, and must mask what it shows.
func (s *Step) unmaskedFindings(options drift.Options) drift.Findings {
	views := s.Views
	switch {
	case !views.State.Exists():
		// The object is not on record, so all that differs between the package and the running object is a change.
		views.State = views.Package
	case views.State.APIVersion() != views.Running.APIVersion():
		// The object was read in the package's API version, and cannot be compared with a state in another. Assume no drift.
		views.Running = views.State
		views.Accepted = object.Object{}
	}
	options.ThreeWay = true
	options.FailOnWritesOnly = true
	options.Masker = &mask.Masker{ShowSecrets: true}
	return drift.Compare([]drift.Views{views}, options)
}

// syncedFields returns the fields that only Argo CD or Flux has set. Taking the object over from that tool removes them.
func (s *Step) syncedFields() []diff.Change {
	if !s.Adopts {
		return nil
	}
	return drift.Examine(drift.Views{State: s.Package, Running: s.Running, Type: s.Type}, drift.Options{}).SyncedFields()
}
