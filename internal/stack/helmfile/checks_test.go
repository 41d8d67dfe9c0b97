package helmfile

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/values"
)

func TestLayoutOfATemplate(t *testing.T) {
	const (
		environments = "environments: {default: {}}\n"
		releases     = "releases: [{name: '{{ \"web\" }}', chart: ./c}]\n"
	)
	for text, want := range map[string]string{
		environments + "---\n" + releases:                "",
		"bases: []\n" + releases:                         "",
		environments + "releases: []\n":                  "", // It has no template that could miss a value.
		environments + releases:                          ":2: the releases are in one part with the environments of line 1",
		"---\n" + environments + "--- # on\n" + releases: ":4: the releases are in one part with the environments of line 2",
		releases + "---\n" + environments:                ":3: environments must come before the releases of line 1",
		releases + "bases: []\n":                         ":2: bases must come before the releases of line 1",
		environments + "--- \n" + releases:               ":2: a --- with space after it starts no new part",
	} {
		said := ""
		_, err := read(t, files{"helmfile.yaml.gotmpl": text}, Options{Machine: &Machine{Warn: func(text string) { said += text }}})
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, want) || (said == "") != (want == "") {
			t.Errorf("for %q it says %q, want %q", text, said, want)
		}
	}

	plain := files{"helmfile.yaml": environments + releases}
	mustRead(t, plain, Options{})
	_, err := read(t, plain, Options{Machine: &Machine{Variables: Variables{RenderYAML: true}}})
	checkError(t, err, "in one part")
}

func TestMistakesThatHelmfileRefuses(t *testing.T) {
	release := func(fields string) string { return "releases: [{name: a, chart: ./c, " + fields + "}]" }
	for text, want := range map[string]string{
		"helmfiles:\n- selectors: [a=b]":                                          "helmfile.yaml:2: an entry of helmfiles needs a path",
		"helmfiles: [{path: a.yaml, selectors: [a=b], selectorsInherited: true}]": "either selectors or selectorsInherited",
		release("values: [null]"):                                                 "values[0] is neither a path nor a map",
		release("missingFileHandler: error, values: [v.yaml]"):                    "v.yaml does not exist",
		"environments: {default: {missingFileHandler: Fail, values: [v.yaml]}}":   "v.yaml does not exist",
		release("inherit: {from: x}"):                                             "helmfile.yaml:1: hull does not know the field from",
		release("chartPath: ./d"):                                                 "hull does not support chartPath",
	} {
		t.Chdir(files{"helmfile.yaml": text}.Write(t))
		checkError(t, open(t, Options{Machine: newMachine()}), want)
	}
}

func TestKubedogsSettings(t *testing.T) {
	for fields, want := range map[string]string{
		"wait: false, trackTimeout: 900":                          "false 60",
		"wait: false, trackMode: kubedog, trackTimeout: 900":      "false 900",
		"wait: false, trackMode: kubedog, trackFailOnError: true": "true 60",
		"wait: true, trackMode: kubedog, trackTimeout: 30, trackLogs: true, trackKinds: [Job], skipKinds: [Pod], " +
			"trackResources: [{kind: Job, name: a, namespace: b}], kubedogQPS: 0.5, kubedogBurst: 2": "true 60",
	} {
		text := "helmDefaults: {timeout: 60}\nreleases: [{name: a, chart: ./c, " + fields + "}]"
		stack := mustRead(t, files{"helmfile.yaml": text}, Options{})
		if got := show(stack, func(r *Release) string { return fmt.Sprint(*r.Wait, *r.Timeout) }); got != want {
			t.Errorf("%s gives %s, want %s", fields, got, want)
		}
	}
}

func TestTheChartOfAFileReplacesEachReleases(t *testing.T) {
	stack := mustRead(t, files{"helmfile.yaml": "chart: ./all\nreleases: [{name: a, chart: ./own}]"}, Options{})
	if got := show(stack, func(r *Release) string { return r.Chart }); got != "./all" {
		t.Errorf("got %s", got)
	}
}

func TestJSONPatchesComeFirst(t *testing.T) {
	const text = "releases: [{name: a, chart: ./c, strategicMergePatches: [{}], jsonPatches: [{}]}]"
	stack := mustRead(t, files{"helmfile.yaml": text}, Options{})
	in, err := stack.Files[0].Releases[0].Inputs(t.Context(), values.Own)
	if err != nil || in.Patches[0].File != "jsonPatches[0] of a" {
		t.Errorf("got %v and %v", in.Patches, err)
	}
}
