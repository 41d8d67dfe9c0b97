package deploy

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/effect"
)

// reviewValues returns the risks of the user's values, and the defaults that the new version changes.
func reviewValues(ctx context.Context, r *Run, c Change, request Request) (_ risk.Report, defaults []plan.Default) {
	q, err := questionOf(ctx, r, c, request)
	switch {
	case err != nil:
		return inspect.NoValueChecked(err), nil
	case q == nil:
		return risk.Report{}, nil
	}
	// Within one version it is the package's author who has edited the defaults, and the plan's fields show that.
	hasOld := q.Old != nil && q.Old.Source != nil
	if hasOld && c.changesVersion() {
		defaults = changedDefaults(ctx, r, c, *q)
	}
	return inspect.ValueRisks(ctx, *q), defaults
}

// warnOfDeadValues is for a run that is about to write another version, and whose user may not have read a plan.
func warnOfDeadValues(ctx context.Context, r *Run, c Change, request Request) {
	if !c.changesVersion() || len(c.Content.Inputs.Overrides) == 0 {
		return
	}
	q, err := questionOf(ctx, r, c, request)
	if err != nil {
		r.Warn("no value was checked: %v", err)
	}
	if q == nil || q.Old == nil {
		return
	}
	report := inspect.ValueRisks(ctx, *q).Finished(c.History.Owner, c.Options.Risks.Policy, r.Masker)
	for _, dead := range report.Risks {
		if dead.Kind == risk.DeadValue {
			r.Warn("%s", dead.Message)
		}
	}
	for _, unchecked := range report.Unchecked {
		if unchecked.Kind == risk.DeadValue {
			r.Warn("these values may have stopped working: %s", unchecked.Message)
		}
	}
}

func (c Change) changesVersion() bool {
	return !c.History.deployed.Revision.Package.SameNameAndVersion(c.Package)
}

// questionOf returns what there is to ask about a change's values. That is nil for
// plain manifests, and for a release that stays as it is, which so costs no further render.
func questionOf(ctx context.Context, r *Run, c Change, request Request) (*effect.Question, error) {
	next, hasValues := request.Source.Bare().(source.Tunable)
	if !hasValues || c.KeepsRevision {
		return nil, nil
	}
	in, err := renderInput(ctx, r, c.History, request)
	if err != nil {
		return nil, err
	}
	q := effect.Question{New: next, Input: in, StandIns: r.UsesStandIns()}
	q.Input.Revision, q.Input.IsUpgrade = c.Content.Inputs.Revision, c.Content.Inputs.IsUpgrade
	switch h := c.History; {
	case h.isDeployed():
		q.Old = oldVersion(ctx, r, h.deployed, q)
	case h.Tool.Foreign && h.newest.Revision.Status == release.Failed: // Helm leaves the objects of a failed install running.
		q.Old = oldVersion(ctx, r, h.newest, q)
	}
	return &q, nil
}

// oldVersion returns nil if the deployed revision has the same package, or one that had no values.
func oldVersion(ctx context.Context, r *Run, deployed *release.Record, q effect.Question) *effect.Old {
	if deployed.Revision.Package.Manifests {
		return nil
	}
	opened, err := r.DeployedPackage(ctx, deployed, q.New)
	if err != nil {
		return &effect.Old{Err: fmt.Errorf("the old version cannot be rendered again: %w", err)}
	}
	src, hasValues := opened.Source.(source.Tunable)
	if opened.Same || !hasValues {
		return nil
	}
	old := &effect.Old{Source: src, Input: q.Input, Doubts: opened.Doubts}
	if !r.UsesStandIns() { // The recorded values hold the real secrets, which no untrusted run may render with.
		old.Input.Inputs = deployed.Content.Inputs
	}
	return old
}

// changedDefaults returns none if either version cannot merge its values. The plan's own fields still show what they do.
func changedDefaults(ctx context.Context, r *Run, c Change, q effect.Question) (defaults []plan.Default) {
	changes, _ := effect.ChangedDefaults(ctx, q.Old.Source, q.New, q.Input)
	wasSecret, isSecret := inSecretsOf(c.History.deployed.Content), inSecretsOf(c.Content)
	if r.UsesStandIns() { // An untrusted author could test guesses at a secret by what is masked.
		isSecret = func(*document.Node) bool { return false }
	}
	for _, change := range changes {
		shown, _ := r.Masker.Field(change.Place, change.From, change.To)
		feedsSecret := wasSecret(change.From) || isSecret(change.To)
		if feedsSecret && !r.Masker.ShowSecrets {
			shown = []*document.Node{document.NewString(mask.Before), document.NewString(mask.After)}
		}
		defaults = append(defaults, plan.Default{Value: r.Masker.Path(change.Key), From: shown[0], To: shown[1]})
	}
	return defaults
}

// inSecretsOf returns a function that tells whether a text of a value is a part of one of the content's Secrets.
// The masker knows a Secret's values only whole, and a default may be the password inside a URL.
func inSecretsOf(content release.Content) func(*document.Node) bool {
	var all []byte
	for _, o := range content.AllObjects() {
		if !object.Secret.Is(o) {
			continue
		}
		for _, f := range manifest.Normalize(o, nil).Get("data").Entries() {
			all, _ = base64.StdEncoding.AppendDecode(append(all, '\n'), []byte(f.Value.Text))
		}
	}
	return func(value *document.Node) bool {
		return slices.ContainsFunc(mask.Texts(value), func(text string) bool {
			return !mask.IsOrdinary(text) && bytes.Contains(all, []byte(text))
		})
	}
}
