package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/release"
)

// The reasons of the condition Drifted.
const (
	reasonInSync     = "InSync"
	reasonDetected   = "DriftDetected"
	reasonCorrected  = "DriftCorrected"
	reasonUnreadable = "Unreadable"
)

var errReleaseGone = errors.New("the release was uninstalled")

// sighting is a release's drift as the condition tells it: paths, and never values.
type sighting struct {
	revision int64
	count    int
	status   metav1.ConditionStatus
	reason   string
	message  string
}

func sight(found drift.Release) sighting {
	s := sighting{revision: int64(found.Revision), count: found.Summary.ClusterDrift + found.Summary.Missing, status: metav1.ConditionFalse, reason: reasonInSync}
	var parts []string
	for _, resource := range found.Resources {
		var paths []string
		for _, field := range resource.Fields {
			paths = append(paths, field.Path)
		}
		if paths == nil {
			paths = []string{strings.TrimSuffix(string(resource.Status)+": "+resource.Reason, ": ")}
		}
		parts = append(parts, resource.String()+": "+strings.Join(paths, ", "))
	}
	if s.message = clip(strings.Join(parts, "; ")); s.count > 0 {
		s.status, s.reason = metav1.ConditionTrue, reasonDetected
	} else if found.Summary.Unknown > 0 {
		s.status, s.reason = metav1.ConditionUnknown, reasonUnreadable
	}
	return s
}

func watchesDrift(o *hullv1.HullRelease) bool {
	return o.Status.Revision > 0 && !o.Spec.Suspend && o.Spec.Drift.Mode != hullv1.DriftOff && o.DeletionTimestamp.IsZero()
}

// shown reports whether the status says so already. The note of a correction stays until there is new drift.
func (p *pass) shown(s sighting) bool {
	c := meta.FindStatusCondition(p.object.Status.Conditions, hullv1.Drifted)
	return c != nil && s.revision == p.object.Status.Revision && c.Status == s.status && (c.Message == s.message || s.status == metav1.ConditionFalse)
}

// watchDrift acts on what the last sweep saw. That may have been in the middle
// of an upgrade, so any news is first confirmed.
func (p *pass) watchDrift(ctx context.Context) error {
	p.mu.Lock()
	swept := p.memo.swept
	p.memo.swept = nil
	p.mu.Unlock()
	if swept == nil || !watchesDrift(p.object) {
		return nil
	}
	if p.shown(*swept) && (swept.count == 0 || p.object.Spec.Drift.Mode != hullv1.DriftCorrect) {
		p.metrics.setDrift(p.object, swept.count)
		return nil
	}

	err := p.work(ctx, p.checkDrift)
	if err == nil || interrupted(ctx, err) || errors.Is(err, errReleaseGone) {
		return err
	}
	return p.reportDrift(ctx, sighting{revision: p.object.Status.Revision, status: metav1.ConditionUnknown, reason: reasonUnreadable, message: oneLine(err)})
}

func (p *pass) checkDrift(ctx context.Context) error {
	options, err := p.options()
	if err != nil {
		return err
	}
	head, err := p.deployer.History(ctx, p.target())
	switch {
	case isAbsent(err) || err == nil && head.Newest().Status == release.Uninstalled:
		return errReleaseGone
	case err != nil:
		return err
	case head.Newest().Status == release.Pending && head.Lock != nil:
		return nil
	}
	found, err := p.deployer.Drift(ctx, deploy.DriftRequest{Target: p.target(), Options: options.Drift})
	if err != nil {
		return err
	}
	s := sight(found)
	if s.count > 0 && !p.shown(s) {
		p.event(corev1.EventTypeWarning, reasonDetected, s.message)
	}
	if s.count > 0 && p.object.Spec.Drift.Mode == hullv1.DriftCorrect {
		s = p.correct(ctx, s, options)
	}
	return p.reportDrift(ctx, s)
}

func (p *pass) correct(ctx context.Context, s sighting, options deploy.Options) sighting {
	options.Wait = false
	if _, err := p.deployer.Reconcile(ctx, p.target(), options); err != nil {
		p.announce(ctx, "CorrectionFailed", oneLine(fmt.Errorf("cannot correct drift: %w", err)))
		return s
	}
	p.event(corev1.EventTypeNormal, reasonCorrected, s.message)
	s.count, s.status, s.reason = 0, metav1.ConditionFalse, reasonCorrected
	return s
}

func (p *pass) reportDrift(ctx context.Context, s sighting) error {
	p.metrics.setDrift(p.object, s.count)
	if p.shown(s) && s.reason != reasonCorrected {
		return nil
	}
	return p.report(ctx, func(status status) {
		status.Revision = s.revision
		status.set(hullv1.Drifted, s.status, s.reason, s.message)
	})
}
