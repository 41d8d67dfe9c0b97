package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// recordState is how a release's record compares with the status of its HullRelease. They differ if someone has run hull by hand.
type recordState string

const (
	// asReported means that nobody else has touched the record, or that the status names no deployed revision.
	asReported recordState = "as reported"
	// gone means that someone has uninstalled the release.
	gone recordState = "gone"
	// busy means that a run holds the lock, and is alive.
	busy recordState = "busy"
	// unfinished means that a run by hand has failed or died half-way.
	unfinished recordState = "unfinished"
	// staleLock means that a run has died before it changed anything.
	staleLock recordState = "stale lock"
	// superseded means that a run by hand has deployed another revision.
	superseded recordState = "superseded"
)

// recordStateOf names the state of a record. Head is nil for a release with none, and stopped tells whether a lock's holder is dead.
func recordStateOf(status hullv1.HullReleaseStatus, head *release.Release, stopped func(release.Lock) bool) recordState {
	switch {
	case head == nil || head.Newest().Status == release.Uninstalled:
		return gone
	case head.Lock != nil && !stopped(*head.Lock):
		return busy
	case status.Phase != hullv1.Deployed || head.Deployed() == nil:
		return asReported
	case head.Unfinished():
		return unfinished
	case int64(head.Deployed().Number) != status.Revision:
		return superseded
	case head.Lock != nil:
		return staleLock
	}
	return asReported
}

// callsForDeploy reports whether the controller deploys over what others have done to the record.
// It always installs a release that is gone, but undoes a run by hand only if it corrects drift.
func (s recordState) callsForDeploy(correctsDrift bool) bool {
	switch s {
	case gone:
		return true
	case unfinished, staleLock, superseded:
		return correctsDrift
	}
	return false
}

// checkRelease looks for what others have done to the release's record, and then to its objects.
// It reports whether only a deploy can put that right.
func (p *pass) checkRelease(ctx context.Context, in input) (needsDeploy bool, err error) {
	head, err := p.deployer.History(ctx, p.target())
	if err != nil && !inspect.IsNotFound(err) {
		return false, err
	}
	state := recordStateOf(p.object.Status, head, p.memo.pulse.Stopped)
	if state.callsForDeploy(p.corrects()) {
		return true, nil
	}
	switch state {
	case busy:
		return false, nil
	case unfinished:
		err = p.reportNotAsSpecified(ctx, head, "revision %d by %s did not finish", head.Newest())
	case superseded:
		if p.rendersAsDeployed(ctx, in) {
			return true, nil // That deploy finds nothing to write, and only puts the new revision into the status.
		}
		err = p.reportNotAsSpecified(ctx, head, "revision %d by %s is not what the spec asks for", head.Deployed())
	}
	if err != nil || !watchesDrift(p.object) {
		return false, err
	}
	return false, p.checkDrift(ctx)
}

// rendersAsDeployed reports whether a dry run of the spec finds no change. Any error counts as a change.
func (p *pass) rendersAsDeployed(ctx context.Context, in input) (same bool) {
	if in.sourceErr != nil {
		return false
	}
	options, _ := p.options()
	options.DryRun = deploy.ClientDryRun
	_ = p.withPackage(ctx, in, func(src source.Source) error {
		result, err := p.deployer.Deploy(ctx, p.request(src, in, options))
		same = err == nil && !result.Changed
		return err
	})
	return same
}

// reasonNotAsSpecified is the reason of the condition Ready while a run by hand has replaced what the spec asks for.
const reasonNotAsSpecified = "NotAsSpecified"

func (p *pass) reportNotAsSpecified(ctx context.Context, head *release.Release, format string, cause *release.Revision) error {
	message := clip(document.Printable(fmt.Sprintf(format, cause.Number, cause.By)))
	if p.object.Status.Message != message {
		p.event(corev1.EventTypeWarning, reasonNotAsSpecified, message)
	}
	return p.report(ctx, func(s status) {
		s.Revision = int64(head.Deployed().Number)
		s.Message = message
		s.set(hullv1.Ready, metav1.ConditionFalse, reasonNotAsSpecified, message)
	})
}
