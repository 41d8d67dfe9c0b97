package deploy

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The fixtures are never edited: a new field or format gets a new file.
func TestSavedPlansOpenWhole(t *testing.T) {
	files, _ := filepath.Glob("testdata/plan-format-*.json")
	filled := map[string]bool{}
	for _, file := range files {
		stored, err := os.ReadFile(file)
		check(t, err)
		opened, err := DecodePlan(file, stored)
		check(t, err)
		again, err := opened.Encode()
		check(t, err)
		want, err := document.FromJSON(stored)
		check(t, err)
		got, err := document.FromJSON(again)
		check(t, err)
		for _, change := range diff.Compare(want, got, diff.Options{}) {
			if change.Type != diff.Added {
				t.Errorf("%s: %s was stored as %s, and opens as %s", file, change.Path, change.Old, change.New)
			}
		}
		// The fields of the package and the content are the record's, and its fixtures keep up with them.
		for _, part := range []reflect.Value{reflect.ValueOf(*opened), reflect.ValueOf(opened.Cluster)} {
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
	stored, err := os.ReadFile("testdata/plan-format-1.json")
	check(t, err)
	whole := strings.TrimSpace(string(stored))
	parts := []string{`{"hullPlan": 1}`, `{"name": "web"}`, "null"}
	for n := range len(whole) {
		parts = append(parts, strings.ToValidUTF8(whole[:n], ""))
	}
	for _, part := range parts {
		if _, err := DecodePlan("web.plan", []byte(part)); err == nil || !strings.HasPrefix(err.Error(), "web.plan is not a whole plan") {
			t.Fatalf("%q gives %v", part, err)
		}
	}
}
