package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/patch"
	"hull.dev/hull/internal/values/sops"
)

// packageView is what a package renders, for a comparison with the state and with what is running.
type packageView struct {
	*source.Rendered
	namespace string
	// locked are the encrypted manifests that could not be decrypted, and cause is the reason for the first of them.
	locked []*sops.File
	cause  error
}

// viewPackage renders as the deployed revision was rendered, so that only real changes show.
func (s *Session) viewPackage(ctx context.Context, request DriftRequest, record *release.Record) (*packageView, error) {
	view, err := s.renderPackage(ctx, request, record)
	if err != nil {
		return nil, err
	}
	if err := s.finishPackage(ctx, view, record.Content.Objects, record); err != nil {
		return nil, err
	}
	return view, nil
}

// renderPackage is the first half of viewPackage. It uses stand-ins for an encrypted manifest
// that it has no key to, since one Secret should not stop a whole comparison.
func (s *Session) renderPackage(ctx context.Context, request DriftRequest, record *release.Record) (*packageView, error) {
	in, err := s.RenderInput(ctx, request.Source.Grammar(), record, record, request.Values)
	if err != nil {
		return nil, err
	}
	in.Revision = max(in.Revision, 1)
	if in.PostRenderer != "" && request.Values.PostRenderer == nil {
		s.Warn("the release went through the post-renderer %s, and this run has none, so its changes show as pending", in.PostRenderer)
	}
	src := patch.Over(request.Source)
	view := &packageView{namespace: in.Namespace}
	recorded := record.Content
	recorded.Hooks, recorded.Tests = nil, nil // They are not compared, and random names among them would cost more renders.
	keyless := in
	if src.Package().Manifests {
		keyless.Decrypt = view.noteLocked(in.Decrypter()).Or(sops.StandingIn(mask.Keyless))
	}
	view.Rendered, err = s.RenderLike(ctx, src, keyless, &recorded)
	if err != nil {
		return nil, err
	}
	s.WarnEach(view.Warnings)
	if len(view.locked) > 0 {
		err = s.tracer(src, &recorded).MarkLocked(ctx, in, view.Rendered, view.locked)
	}
	return view, err
}

// noteLocked returns a decrypter that notes in the view each file that decrypt has no key to.
func (v *packageView) noteLocked(decrypt sops.Decrypter) sops.Decrypter {
	return func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		if locked, ok := errors.AsType[*sops.LockedError](err); ok {
			v.locked = append(v.locked, f)
			v.cause = cmp.Or(v.cause, errors.New(locked.Reason))
		}
		return plain, err
	}
}

// finishPackage is the second half of viewPackage. It takes each field that depends
// on a locked file from the state, and gives the objects their namespaces.
func (s *Session) finishPackage(ctx context.Context, view *packageView, state []object.Object, record *release.Record) error {
	if len(view.locked) > 0 {
		s.replaceStandIns(view.Rendered, &release.Content{Objects: state}, view.namespace)
	}
	return s.placePackage(ctx, view.Objects, view, record)
}

// placePackage is Place for a render. The scope of a kind that the cluster does not serve comes from
// its CRD in the package or, failing that, from the record.
func (s *Session) placePackage(ctx context.Context, objects []object.Object, view *packageView, record *release.Record) error {
	clusterScoped := map[object.GroupKind]bool{}
	for _, o := range record.Content.Objects {
		clusterScoped[o.ID().GroupKind] = o.Namespace() == ""
	}
	for _, o := range slices.Concat(view.CRDs, view.Objects) {
		if object.CRD.Is(o) {
			clusterScoped[object.Defines(o)] = o.GetText("spec", "scope") == "Cluster"
		}
	}
	return s.Place(ctx, objects, view.namespace, func(o object.Object, _ error) (bool, error) {
		return !clusterScoped[o.ID().GroupKind], nil
	})
}

// markLocked marks the objects that come from locked files, so that they are reported as unknown.
// An object that only refers to one is still compared.
func (v *packageView) markLocked(views []drift.Views) []drift.Views {
	if len(v.locked) == 0 {
		return views
	}
	cause := v.cause
	if slices.ContainsFunc(v.locked, func(f *sops.File) bool { return f.Name != v.locked[0].Name }) {
		cause = fmt.Errorf("it comes from one of several files that cannot be decrypted; the first: %w", cause)
	}
	anyMarked := false
	for i, one := range views {
		isOwn := func(f release.UncomparedField) bool { return f.ID() == one.Ref().ID() }
		holdsData := object.Secret.Is(one.Package) || object.ConfigMap.Is(one.Package)
		generated := holdsData && slices.ContainsFunc(v.Uncompared.Fields, isOwn) // As by a kustomization's generator.
		if generated || mask.HoldsStandIn(one.Package.Node) {
			views[i].Locked = cause
			views[i].Package = cmp.Or(one.State, one.Package)
			v.Uncompared.Fields = slices.DeleteFunc(v.Uncompared.Fields, isOwn)
			anyMarked = true
		}
	}
	if !anyMarked { // Even the object's name is encrypted, so report the file as a Secret.
		views = append(views, drift.Views{Package: kube.Secrets.Ref(v.namespace, v.locked[0].Address).Object(), Locked: v.cause})
	}
	v.Uncompared.Files = nil
	return views
}
