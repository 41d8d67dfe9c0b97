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
	// locked are the manifests' files to which there is no key, and cause is why that is so for the first.
	locked []*sops.File
	cause  error
}

// viewPackage renders as the deployed revision was rendered, so that only real changes show.
func (s *Session) viewPackage(ctx context.Context, request DriftRequest, record *release.Record) (*packageView, error) {
	view, err := s.renderPackage(ctx, request, record)
	if err != nil {
		return nil, err
	}
	return view, s.finishPackage(ctx, view, &record.Content, record)
}

// renderPackage goes on past an encrypted manifest that it has no key to, since one Secret should not stop a whole comparison.
func (s *Session) renderPackage(ctx context.Context, request DriftRequest, record *release.Record) (*packageView, error) {
	in, err := s.RenderInput(ctx, request.Source.Grammar(), record, record, request.Values)
	if err != nil {
		return nil, err
	}
	in.Revision = max(in.Revision, 1)
	if in.PostRenderer != "" && request.Values.PostRenderer == nil {
		s.Warn("the release went through the post-renderer %s, so without it its work shows as pending", in.PostRenderer)
	}
	src, view := patch.Over(request.Source), &packageView{namespace: in.Namespace}
	recorded := record.Content
	recorded.Hooks, recorded.Tests = nil, nil // They are not compared, and random names among them would cost more renders.
	keyless := in
	if src.Package().Manifests {
		keyless.Decrypt = view.noting(in.Decrypter()).Or(sops.StandingIn(mask.Keyless))
	}
	if view.Rendered, err = s.RenderLike(ctx, src, keyless, &recorded); err != nil {
		return nil, err
	}
	s.WarnEach(view.Warnings)
	if len(view.locked) > 0 {
		err = s.tracer(src, &recorded).MarkLocked(ctx, in, view.Rendered, view.locked)
	}
	return view, err
}

// noting notes the files that decrypt fails on.
func (v *packageView) noting(decrypt sops.Decrypter) sops.Decrypter {
	return func(ctx context.Context, f *sops.File) (sops.Plain, error) {
		plain, err := decrypt(ctx, f)
		if locked, ok := errors.AsType[*sops.LockedError](err); ok {
			v.locked, v.cause = append(v.locked, f), cmp.Or(v.cause, errors.New(locked.Reason))
		}
		return plain, err
	}
}

// finishPackage takes from the state what depends on a locked file, and places the objects in the cluster.
func (s *Session) finishPackage(ctx context.Context, view *packageView, state *release.Content, record *release.Record) error {
	if len(view.locked) > 0 {
		s.settle(view.Rendered, &release.Content{Objects: state.Objects}, view.namespace)
	}
	return s.placePackage(ctx, view.Objects, view, record)
}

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

// marking marks the objects that come from locked files as unknown. An object that only refers to one is still compared.
func (v *packageView) marking(views []drift.Views) []drift.Views {
	if len(v.locked) == 0 {
		return views
	}
	cause := v.cause
	if slices.ContainsFunc(v.locked, func(f *sops.File) bool { return f.Name != v.locked[0].Name }) {
		cause = fmt.Errorf("it comes from one of several locked files; for one, %w", cause)
	}
	for i, one := range views {
		isOwn := func(f release.UncomparedField) bool { return f.ID() == one.Ref().ID() }
		holdsData := object.Secret.Is(one.Package) || object.ConfigMap.Is(one.Package)
		if mask.HoldsStandIn(one.Package.Node) || holdsData && slices.ContainsFunc(v.Uncompared.Fields, isOwn) {
			views[i].Locked, views[i].Package = cause, cmp.Or(one.State, one.Package)
			v.Uncompared.Fields = slices.DeleteFunc(v.Uncompared.Fields, isOwn)
		}
	}
	if !slices.ContainsFunc(views, func(one drift.Views) bool { return one.Locked != nil }) { // Not even its name can be read.
		views = append(views, drift.Views{Package: kube.Secrets.Ref(v.namespace, v.locked[0].Address).Object(), Locked: v.cause})
	}
	v.Uncompared.Files = nil
	return views
}
