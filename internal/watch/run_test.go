package watch

import (
	"testing"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// headOf returns a release whose revisions were all made at noon.
func headOf(tool object.Tool, statuses ...release.Status) *release.Release {
	head := &release.Release{Owner: object.Owner{Tool: tool, Namespace: "apps", Name: "web"}}
	for i, status := range statuses {
		head.Revisions = append(head.Revisions, release.Revision{Number: i + 1, Status: status, Time: noon})
	}
	return head
}

func locked(head *release.Release) *release.Release {
	head.Lock = &release.Lock{Token: "a"}
	return head
}

func TestRunStatus(t *testing.T) {
	const deployed, pending, failed = release.Deployed, release.Pending, release.Failed
	hull, helm := object.Hull, object.Helm
	undone := headOf(hull, deployed, failed)
	undone.Newest().Undone = true
	explained := headOf(hull, deployed, failed)
	explained.Newest().Reason = "timed out"
	died := runStatus{died: true, trouble: "a run has died at revision 2; run it again, or roll back"}

	for _, c := range []struct {
		about string
		facts runFacts
		after time.Duration
		want  runStatus
	}{
		{"deployed", runFacts{head: headOf(hull, deployed)}, 0, runStatus{}},
		{"failed, and undone", runFacts{head: undone}, 0, runStatus{}},
		{"failed", runFacts{head: explained, synced: true}, 0, runStatus{trouble: "revision 2 is failed: timed out"}},
		{"never deployed", runFacts{head: headOf(hull, failed)}, 0, runStatus{trouble: "revision 1 is failed"}},
		{"a live lock", runFacts{head: locked(headOf(hull, deployed, pending)), lockRenewed: true}, time.Hour, runStatus{busyFor: lockCheckInterval}},
		{"a lock that has just lapsed", runFacts{head: locked(headOf(hull, deployed, pending))}, 0, runStatus{busyFor: debounce}},
		{"a lapsed lock, with the objects read", runFacts{head: locked(headOf(hull, deployed, pending)), objectsRead: true}, 0, died},
		{"a lock that lapsed before", runFacts{head: locked(headOf(hull, deployed, pending)), knownDead: true}, 0, died},
		{"a lapsed lock, with no state to compare", runFacts{head: locked(headOf(hull, failed, pending))}, 0, died},
		{"Helm at work", runFacts{head: headOf(helm, deployed, pending)}, time.Minute, runStatus{busyFor: 9 * time.Minute}},
		{"Helm pending for too long", runFacts{head: headOf(helm, deployed, pending), objectsRead: true}, time.Hour, died},
		{"Helm may yet roll back", runFacts{head: headOf(helm, deployed, failed), synced: true}, time.Second, runStatus{busyFor: time.Second}},
		{"Helm has not rolled back", runFacts{head: headOf(helm, deployed, failed), synced: true}, time.Minute, runStatus{trouble: "revision 2 is failed"}},
		{"Helm failed before the start", runFacts{head: headOf(helm, deployed, failed)}, 0, runStatus{trouble: "revision 2 is failed"}},
	} {
		c.facts.firstSeen, c.facts.now = noon, noon.Add(c.after)
		if got := c.facts.status(); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.about, got, c.want)
		}
	}
}

func TestVersionIgnoresTheHeartbeat(t *testing.T) {
	head := locked(headOf(object.Hull, release.Deployed, release.Pending))
	before := versionOf(head)
	head.Lock.Beat++
	if versionOf(head) != before {
		t.Error("a heartbeat changed the version")
	}
	head.Newest().Status = release.Failed
	if versionOf(head) == before {
		t.Error("a step of the run left the version as it was")
	}
}
