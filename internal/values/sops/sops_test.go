package sops

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

// spelt turns STR, INT, TRUE, FALSE and NOTE into ciphertext. The stories run the real sops.
func spelt(text string) []byte {
	cipher := func(data, kind string) string {
		return "ENC[AES256_GCM,data:" + data + ",iv:AA==,tag:AA==,type:" + kind + "]"
	}
	return []byte(strings.NewReplacer("STR", cipher("AAAA", "str"), "INT", cipher("AA==", "int"), "NOTE", cipher("AAAA", "comment"),
		"TRUE", cipher("AAAAAA==", "bool"), "FALSE", cipher("AAAAAAA=", "bool")).Replace(text))
}

func TestOpen(t *testing.T) {
	const metadata = "sops:\n  mac: STR\n"
	for _, c := range []struct{ name, text, want string }{
		{"a.yaml", "a: b\n# as in STR\n", "plain"},
		{"a.yaml", "a: STR\n" + metadata, "yaml"},
		{"a.yaml", "\ufeffa: STR\r\nsops:\r\n  mac: STR\r\n", "yaml"},
		{"a.yaml", "data: STR\n" + metadata, "yaml"},
		{"a.json", `{"data": "STR", "sops": {"mac": "STR"}}`, "json"},
		{"a.yaml.enc", `{"data": "STR", "sops": {"mac": "STR"}}`, "json, opaque"},
		{"a.yaml", `{"data": "STR", "sops": {"mac": "STR"}}`, "json, opaque"},
		{"a.yaml.enc", "a: STR\n" + metadata, "yaml"},
		{"a.env", "A=STR\nsops_mac=STR\n", "dotenv"},
		{"a.ini", "[a]\nb = STR\n[sops]\nmac = STR\n", "ini"},
		{"a.yaml", "extra:\n  a: STR\n  sops:\n    mac: STR\n", "plain"},
		{"a.yaml", "file: |\n  a: STR\n  sops:\n    mac: STR\n", "plain"},
		{"a.yaml", "b: c\na: STR\n", "a.yaml:2: a value is encrypted"},
		{"a.yaml", "a: STR\n" + metadata + "  mac: STR\n", `a.yaml:4: the key "mac" is repeated`},
		{"a.enc", `{"data": "STR", "data": "STR", "sops": {"mac": "STR"}}`, `a.enc:1: the key "data" is repeated`},
		{"a.yaml", "a: STR\n<<<<<<< ours\n" + metadata, "a.yaml:2: a merge has left a conflict"},
		{"a.yaml", "a: STR\n b: c\n" + metadata, "a.yaml:2: invalid YAML"},
	} {
		got := "plain"
		if f, err := Open(c.name, spelt(c.text)); err != nil {
			got = err.Error()[:min(len(err.Error()), len(c.want))]
		} else if f != nil {
			got = f.format + map[bool]string{true: ", opaque"}[f.Opaque]
		}
		if got != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.name, c.text, got, c.want)
		}
	}
}

func TestStandInsNeedNoKey(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a.yaml": {
			"a: STR\nb: INT\nc:\n- NOTE\n- TRUE\n- FALSE\nd: plain\nsops:\n  mac: STR\n",
			fmt.Sprintf("a: %s\nb: %s\nc:\n  - true\n  - false\nd: plain\n", mask.Keyless.Text(`a.yaml 0 "a"`), mask.Keyless.Number(`a.yaml 0 "b"`)),
		},
		"a.env": {"#NOTE\nA=STR\nsops_mac=STR\n", "A=" + mask.Keyless.Text("a.envA") + "\n"},
		"a.enc": {`{"data": "STR", "sops": {"mac": "STR"}}`, ""},
	} {
		f, err := MustOpen("any/folder/"+name, spelt(c.text))
		if err != nil {
			t.Fatal(err)
		}
		if plain, err := StandingIn(mask.Keyless)(t.Context(), f); err != nil || string(plain.Text) != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, plain.Text, err, c.want)
		}
	}
}

func TestCheckObject(t *testing.T) {
	const inBase64 = "RU5DW0FFUzI1Nl9HQ00sZGF0YTpBQUFBLGl2OkFBPT0sdGFnOkFBPT0sdHlwZTpzdHJd"
	for text, refused := range map[string]bool{
		`{apiVersion: v1, kind: Secret, data: {a: ` + inBase64 + `}}`:            true,
		`{apiVersion: v1, kind: ConfigMap, data: {a: "url=db://u:STR@db"}}`:      true,
		`{apiVersion: a/v1, kind: HelmRelease, spec: "STR", sops: {mac: "STR"}}`: true,
		`{apiVersion: a/v1, kind: SopsSecret, spec: "STR", sops: {mac: "STR"}}`:  false,
		`{apiVersion: v1, kind: ConfigMap, data: {a: "A=STR\nsops_mac=STR"}}`:    false,
		`{apiVersion: v1, kind: Secret}`:                                         false,
	} {
		documents, err := document.ParseYAML("a.yaml", spelt(text), document.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if err := CheckObject(object.Object{Node: documents[0]}); (err != nil) != refused {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
