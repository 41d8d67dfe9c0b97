package controller

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
)

// status is a HullRelease's status while it is edited. Each condition that is set is about the same generation of the spec.
type status struct {
	*hullv1.HullReleaseStatus
	generation int64
}

func (s status) set(condition string, value metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&s.Conditions, metav1.Condition{
		Type: condition, Status: value, Reason: reason, Message: message, ObservedGeneration: s.generation,
	})
}

// conclude sets the phase at the end of an attempt, and the three conditions that kstatus and kubectl wait read.
func (s status) conclude(phase hullv1.Phase, message string) {
	s.Phase = phase
	s.Message = message
	s.ObservedGeneration = s.generation
	ready, stalled := metav1.ConditionTrue, metav1.ConditionFalse
	if phase == hullv1.Failed {
		ready, stalled = stalled, ready
	}
	s.set(hullv1.Ready, ready, string(phase), message)
	s.set(hullv1.Stalled, stalled, string(phase), message)
	s.set(hullv1.Reconciling, metav1.ConditionFalse, string(phase), "")
}

// report writes the status, if the edit changes it.
func (p *pass) report(ctx context.Context, edit func(status)) error {
	before := p.object.Status
	after := p.object.DeepCopy()
	edit(status{&after.Status, p.object.Generation})
	if reflect.DeepEqual(before, after.Status) {
		return nil
	}
	if before.Phase != after.Status.Phase || before.Revision != after.Status.Revision {
		after.Status.LastTransition = new(metav1.Now().Rfc3339Copy())
	}
	// Patch overwrites its argument with the server's answer. That may have a newer spec, which this pass must not see.
	if err := p.cached.Status().Patch(ctx, after.DeepCopy(), client.MergeFrom(p.object)); err != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	p.object = after
	return nil
}

func (p *pass) reportDeployed(ctx context.Context, in input, result *deploy.Result) error {
	p.announceRevision(result)
	if result.Changed && len(result.NotReady) > 0 {
		p.event(corev1.EventTypeWarning, "NotReady", notReadyMessage(result.NotReady))
	}
	return p.report(ctx, func(s status) {
		s.conclude(hullv1.Deployed, "ok")
		p.setRevision(s, in, result)
	})
}

// announceRevision records an Event if the run has made a revision.
func (p *pass) announceRevision(result *deploy.Result) {
	if result.Changed {
		reason := "Upgraded"
		if result.Action == release.Install {
			reason = "Installed"
		}
		message := fmt.Sprintf("revision %d: %s %s", result.Revision, result.Package.Name, result.Package.Version)
		p.event(corev1.EventTypeNormal, reason, message)
	}
	p.debug("deployed at revision %d", result.Revision)
}

// setRevision puts into the status which revision is deployed, and from what.
func (p *pass) setRevision(s status, in input, result *deploy.Result) {
	s.Revision = int64(result.Revision)
	s.ObservedInput = in.digest
	s.Failures = 0
	s.FailedInput = ""
	s.Source = nil
	if in.poll != nil {
		s.Source = new(hullv1.Source(in.poll.fetched.From))
	}
	if p.object.Spec.Drift.Mode == hullv1.DriftOff {
		meta.RemoveStatusCondition(&s.Conditions, hullv1.Drifted)
	} else if result.Changed {
		s.set(hullv1.Drifted, metav1.ConditionFalse, reasonInSync, "")
	}
}

// reportFailed reports a failure that uses up no attempt.
func (p *pass) reportFailed(ctx context.Context, cause error) error {
	message := oneLine(cause)
	p.announce(ctx, "Failed", message)
	return p.report(ctx, func(s status) { s.conclude(hullv1.Failed, message) })
}

// reportFailedChange reports and counts an attempt that had begun to write. The object is Stalled only after the last.
func (p *pass) reportFailedChange(ctx context.Context, in input, cause error) error {
	message := oneLine(cause)
	p.announce(ctx, "Failed", message)
	attempts := attemptsFor(p.object.Spec)
	return p.report(ctx, func(s status) {
		if s.FailedInput != in.String() {
			s.FailedInput = in.String()
			s.Failures = 0
		}
		s.Failures++
		s.conclude(hullv1.Failed, message)
		count := fmt.Sprintf("attempt %d of %d failed", s.Failures, attempts)
		if int64(s.Failures) < attempts {
			s.set(hullv1.Stalled, metav1.ConditionFalse, "Retrying", "")
			s.set(hullv1.Reconciling, metav1.ConditionTrue, "Retrying", count)
			return
		}
		advice := count + "; change the spec, or any annotation, to try again: " + message
		s.set(hullv1.Stalled, metav1.ConditionTrue, "RetriesExhausted", advice)
	})
}

// reportExhausted says that no more attempts will follow. The last failure stays in the message.
func (p *pass) reportExhausted(ctx context.Context) error {
	return p.report(ctx, func(s status) { s.set(hullv1.Reconciling, metav1.ConditionFalse, string(hullv1.Failed), "") })
}

// reportSource sets the condition SourceReady from the last poll. That alone changes neither the phase nor Ready.
func (p *pass) reportSource(ctx context.Context, in input) error {
	switch {
	case errors.Is(in.sourceErr, errPolling): // There is no news yet.
		return nil
	case in.sourceErr != nil:
		return p.reportSourceFailed(ctx, in.sourceErr)
	case in.poll != nil:
		return p.report(ctx, func(s status) {
			s.set(hullv1.SourceReady, metav1.ConditionTrue, "Fetched", in.poll.fetched.From.String())
		})
	}
	return p.report(ctx, func(s status) { meta.RemoveStatusCondition(&s.Conditions, hullv1.SourceReady) })
}

// reportSourceFailed announces only a change of the reason, since the message of an outage may differ on every poll.
func (p *pass) reportSourceFailed(ctx context.Context, cause error) error {
	reason := "Unavailable"
	if isRefused(cause) {
		reason = "Refused"
	}
	message := oneLine(cause)
	if !p.hasReason(hullv1.SourceReady, reason) {
		p.memo.warned = ""
		p.announce(ctx, "Source"+reason, message)
	}
	return p.report(ctx, func(s status) { s.set(hullv1.SourceReady, metav1.ConditionFalse, reason, message) })
}

// announce counts a failure in the metrics. Unless it repeats the last one, it also logs it and records an Event.
func (p *pass) announce(ctx context.Context, reason, message string) {
	p.metrics.countFailure(p.object)
	if p.memo.warned == message {
		return
	}
	p.memo.warned = message
	// A namespace that is being deleted may take a release's objects before its HullRelease, which is no cause for alarm.
	terminating := p.namespaceIsTerminating(ctx)
	if terminating {
		p.debug("%s", message)
		return
	}
	p.warn(message)
	p.event(corev1.EventTypeWarning, reason, message)
}

func (p *pass) reportProgress(ctx context.Context, progress ready.Progress) error {
	message := "waiting for another run on the release"
	if len(progress.Pending) > 0 {
		message = "waiting for " + progress.Pending[0].String()
	}
	return p.reportWaiting(ctx, "Progressing", clip(message))
}

func (p *pass) reportWaiting(ctx context.Context, reason, message string) error {
	return p.report(ctx, func(s status) {
		s.set(hullv1.Reconciling, metav1.ConditionTrue, reason, message)
		retriesFailedSpec := s.Phase == hullv1.Failed && s.ObservedGeneration == s.generation
		if retriesFailedSpec { // Its failure says more than the wait, so that stays in the status.
			return
		}
		s.Message = message
		s.ObservedInput = "" // Until the wait has ended, no input counts as deployed.
		s.set(hullv1.Ready, metav1.ConditionUnknown, reason, message)
		s.set(hullv1.Stalled, metav1.ConditionFalse, reason, "")
	})
}

// reportSuspended marks this generation as observed. Otherwise kstatus, and so Flux, would wait for the object for ever.
// The condition Ready keeps the generation that it is about.
// See https://github.com/fluxcd/cli-utils/blob/v1.2.2/pkg/kstatus/status/generic.go#L73.
func (p *pass) reportSuspended(ctx context.Context) error {
	return p.report(ctx, func(s status) {
		s.ObservedGeneration = s.generation
		s.set(hullv1.Reconciling, metav1.ConditionFalse, "Suspended", "spec.suspend is set")
		if meta.IsStatusConditionPresentAndEqual(s.Conditions, hullv1.Ready, metav1.ConditionUnknown) {
			meta.RemoveStatusCondition(&s.Conditions, hullv1.Ready)
		}
	})
}

func (p *pass) event(kind, reason, message string) {
	p.events.Eventf(p.object, nil, kind, reason, "Reconcile", "%s", message)
}

// oneLine makes an error fit for a log and a status. The workflows have masked the
// secrets that they know, and this masks whatever else has the shape of one.
func oneLine(err error) string {
	var shapes mask.Masker
	var lines []string
	for line := range strings.Lines(shapes.Text(err.Error())) {
		lines = append(lines, document.Printable(strings.TrimSpace(line)))
	}
	return clip(strings.ReplaceAll(strings.Join(lines, "; "), ":; ", ": "))
}

// clip cuts a message short, since the server refuses an Event whose note has more than 1024 bytes.
// See https://github.com/kubernetes/kubernetes/blob/04791b4906602ffda5ccf9bc4c84d3329f1d7080/pkg/apis/core/validation/events.go.
func clip(message string) string {
	const longest = 1000
	return markup.Clip(message, longest)
}
