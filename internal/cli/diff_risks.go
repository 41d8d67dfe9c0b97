package cli

import (
	"cmp"
	"context"
	"slices"

	"hull.dev/hull/internal/data/diffreport"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/format"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/effect"
)

// review returns what a change from one side to the other would break, and the images that it changes.
// Two files are only compared, unless a flag asks for their risks.
func (d *diffFlags) review(ctx context.Context, app *App, old, current *format.File) plan.Preview {
	if !anyTrue(d.hasRendered(), len(d.failIf) > 0, d.kubeVersion != "") {
		return plan.Preview{}
	}
	before, after := d.from.objectsOf(old), d.to.objectsOf(current)
	found := risk.Between(before, after, d.kubeVersion, d.reader.Masker)
	if d.to.source != nil {
		found.Add(inspect.ValueRisks(ctx, d.question()))
	}
	comparesFile := d.from.rendered == nil || d.to.rendered == nil
	asksForDead := slices.Contains(d.failIf, risk.DeadValue) && len(before) > 0
	if comparesFile && asksForDead {
		found.Add(risk.NoneChecked("No value was checked, since a file of manifests cannot be rendered with other values.", risk.DeadValue))
	}
	owner := object.Owner{Namespace: cmp.Or(d.to.input.Namespace, d.from.input.Namespace), Name: d.release}
	found = found.Finished(owner, app.acceptedRisks, d.reader.Masker)
	if d.style.Form == diffreport.Patch { // A patch has no place for them.
		for _, one := range found.Risks {
			app.console.Warn(one.Message)
		}
		for _, one := range found.Unchecked {
			app.console.Warn(one.Message)
		}
	}
	return plan.Preview{
		Name: d.release, Action: release.Upgrade, From: d.from.pkg, Package: d.to.pkg,
		Report: found, Images: plan.ImagesBetween(before, after, d.reader.Masker),
	}
}

// objectsOf returns a side's Kubernetes objects. A file may hold other documents too, which have no risks.
func (s *diffSide) objectsOf(file *format.File) []object.Object {
	if s.rendered != nil {
		return slices.Concat(s.rendered.CRDs, s.rendered.Objects, risk.AsHooks(s.rendered.HookObjects()))
	}
	var all []object.Object
	for _, n := range file.Documents {
		objects, _ := objectsIn([]*document.Node{n})
		all = append(all, objects...)
	}
	return all
}

// question has an old version only if the two sides are different packages.
func (d *diffFlags) question() effect.Question {
	q := effect.Question{New: d.to.source, Input: d.to.input}
	samePackage := d.from.path == d.to.path && d.from.ref == d.to.ref
	if d.from.source != nil && !samePackage {
		q.Old = &effect.Old{Source: d.from.source, Input: d.from.input}
	}
	return q
}
