package v1

import (
	"os"
	"reflect"
	"testing"

	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestStoredObjectDecodesWhole(t *testing.T) {
	stored := must(os.ReadFile("testdata/hullrelease.yaml"))
	var object HullRelease
	if err := yaml.UnmarshalStrict(stored, &object); err != nil {
		t.Fatal(err)
	}
	got, want := must(yaml.Marshal(object.DeepCopy())), must(yaml.JSONToYAML(must(yaml.YAMLToJSON(stored))))
	if string(got) != string(want) {
		t.Errorf("it is written back as:\n%s\nbut was:\n%s", got, want)
	}

	for _, part := range []any{object.Spec, object.Spec.Drift, object.Spec.ValuesFrom[1], object.Spec.DependsOn[0], object.Status} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if value.IsZero() {
				t.Errorf("the fixture lacks %T.%s", part, field.Name)
			}
		}
	}
}

func TestDeployHasTheSameCRD(t *testing.T) {
	if string(must(os.ReadFile("../../deploy/crds/hull.dev_hullreleases.yaml"))) != CRD() {
		t.Error("the copy in deploy/crds differs: run make generate")
	}
}
