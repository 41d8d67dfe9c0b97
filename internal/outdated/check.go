package outdated

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// Plan plans the upgrade that the request describes, and gives the release its risks, its status and the plan's warnings.
func (r *Release) Plan(ctx context.Context, d deploy.Deployer, request deploy.Request) {
	var warned warnings
	d.Observer = &warned
	planned, err := d.Plan(ctx, deploy.PlanRequest{Request: request})
	r.Notes = append(r.Notes, warned.texts...)
	if err != nil {
		r.CannotCheck(err)
		return
	}
	r.Report = planned.Report
	for _, image := range planned.Images {
		// A chart that splits or joins the parts of an image's name can send a private one to a public registry.
		if note := fmt.Sprintf("the image %s becomes %s", image.From, image.To); image.Moves() && !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	if planned.From == (release.Package{}) {
		r.skip("the release is not deployed, so there is no old version to compare with", risk.DeadValue)
	}
	if planned.Refusal != nil {
		r.Explain(Refused, "the server would refuse the upgrade: "+planned.Refusal.Error())
	}
	r.judge()
}

// CannotCheck notes why the upgrade could not be planned.
func (r *Release) CannotCheck(err error) {
	r.Explain(Unchecked, "the upgrade cannot be checked: "+err.Error())
	if isUnanswered(err) {
		r.Fail(err)
	}
}

// judge sets the status of a release whose upgrade was planned.
func (r *Release) judge() {
	switch {
	case r.Status == Refused:
		if len(r.Risks) == 0 {
			r.Risks = nil // A script may take an empty list for a safe upgrade.
		}
	case len(r.Risks) > 0:
		r.Status = Risky
	case len(r.Unchecked) > 0:
		r.Status = PartlyChecked
	default:
		r.Status = Safe
	}
}

// skip notes that some kinds were not checked.
func (r *Release) skip(why string, kinds ...risk.Kind) {
	r.Add(risk.NoneChecked(why, kinds...))
}

// objectKinds are the risks that follow from the rendered objects, and so depend on a post-renderer.
var objectKinds = []risk.Kind{risk.Destroy, risk.Replace, risk.CRDData, risk.RemovedAPI, risk.Exposure}

// withoutPostRenderer drops what a plan says of the objects of a release whose post-renderer was not run.
// Each object that the program adds would otherwise count as destroyed.
func (r *Release) withoutPostRenderer(program string) {
	if r.Status == Refused {
		r.Explain(Unchecked, fmt.Sprintf("hull does not run its post-renderer %s, and without that %s", program, r.Reason))
		r.Report = risk.Report{}
		return
	}
	isOfObjects := func(found risk.Risk) bool { return slices.Contains(objectKinds, found.Kind) }
	r.Risks = slices.DeleteFunc(r.Risks, isOfObjects)
	r.Accepted = slices.DeleteFunc(r.Accepted, isOfObjects)
	r.skip("hull does not run the post-renderer "+program+" just because a record names it", objectKinds...)
	r.judge()
}

// isOfChange reports whether a risk comes from a difference between the deployed objects and the rendered ones.
func isOfChange(found risk.Risk) bool {
	return slices.Contains([]risk.Kind{risk.Destroy, risk.Replace, risk.Exposure}, found.Kind)
}

// doubt takes back the risks that the deployed version has too, when it is rendered again. They do not come from the upgrade.
func (r *Release) doubt(ofDeployed []risk.Risk) {
	const why = " Version %s renders so too, so a post-renderer or an edit has made the running object differ."
	r.Risks = slices.DeleteFunc(r.Risks, func(found risk.Risk) bool {
		isSame := func(old risk.Risk) bool { return old.Message == found.Message }
		inBoth := isOfChange(found) && slices.ContainsFunc(ofDeployed, isSame)
		if inBoth {
			r.skip(found.Message+fmt.Sprintf(why, r.Current), found.Kind)
		}
		return inBoth
	})
	r.judge()
}

// warnings is an observer that keeps a workflow's warnings.
type warnings struct {
	inspect.Silent
	mu    sync.Mutex
	texts []string
}

func (w *warnings) Warn(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
}

func (w *warnings) Advise(_ inspect.Topic, text string) { w.Warn(text) }
