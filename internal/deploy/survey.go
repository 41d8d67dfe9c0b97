package deploy

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/patch"
)

// Survey is what a stack needs to know of a release in order to find the objects that move between its releases.
type Survey struct {
	// Owner is the release, and Server the address of its cluster.
	Owner  object.Owner
	Server string
	// Labels are those of its record.
	Labels map[string]string
	// Applies has the objects that the package renders, with those of the hooks that would run.
	Applies map[object.ID]Applied
	// Drops are the objects of the inventory that the package no longer renders.
	Drops []Dropped
}

// Applied says of an object whether it is a hook's, and whether the deployed revision has it already.
type Applied struct{ Hook, Deployed bool }

// Dropped is an object that another release could receive.
type Dropped struct {
	object.Ref
	plan.Arrival
	// Holder is the release that the object's marks name. That is another one where a move has begun.
	Holder object.Owner
	Hook   bool
	// Deleted says that the object is deleted unless it moves.
	Deleted bool
}

// Survey renders a package and reads what it has dropped, for a release that has no plan. It writes nothing.
// A request with no source is for a release that is to be uninstalled, and so drops everything.
func (d *Deployer) Survey(ctx context.Context, request Request) (*Survey, error) {
	request.DryRun = ClientDryRun
	return performDespiteLoss(ctx, d.silent(), func(ctx context.Context, r *Run) (*Survey, error) {
		h, err := openHistory(ctx, r, request.Target, request.Options)
		if err != nil {
			return nil, err
		}
		if saved := request.Saved; saved != nil {
			return surveyOf(ctx, r, installOrUpgrade(h, saved.Package, saved.Content, request.Options))
		}
		if request.Source == nil {
			return surveyOf(ctx, r, Change{Action: release.Uninstall, History: h, Options: request.Options})
		}
		request.Source = patch.Over(request.Source)
		in, err := renderInput(ctx, r, h, request)
		if err != nil {
			return nil, err
		}
		rendered, err := r.Render(ctx, request.Source, asNextRevision(h, in), &h.deployed.Content, request.Source.Render)
		if err != nil {
			return nil, err
		}
		r.Client.Expect(slices.Concat(rendered.Lists()...))
		for _, objects := range rendered.Lists() {
			if err := r.Place(ctx, objects, h.Namespace, placeUnserved); err != nil {
				return nil, err
			}
		}
		return surveyOf(ctx, r, installOrUpgrade(h, request.Source.Package(), rendered.Content, request.Options))
	})
}

// surveyOf makes no request for a change that drops nothing.
func surveyOf(ctx context.Context, r *Run, c Change) (*Survey, error) {
	h := c.History
	survey := &Survey{Owner: h.Marks(), Server: r.Client.Host(), Labels: h.Labels, Applies: map[object.ID]Applied{}}
	deployed := object.Index(h.deployed.Content.AllObjects())
	for _, o := range c.hookObjects(c.prePhase(), c.postPhase()) {
		survey.Applies[o.ID()] = Applied{Hook: true, Deployed: deployed[o.ID()].Exists()}
	}
	for _, o := range c.Content.Objects {
		survey.Applies[o.ID()] = Applied{Deployed: deployed[o.ID()].Exists()}
	}

	inventory := droppedFrom(h.newest.Inventory(), c.Content)
	if len(inventory) == 0 {
		return survey, nil
	}
	c.Options.Handover = plan.Handover{}
	situation, err := readSituation(ctx, r, c, release.Content{}, inventory)
	if err != nil {
		return nil, err
	}
	steps, err := plan.Make(situation)
	for _, entry := range inventory {
		if dropped, canMove := droppedOf(h, entry, situation.Views[entry.ID()], steps.Find(entry.ID())); canMove {
			survey.Drops = append(survey.Drops, dropped)
		}
	}
	return survey, err
}

// droppedFrom returns the entries of an inventory that some content does not have.
func droppedFrom(inventory []release.InventoryEntry, content release.Content) []release.InventoryEntry {
	rendered := object.Index(slices.Concat(content.Lists()...))
	return slices.DeleteFunc(slices.Clone(inventory), func(entry release.InventoryEntry) bool { return rendered[entry.ID()].Exists() })
}

// droppedOf reports false for an object that is not the release's to give. One that is gone has no step.
func droppedOf(h *History, entry release.InventoryEntry, v drift.Views, step *plan.Step) (Dropped, bool) {
	dropped := Dropped{
		Ref: entry.Ref, Holder: h.Marks(), Hook: entry.Hook,
		Arrival: plan.Arrival{From: h.deployed, State: v.State, Accepted: v.Accepted, Running: v.Running},
	}
	if step == nil { // A replacement may have been killed half-way, and then only the record has the password.
		return dropped, object.Secret.Is(v.State)
	}
	if v.Unreadable != nil || v.Synced() {
		return dropped, false
	}
	dropped.KeptFor, dropped.Deleted = step.TiedTo(), step.Action == plan.Delete
	if holder, marked := v.Owner(); marked {
		dropped.Holder = holder
		return dropped, true
	}
	return dropped, step.Action != plan.Disown
}
