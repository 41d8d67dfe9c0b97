package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	jsonv1 "github.com/go-json-experiment/json/v1"
	"sigs.k8s.io/yaml"
)

// driftCase is a file of testdata/drift. Setup, Act and Restored are shell
// scripts, and @NS@ anywhere in the file stands for the namespace.
type driftCase struct {
	About, Report string
	// Setup runs before the install of Manifest, and Act after it.
	Setup, Manifest, Act string
	// ClientSideOnly marks a manifest that must reach the cluster as only a client-side apply can put it there.
	ClientSideOnly bool `json:"client_side_only"`
	// Expect is all that drift may report. Its paths are regular expressions.
	Expect []finding
	// Restored, where there is one, must succeed after a reconcile.
	Restored string
}

// finding is a field that differs, or a resource that is reported whole.
type finding struct {
	Resource, Status, Path     string
	ClusterDrift, PendingApply bool
	State, Running             jsonv1.RawMessage
}

func (f finding) String() string {
	return fmt.Sprintf("%s %s %s (state %s, running %s)", f.Resource, f.Status, f.Path, f.State, f.Running)
}

// installer makes a case's manifest the release "app", and returns the arguments that lead hull drift to it.
type installer func(term *terminal, c driftCase) []string

var installers = map[string]installer{"hull": installWithHull, "helm": installWithHelm}

func installWithHull(term *terminal, c driftCase) []string {
	if c.ClientSideOnly { // hull applies server-side, so it comes by such a release only through adoption.
		target := installWithHelm(term, c)
		term.run("hull", "adopt", "app")
		return target
	}
	term.write("app/hull.yaml", "apiVersion: hull/v1\nname: app\nversion: 1.0.0\n")
	term.write("app/templates/all.yaml", c.Manifest)
	term.run("hull", "install", "./app", "--no-wait")
	return []string{"./app"}
}

func installWithHelm(term *terminal, c driftCase) []string {
	term.write("app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n")
	term.write("app/manifest.yaml", c.Manifest) // As a file, so that it is not taken for a template.
	term.write("app/templates/all.yaml", `{{ .Files.Get "manifest.yaml" }}`)
	term.run("helm", "install", "app", "./app", fmt.Sprintf("--server-side=%t", !c.ClientSideOnly))
	return []string{"./app"}
}

func TestDriftCases(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("../testdata/drift/*.yaml")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for name, install := range installers {
		for _, file := range files {
			t.Run(name+"/"+strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
				t.Parallel()
				runDriftCase(t, file, install)
			})
		}
	}
}

func runDriftCase(t *testing.T, file string, install installer) {
	term := newTerminal(t)
	text, err := os.ReadFile(file)
	term.check(err)
	var c driftCase
	term.check(yaml.UnmarshalStrict(bytes.ReplaceAll(text, []byte("@NS@"), []byte(term.namespace)), &c))

	term.run("bash", "-ec", c.Setup)
	target := install(term, c)
	term.run("bash", "-ec", c.Act)
	found := term.drift(target...)
	for _, want := range c.Expect {
		if !slices.ContainsFunc(found, want.matches) {
			t.Errorf("missed %s\nreported: %s", want, found)
		}
	}
	for _, got := range found {
		if !slices.ContainsFunc(c.Expect, func(want finding) bool { return want.matches(got) }) {
			t.Errorf("false alarm: %s", got)
		}
	}

	if c.Restored != "" {
		term.run("hull", "reconcile", "app", "--no-wait")
		term.run("bash", "-c", c.Restored)
		if left := term.drift(target...); len(left) > 0 {
			t.Errorf("drift is left after the reconcile: %s", left)
		}
	}
}

// drift returns what hull drift reports of one release.
func (term *terminal) drift(args ...string) []finding {
	term.t.Helper()
	var report struct {
		Releases []struct {
			Resources []struct {
				Kind, Name, Status string
				Fields             []finding
			}
		}
	}
	term.check(jsonv1.Unmarshal([]byte(term.run("hull", append([]string{"drift", "-o", "json"}, args...)...)), &report))
	if len(report.Releases) != 1 {
		term.t.Fatalf("the report has %d releases, not one", len(report.Releases))
	}
	var found []finding
	for _, resource := range report.Releases[0].Resources {
		if len(resource.Fields) == 0 {
			resource.Fields = []finding{{}}
		}
		for _, f := range resource.Fields {
			f.Resource, f.Status = resource.Kind+"/"+resource.Name, resource.Status
			found = append(found, f)
		}
	}
	return found
}

// matches reports whether got is the expected finding f.
func (f finding) matches(got finding) bool {
	if f.Resource != got.Resource || cmp.Or(f.Status, "differs") != got.Status {
		return false
	}
	return f.Path == "" || got.ClusterDrift && !got.PendingApply &&
		regexp.MustCompile("^(?:"+f.Path+")$").MatchString(got.Path) &&
		valueFits(f.State, got.State) && valueFits(f.Running, got.Running)
}

// valueFits accepts anything where the case names no value, and an absent value for null.
func valueFits(want, got jsonv1.RawMessage) bool {
	decode := func(text jsonv1.RawMessage) (value any) {
		decoder := jsonv1.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()        // Some cases turn on integers beyond 2^53.
		_ = decoder.Decode(&value) // It is valid JSON, or empty.
		return value
	}
	return want == nil || reflect.DeepEqual(decode(want), decode(got))
}
