package controller

import (
	"context"
	"fmt"
	"slices"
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
	// reasonRestart is for a release with no drift, whose pods hold an older value.
	reasonRestart = "NeedsRestart"
)

// driftSummary is a release's drift as the condition Drifted reports it. It has paths, and never values.
type driftSummary struct {
	revision int64
	// unfinished says that a run is under way, or did not finish.
	unfinished bool
	// count is the number of drifted fields and objects, for the metric.
	count int
	// undoable says that a reconcile would change something. It leaves additions, unless it is strict.
	undoable bool
	status   metav1.ConditionStatus
	reason   string
	message  string
	// inObjects is the part of the message that is not about pods, which the controller never changes.
	inObjects string
}

func summarize(found drift.Release) driftSummary {
	s := driftSummary{revision: int64(found.Revision), unfinished: found.Unfinished, undoable: len(found.Undoable) > 0}
	var parts, inPods []string
	if found.OutdatedBy != nil {
		parts = append(parts, "the record is outdated: "+found.OutdatedBy.String())
	}
	for _, resource := range found.Resources {
		if resource.Workload != nil {
			s.count += len(resource.Fields)
			inPods = append(inPods, resource.String()+": "+strings.Join(pathsOf(resource), ", "))
			continue
		}
		paths := pathsOf(resource)
		if paths == nil { // The finding is about the whole object.
			paths = []string{strings.TrimSuffix(string(resource.Status)+": "+resource.Reason, ": ")}
		}
		parts = append(parts, resource.String()+": "+strings.Join(paths, ", "))
		if resource.Status != drift.Unknown {
			s.count += len(paths)
		}
	}
	for _, addition := range found.Additions {
		part := addition.String() + ": " + addition.Path + " was added by hand"
		if addition.Workload != nil {
			inPods = append(inPods, part)
		} else {
			parts = append(parts, part)
		}
		s.count++
	}
	for _, restart := range found.ToRestart {
		inPods = append(inPods, restart.String()+" needs a restart, which the controller leaves to you: "+restart.Why())
	}
	s.inObjects = clip(strings.Join(parts, "; "))
	s.message = clip(strings.Join(slices.Concat(parts, inPods), "; "))
	switch {
	case s.count > 0:
		s.status, s.reason = metav1.ConditionTrue, reasonDetected
	case found.Summary.Unknown > 0:
		s.status, s.reason = metav1.ConditionUnknown, reasonUnreadable
	case found.OutdatedBy != nil:
		s.status, s.reason = metav1.ConditionUnknown, reasonOutdated
	case len(found.NeedsRestart) > 0:
		s.status, s.reason = metav1.ConditionFalse, reasonRestart
	default:
		s.status, s.reason = metav1.ConditionFalse, reasonInSync
	}
	return s
}

func pathsOf(resource drift.Resource) (paths []string) {
	for _, field := range resource.Fields {
		paths = append(paths, field.Path)
	}
	return paths
}

// watchesDrift reports whether a HullRelease has a deployed release that is to be checked for drift.
func watchesDrift(o *hullv1.HullRelease) bool {
	turnedOff := o.Spec.Suspend || o.Spec.Drift.Mode == hullv1.DriftOff
	deployed := o.Status.Revision > 0 && o.DeletionTimestamp.IsZero()
	return deployed && !turnedOff
}

// inStatus reports whether the HullRelease's status has the summary already.
func (p *pass) inStatus(s driftSummary) bool {
	c := meta.FindStatusCondition(p.object.Status.Conditions, hullv1.Drifted)
	if c == nil || c.Status != s.status {
		return false
	}
	// With no drift, any message will do, so that the note of a correction stays until there is new drift.
	aboutRestart := s.reason == reasonRestart || c.Reason == reasonRestart
	anyWillDo := s.status == metav1.ConditionFalse && !aboutRestart
	sameMessage := c.Message == s.message || anyWillDo
	return sameMessage && s.revision == p.object.Status.Revision
}

// needsCheck reports whether a sweep has found anything to report or to correct, or has not looked at the release.
func (p *pass) needsCheck(swept driftSummary) bool {
	if !watchesDrift(p.object) || swept.unfinished {
		return true
	}
	toCorrect := swept.undoable && p.corrects()
	return toCorrect || !p.inStatus(swept)
}

// handleSweep acts on the result of the last sweep, and reports whether it takes a deploy to put the release right.
// The sweep may have run in the middle of an upgrade, so the release is checked again before anything is reported.
func (p *pass) handleSweep(ctx context.Context, in input) (needsDeploy bool, err error) {
	p.mu.Lock()
	swept := p.memo.swept
	p.memo.swept = nil
	p.mu.Unlock()
	switch {
	case swept == nil || p.object.Status.Revision == 0:
		return false, nil
	case !p.needsCheck(*swept):
		p.metrics.setDrift(p.object, swept.count)
		return false, nil
	}

	err = p.work(ctx, func(ctx context.Context) (err error) {
		needsDeploy, err = p.checkRelease(ctx, in)
		return err
	})
	checkFailed := err != nil && !interrupted(ctx, err)
	if !checkFailed || !watchesDrift(p.object) {
		return needsDeploy, err
	}
	unknown := driftSummary{
		revision: p.object.Status.Revision, status: metav1.ConditionUnknown, reason: reasonUnreadable, message: oneLine(err),
	}
	return false, p.reportDrift(ctx, unknown)
}

// corrects reports whether the spec asks for drift to be undone, and not only reported.
func (p *pass) corrects() bool { return p.object.Spec.Drift.Mode == hullv1.DriftCorrect }

// checkDrift compares the release, corrects its drift if the spec says so, and reports the result.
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
	if s.count > 0 && !p.inStatus(s) {
		p.event(corev1.EventTypeWarning, reasonDetected, s.message)
		for _, warning := range found.Warnings {
			p.event(corev1.EventTypeWarning, "PatternMatchesNothing", warning.Error())
		}
	}
	if s.undoable && p.corrects() {
		s = p.correct(ctx, s, options)
	}
	if s.reason == reasonRestart && !p.inStatus(s) {
		p.event(corev1.EventTypeNormal, reasonRestart, s.message)
	}
	return p.reportDrift(ctx, s)
}

// correct undoes the drift, and returns the summary to report afterwards.
func (p *pass) correct(ctx context.Context, s driftSummary, options deploy.Options) driftSummary {
	options.Wait = false
	if _, err := p.deployer.Reconcile(ctx, p.target(), options); err != nil {
		p.announce(ctx, "CorrectionFailed", oneLine(fmt.Errorf("cannot correct drift: %w", err)))
		return s
	}
	p.event(corev1.EventTypeNormal, reasonCorrected, s.inObjects)
	// Fields that were added by hand may have stayed, and are still to be reported. So is all that is in the pods.
	left, err := p.deployer.Drift(ctx, inspect.DriftRequest{Target: p.target(), Options: options.Drift})
	if err == nil && len(left.Additions)+len(left.ToRestart) > 0 {
		return summarize(left)
	}
	s.count = 0
	s.status = metav1.ConditionFalse
	s.reason = reasonCorrected
	return s
}

// reportDrift sets the metric, and the condition Drifted if that has changed.
func (p *pass) reportDrift(ctx context.Context, s driftSummary) error {
	p.metrics.setDrift(p.object, s.count)
	if p.inStatus(s) && s.reason != reasonCorrected {
		return nil
	}
	return p.report(ctx, func(status status) {
		status.Revision = s.revision
		status.set(hullv1.Drifted, s.status, s.reason, s.message)
	})
}
