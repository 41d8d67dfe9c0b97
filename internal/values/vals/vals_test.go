package vals

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// The stories in testdata/stories/vals run the real program, and compare the results with helmfile's.

func TestWhereAnAddressEnds(t *testing.T) {
	for text, want := range map[string]string{
		"ref+vault://a#/b":                        "ref+vault://a#/b",
		"secretref+vault://a#/b":                  "secretref+vault://a#/b",
		"db://ref+echo://me+:ref+echo://pw+@host": "ref+echo://me+ ref+echo://pw+",
		`{"a": "ref+echo://one", "b": 2}`:         "ref+echo://one",
		"ref+echo://one and\nref+echo://two\n":    "ref+echo://one ref+echo://two",
		"x ref+echo://a/ref+echo://bb+/c y":       "ref+echo://a/ref+echo://bb+/c",
		"ref+echo://x":                            "",
		"a ref+ address, see https://example.com": "",
	} {
		addresses, _ := Addresses(text)
		var got []string
		for _, address := range addresses {
			got = append(got, string(address))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q has %q, want %q", text, got, want)
		}
	}
}

func TestExpand(t *testing.T) {
	secrets := Secrets{"ref+s://port": 80, "ref+s://port+": 80, "ref+s://map": "a: 1\nb: 2", "ref+s://text": "hunter2"}
	for written, want := range map[string]string{
		`["ref+s://port", "host:ref+s://port+/", 1]`: `[]interface {}{80, "host:80/", 1}`,
		`{"ref+s://map": {}, a: 0, c: 3}`:            `map[string]interface {}{"a":1, "b":2, "c":3}`,
		`{"ref+s://map": 1}`:                         `map[string]interface {}{"ref+s://map":1}`,
		`{"ref+s://text": {}}`:                       "ref+s://text: it is a key, and so must give a map in YAML or JSON",
	} {
		var parsed any
		if err := yaml.Unmarshal([]byte(written), &parsed); err != nil {
			t.Fatal(err)
		}
		expanded, err := secrets.Expand(parsed)
		got := fmt.Sprintf("%#v", expanded)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", written, got, want)
		}
	}
}

func TestAFailureQuotesNoSecret(t *testing.T) {
	addresses := []Address{"ref+file://a.yaml#/b", "ref+store://me:hunter2@host/a?token=hunter2#/b", "ref+file://ref+echo://inner"}
	for message, want := range map[string]string{
		"expand file://a.yaml#/b: open a.yaml: no such file":            "ref+file://a.yaml#/b: vals: open a.yaml: no such file",
		"expand file://a.yaml#/b: yaml: errors:\n `hunter2` into a map": "ref+file://a.yaml#/b: vals: the secret has no usable",
		"expand file://hunter2: open hunter2: no such file":             "ref+file://...: vals has failed on a nested address",

		"expand store://me:hunter2@host/a?token=hunter2#/b: get https://me:hunter2@host?token=hunter2 failed": "ref+store://host/a#/b: vals: get",
	} {
		got := failure(addresses, message).Error()
		if !strings.HasPrefix(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q gives %q, want %q", message, got, want)
		}
	}
}
