package stack

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/stack/helmfile"
)

// cascades has helmfile's words for a deletion policy. The empty policy is hull's default, in the background.
var cascades = map[string]metav1.DeletionPropagation{
	"":           "",
	"background": "",
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}

// options turns a release's switches into those of a workflow. hull waits, and undoes a failure, unless the file turns that off.
func (s *Runner) options(r *helmfile.Release) (deploy.Options, error) {
	o := s.Options
	// To Helm, an upgrade that is undone on failure always waits.
	// See https://github.com/helm/helm/blob/v4.3.2/pkg/action/upgrade.go#L185-L189.
	fileWaits := unlessOff(r.Wait) || helmfile.On(r.Atomic)
	o.Wait = o.Wait || fileWaits
	o.WaitForJobs = o.WaitForJobs || helmfile.On(r.WaitForJobs)
	o.NoAtomic = !unlessOff(r.Atomic)
	o.CreateNamespace = unlessOff(r.CreateNamespace)
	o.TakeOwnership = helmfile.On(r.TakeOwnership)
	o.Lenient = helmfile.On(r.DisableOpenAPIValidation)
	o.Description = s.Machine.WithoutSecrets(r.Description) // hull history prints it.
	o.HistoryMax = *cmp.Or(r.HistoryMax, &o.HistoryMax)
	o.Timeout = cmp.Or(s.Timeout, secondsOr(r.Timeout, o.Timeout))
	o.Labels = s.labelsOf(r)
	o.Order = s.orderOf(r)

	cascade, known := cascades[r.Cascade]
	if !known {
		return o, errors.New("cascade is background, foreground or orphan")
	}
	if s.removes(r) {
		o.Cascade = cascade
		o.Wait = unlessOff(r.DeleteWait)
		o.Timeout = secondsOr(r.DeleteTimeout, o.Timeout)
		o.Description = ""
	}
	return o, nil
}

// labelsOf returns the labels for a release's record: the stack's and, with syncReleaseLabels, those in the file.
func (s *Runner) labelsOf(r *helmfile.Release) map[string]string {
	labels := s.Identity.labels()
	if !helmfile.On(r.SyncReleaseLabels) {
		return labels
	}
	maps.Copy(labels, r.Labels)
	// Helm reserves its own labels, and helmfile adds the other two only for selectors.
	for _, key := range slices.Concat(helm.OwnLabels, []string{"namespace", "chart"}) {
		delete(labels, key)
	}
	return labels
}

// removes reports whether this run is to uninstall a release.
func (s *Runner) removes(r *helmfile.Release) bool { return !r.Wanted() || s.Command == Destroy }

// unlessOff reads a switch that is on by default.
func unlessOff(b *bool) bool { return b == nil || *b }

func secondsOr(seconds *int, otherwise time.Duration) time.Duration {
	if seconds == nil || *seconds <= 0 {
		return otherwise
	}
	return time.Duration(*seconds) * time.Second
}
