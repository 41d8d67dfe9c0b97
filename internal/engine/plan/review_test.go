package plan

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
)

func untraced(*document.Node, bool) []Value { return nil }

// manifestOf makes an object from "APIVERSION KIND" and its other fields. It is absent if those are "".
func manifestOf(t *testing.T, kind, fields string) object.Object {
	t.Helper()
	if fields == "" {
		return object.Object{}
	}
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return parse(t, kind+"/a "+fields).SetText(apiVersion, "apiVersion")
}

func stepBetween(old, next object.Object) *Step {
	switch {
	case !old.Exists():
		return &Step{Action: Create, Ref: next.Ref(), Views: drift.Views{Package: next}}
	case !next.Exists():
		return &Step{Action: Delete, Ref: old.Ref(), Views: drift.Views{State: old, Running: old}}
	}
	return &Step{Action: Update, Ref: next.Ref(), Views: drift.Views{Package: next, State: old, Running: old, Accepted: old}}
}

func described(refused map[*Step]string, steps ...*Step) Preview {
	p := Preview{From: release.Package{Version: "1.0.0", AppVersion: "7"}, Package: release.Package{Version: "2.0.0", AppVersion: "8"}}
	p.Describe(steps, drift.Options{}, refused, untraced)
	return p
}

const (
	deploymentKind = "apps/v1 Deployment"
	crdKind        = "apiextensions.k8s.io/v1 CustomResourceDefinition"
	customKind     = "db.example/v1 Base"
)

func TestChurn(t *testing.T) {
	label := func(key string) string { return "metadata: {labels: {" + key + ": '%s'}}" }
	podAnnotation := func(key string) string { return "spec: {template: {metadata: {annotations: {" + key + ": '%s'}}}}" }
	inSchema := func(text string) string {
		return "spec: {versions: [{name: v1, schema: {openAPIV3Schema: " + text + "}}]}"
	}
	for _, c := range []struct {
		kind, fields, from, to string
		want                   Churn
	}{
		{deploymentKind, label("helm.sh/chart"), "sub-chart-0.1.0", "sub-chart-0.2.0-rc.1", VersionLabel},
		{deploymentKind, label("helm.sh/chart"), "web-1.0.0", "shop-2.0.0", ""},
		{deploymentKind, label("chart"), "blue", "green", ""},
		{deploymentKind, label("app.kubernetes.io/version"), "abc", "def", VersionLabel},
		{deploymentKind, label("version"), "7", "8", VersionLabel},
		{deploymentKind, label("version"), "v1", "v2", ""},
		{deploymentKind, label("tier"), "1.0.0", "2.0.0", ""},
		{deploymentKind, "spec: {selector: {matchLabels: {chart: '%s'}}}", "web-1.0.0", "web-2.0.0", ""},
		{"apps/v1 StatefulSet", "spec: {volumeClaimTemplates: [{" + label("chart") + "}]}", "web-1.0.0", "web-2.0.0", ""},
		{"v1 ConfigMap", "data: {chart: '%s'}", "web-1.0.0", "web-2.0.0", ""},
		{deploymentKind, podAnnotation("checksum/config"), "a", "b", Checksum},
		{deploymentKind, podAnnotation("config-hash"), "0123abcd", "4567abcd", Checksum},
		{deploymentKind, podAnnotation("verify-checksum"), "true", "false", ""},
		{crdKind, "metadata: {annotations: {a.example/bundle-version: %s}}", "v1.2.0", "v1.5.1", VersionLabel},
		{crdKind, inSchema("{description: %s}"), "a", "b", CRDDescription},
		{crdKind, inSchema("{properties: {list: {items: {type: string%s}}}}"), "", ", description: b", CRDDescription},
		{crdKind, inSchema("{properties: {description: {description: %s}}}"), "a", "b", CRDDescription},
		{crdKind, inSchema("{properties: {properties: {description: %s}}}"), "a", "b", CRDDescription},
		{crdKind, inSchema("{properties: {description: {type: %s}}}"), "string", "integer", ""},
		{crdKind, inSchema("{properties: {a: {}%s}}"), ", description: {description: a}", "", ""},
		{crdKind, inSchema("{default: {description: %s}}"), "a", "b", ""},
		{customKind, inSchema("{description: %s}"), "a", "b", ""},
	} {
		old, next := manifestOf(t, c.kind, fmt.Sprintf(c.fields, c.from)), manifestOf(t, c.kind, fmt.Sprintf(c.fields, c.to))
		p := described(nil, stepBetween(old, next))
		shown, _ := p.WithoutChurn()
		fields := p.Resources[0].Fields
		if len(fields) != 1 || fields[0].Churn != c.want {
			t.Errorf("%s from %q to %q: got %+v, want one field with the churn %q", c.fields, c.from, c.to, fields, c.want)
		}
		if hasBlock := len(shown.Resources) == 1; hasBlock != (c.want == "") {
			t.Errorf("%s from %q to %q: %d objects are shown", c.fields, c.from, c.to, len(shown.Resources))
		}
	}
}

func TestChurnThatMattersIsNotFolded(t *testing.T) {
	labelled := func(version string) object.Object {
		return manifestOf(t, deploymentKind, "metadata: {labels: {app.kubernetes.io/version: "+version+"}}")
	}
	for name, change := range map[string]func(*Step) (refusal string){
		"it overwrites an edit": func(s *Step) string { s.Running = labelled("edited"); return "" },
		"it replaces":           func(s *Step) string { s.Action = Replace; return "" },
		"it is refused":         func(*Step) string { return "no" },
	} {
		s := stepBetween(labelled("a"), labelled("b"))
		shown, folded := described(map[*Step]string{s: change(s)}, s).WithoutChurn()
		if folded.Objects != 0 || len(shown.Resources[0].Fields) != 1 {
			t.Errorf("%s: got %+v", name, shown.Resources)
		}
	}
}

func TestNewCRDLosesOnlyItsDescriptions(t *testing.T) {
	const fields = "spec: {versions: [{schema: {openAPIV3Schema: {description: x, properties: {description: {description: x, type: string}}}}}]}"
	p := described(nil, stepBetween(object.Object{}, manifestOf(t, crdKind, fields)))
	shown, folded := p.WithoutChurn()
	got := shown.Resources[0].Object.Get("spec", "versions").At(0).Get("schema", "openAPIV3Schema").String()
	if got != `{"properties":{"description":{"type":"string"}}}` || folded.Fields[CRDDescription] != 2 {
		t.Errorf("got %s and %+v", got, folded)
	}
	if whole := p.Resources[0].Object.String(); strings.Count(whole, `"x"`) != 2 {
		t.Errorf("the preview itself lost a description: %s", whole)
	}
}

func imagesOf(p Preview) string {
	var texts []string
	for _, image := range p.Images {
		texts = append(texts, image.From+">"+image.To)
	}
	return strings.Join(texts, " ")
}

func TestImages(t *testing.T) {
	pod := func(spec string) string { return "spec: {template: {spec: {" + spec + "}}}" }
	const main = "containers: [{name: main, image: 'app:1'}]"
	for _, c := range []struct{ name, kind, old, next, want string }{
		{"a new tag", deploymentKind, pod(main), pod("containers: [{name: main, image: 'app:2'}]"), "app:1>app:2"},
		{"another change", deploymentKind, pod(main), pod(main + ", hostname: b"), ""},
		{"a broken image", deploymentKind, pod(main), pod("containers: [{name: main, image: 'app:'}]"), "app:1>app:"},
		{"an init container", deploymentKind, pod(main), pod(main + ", initContainers: [{name: i, image: tool}]"), ">tool"},
		{"one that goes", deploymentKind, pod(main + ", initContainers: [{name: i, image: tool}]"), pod(main), "tool>"},
		{"a renamed container", deploymentKind, pod(main), pod("containers: [{name: b, image: 'app:1'}]"), ""},
		{"a volume", deploymentKind, pod(main), pod(main + ", volumes: [{name: v, image: {reference: 'data:1'}}]"), ">data:1"},
		{"a new CronJob", "batch/v1 CronJob", "", "spec: {jobTemplate: {" + pod(main) + "}}", ">app:1"},
		{"a deleted workload", deploymentKind, pod(main), "", ""},
		{"a ConfigMap", "v1 ConfigMap", "data: {image: 'a:1'}", "data: {image: 'a:2'}", ""},
		{"an operator's field", customKind, "spec: {imageName: 'r.example:5000/pg:16'}", "spec: {imageName: 'pg:17'}", "r.example:5000/pg:16>pg:17"},
		{"an operator's pods", customKind, pod(main), pod("containers: [{name: main, image: app}]"), "app:1>app"},
		{"a machine's image", customKind, "spec: {image: debian-11}", "spec: {image: debian-12}", ""},
		{"a picture", customKind, "", "spec: {image: 'https://a.example/b.png'}", ""},
		{"a policy's pattern", customKind, "", "spec: {pattern: {containers: [{image: '*:*'}]}}", ""},
	} {
		p := described(nil, stepBetween(manifestOf(t, c.kind, c.old), manifestOf(t, c.kind, c.next)))
		if got := imagesOf(p); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func podOf(t *testing.T, name, image string) object.Object {
	t.Helper()
	return parse(t, fmt.Sprintf("Pod/%s spec: {containers: [{name: main, image: '%s'}]}", name, image))
}

func TestImageOfARenamedObject(t *testing.T) {
	for image, want := range map[string]string{"app:1": "", "app:2": "app:1>app:2", "other:1": ">other:1"} {
		p := described(nil, stepBetween(podOf(t, "a", "app:1"), object.Object{}), stepBetween(object.Object{}, podOf(t, "b", image)))
		if got := imagesOf(p); got != want {
			t.Errorf("%s: got %q, want %q", image, got, want)
		}
	}
}

func TestImagesAreMasked(t *testing.T) {
	var m mask.Masker
	m.LearnTexts("first-secret", "second-secret")
	old, next := podOf(t, "a", "app:first-secret"), podOf(t, "a", "app:second-secret")
	renamed := podOf(t, "b", "app:second-secret")
	for _, steps := range []Plan{{stepBetween(old, next)}, {stepBetween(old, object.Object{}), stepBetween(object.Object{}, renamed)}} {
		var p Preview
		p.Describe(steps, drift.Options{Masker: &m}, nil, untraced)
		if len(p.Images) != 1 || strings.Contains(imagesOf(p), "secret") {
			t.Errorf("got %+v", p.Images)
		}
	}
}

func TestHooksWithRandomNames(t *testing.T) {
	// Each pod is NAME=IMAGE.
	pods := func(text string) (all []object.Object) {
		for pod := range strings.FieldsSeq(text) {
			name, image, _ := strings.Cut(pod, "=")
			all = append(all, podOf(t, name, image))
		}
		return all
	}
	for _, c := range []struct{ name, old, next, probes, want string }{
		{"only the name", "t-x7k2p=a", "t-9qq1z=a", "t-aaaaa=a", ""},
		{"the content too", "t-x7k2p=a", "t-9qq1z=b", "t-aaaaa=b", "update t-9qq1z"},
		{"random content", "t-x7k2p=a:x7k2p", "t-9qq1z=a:9qq1z", "t-aaaaa=a:aaaaa", ""},
		{"a random number", "t-17=a", "t-90210=a", "t-49999=a", ""},
		{"content that an install has otherwise", "t-x7k2p=install", "t-9qq1z=upgrade", "t-aaaaa=install", "update t-9qq1z"},
		{"a name that is not random", "t-first=a", "t-other=a", "", "delete t-first, create t-other"},
		{"a revision's number", "t-2=a", "t-3=a", "t-1=a", "delete t-2, create t-3"},
		{
			"one test in place of another", "jwt-x7k2p=a tls-x7k2p=a", "jwt-9qq1z=a web-9qq1z=a", "jwt-aaaaa=a web-aaaaa=a",
			"delete tls-x7k2p, create web-9qq1z",
		},
		{"two of one name", "t-11111=a t-22222=b", "t-33333=c t-44444=a", "t-aaaaa=c t-aaaaa=a", "update t-33333"},
	} {
		old := &release.Content{Tests: []release.Hook{{Objects: pods(c.old)}}}
		next := &release.Content{Tests: []release.Hook{{Objects: pods(c.next)}}, Probes: pods(c.probes)}
		var p Preview
		p.DescribeHooks(old, next, func(object.Object) *schema.Type { return nil }, drift.Options{}, untraced)
		var changes []string
		for _, r := range p.HookChanges {
			changes = append(changes, string(r.Action)+" "+r.Name)
		}
		if got := strings.Join(changes, ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		if !strings.HasPrefix(c.old, old.Tests[0].Objects[0].Name()) {
			t.Errorf("%s: the recorded content was changed", c.name)
		}
	}
}
