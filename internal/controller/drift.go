package controller

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
)

// The reasons of the condition Drifted.
const (
	reasonInSync     = "InSync"
	reasonDetected   = "DriftDetected"
	reasonCorrected  = "DriftCorrected"
	reasonUnreadable = "Unreadable"
	reasonOutdated   = "RecordOutdated"
)

// driftSummary is a release's drift as the condition tells it: paths, and never values.
type driftSummary struct {
	revision  int64
	unsettled bool
	count     int
	// undoable says that a reconcile would change something. It leaves additions, unless it is strict.
	undoable bool
	status   metav1.ConditionStatus
	reason   string
	message  string
}

func summarize(found drift.Release) driftSummary {
	s := driftSummary{revision: int64(found.Revision), unsettled: found.Unsettled, status: metav1.ConditionFalse, reason: reasonInSync}
	s.undoable = len(found.Undoable) > 0
	var parts []string
	if found.OutdatedBy != nil {
		parts = append(parts, "the record is outdated: "+found.OutdatedBy.String())
	}
	for _, resource := range found.Resources {
		var paths []string
		for _, field := range resource.Fields {
			paths = append(paths, field.Path)
		}
		if paths == nil {
			paths = []string{strings.TrimSuffix(string(resource.Status)+": "+resource.Reason, ": ")}
		}
		parts = append(parts, resource.String()+": "+strings.Join(paths, ", "))
		if resource.Status != drift.Unknown {
			s.count += len(paths)
		}
	}
	for _, addition := range found.Additions {
		parts = append(parts, addition.String()+": "+addition.Path+" was added by hand")
		s.count++
	}
	if s.message = clip(strings.Join(parts, "; ")); s.count > 0 {
		s.status = metav1.ConditionTrue
		s.reason = reasonDetected
	} else if found.Summary.Unknown > 0 {
		s.status = metav1.ConditionUnknown
		s.reason = reasonUnreadable
	} else if found.OutdatedBy != nil {
		s.status = metav1.ConditionUnknown
		s.reason = reasonOutdated
	}
	return s
}

func watchesDrift(o *hullv1.HullRelease) bool {
	return o.Status.Revision > 0 && !o.Spec.Suspend && o.Spec.Drift.Mode != hullv1.DriftOff && o.DeletionTimestamp.IsZero()
}

// shown reports whether the status says so already. The note of a correction stays until there is new drift.
func (p *pass) shown(s driftSummary) bool {
	c := meta.FindStatusCondition(p.object.Status.Conditions, hullv1.Drifted)
	if c == nil || s.revision != p.object.Status.Revision || c.Status != s.status {
		return false
	}
	return c.Message == s.message || s.status == metav1.ConditionFalse
}

// watch acts on what the last sweep saw, and reports whether only a deploy can put that right.
// The sweep may have come in the middle of an upgrade, so any news is first confirmed.
func (p *pass) watch(ctx context.Context, in input) (needsDeploy bool, err error) {
	p.mu.Lock()
	swept := p.memo.swept
	p.memo.swept = nil
	p.mu.Unlock()
	switch {
	case swept == nil || p.object.Status.Revision == 0:
		return false, nil
	case watchesDrift(p.object) && p.shown(*swept) && !swept.unsettled && (!swept.undoable || !p.corrects()):
		p.metrics.setDrift(p.object, swept.count)
		return false, nil
	}

	err = p.work(ctx, func(ctx context.Context) (err error) {
		needsDeploy, err = p.checkRelease(ctx, in)
		return err
	})
	if err == nil || interrupted(ctx, err) || !watchesDrift(p.object) {
		return needsDeploy, err
	}
	unknown := driftSummary{
		revision: p.object.Status.Revision, status: metav1.ConditionUnknown, reason: reasonUnreadable, message: oneLine(err),
	}
	return false, p.reportDrift(ctx, unknown)
}

func (p *pass) corrects() bool { return p.object.Spec.Drift.Mode == hullv1.DriftCorrect }

func (p *pass) checkDrift(ctx context.Context) error {
	options, err := p.options()
	if err != nil {
		return err
	}
	found, err := p.deployer.Drift(ctx, inspect.DriftRequest{Target: p.target(), Options: options.Drift})
	if err != nil {
		return err
	}
	s := summarize(found)
	if s.count > 0 && !p.shown(s) {
		p.event(corev1.EventTypeWarning, reasonDetected, s.message)
		for _, warning := range found.Warnings {
			p.event(corev1.EventTypeWarning, "PatternMatchesNothing", warning.Error())
		}
	}
	if s.undoable && p.corrects() {
		s = p.correct(ctx, s, options)
	}
	return p.reportDrift(ctx, s)
}

func (p *pass) correct(ctx context.Context, s driftSummary, options deploy.Options) driftSummary {
	options.Wait = false
	if _, err := p.deployer.Reconcile(ctx, p.target(), options); err != nil {
		p.announce(ctx, "CorrectionFailed", oneLine(fmt.Errorf("cannot correct drift: %w", err)))
		return s
	}
	p.event(corev1.EventTypeNormal, reasonCorrected, s.message)
	left, err := p.deployer.Drift(ctx, inspect.DriftRequest{Target: p.target(), Options: options.Drift})
	if err == nil && len(left.Additions) > 0 {
		return summarize(left)
	}
	s.count = 0
	s.status = metav1.ConditionFalse
	s.reason = reasonCorrected
	return s
}

func (p *pass) reportDrift(ctx context.Context, s driftSummary) error {
	p.metrics.setDrift(p.object, s.count)
	if p.shown(s) && s.reason != reasonCorrected {
		return nil
	}
	return p.report(ctx, func(status status) {
		status.Revision = s.revision
		status.set(hullv1.Drifted, s.status, s.reason, s.message)
	})
}
