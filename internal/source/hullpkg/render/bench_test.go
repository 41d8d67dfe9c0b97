package render

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/hullpkg/pack"
)

const benchmarkApp = `- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: ${APP.name}
    labels: {$include: labels, app: ${APP.name}}
  spec:
    replicas: ${APP.replicas | default 1}
    selector: {matchLabels: {app: ${APP.name}}}
    template:
      metadata: {labels: {app: ${APP.name}}}
      spec:
        containers:
          - name: app
            image: ${values.registry}/${APP.name}:${APP.tag}
            ports: [{containerPort: 8080}]
            resources: ${values.resources}
            env:
              $each: ${APP.env}
              $yield: {name: ${$key | upper}, value: ${$value | quote}}
- apiVersion: v1
  kind: Service
  metadata: {name: ${APP.name}}
  spec: {selector: {app: ${APP.name}}, ports: [{port: 80, targetPort: 8080}]}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: ${APP.name}}
  data: ${APP.env}
- apiVersion: v1
  kind: ServiceAccount
  metadata: {name: ${APP.name}}
`

// BenchmarkRender reads 250 apps from disk and renders their 1,000 objects.
func BenchmarkRender(b *testing.B) {
	loop := files{"templates/apps.yaml": "$each: ${values.apps}\n$as: app\n$yield:\n" + strings.ReplaceAll(benchmarkApp, "APP", "app")}
	separate := files{}
	settings := "registry: example.test\nresources: {limits: {cpu: 1, memory: 1Gi}}\napps:\n"
	for i := range 250 {
		settings += fmt.Sprintf("- {name: app-%d, tag: 1.10, replicas: 2, env: {mode: live, level: info}}\n", i)
		separate[fmt.Sprintf("templates/app-%d.yaml", i)] = strings.ReplaceAll(benchmarkApp, "APP", fmt.Sprint("values.apps.", i))
	}
	for name, tree := range map[string]files{"each": loop, "files": separate} {
		tree["hull.yaml"] = "{apiVersion: hull/v1, name: fleet, version: 1.0.0}"
		tree["values.yaml"], tree["templates/_p.yaml"] = settings, "labels: {release: ${release.name}}"
		b.Run(name, func(b *testing.B) {
			at := tree.save(b)
			for b.Loop() {
				p, err := pack.Load(at)
				if err != nil {
					b.Fatal(err)
				}
				if out, err := Render(b.Context(), p, Input{}); err != nil || len(out.Objects) != 1000 {
					b.Fatal("not 1,000 objects: ", err)
				}
			}
		})
	}
}

func (f files) save(b *testing.B) fetch.Location {
	dir := b.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "templates"), 0o700); err != nil {
		b.Fatal(err)
	}
	for name, text := range f {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	at, err := fetch.Local(dir)
	if err != nil {
		b.Fatal(err)
	}
	return at
}
