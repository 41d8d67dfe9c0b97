package patch_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sandbox/sourcetest"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/manifests"
	"hull.dev/hull/internal/source/patch"
)

const (
	pod     = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n"
	service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
	thing   = "apiVersion: example.test/v1\nkind: Thing\nmetadata: {name: web}\n"
)

func container(fields string) string {
	return pod + "spec: {containers: [{name: main, " + fields + "}]}"
}

func ports(items string) string { return service + "spec: {ports: [" + items + "]}" }

func spread(items string) string { return pod + "spec: {topologySpreadConstraints: [" + items + "]}" }

func render(manifest string, patches ...release.Patch) (*source.Rendered, error) {
	src, err := manifests.FromText("manifest", []byte(manifest))
	if err != nil {
		return nil, err
	}
	return patch.Over(src).Render(context.Background(), source.Input{Inputs: release.Inputs{Patches: patches}})
}

func file(text string) release.Patch { return release.Patch{File: "p", Content: text} }

func check(t *testing.T, manifest string, p release.Patch, want *document.Node) {
	t.Helper()
	rendered, err := render(manifest, p)
	if err != nil {
		t.Fatal(err)
	}
	if got := sourcetest.List(rendered.Objects); !document.Equal(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestPatchesAsKubectl(t *testing.T) {
	repeats := container("ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80}], " +
		"env: [{name: A, value: x}, {name: A, value: $(A)y}, {name: B, value: z}]")
	three := container("env: [{name: A}, {name: B, value: $(A)}, {name: C}]")
	finalizers := func(fields string) string {
		return "apiVersion: v1\nkind: Pod\nmetadata: {name: web, " + fields + "}"
	}
	for name, c := range map[string][2]string{
		"another field":        {repeats, pod + "spec: {hostname: h}"},
		"beside repeats":       {repeats, container("env: [{name: B, value: new}], ports: [{containerPort: 90}]")},
		"a repeated key":       {repeats, container("env: [{name: A, value: new}]")},
		"deleting repeats":     {repeats, container("env: [{name: A, $patch: delete}]")},
		"order":                {three, container("env: [{name: B, value: $(A)!}, {name: New}]")},
		"a new item":           {three, container("env: [{name: New}]")},
		"an item named twice":  {three, container("env: [{name: B, value: b}, {name: B, valueFrom: {}}]")},
		"set order":            {three, container("$setElementOrder/env: [{name: C}, {name: A}, {name: B}], env: [{name: A, value: a}]")},
		"replacing a list":     {three, container("env: [{$patch: replace}, {name: B}]")},
		"null":                 {three, container("env: [{name: B, value: null}], image: null")},
		"a list with no key":   {container("args: [a, b]"), container("args: [c]")},
		"no protocol in patch": {ports("{port: 80, protocol: TCP, targetPort: 1}"), ports("{port: 80, targetPort: 2}")},
		"none in the object":   {ports("{port: 80, targetPort: 1}"), ports("{port: 80, protocol: TCP, name: a}")},
		"deleting a port":      {ports("{port: 80, protocol: TCP}, {port: 90}"), ports("{port: 80, $patch: delete}")},
		"half of a key":        {spread("{topologyKey: a, whenUnsatisfiable: DoNotSchedule}"), spread("{topologyKey: a, maxSkew: 2}")},
		"its other half":       {spread("{topologyKey: a, whenUnsatisfiable: DoNotSchedule}"), spread("{topologyKey: a, whenUnsatisfiable: ScheduleAnyway}")},
		"finalizers":           {finalizers("finalizers: [a, b]"), finalizers("finalizers: [c, b]")},
		"deleting a finalizer": {finalizers("finalizers: [a, b]"), finalizers("$deleteFromPrimitiveList/finalizers: [a]")},
		"retained keys":        {pod + "spec: {volumes: [{name: v, emptyDir: {}}]}", pod + "spec: {volumes: [{name: v, $retainKeys: [name, secret], secret: {secretName: s}}]}"},
		"replacing a map":      {pod + "spec: {nodeSelector: {a: b}}", pod + "spec: {nodeSelector: {$patch: replace, c: d}}"},
		"YAML 1.1":             {pod + "spec: {nodeSelector: {on: a}}", pod + "spec:\n  nodeSelector: {on: b, c: own, <<: {c: merged}}\n  hostname: |\n    h"},
	} {
		t.Run(name, func(t *testing.T) {
			files := sourcetest.Files{"f.yaml": c[0], "p.yaml": c[1]}
			check(t, c[0], file(c[1]), files.Kubectl(t, "patch", "--local", "-f=f.yaml", "--patch-file=p.yaml", "-o=json"))
		})
	}
	t.Run("operations", func(t *testing.T) {
		const operations = "[{op: copy, from: /spec/containers/0/env/0, path: /spec/containers/0/env/-}, {op: add, path: /spec/hostPID, value: yes}]"
		want := sourcetest.Files{"f.yaml": repeats}.Kubectl(t, "patch", "--local", "-f=f.yaml", "--type=json", "-p", operations, "-o=json")
		check(t, repeats, file("{target: {kind: Pod}, patch: "+operations+"}"), want)
	})
}

// Here kubectl would change another item than is meant, or takes no such patch.
func TestBeyondKubectl(t *testing.T) {
	dns := ports("{port: 53, protocol: UDP}, {port: 53, protocol: TCP}")
	twice := container("ports: [{name: a, containerPort: 80}, {name: b, containerPort: 80}]")
	for name, c := range map[string][3]string{
		"TCP by default":    {dns, ports("{port: 53, name: t}"), ports("{port: 53, protocol: UDP}, {port: 53, protocol: TCP, name: t}")},
		"deleting TCP":      {dns, ports("{port: 53, $patch: delete}"), ports("{port: 53, protocol: UDP}")},
		"adding UDP":        {ports("{port: 53}"), ports("{port: 53, protocol: UDP}"), ports("{port: 53, protocol: UDP}, {port: 53}")},
		"a port's name":     {twice, container("ports: [{name: b, containerPort: 80, hostPort: 1}]"), strings.Replace(twice, "name: b,", "name: b, hostPort: 1,", 1)},
		"one of two":        {twice, container("ports: [{containerPort: 80}, {containerPort: 80, $patch: delete}]"), container("ports: [{name: a, containerPort: 80}]")},
		"overridden":        {container("env: [{name: A}, {name: A}]"), container("env: [{name: A, value: v}]"), container("env: [{name: A}, {name: A, value: v}]")},
		"repeats in patch":  {container("env: []"), twice, strings.Replace(twice, "ports:", "env: [], ports:", 1)},
		"deleting a map":    {container("resources: {limits: {cpu: 1}}"), container("resources: {limits: {$patch: delete}}"), container("resources: {}")},
		"a custom kind":     {thing + "x: {a: [{name: a}], b: 1, c: 1}", thing + "x: {a: [{name: b}], c: null}\ntarget: t", thing + "x: {a: [{name: b}], b: 1}\ntarget: t"},
		"every digit":       {thing + "x: 0.12345678901234567890123", "{target: {name: web}, patch: [{op: copy, from: /x, path: /z}]}", thing + "x: 0.12345678901234567890123\nz: 0.12345678901234567890123"},
		"the name stays":    {pod, "{target: {kind: Pod}, patch: {metadata: {name: new}}}", pod},
		"a name is allowed": {pod, "{target: {kind: Pod}, patch: {metadata: {name: new}}, options: {allowNameChange: true}}", strings.Replace(pod, "web", "new", 1)},
		"a component":       {pod, "{kind: Component, patches: [{target: {kind: Pod}, patch: 'spec: {hostname: h}'}]}", pod + "spec: {hostname: h}"},
	} {
		t.Run(name, func(t *testing.T) {
			want, err := render(c[2])
			if err != nil {
				t.Fatal(err)
			}
			check(t, c[0], file(c[1]), sourcetest.List(want.Objects))
		})
	}
}

func TestHelmfilePatchesAsKustomize(t *testing.T) {
	for _, c := range [][2]string{
		{container("env: [{name: A}, {name: B}, {name: C}]"), container("env: [{name: C, value: c}, {name: New}]")},
		{spread("{topologyKey: a, whenUnsatisfiable: DoNotSchedule}"), spread("{topologyKey: a, whenUnsatisfiable: ScheduleAnyway}")},
	} {
		files := sourcetest.Files{"f.yaml": c[0], "p.yaml": c[1], "kustomization.yaml": "{resources: [f.yaml], patches: [{path: p.yaml}]}"}
		check(t, c[0], release.Patch{Content: c[1], Helmfile: true}, files.Kubectl(t, "kustomize"))
	}
}

func TestErrors(t *testing.T) {
	const target, merge = "target: {kind: Pod}\n", "patch: {spec: {hostname: h}}\n"
	for text, want := range map[string]string{
		target + "name: web\n" + merge:                                   `p:2: unknown key "name" in a patch with a target`,
		target + "kind: Pod\nmetadata: {name: web}\n" + merge:            `p:2: unknown key "kind"`,
		"traget: {kind: Pod}\npatch: {kind: Pod, metadata: {name: web}}": `p:1: unknown key "traget"`,
		merge + "target: {kind: Pod, names: }":                           `p:2: a target has no field "names"`,
		container("$pach: delete"):                                       `p:4: a Pod has no field "\$pach" here`,
		merge + target + "options: {allowRename: true}":                  `p:3: unknown key "allowRename" in options`,
		merge + target + "path: other.yaml":                              `p:3: a path to another file is not followed`,
		"patches: [{target: {kind: Pod}, patch: []}]\nname: web":         `p:2: unknown key "name" in a list of patches`,
		"kind: Kustomization\npatches: []\nimages: []":                   `p:3: unknown key "images"`,
		target + "patch:\n- {op: add, path: /a, vaule: 1}":               `p:3: unknown key "vaule" in an operation`,
		target + "patch: |\n  - op: remove\n    path: /a\n    x: 1":      `p:2: its text:3: unknown key "x"`,
		target + "patch: [{op: add, path: /a}]":                          `p:2: the operation add needs a value`,
		target + "patch: [{op: delete, path: /a}]":                       `p:2: an operation needs an op`,
		target:                     `p:1: patch must hold`,
		"[{op: remove, path: /a}]": `p:1: a patch is an object with its kind and name`,
		pod + target:               `p:4: a Pod has no field "target" here`,
		"{kind: Pod, metadata: {name: web, lables: {a: b}}}":    `a Pod has no field "lables" here`,
		container("$patch: remove"):                             `p:4: \$patch must be merge, replace or delete`,
		container("$retainKeys: name"):                          `p:4: "\$retainKeys" must be a list`,
		container("env: [{value: v}]"):                          `p:4: an item of "env" needs its name`,
		container("env: {name: A}"):                             `p:4: "env" must be a list, not a map`,
		pod + "spec: {tolerations: [{key: a, $patch: delete}]}": `p:4: the items of "tolerations" have no key`,
		"\ufeff\n": `p holds no patch`,
		target + "patch: [" + strings.Repeat("{op: copy, from: /spec, path: /spec/a}, {op: copy, from: /spec, path: /spec/b}, ", 30) + "]": `exceeding the limit`,
	} {
		if _, err := render(container("image: web"), file(text)); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestUnknownFieldIsAWarning(t *testing.T) {
	rendered, err := render(container("image: web"), file(container("imgae: new")))
	if err != nil || fmt.Sprint(rendered.Warnings) != `[p:4: a Pod has no field "imgae" here, as far as hull knows]` {
		t.Errorf("got %v, %v", rendered, err)
	}
}
