package patch_test

import (
	"testing"

	"hull.dev/hull/internal/release"
)

func TestPatchesWithNothingToDo(t *testing.T) {
	for text, inHelmfile := range map[string]bool{
		"":                true,
		"# none\n---\n{}": true,
		"{target: {kind: Ingress}, patch: [{op: remove, path: /spec}]}": true,
		"{target: {kind: Pod}, patch: [{op: remove, path: /spec}]}":     false,
		"{target: {kind: Ingress}, patch: {spec: {}}}":                  false,
		service + "spec: {}": false,
	} {
		if _, err := render(pod, release.Patch{Content: text, Helmfile: true}); (err == nil) != inHelmfile {
			t.Errorf("in a helmfile, %q gives the error %v", text, err)
		}
		if _, err := render(pod, file(text)); err == nil {
			t.Errorf("outside a helmfile, %q is no error", text)
		}
	}
}

// An older record has a helmfile's merges before its JSON patches.
func TestRecordedPatchesKeepTheirOrder(t *testing.T) {
	rendered, err := render(container("image: a"),
		release.Patch{Helmfile: true, Content: pod + "spec: {containers: [{name: proxy, image: b}]}"},
		release.Patch{Helmfile: true, Content: "{target: {kind: Pod}, patch: [{op: replace, path: /spec/containers/0/image, value: c}]}"})
	if err != nil {
		t.Fatal(err)
	}
	if first := rendered.Objects[0].Get("spec", "containers").At(0); first.GetText("name")+first.GetText("image") != "proxyc" {
		t.Errorf("the first container is %s", first)
	}
}
