package deploy

import (
	"maps"
	"slices"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
)

func TestUnrelatedObjectsAreRestoredOnlyAfterAHooksPod(t *testing.T) {
	before := snapshot{
		objects:   []object.Object{configMap("own")},
		hooks:     []object.Object{configMap("of-hook")},
		unrelated: []object.Object{configMap("kept")},
	}
	names := func(done *Journal) []object.Ref {
		return object.Refs(slices.Collect(maps.Values(existedBefore(before, done))))
	}
	wantNames(t, "with no pod", names(&Journal{}), "own of-hook")
	wantNames(t, "after a pod", names(&Journal{HookPodsRan: true}), "own of-hook kept")
}

func TestAnUndoLeavesWhatItsOwnHooksWrote(t *testing.T) {
	plain, ofHook, both := configMap("plain"), configMap("of-hook"), configMap("both")
	existed := object.Index([]object.Object{plain, ofHook, both})
	got := restorable(existed, release.Content{Objects: []object.Object{plain, both}}, &Journal{Touched: touched(ofHook, both)})
	wantNames(t, "restored", object.Refs(got), "plain both")
}

func TestCreatedBy(t *testing.T) {
	fresh, unreached, updated := configMap("new"), configMap("unreached"), configMap("updated")
	deletedByHand, rollbackHook := configMap("deleted-by-hand"), job("rollback-hook")
	failed := Change{Content: release.Content{Inventory: entriesFor(fresh, unreached, updated, deletedByHand, rollbackHook)}}
	done := &Journal{Touched: touched(fresh, updated, deletedByHand, rollbackHook)}
	back := Change{Action: release.Rollback, Content: release.Content{
		Objects: []object.Object{updated, deletedByHand},
		Hooks:   []release.Hook{{Phases: []string{"post-rollback"}, Objects: []object.Object{rollbackHook}}},
	}}

	created, missing := createdBy(failed, done, back, object.Index([]object.Object{updated}))
	wantNames(t, "created", refsOf(created), "new deleted-by-hand")
	wantNames(t, "still wanted", object.Refs(missing), "deleted-by-hand")
}

func TestNotRestored(t *testing.T) {
	restoring := func(action plan.Action, o object.Object, reason string) plan.Plan {
		step := stepFor(action, o)
		step.Restores, step.Reason = true, reason
		return plan.Plan{step}
	}
	pvc := named("v1", "PersistentVolumeClaim", "data")
	wantError(t, "a ConfigMap made again", notRestored(restoring(plan.Create, configMap("a"), "")), "")
	wantError(t, "a PVC made again", notRestored(restoring(plan.Create, pvc, "")), "without what it held")
	wantError(t, "another's by now", notRestored(restoring(plan.Disown, pvc, "it is api's")), "not restored: it is api's")
}

func TestAnObjectThatAnUndoMadeAgainKeepsItsAcceptedForm(t *testing.T) {
	same, remade := withUID(configMap("same"), "1"), withUID(configMap("remade"), "2").SetText("old", "data", "a")
	undone := &Journal{Written: map[object.ID]apply.Written{
		same.ID():   {Answer: same},
		remade.ID(): {Answer: withUID(configMap("remade"), "3")},
	}}
	got := acceptedAfterUndo([]object.Object{same, remade}, undone)
	form := got[remade.ID()].Accepted
	if len(got) != 1 || form.UID() != "3" || form.GetText("data", "a") != "old" {
		t.Errorf("got %v", got)
	}
}

func TestInventories(t *testing.T) {
	staying, added, dropped := configMap("staying"), configMap("added"), configMap("dropped")
	hookOf := func(name string) []release.Hook { return []release.Hook{{Objects: []object.Object{job(name)}}} }
	h := historyWith(deployed)
	h.deployed.Content = release.Content{Inventory: entriesFor(staying, dropped), Hooks: hookOf("old-hook")}
	c := Change{
		History: h, Content: release.Content{Hooks: hookOf("new-hook")},
		Steps: plan.Plan{stepFor(plan.None, staying), stepFor(plan.Create, added), stepFor(plan.Delete, dropped)},
	}

	wantNames(t, "during the run", refsOf(inventoryDuring(c)), "staying added dropped new-hook old-hook")
	wantNames(t, "after it", refsOf(inventoryAfter(c, newJournal(c))), "staying added new-hook")
	deleted := &Journal{Steps: plan.Plan{stepFor(plan.Delete, added)}}
	wantNames(t, "after an undo", refsOf(inventoryAfterUndo(h, deleted)), "staying dropped old-hook")
	kept := &Journal{Steps: plan.Plan{stepFor(plan.Keep, added)}}
	wantNames(t, "after an undo that keeps", refsOf(inventoryAfterUndo(h, kept)), "staying dropped old-hook added")
}
