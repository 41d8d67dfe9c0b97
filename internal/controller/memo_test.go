package controller

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hullv1 "hull.dev/hull/api/v1"
)

func TestBackOffGrowsUntilTheInputChanges(t *testing.T) {
	const interval = 30 * time.Second
	var b backOff
	var seconds []float64
	for range 10 {
		seconds = append(seconds, b.fail("old", interval).Seconds())
	}
	if want := []float64{2, 4, 8, 16, 32, 64, 128, 256, 300, 300}; !slices.Equal(seconds, want) {
		t.Errorf("the delays are %v, not %v", seconds, want)
	}
	if b.remaining("old") == 0 || b.remaining("new") != 0 {
		t.Errorf("the old input waits %s, and the new one %s", b.remaining("old"), b.remaining("new"))
	}
	if delay := b.fail("new", interval); delay != 2*time.Second {
		t.Errorf("a new input starts at %s", delay)
	}
}

func TestALateSweepLeavesTheMemoOfARecreatedObject(t *testing.T) {
	r := &reconciler{memos: map[types.NamespacedName]*memo{}}
	deleted := &hullv1.HullRelease{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1"}}
	recreated := &hullv1.HullRelease{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "2"}}
	m := r.memoOf(recreated)
	r.noteSwept(deleted, driftSummary{count: 1})
	if r.memoOf(recreated) != m || m.swept != nil {
		t.Error("the sweep of the deleted object reached its successor")
	}
}
