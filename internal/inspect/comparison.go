package inspect

import (
	"cmp"
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/drift/pods"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
)

// Comparison has the views of the objects of one release, or of one group that a tool with no record has applied.
// All has been read, so its methods make no request.
type Comparison struct {
	object.Owner
	// Record is nil for a tool that keeps none.
	Record     *release.Record
	Driver     release.Driver
	Views      []drift.Views
	Options    drift.Options
	Uncompared release.Uncompared
	// Takeover is nil unless the record is outdated. Views lacks the objects that it names.
	Takeover *drift.Takeover

	target offer.Target
	// podsUnchecked says why the Views lack some pods, or is empty.
	podsUnchecked string
	warnings      []error
	// unevaluated names the ignore rules of Argo CD or Flux that Options.Policy lacks.
	unevaluated []string
	// noInventory is as in drift.Release.
	noInventory bool
	// baseline is what a render for this comparison starts from. That is Record or, for
	// manifests with no release, one that has no revision, and the manifests as its objects.
	baseline *release.Record
}

// releaseComparison returns the comparison of a release.
func (s *Session) releaseComparison(ctx context.Context, record *release.Record, views []drift.Views, options drift.Options) Comparison {
	driver := s.Driver(ctx, record, RunningOf(views))
	c := s.newComparison(views, s.OptionsFor(record, options))
	c.Record, c.baseline = record, record
	c.Driver = driver
	c.accept(s.DriverPolicy(ctx, driver))
	return c
}

// RunningOf returns the running object of each view.
func RunningOf(views []drift.Views) []object.Object {
	running := make([]object.Object, len(views))
	for i, v := range views {
		running[i] = v.Running
	}
	return running
}

// accept adds what Argo CD or Flux is told to ignore, after the user's own policy.
func (c *Comparison) accept(toolPolicy drift.Policy, unevaluated []string) {
	c.unevaluated = unevaluated
	c.Options.Policy = slices.Concat(c.Options.Policy, toolPolicy)
}

// newComparison takes options that have been completed for their owner. It may change views.
func (s *Session) newComparison(views []drift.Views, options drift.Options) Comparison {
	c := Comparison{Owner: options.Owner, Views: views, Options: options, Takeover: drift.TakeoverOf(views), target: s.inspector.Offer}
	if c.Takeover != nil {
		c.Views = slices.DeleteFunc(views, drift.Views.TakenOver)
	}
	c.warnings = options.PrefixWarnings(c.Views)
	s.WarnEach(c.warnings)
	return c
}

// withPods adds the pods of its workloads to a comparison.
func (s *Session) withPods(ctx context.Context, lists *PodLists, c Comparison) (_ Comparison, err error) {
	record := cmp.Or(c.Record, &release.Record{Release: &release.Release{Owner: c.Owner}})
	c.podsUnchecked, err = s.CheckPods(ctx, lists, record, c.Views)
	return c, err
}

// OptionsFor completes the options with what they need to know of a release.
func (s *Session) OptionsFor(record *release.Record, options drift.Options) drift.Options {
	head := record.Release
	if head.Tool.Recordless {
		return s.recordlessOptions(head.Owner, options)
	}
	options.Masker = s.Masker
	options.Owner = head.Owner
	options.Deployed = deployWindow(head)
	return options
}

// recordlessOptions completes the options for a tool with no record. Such a tool writes an object
// and its state in one request, so all its writes count as deploying the state.
func (s *Session) recordlessOptions(owner object.Owner, options drift.Options) drift.Options {
	options.Masker = s.Masker
	options.Owner = owner
	options.Deployed = drift.Always
	return options
}

// deployWindow returns the time in which the installer wrote the deployed revision's objects, as far as the record tells.
func deployWindow(head *release.Release) drift.Window {
	deployed := head.Deployed()
	if deployed == nil {
		return drift.Window{}
	}
	window := drift.Window{
		Until: deployed.Stored, Version: deployed.StoredVersion, Revision: deployed.Number, Overtaken: head.Newest() != deployed,
		Began: deployed.Time,
	}
	for _, revision := range head.Revisions {
		// The window starts after the last failed revision, whose writes are not the state.
		if revision.Number < deployed.Number && revision.Status != release.Superseded {
			window.After = revision.Stored
		}
	}
	return window
}

// Findings compares the views.
func (c Comparison) Findings() drift.Release {
	found := drift.Release{
		Name: c.Name, Namespace: c.Namespace, ManagedBy: c.Tool, DrivenBy: c.Driver.Name,
		ThreeWay: c.Options.ThreeWay, Findings: drift.Compare(c.Views, c.Options), Policy: c.Options.Policy,
		Uncompared: c.Uncompared, OutdatedBy: c.Takeover, Target: c.target, Warnings: c.warnings, PodsUnchecked: c.podsUnchecked,
	}
	found.NoInventory = c.noInventory
	found.Unevaluated = slices.Concat(c.unevaluated, found.Unevaluated)
	if c.Record != nil {
		head := c.Record.Release
		found.Revision = c.Record.Revision.Number
		found.Unfinished = head.Lock != nil || head.Unfinished()
	}
	for _, v := range c.Views {
		if v.Unapplied {
			continue
		}
		found.Objects++
		if v.Stateless && v.Running.Exists() {
			found.Stateless = append(found.Stateless, v.Ref())
		}
		concernsPods := len(v.Pods) > 0 || pods.IsConfig(v.Ref().ID())
		if c.Tool.Recordless && concernsPods {
			found.Members = append(found.Members, v.Ref())
		}
	}
	slices.SortFunc(found.Stateless, func(a, b object.Ref) int { return a.ID().Compare(b.ID()) })
	if c.Takeover != nil {
		found.Undoable, found.ToRestart = nil, nil
	}
	return found
}

// viewsOf returns the views of one object, if the comparison has it.
func (c Comparison) viewsOf(id object.ID) (drift.Views, bool) {
	i := slices.IndexFunc(c.Views, func(v drift.Views) bool { return v.Ref().ID() == id })
	if i < 0 {
		return drift.Views{}, false
	}
	return c.Views[i], true
}
