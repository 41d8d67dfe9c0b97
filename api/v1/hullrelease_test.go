package v1

import (
	"errors"
	"os"
	"path/filepath"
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

// The fixtures are never edited: a new field gets a new file.
func TestStoredObjectsDecodeWhole(t *testing.T) {
	var all HullRelease
	for _, file := range must(filepath.Glob("testdata/*.yaml")) {
		stored := must(os.ReadFile(file))
		var object HullRelease
		if err := errors.Join(yaml.UnmarshalStrict(stored, &object), yaml.Unmarshal(stored, &all)); err != nil {
			t.Fatal(err)
		}
		got, want := must(yaml.Marshal(object.DeepCopy())), must(yaml.JSONToYAML(must(yaml.YAMLToJSON(stored))))
		if string(got) != string(want) {
			t.Errorf("%s is written back as:\n%s\nbut was:\n%s", file, got, want)
		}
	}

	for _, part := range []any{all.Spec, all.Spec.Drift, all.Spec.ValuesFrom[1], all.Spec.DependsOn[0],
		*all.Spec.Patches[0].Target, all.Spec.Health[0], all.Status} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if value.IsZero() {
				t.Errorf("no fixture fills %T.%s", part, field.Name)
			}
		}
	}
}

func TestDeployHasTheSameCRD(t *testing.T) {
	if string(must(os.ReadFile("../../deploy/crds/hull.dev_hullreleases.yaml"))) != CRD() {
		t.Error("the copy in deploy/crds differs: run make generate")
	}
}
