package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
)

// Adoption is what came of one release, of many that were to be adopted or given back.
type Adoption struct {
	inspect.Target
	Result *Result
	// Err wraps a *kube.OutsideError for a release that was passed over.
	Err error
}

// AdoptAll takes over each of Helm's releases in a namespace, or in the cluster for "".
// Anyone with a namespace can plant a record there, so each may reach only the namespace that stores it.
func (d *Deployer) AdoptAll(ctx context.Context, namespace string, options Options) ([]Adoption, error) {
	heads, err := helm.Store{Client: d.Client}.List(ctx, release.Query{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	var adoptions []Adoption
	for _, head := range heads {
		if head.Newest().Status == release.Uninstalled || ctx.Err() != nil {
			continue
		}
		confined := *d
		confined.Client = d.Client.Confined(head.Namespace)
		a := Adoption{Target: inspect.Target{Namespace: head.Namespace, Name: head.Name}}
		a.Result, a.Err = confined.Adopt(ctx, a.Target, options)
		adoptions = append(adoptions, a)
	}
	return adoptions, context.Cause(ctx)
}

// ErrNoneGivenBack says that UndoAllAdoptions has written nothing.
var ErrNoneGivenBack = errors.New("no release was given back, since not all of them can be")

// UndoAllAdoptions gives each of hull's releases in a namespace, or in the cluster for "", to Helm. It checks them all
// first, and writes nothing if one fails for a reason other than those of PassedOver. Run again, it finishes what it began.
func (d *Deployer) UndoAllAdoptions(ctx context.Context, namespace string, options Options) ([]Adoption, error) {
	heads, corrupt, err := store.Store{Client: d.Client}.List(ctx, namespace, "")
	if err != nil {
		return nil, err
	}
	dryRun := options
	dryRun.DryRun = ServerDryRun
	all := make([]Adoption, len(heads))
	for i, head := range heads {
		a := &all[i]
		a.Target = inspect.Target{Namespace: head.Namespace, Name: head.Name}
		a.Result, a.Err = d.undoAdoption(ctx, a.Target, dryRun, checkUnnamedUndo)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	hasFailed := func(a Adoption) bool { return a.Err != nil && !a.PassedOver() }
	if len(corrupt) > 0 || slices.ContainsFunc(all, hasFailed) {
		refused := slices.DeleteFunc(all, func(a Adoption) bool { return a.Err == nil })
		return refused, errors.Join(append(corrupt, ErrNoneGivenBack)...)
	}
	if options.isDryRun() {
		return all, nil
	}

	for i := range all {
		if ctx.Err() != nil {
			return all[:i], context.Cause(ctx)
		}
		if a := &all[i]; a.Err == nil {
			a.Result, a.Err = d.undoAdoption(ctx, a.Target, options, checkUnnamedUndo)
		}
	}
	return all, nil
}

// PassedOver reports whether hull has left the release as it is on purpose, which is no failure.
func (a Adoption) PassedOver() bool {
	_, outside := errors.AsType[*kube.OutsideError](a.Err)
	_, driven := errors.AsType[*DrivenError](a.Err)
	_, outdated := errors.AsType[*inspect.OutdatedError](a.Err)
	_, notForHelm := errors.AsType[*NotForHelmError](a.Err)
	return slices.Contains([]bool{outside, driven, outdated, notForHelm}, true)
}

// ControllerActor starts the name under which hull's controller makes revisions.
const ControllerActor = "HullRelease "

// checkUnnamedUndo refuses what hull does only for a user who names the release.
//
// Anyone with a namespace can plant a record there, but cannot mark an object elsewhere. So the
// record may reach an object outside its namespace only if that object says that it is the release's.
func checkUnnamedUndo(h *History, steps plan.Plan) error {
	if by := h.Newest().By; strings.HasPrefix(by, ControllerActor) {
		driver := release.Driver{Title: by, HowToRelease: "delete it with deletionPolicy: Keep, and then name the release"}
		return &DrivenError{h.Owner, driver}
	}
	for _, o := range steps.Running() {
		_, marked := o.Owner()
		if !marked && o.Namespace() != h.Namespace {
			return &kube.OutsideError{Namespace: h.Namespace}
		}
	}
	return nil
}
