package stack

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/manifests"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/values"
)

// kustomizationValues folds a release's overrides into one, which has only what a kustomization reads.
// helmfile ignores the rest, which often comes from a file that all the releases share. A kustomization
// refuses it, and so must not find it in the record when hull drift or hull upgrade renders that again.
func (s *Runner) kustomizationValues(r *helmfile.Release, overrides []values.Override) ([]values.Override, error) {
	given, ignored, err := foldForKustomization(overrides, r.Namespace)
	if err == nil {
		err = manifests.CheckValues(given)
	}
	if err != nil {
		return nil, err
	}
	if len(ignored) > 0 {
		s.Machine.Warn(fmt.Sprintf("%s: release %s is a kustomization, so these values have no effect: %s",
			r.At, r.Name, document.Printable(strings.Join(ignored, ", "))))
	}
	if given.IsZero() {
		return nil, nil
	}

	folded := values.Override{Flag: values.File, Arg: "the values of " + r.Name, Content: string(given.YAML())}
	standIn := values.StandIn{Arg: folded.Arg}
	withStandIns := slices.Clone(overrides)
	for i, o := range overrides {
		if o.StandIn != nil {
			withStandIns[i] = values.Override{Flag: o.Flag, Arg: o.StandIn.Arg, Content: o.StandIn.Content}
			standIn.Failed = standIn.Failed || o.StandIn.Failed
		}
	}
	other, _, err := foldForKustomization(withStandIns, r.Namespace)
	if err != nil || standIn.Failed {
		standIn = values.StandIn{Failed: true}
	} else {
		standIn.Content = string(other.YAML())
	}
	if standIn.Content != folded.Content {
		folded.Secrets, folded.StandIn = values.SecretsOf(overrides), &standIn
	}
	return []values.Override{folded}, nil
}

// foldForKustomization merges overrides, and takes out the keys that have no effect. A release's own namespace beats that of its values.
func foldForKustomization(overrides []values.Override, namespace string) (given *document.Node, ignored []string, err error) {
	given, err = values.Own.Apply(document.NewMap(), overrides)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range given.Entries() {
		beaten := f.Key == "namespace" && namespace != ""
		if !beaten && slices.Contains(manifests.ValueKeys, f.Key) {
			continue
		}
		given = given.With(f.Key, nil)
		if !beaten || f.Value.Text != namespace {
			ignored = append(ignored, f.Key)
		}
	}
	return given, ignored, nil
}
