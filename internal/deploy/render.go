package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// renderInput gathers what the templates see: the values, the release and the cluster's capabilities.
func renderInput(ctx context.Context, r *Run, h *History, request Request) (source.Input, error) {
	in, err := r.RenderInput(ctx, request.Source.Grammar(), h.deployed, h.newest, request.Values)
	if err != nil {
		return source.Input{}, err
	}
	if err := request.Source.CheckInstallable(in.Capabilities.KubeVersion); err != nil {
		return source.Input{}, err
	}
	if len(request.Regenerate) > 0 {
		in.Regenerate = func(id object.ID, field string) bool {
			return request.Regenerate.Patterns(id).Match(diff.Fields(strings.Split(field, ".")...))
		}
	}
	return in, nil
}

// asNextRevision returns the input for the revision that is to be made. Templates see every install as revision 1, as they do under Helm:
// https://github.com/helm/helm/blob/v4.3.2/pkg/action/install.go#L373
func asNextRevision(h *History, in source.Input) source.Input {
	in.Revision = 1
	in.IsUpgrade = h.isDeployed()
	if in.IsUpgrade {
		in.Revision = h.NextNumber()
	}
	return in
}

func renderNewRevision(ctx context.Context, r *Run, h *History, request Request, in source.Input) (*source.Rendered, error) {
	src := request.Source
	in = asNextRevision(h, in)
	if !r.UsesStandIns() {
		in = withArrivingValues(in, request.Handover)
	}
	render := func(ctx context.Context, in source.Input) (*source.Rendered, error) {
		rendered, err := src.Render(ctx, in)
		if err != nil || r.UsesStandIns() {
			return rendered, err
		}
		kept, err := keptSecrets(ctx, r, h, in, rendered)
		if err != nil {
			return nil, err
		}
		if len(rendered.Random) > 0 {
			kept = withArrivingObjects(kept, request.Handover)
		}
		return source.ReusePasswords(ctx, src, in, rendered, kept)
	}
	rendered, err := r.Render(ctx, src, in, &h.deployed.Content, render)
	if err != nil {
		return nil, err
	}
	rendered.Probes = src.Probes(ctx, src.Render, in, rendered)
	return rendered, nil
}

// keptSecrets reads the render's Secrets that exist already, though the deployed revision does not have them. An uninstall
// or an upgrade kept those beside a PVC. The data in it opens only with the old passwords, so the render has to reuse them.
func keptSecrets(ctx context.Context, r *Run, h *History, in source.Input, rendered *source.Rendered) ([]object.Object, error) {
	deployed := object.Index(h.deployed.Content.AllObjects())
	refs := slices.DeleteFunc(rendered.NewSecrets(in.Namespace), func(ref object.Ref) bool { return deployed[ref.ID()].Exists() })
	readings, err := r.Client.Read(ctx, refs, h.Tool.Selector())
	if err != nil {
		return nil, err
	}
	var kept []object.Object
	for _, reading := range readings {
		r.Masker.LearnDocuments(reading.Object.Node)
		if reading.Object.Exists() {
			kept = append(kept, withoutRegenerated(reading.Object, in))
		}
	}
	return kept, nil
}

// withoutRegenerated drops the keys of a Secret for which the user has asked for new random values.
func withoutRegenerated(secret object.Object, in source.Input) object.Object {
	if in.Regenerate == nil {
		return secret
	}
	for _, f := range secret.Get("data").Entries() {
		if in.Regenerate(secret.ID(), "data."+f.Key) || in.Regenerate(secret.ID(), "stringData."+f.Key) {
			secret = secret.Set(nil, "data", f.Key)
		}
	}
	return secret
}

// placeContent sets or removes each object's namespace, as its kind needs in this cluster.
// It refuses a kind that the cluster does not serve, and an object that is defined twice.
func placeContent(ctx context.Context, r *Run, content *release.Content, namespace string, allowsUnserved bool) error {
	r.Client.Expect(slices.Concat(content.HookObjects(), content.CRDs, content.Objects))
	unresolved := refuseUnknownKind
	if allowsUnserved {
		unresolved = placeUnserved
	}
	for _, objects := range [][]object.Object{content.CRDs, content.Objects} {
		if err := r.Place(ctx, objects, namespace, unresolved); err != nil {
			return err
		}
	}
	// A hook's kind may be registered during the run, so runHook looks it up again.
	for _, hook := range slices.Concat(content.Hooks, content.Tests) {
		if err := r.Place(ctx, hook.Objects, namespace, allowUnknownKind); err != nil {
			return err
		}
	}

	seen := map[object.ID]object.Object{}
	for _, o := range slices.Concat(content.CRDs, content.Objects) {
		if first, repeated := seen[o.ID()]; repeated {
			return document.Errorf(o.Position(), "%s is also defined at %s", o.ID(), first.Position())
		}
		seen[o.ID()] = o
	}
	return nil
}

func refuseUnknownKind(o object.Object, err error) (bool, error) {
	return false, document.Errorf(o.Position(), "%s: %w", o.ID(), err)
}

// placeUnserved lets a plan go on with an object whose API version is not served.
func placeUnserved(o object.Object, err error) (namespaced bool, _ error) {
	missing, notServed := errors.AsType[*kube.NotServedError](err)
	switch {
	case !notServed:
		return refuseUnknownKind(o, err)
	case missing.Instead != nil:
		return missing.Instead.Namespaced, nil
	}
	return o.Kind() != "PodSecurityPolicy" && !schema.ClusterScoped(o.APIVersion(), o.Kind()), nil
}

func allowUnknownKind(object.Object, error) (bool, error) { return true, nil }
