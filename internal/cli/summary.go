package cli

import (
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// releaseSummary is a release as list and status show it. Its JSON is a public format.
type releaseSummary struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Revision  int             `json:"revision"`
	Status    release.Status  `json:"status"`
	Package   release.Package `json:"package"`
	Updated   time.Time       `json:"updated"`
	ManagedBy object.Tool     `json:"managedBy"`
}

const (
	uninstalling release.Status = "uninstalling"
	unreadable   release.Status = "unreadable"
)

// summarize describes one revision. For the current one, a state of the whole release overrides its status.
func summarize(head *release.Release, revision release.Revision) releaseSummary {
	summary := releaseSummary{
		Name: head.Name, Namespace: head.Namespace, ManagedBy: head.Tool,
		Revision: revision.Number, Status: revision.Status, Package: revision.Package, Updated: revision.Time,
	}
	if revision.Number != head.Current().Number {
		return summary
	}
	if head.Unreadable != nil {
		summary.Status = unreadable
	} else if head.Uninstalling {
		summary.Status = uninstalling
	}
	return summary
}

func packageText(p release.Package) string { return p.Name + " " + p.Version }

func timeText(t time.Time) string { return t.UTC().Format(time.RFC3339) }
