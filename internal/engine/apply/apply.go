// Package apply carries a plan out. It is the one path by which hull writes a
// release's objects, whether it installs, upgrades, rolls back or reconciles.
//
// [Applier.Check] tries the plan with dry runs, [Applier.Write] applies it stage
// by stage, and [Applier.Delete] removes what the package dropped. One object is
// written in one of three ways:
//
//   - Normally by a forced server-side apply (write.go). An apply alone cannot
//     undo a hand edit: it overwrites the fields that it names, and leaves what the
//     editor put beside them, such as port 9090 next to 8080. So hull finds the
//     fields that are in the way (obstacles.go), and first moves them to its own
//     entry in managedFields (transfer.go). The apply does not name them, so the
//     server removes them in the same write.
//   - Where an apply cannot express the change, hull merges the manifest into the
//     running object itself (merge.go), and sends that as a patch (overwrite.go).
//   - An undo writes a snapshot back, also as a patch (restore.go).
package apply

import (
	"cmp"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
)

// maxTries is how often a write is tried when someone else keeps writing the object in between.
const maxTries = 10

// Applier writes the objects of one release.
type Applier struct {
	Client *kube.Client
	// Owner's tool is also the field manager, so a Helm release stays owned as Helm expects.
	Owner object.Owner
	// Manager, unless it is empty, is the field manager instead. It is that of the program which drives the tool, such as helm-controller.
	Manager string
	// Drift says which running values are left alone, and whether additions by hand are removed.
	Drift drift.Options
	// Wait is for what a later write depends on: a CRD to be served, or an object to be gone.
	Wait ready.Options
	// Run is the whole plan that the written steps are a part of. Its other steps may fix what the server refuses.
	Run plan.Plan
	// Lenient has the server drop a misplaced field with a warning, as it does for Helm 3.
	Lenient bool
}

// Written is the result of a write. It is zero if the write was sent and did not succeed.
type Written struct {
	// Answer is the object as the server stored it, and Accepted is the part of that which goes on record.
	Answer, Accepted object.Object
}

// fieldManager returns the owner's tool under the name by which it writes.
func (a *Applier) fieldManager() object.Tool {
	tool := a.Owner.Tool
	tool.Name = cmp.Or(a.Manager, tool.Name)
	return tool
}

func (a *Applier) writeOptions() kube.WriteOptions {
	return kube.WriteOptions{Manager: a.fieldManager()}
}

func isCustomResource(ref object.Ref) bool { return plan.StageOf(ref) == plan.CustomResources }
