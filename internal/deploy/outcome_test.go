package deploy

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

func TestOutcomeOf(t *testing.T) {
	var (
		install     = Change{Action: release.Install, History: historyWith()}
		upgrade     = Change{Action: release.Upgrade, History: historyWith(superseded, deployed)}
		secondTry   = Change{Action: release.Upgrade, History: historyWith(deployed, brokenUpgrade)}
		uninstall   = Change{Action: release.Uninstall, History: historyWith(deployed)}
		failed      = &Journal{Err: errors.New("timed out")}
		interrupted = &Journal{Err: errors.New("interrupted"), Interrupted: true}
		lockLost    = &Journal{Err: fmt.Errorf("%w to ann", store.ErrLockLost)}
		hookFailed  = &Journal{HookErr: errors.New("the hook failed")}
	)
	for about, c := range map[string]struct {
		change       Change
		done, undone *Journal
		want         Outcome
		clean        bool
		says         string
	}{
		"an upgrade is undone":  {upgrade, failed, &Journal{}, Undone, true, "Rolled back to revision 2."},
		"an install is undone":  {install, failed, &Journal{}, Removed, true, "What it created was removed."},
		"a rollback hook fails": {upgrade, failed, hookFailed, UndoneButHookFailed, true, "revision 2 are back.\nIn the undo, the hook failed"},
		"the undo fails":        {upgrade, failed, failed, PartlyUndone, false, "in full: timed out\nRevision 3 is failed, and some of what"},
		"the run before failed": {secondTry, failed, hookFailed, UndoneToUnfinished, false, "as revision 2 left it"},
		"an upgrade is stopped": {upgrade, interrupted, nil, NotUndone, false, "go back with: hull rollback web 2 -n prod"},
		"an install is stopped": {install, interrupted, nil, NotUndone, false, "Revision 1 is interrupted"},
		"no undo is wanted":     {install, failed, nil, NotUndone, false, "remove it with: hull uninstall web -n prod"},
		"the lock is lost":      {upgrade, lockLost, nil, LockLost, false, "undone nothing"},
		"lost during the undo":  {upgrade, failed, lockLost, LockLostInUndo, false, "in the middle of undoing"},
		"an uninstall fails":    {uninstall, lockLost, nil, NotUninstalled, false, "still on record"},
	} {
		got := OutcomeOf(c.change, c.done, c.undone)
		if got != c.want || got.isClean() != c.clean {
			t.Errorf("%s: got outcome %d, clean: %v", about, got, got.isClean())
		}
		if text := describeFailure(c.change, c.done, c.undone, offer.Target{Namespace: "prod"}); !strings.Contains(text, c.says) {
			t.Errorf("%s: got %q", about, text)
		}
	}
}

func TestShouldUndo(t *testing.T) {
	if !shouldUndo(Change{}, &Journal{}) {
		t.Error("a plain failure is not undone")
	}
	if shouldUndo(Change{}, &Journal{Interrupted: true}) {
		t.Error("an interrupted run is undone")
	}
	if shouldUndo(Change{Options: Options{NoAtomic: true}}, &Journal{}) {
		t.Error("a run that is not atomic is undone")
	}
}

func TestAFailureNamesWhatItsUndoHasKept(t *testing.T) {
	crd := stepFor(plan.Create, named("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets"))
	crd.Shared = true
	pvc := stepFor(plan.Keep, named("v1", "PersistentVolumeClaim", "data"))
	pvc.Reason = "it may hold data"
	notRestored := stepFor(plan.Keep, configMap("a"))
	notRestored.Restores = true

	c := Change{Action: release.Install, History: historyWith(), CreatesNamespace: true}
	done := &Journal{Err: errors.New("timed out"), Steps: plan.Plan{crd, stepFor(plan.Create, configMap("b"))}}
	got := describeFailure(c, done, &Journal{Steps: plan.Plan{notRestored, pvc}}, offer.Target{})
	want := `What it created was removed.
Kept PersistentVolumeClaim/data: it may hold data.
Kept CustomResourceDefinition/widgets: what crds/ holds is never deleted or taken back.
Kept Namespace/prod: it holds the release's record.`
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}
