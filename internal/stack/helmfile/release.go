package helmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	"dario.cat/mergo"
)

// Release is an entry of releases, with its templates inherited, its fields rendered, and the file's defaults filled in.
// Each of its Needs is an ID.
type Release struct {
	Spec
	File *File
	// Enabled is false if its condition is.
	Enabled bool
	// Selected is set if the selectors take it.
	Selected bool
	// Alternative is where an earlier run of the same file may have deployed it: where it would go with no HELMFILE_
	// variable set, and with the kubeContext of the first part that names one in place of the last.
	Alternative Place
}

// Place is a context and a namespace. An empty one is the kubeconfig's.
type Place struct {
	Context, Namespace string
}

// Wanted is false for a release with installed: false, which is to be uninstalled.
func (r *Release) Wanted() bool { return r.Installed == nil || *r.Installed }

// ID is CONTEXT/NAMESPACE/NAME, the full form of an entry of needs.
func (r *Release) ID() string { return r.KubeContext + "/" + r.Namespace + "/" + r.Name }

// Context is the kubeconfig's context for the release, or "" for the current one.
func (r *Release) Context() string { return cmp.Or(r.KubeContext, r.File.context) }

// WrapError puts the release's file, line and name before an error. It returns nil for nil.
func (r *Release) WrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: release %s: %w", r.At, r.Name, err)
}

func (f *File) resolveReleases(ctx context.Context, selectors []string) error {
	for _, written := range f.state.Releases {
		r := &Release{Spec: written, File: f}
		if err := r.resolve(ctx, selectors); err != nil {
			return r.WrapError(err)
		}
		f.Releases = append(f.Releases, r)
	}
	return f.applyLock()
}

// resolve turns the release as it is written into the one that is deployed. The order of its steps is helmfile's,
// and decides what a template in a field can see.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state_exec_tmpl.go#L82.
func (r *Release) resolve(ctx context.Context, selectors []string) error {
	s := r.File.state
	spec, err := s.inherited(s.withDefaultInherit(r.Spec), nil)
	if err != nil {
		return err
	}
	spec.At = r.At
	if err := r.renderFields(ctx, s.withDefaults(spec)); err != nil {
		return err
	}
	if r.Name == "" || r.Chart == "" {
		return errors.New("a release needs a name and a chart")
	}
	// WithoutDereference keeps a switch that the release has set to false.
	if err := mergo.Merge(&r.Switches, s.Defaults.Switches, mergo.WithoutDereference); err != nil {
		return err
	}

	r.followKubedog()

	r.Alternative = r.alternative()
	r.Namespace = cmp.Or(s.Namespace, r.Namespace)
	r.KubeContext = cmp.Or(s.KubeContext, r.KubeContext)
	for i, need := range r.Needs {
		r.Needs[i] = r.idOfNeed(need)
	}
	maps.Copy(r.Labels, map[string]string{"name": r.Name, "namespace": r.Namespace, "chart": path.Base(r.Chart)})
	r.Chart = cmp.Or(s.Chart, r.Chart)

	if r.Enabled, err = condition(r.Condition, r.File.env.merged()); err != nil {
		return err
	}
	r.Selected, err = selects(selectors, r.Labels)
	return err
}

// followKubedog turns kubedog's settings into hull's own. kubedog waits whatever wait says, though
// only with trackFailOnError does the result count. And hull must not undo a release sooner than kubedog would give up.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/helmx.go#L245.
func (r *Release) followKubedog() {
	if r.TrackMode != "kubedog" {
		return
	}
	if r.TrackFailOnError {
		r.Wait = new(true)
	}
	if r.TrackTimeout > *cmp.Or(r.Timeout, new(0)) {
		r.Timeout = new(r.TrackTimeout)
	}
}

// withDefaults fills in what a release takes from its file before its fields are rendered. Common labels beat its own.
func (s *state) withDefaults(spec Spec) Spec {
	spec.Chart = cmp.Or(spec.Chart, spec.Directory)
	spec.KubeContext = cmp.Or(spec.KubeContext, s.Defaults.KubeContext)
	spec.KubeVersion = cmp.Or(spec.KubeVersion, s.KubeVersion)
	spec.Handler = cmp.Or(spec.Handler, s.Handler)
	if len(spec.APIVersions) == 0 {
		spec.APIVersions = s.APIVersions
	}
	labels := map[string]string{}
	maps.Copy(labels, spec.Labels)
	maps.Copy(labels, s.CommonLabels)
	spec.Labels = labels
	return spec
}

// idOfNeed completes [[CONTEXT/]NAMESPACE/]NAME with the release's own context and namespace. A namespace
// or a context that is set for the whole file replaces the need's, as it has replaced that of the needed release.
func (r *Release) idOfNeed(need string) string {
	parts := strings.Split(need, "/")
	last := len(parts) - 1
	context, namespace := r.KubeContext, r.Namespace
	if last >= 1 {
		namespace = cmp.Or(r.File.state.Namespace, parts[last-1])
	}
	if last >= 2 { // The name of a context may have slashes of its own, as an ARN does.
		context = cmp.Or(r.File.state.KubeContext, strings.Join(parts[:last-1], "/"))
	}
	return context + "/" + namespace + "/" + parts[last]
}

// alternative works out the Alternative. It must be called while the release still has its own namespace and context.
func (r *Release) alternative() Place {
	f := r.File
	place := Place{Context: cmp.Or(r.KubeContext, f.env.KubeContext), Namespace: r.Namespace}
	if !f.byVariable.context {
		place.Context = cmp.Or(f.state.KubeContext, place.Context)
	}
	if !f.byVariable.namespace {
		place.Namespace = cmp.Or(f.state.Namespace, place.Namespace)
	} else if place.Namespace == f.state.Namespace && f.machine.isTemplate(f.Path) {
		place.Namespace = "" // It may have come from the variable, through {{ .Namespace }}.
	}
	return place
}

// condition looks a path such as cache.enabled up in the state values. An empty path is true.
func condition(dotted string, stateValues tree) (bool, error) {
	if dotted == "" {
		return true, nil
	}
	parent, isSwitch := strings.CutSuffix("."+dotted, ".enabled")
	if !isSwitch {
		return false, fmt.Errorf("the condition %s does not end in .enabled", dotted)
	}
	settings, isMap := getOrNil(parent, stateValues).(tree)
	if !isMap {
		return false, fmt.Errorf("the condition %s names no map of the state values", dotted)
	}
	return settings["enabled"] == true, nil
}
