package patch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

// drawPod returns a Pod with no repeated key, or a patch of it, which may also delete what the Pod has.
func drawPod(t *rapid.T, old *document.Node) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "piece") }
	list := func(old *document.Node, key string, fields func(old *document.Node) string) string {
		var items []string
		for _, id := range rapid.SliceOfNDistinct(rapid.IntRange(1, 5), 1, 4, rapid.ID).Draw(t, key) {
			text := fmt.Sprint(id)
			if key == "name" {
				text = "n" + text
			}
			i := slices.IndexFunc(old.Elements(), func(item *document.Node) bool { return item.GetText(key) == text })
			rest := fields(old.At(i))
			if i >= 0 {
				rest = pick(rest, rest, "$patch: delete")
			}
			items = append(items, fmt.Sprintf("{%s: %s, %s}", key, text, rest))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return pod + "spec:\n  containers: " + list(old.Get("spec", "containers"), "name", func(old *document.Node) string {
		image := pick("image: a", "image: b")
		if old != nil {
			image = pick(image, "image: null")
		}
		return image + pick("", ", args: [a]", ", args: [b, a]") + pick("", ", resources: {limits: {cpu: 1}}", ", resources: {limits: {memory: 1}}") +
			pick("", ", env: "+list(old.Get("env"), "name", func(*document.Node) string { return pick("", "value: a", "value: b") })) +
			pick("", ", ports: "+list(old.Get("ports"), "containerPort", func(*document.Node) string { return pick("", "protocol: TCP", "name: a") }))
	})
}

func patched(t *rapid.T, manifest, patch string) *document.Node {
	rendered, err := render(manifest, file(patch))
	if err != nil {
		t.Fatalf("%s\n%s\n%v", manifest, patch, err)
	}
	return rendered.Objects[0].Node
}

func TestMergeIsKubectls(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		for range 10 {
			manifest := drawPod(t, nil)
			oldJSON, _ := yaml.YAMLToJSON([]byte(manifest))
			old, _ := document.FromJSON(oldJSON)
			patch := drawPod(t, old)
			patchJSON, _ := yaml.YAMLToJSON([]byte(patch))
			theirs, err := strategicpatch.StrategicMergePatch(oldJSON, patchJSON, corev1.Pod{})
			if err != nil {
				t.Fatal(err)
			}
			want, _ := document.FromJSON(theirs)
			got := patched(t, manifest, patch)
			if !document.Equal(got, want) {
				t.Fatalf("%s\n%s\ngot %s\nbut kubectl makes %s", manifest, patch, got, want)
			}
		}
	})
}

// kubectl is no oracle here: it knows no protocol, and moves the items of one key together.
func TestUnnamedItemsStay(t *testing.T) {
	port := rapid.Custom(func(t *rapid.T) string {
		protocol := rapid.SampledFrom([]string{"", "protocol: TCP", "protocol: UDP"}).Draw(t, "protocol")
		return fmt.Sprintf("{port: %d, targetPort: %d, %s}", rapid.IntRange(1, 3).Draw(t, "port"), rapid.IntRange(1, 9).Draw(t, "target"), protocol)
	})
	documenttest.Check(t, func(t *rapid.T) {
		manifest := ports(strings.Join(rapid.SliceOfN(port, 1, 8).Draw(t, "ports"), ", "))
		named := rapid.SampledFrom([]string{"name: new", "$patch: delete", "protocol: TCP, name: new"}).Draw(t, "patch")
		unnamed := func(patch string) *document.Node {
			items := slices.Clone(patched(t, manifest, patch).Get("spec", "ports").Items)
			return document.NewList(slices.DeleteFunc(items, func(n *document.Node) bool {
				return n.GetText("port") == "1" && n.GetText("protocol") != "UDP"
			})...)
		}
		if before, after := unnamed(service), unnamed(ports("{port: 1, "+named+"}")); !document.Equal(before, after) {
			t.Fatalf("%s became %s", before, after)
		}
	})
}
