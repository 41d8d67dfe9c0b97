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
	"hull.dev/hull/internal/source/fetch/registry"
)

// status is a HullRelease's, being edited for one generation of its spec.
type status struct {
	*hullv1.HullReleaseStatus
	generation int64
}

func (s status) set(condition string, value metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&s.Conditions, metav1.Condition{
		Type: condition, Status: value, Reason: reason, Message: message, ObservedGeneration: s.generation,
	})
}

// conclude notes the end of an attempt.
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
	// The answer may hold a newer spec, which is the next pass's business.
	if err := p.cached.Status().Patch(ctx, after.DeepCopy(), client.MergeFrom(p.object)); err != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	p.object = after
	return nil
}

func (p *pass) reportDeployed(ctx context.Context, in input, result *deploy.Result) error {
	if result.Changed {
		reason := "Upgraded"
		if result.Action == release.Install {
			reason = "Installed"
		}
		p.event(corev1.EventTypeNormal, reason, fmt.Sprintf("revision %d: %s %s", result.Revision, result.Package.Name, result.Package.Version))
	}
	p.debug("deployed at revision %d", result.Revision)
	return p.report(ctx, func(s status) {
		s.conclude(hullv1.Deployed, "ok")
		s.Revision = int64(result.Revision)
		s.ObservedInput, s.Failures, s.FailedInput, s.Source = in.digest, 0, "", nil
		if in.poll != nil {
			s.Source = new(hullv1.Source(in.poll.fetched.From))
		}
		if p.object.Spec.Drift.Mode == hullv1.DriftOff {
			meta.RemoveStatusCondition(&s.Conditions, hullv1.Drifted)
		} else if result.Changed {
			s.set(hullv1.Drifted, metav1.ConditionFalse, reasonInSync, "")
		}
	})
}

func (p *pass) reportFailed(ctx context.Context, cause error) error {
	message := oneLine(cause)
	p.announce(ctx, "Failed", message)
	return p.report(ctx, func(s status) { s.conclude(hullv1.Failed, message) })
}

// reportFailedChange counts an attempt that had begun to write. The object is Stalled only after the last.
func (p *pass) reportFailedChange(ctx context.Context, in input, cause error) error {
	message := oneLine(cause)
	p.announce(ctx, "Failed", message)
	return p.report(ctx, func(s status) {
		if s.FailedInput != in.String() {
			s.FailedInput, s.Failures = in.String(), 0
		}
		s.Failures++
		s.conclude(hullv1.Failed, message)
		count := fmt.Sprintf("attempt %d of %d failed", s.Failures, attemptsFor(p.object.Spec))
		if int64(s.Failures) < attemptsFor(p.object.Spec) {
			s.set(hullv1.Stalled, metav1.ConditionFalse, "Retrying", "")
			s.set(hullv1.Reconciling, metav1.ConditionTrue, "Retrying", count)
		} else {
			s.set(hullv1.Stalled, metav1.ConditionTrue, "RetriesExhausted", count+"; change the spec, or any annotation, to try again: "+message)
		}
	})
}

// reportSource says how the last poll went. That alone changes neither the phase nor Ready.
func (p *pass) reportSource(ctx context.Context, in input) error {
	fault, reason := in.sourceFault, "Unavailable"
	if is[*registry.RefusedError](fault) {
		reason = "Refused"
	}
	switch {
	case errors.Is(fault, errPolling):
		return nil
	case fault != nil:
		message := oneLine(fault)
		if was := meta.FindStatusCondition(p.object.Status.Conditions, hullv1.SourceReady); was == nil || was.Reason != reason {
			p.memo.warned = ""
			p.announce(ctx, "Source"+reason, message)
		}
		return p.report(ctx, func(s status) { s.set(hullv1.SourceReady, metav1.ConditionFalse, reason, message) })
	case in.poll != nil:
		return p.report(ctx, func(s status) {
			s.set(hullv1.SourceReady, metav1.ConditionTrue, "Fetched", in.poll.fetched.From.String())
		})
	}
	return p.report(ctx, func(s status) { meta.RemoveStatusCondition(&s.Conditions, hullv1.SourceReady) })
}

// announce counts a failure, and tells the log and the events if it is news.
func (p *pass) announce(ctx context.Context, reason, message string) {
	p.metrics.countFailure(p.object)
	if p.memo.warned == message {
		return
	}
	p.memo.warned = message
	// A namespace that is being deleted may take a release's parts before its HullRelease.
	if p.namespaceIsTerminating(ctx) {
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
		// While a failed spec is tried again, its failure stands.
		if s.Phase != hullv1.Failed || s.ObservedGeneration != s.generation {
			s.Message, s.ObservedInput = message, ""
			s.set(hullv1.Ready, metav1.ConditionUnknown, reason, message)
			s.set(hullv1.Stalled, metav1.ConditionFalse, reason, "")
		}
	})
}

// reportSuspended says that this generation was seen, or tools that judge by kstatus would wait for ever.
// The condition Ready keeps the generation that it is about.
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

// oneLine makes an error fit for a log and a status. The workflows have taken out the secrets that they know.
func oneLine(err error) string {
	var shapes mask.Masker
	var lines []string
	for line := range strings.Lines(shapes.Text(err.Error())) {
		lines = append(lines, document.Printable(strings.TrimSpace(line)))
	}
	return clip(strings.ReplaceAll(strings.Join(lines, "; "), ":; ", ": "))
}

// clip keeps a message within what an Event holds.
func clip(message string) string {
	const longest = 1000
	if len(message) <= longest {
		return message
	}
	return strings.ToValidUTF8(message[:longest], "") + "…"
}
