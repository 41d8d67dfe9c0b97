package helmfile

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/bounded"
	"hull.dev/hull/internal/source/manifests"
)

// RenderManifests renders the templates in a release's folder of manifests. They see what its files of values see.
// It adds the sources of the secrets that they fetch to in.
func (r *Release) RenderManifests(ctx context.Context, templates map[string]string, in *release.Inputs) (map[string]string, error) {
	ctx = withReferrer(ctx, referrer{dir: r.File.Dir(), used: &in.Encrypted})
	dir := within(r.File.Dir(), r.Chart)
	if strings.HasSuffix(dir, templateEnding) {
		dir = filepath.Dir(dir)
	}
	rendered := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		text, err := r.File.machine.rendererIn(ctx, dir).renderManifest(name, templates[name], r.scope())
		if err != nil {
			return nil, r.File.machine.secrets.Error(err)
		}
		if strings.Contains(text, noValue) && !strings.Contains(templates[name], noValue) {
			return nil, fmt.Errorf("%s prints a value that is absent, as %s; set that state value, or give it a default", name, noValue)
		}
		rendered[name] = text
	}
	return rendered, nil
}

// noValue is what a template prints for an absent key. helmfile would deploy it.
const noValue = "<no value>"

// renderManifest differs from render in that a template may test for a key that is absent, and has no helpers.
// See https://github.com/helmfile/chartify/blob/v0.26.4/chartify.go#L248.
func (r *renderer) renderManifest(name, text string, data scope) (string, error) {
	return bounded.Render(r.ctx, name, func(ctx context.Context, limits *bounded.Run) (string, error) {
		running := &renderer{Machine: r.Machine, ctx: ctx, dir: r.dir, limits: limits, sized: bounded.Functions()}
		t := template.New(name)
		if _, err := t.Funcs(commonFunctions()).Funcs(running.ownFunctions(t)).Parse(text); err != nil {
			return "", err
		}
		bounded.AddCheckpoints(t)
		return running.execute(t, name, data)
	})
}

// SecrecyOfManifests is [Release.MarkSecrets] for the rendered templates. It returns nil if the release has read no secret.
func (r *Release) SecrecyOfManifests(ctx context.Context, templates, rendered map[string]string, in release.Inputs) *manifests.Secrecy {
	if len(in.Encrypted) == 0 || len(templates) == 0 {
		return nil
	}
	secrecy := &manifests.Secrecy{}
	second, err := r.withStandIns()
	if err == nil {
		secrecy.Rendered, _ = second.RenderManifests(ctx, templates, &release.Inputs{}) // Without it, reports mask every value.
		seen, _ := toYAML(second.scope().Values)                                        // They were read from YAML.
		texts := make([]string, 0, len(templates))
		for _, name := range slices.Sorted(maps.Keys(templates)) {
			texts = append(texts, templates[name])
		}
		secrecy.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", texts, seen)))
	}
	m := r.File.machine
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		actual := parsePatch(release.Patch{Content: rendered[name]})
		if secrecy.Rendered == nil {
			secrecy.Texts = append(secrecy.Texts, m.secrets.FoundIn(actual)...)
		} else {
			secrecy.Texts = append(secrecy.Texts, m.secretsOnlyIn(actual, parsePatch(release.Patch{Content: secrecy.Rendered[name]}))...)
		}
	}
	return secrecy
}
