package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// Values is what a command says about values. What it leaves unsaid, the release remembers.
type Values struct {
	Overrides []values.Override
	// Profile and Environment are nil where they were not given.
	Profile, Environment *string
	// Reuse lays Overrides over the recorded ones. Reset drops those even if there are no new ones.
	Reuse, Reset bool
}

// inputs combines what was given with what is on record.
func (r *run) inputs(given Values, recorded release.Inputs) release.Inputs {
	in := recorded
	in.Profile = *cmp.Or(given.Profile, &recorded.Profile)
	in.Environment = *cmp.Or(given.Environment, &recorded.Environment)
	switch {
	case given.Reuse:
		// A pipeline that repeats one command must not grow the record for ever.
		older := slices.DeleteFunc(slices.Clone(recorded.Overrides), func(o values.Override) bool { return slices.Contains(given.Overrides, o) })
		in.Overrides = slices.Concat(older, given.Overrides)
	case given.Reset:
		in.Overrides = given.Overrides
	case len(given.Overrides) > 0:
		in.Overrides = given.Overrides
		kept := values.Keys(in.Overrides)
		dropped := slices.DeleteFunc(values.Keys(recorded.Overrides), func(key string) bool {
			_, found := slices.BinarySearch(kept, key)
			return found
		})
		if len(dropped) > 0 {
			r.warn("the given values replace the recorded overrides, which drops %s", document.Printable(strings.Join(dropped, ", ")))
		}
	}
	return in
}

// renderInput asks the cluster what templates may know of it.
func (r *run) renderInput(ctx context.Context, h *history, given Values) (source.Input, error) {
	recorded := h.deployed.Content.Inputs
	if given.Reuse && !h.isDeployed() { // The values of a failed run are remembered only on request.
		recorded = h.newest.Content.Inputs
	}
	in := source.Input{
		Name: h.Name, Namespace: h.Namespace, Inputs: r.inputs(given, recorded), AllowEnv: r.AllowEnv, Trusted: r.Trusted,
		Lookup: func(apiVersion, kind, namespace, name string) (*document.Node, error) {
			return r.lookup(ctx, object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
		},
		// A failed install may have left a volume behind that knows the password it drew.
		Generated: map[string]*document.Node{},
	}
	maps.Copy(in.Generated, h.newest.Content.Generated)
	maps.Copy(in.Generated, h.deployed.Content.Generated)
	if folded, err := values.Apply(nil, in.Overrides); err == nil { // Otherwise the render says what is wrong.
		r.redactor.Values(folded)
	}
	err := parallel.All(
		func() (err error) {
			in.Capabilities.KubeVersion, err = r.client.Version(ctx)
			return err
		},
		func() (err error) {
			in.Capabilities.APIVersions, err = r.client.APIs(ctx)
			return err
		})
	return in, err
}

func (r *run) lookup(ctx context.Context, ref object.Ref) (*document.Node, error) {
	resource, err := r.client.Resolve(ctx, ref.APIVersion, ref.Kind)
	if _, absent := errors.AsType[*kube.NotServedError](err); absent {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if ref.Name != "" {
		found, err := r.client.Get(ctx, ref)
		r.redactor.Objects([]object.Object{found})
		return found.Node, err
	}

	found, err := r.client.List(ctx, resource, kube.Query{Namespace: ref.Namespace})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	r.redactor.Objects(found)
	return object.List(ref.APIVersion, ref.Kind, found), err
}

// placeAll readies a render for this cluster.
func (r *run) placeAll(ctx context.Context, content *release.Content, namespace string) error {
	r.client.Expect(slices.Concat(content.HookObjects(), content.CRDs, content.Objects))
	for _, objects := range content.Lists() {
		if err := r.place(ctx, objects, namespace, func(o object.Object, err error) (bool, error) {
			return false, document.Errorf(o.Position(), "%s: %w", o.ID(), err)
		}); err != nil {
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

// place gives each object the namespace that its kind calls for, and strings
// where its schema wants them. unresolved says whether a kind that the cluster
// cannot tell about is namespaced.
func (r *run) place(ctx context.Context, objects []object.Object, namespace string, unresolved func(object.Object, error) (bool, error)) error {
	for i, o := range objects {
		resource, err := r.client.Resolve(ctx, o.APIVersion(), o.Kind())
		if err != nil && !kube.Fatal(err) {
			resource.Namespaced, err = unresolved(o, err)
		}
		if err != nil {
			return err
		}
		t, err := r.client.Type(ctx, o.APIVersion(), o.Kind())
		if kube.Fatal(err) {
			return err
		}
		objects[i] = inNamespace(manifest.Stringify(o, t), namespace, resource.Namespaced)
		if err := drift.CheckAnnotation(objects[i]); err != nil {
			return err
		}
		manifest.WithoutShadowed(objects[i], t, func(shadowed, later *document.Node) {
			if !document.Equal(shadowed, later) {
				name := document.Printable(later.GetText("name"))
				r.warn("%v", &document.Error{At: later.Position(), Err: fmt.Errorf("%s sets the variable %s twice, and the later counts", o.ID(), name)})
			}
		})
	}
	return nil
}

func inNamespace(o object.Object, namespace string, namespaced bool) object.Object {
	switch {
	case !namespaced && o.Get("metadata", "namespace") != nil:
		return o.Set(nil, "metadata", "namespace")
	case namespaced && o.Namespace() == "":
		return o.SetText(namespace, "metadata", "namespace")
	}
	return o
}
