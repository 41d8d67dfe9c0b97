package watch

import (
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
)

// verdictLag is how long Argo CD may go on calling an object OutOfSync after a sync or a repair.
const verdictLag = 10 * time.Second

// holdVerdicts marks each verdict as pending until it has stood for verdictLag, so that it raises no event before then.
// It returns when each was first seen, and how long it is until the next one has stood long enough, or 0.
func holdVerdicts(verdicts []drift.Verdict, firstSeen map[object.ID]time.Time, now time.Time) (map[object.ID]time.Time, time.Duration) {
	standing := map[object.ID]time.Time{}
	var next time.Duration
	for i, v := range verdicts {
		if v.Pending {
			continue
		}
		since, known := firstSeen[v.ID()]
		if !known {
			since = now
		}
		standing[v.ID()] = since
		left := verdictLag - now.Sub(since)
		if left <= 0 {
			continue
		}
		verdicts[i].Pending = true
		if next == 0 || left < next {
			next = left
		}
	}
	return standing, next
}
