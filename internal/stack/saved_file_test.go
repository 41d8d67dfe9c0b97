package stack

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/stack/helmfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The fixtures are never edited: a new field or format gets a new file.
func TestSavedPlansOpenWhole(t *testing.T) {
	files := must(filepath.Glob(must(filepath.Abs("testdata/plan-format-*.json"))))
	t.Chdir(t.TempDir())
	if err := os.WriteFile("helmfile.yaml", nil, 0o600); err != nil { // The plans' hooks would run beside it.
		t.Fatal(err)
	}
	checkKept := func(file string, stored, opened *document.Node) {
		for _, change := range diff.Compare(stored, opened, diff.Options{}) {
			if change.Type != diff.Added {
				t.Errorf("%s: %s was stored as %s, and opens as %s", file, change.Path, change.Old, change.New)
			}
		}
	}
	stateOf := func(text string) *document.Node {
		return must(document.ParseYAML("state", []byte(text), document.Options{}))[0]
	}

	filled := map[string]bool{}
	for _, file := range files {
		stored := must(os.ReadFile(file))
		opened := must(DecodePlan(file, stored))
		checkKept(file, must(document.FromJSON(stored)), must(document.FromJSON(must(opened.Encode()))))

		// Each file's state is YAML in a string, so only a restore shows that it is still understood.
		runner := &Runner{Stack: must(opened.Helmfile.Restore(&helmfile.Machine{}))}
		if err := runner.Follow(opened); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for i, again := range must(runner.Save(must(runner.Chosen()))).Files {
			checkKept(file, stateOf(opened.Helmfile.Files[i].State), stateOf(again.State))
		}
		for _, part := range []reflect.Value{reflect.ValueOf(*opened), reflect.ValueOf(opened.Helmfile)} {
			for field, value := range part.Fields() {
				filled[field.Name] = filled[field.Name] || !value.IsZero()
			}
		}
	}
	if len(filled) == 0 {
		t.Error("there is no fixture")
	}
	for field, ok := range filled {
		if !ok {
			t.Errorf("no fixture fills %s", field)
		}
	}
}

func TestPartOfAPlanIsRefused(t *testing.T) {
	whole := strings.TrimSpace(string(must(os.ReadFile("testdata/plan-format-1.json"))))
	parts := []string{`{"hullStackPlan": 1}`, `{"hullPlan": 1}`, "null"}
	for n := 0; n < len(whole); n += 7 {
		parts = append(parts, strings.ToValidUTF8(whole[:n], ""))
	}
	for _, part := range parts {
		if _, err := DecodePlan("stack.plan", []byte(part)); err == nil || !strings.Contains(err.Error(), "not a whole plan") {
			t.Fatalf("%q gives %v", part, err)
		}
	}
	if _, err := DecodePlan("stack.plan", []byte(`{"hullStackPlan": 2}`)); err == nil || !strings.Contains(err.Error(), "upgrade hull") {
		t.Errorf("a newer format gives %v", err)
	}
}
