package web

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/watch"
)

// row is a release as a page shows it.
type row struct {
	*watch.Entry
	Stale    bool
	NotReady []ready.Health
	Counts   []count
}

type count struct {
	Class drift.Class
	N     int
}

func rowOf(s watch.Snapshot, e *watch.Entry) row {
	return row{Entry: e, Stale: s.IsStale(e.Context), NotReady: notReady(e.Health), Counts: countsOf(e.Found.Summary)}
}

func notReady(all []ready.Health) []ready.Health {
	return slices.DeleteFunc(slices.Clone(all), func(h ready.Health) bool { return h.State == ready.Ready })
}

// countsOf leaves out the classes that have no finding.
func countsOf(s drift.Summary) (counts []count) {
	byClass := s.ByClass()
	for _, class := range []drift.Class{
		drift.ClassDrift, drift.ClassMissing, drift.ClassAdded, drift.ClassRestart, drift.ClassOutOfSync, drift.ClassUnknown,
		drift.ClassPending, drift.ClassOrphan, drift.ClassToCreate, drift.ClassAccepted,
	} {
		if byClass[class] > 0 {
			counts = append(counts, count{class, byClass[class]})
		}
	}
	return counts
}

func (r row) Drifted() bool { return r.Found.Summary.NeedsAttention() }

// Unhealthy excuses objects that are not ready while a deploy is under way.
func (r row) Unhealthy() bool {
	if r.Trouble != "" {
		return true
	}
	return len(r.NotReady) > 0 && !r.Busy
}

func (r row) hasProblem() bool { return r.Drifted() || r.Unhealthy() }

func (r row) ReadyCount() int { return len(r.Health) - len(r.NotReady) }

func (r row) Installer() string {
	return strings.TrimSuffix(r.Found.ManagedBy.Name+" · "+r.Found.DrivenBy, " · ")
}
