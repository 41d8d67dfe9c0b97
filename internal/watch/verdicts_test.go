package watch

import (
	"testing"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
)

func TestHoldVerdicts(t *testing.T) {
	var firstSeen map[object.ID]time.Time
	for _, step := range []struct {
		at            time.Duration
		syncing, held bool
		wait          time.Duration
	}{
		{0, false, true, verdictLag},
		{time.Second, false, true, verdictLag - time.Second},
		{verdictLag, false, false, 0},
		{2 * verdictLag, true, true, 0},
		{3 * verdictLag, false, true, verdictLag},
	} {
		verdicts := []drift.Verdict{{Ref: object.Ref{Kind: "Service", Name: "web"}, Pending: step.syncing}}
		var wait time.Duration
		firstSeen, wait = holdVerdicts(verdicts, firstSeen, time.Unix(0, 0).Add(step.at))
		if verdicts[0].Pending != step.held || wait != step.wait {
			t.Errorf("after %s: pending is %v, with %s to wait", step.at, verdicts[0].Pending, wait)
		}
	}
}
