package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// reasonNotAsSpecified is that of the condition Ready while a run by hand stands in place of the spec.
const reasonNotAsSpecified = "NotAsSpecified"

// checkRelease looks for what others have done to the release's record, and then to its objects.
func (p *pass) checkRelease(ctx context.Context, in input) (needsDeploy bool, err error) {
	head, err := p.deployer.History(ctx, p.target())
	if err != nil && !isAbsent(err) {
		return false, err
	}
	switch state := recordStateOf(p.object.Status, head, p.memo.pulse.Stopped); {
	case state == busy:
		return false, nil
	case state == gone, state != asReported && p.corrects():
		return true, nil
	case state == unfinished:
		err = p.reportNotAsSpecified(ctx, head, "revision %d by %s did not finish", head.Newest())
	case state == superseded && p.rendersAsDeployed(ctx, in):
		return true, nil // That writes nothing, and reports the revision.
	case state == superseded:
		err = p.reportNotAsSpecified(ctx, head, "revision %d by %s is not what the spec asks for", head.Deployed())
	}
	if err != nil || !watchesDrift(p.object) {
		return false, err
	}
	return false, p.checkDrift(ctx)
}

func (p *pass) rendersAsDeployed(ctx context.Context, in input) (same bool) {
	if in.sourceFault != nil {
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
