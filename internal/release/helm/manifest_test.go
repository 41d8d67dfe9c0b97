package helm

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
	sigsyaml "sigs.k8s.io/yaml"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

// author writes YAML in the ways that people and templates do, which no encoder would.
type author struct {
	*rapid.T
	// maps are the anchors that << may name, and anchors all that an alias may.
	anchors, maps []string
}

var (
	scalars = strings.Split(`a|two words|y|No|on|true|~|null|0|-7|0644|089|0x1F|0b11|1_000|1.10|1e3|.5|12:30|2001-02-03|1.2.3|'it''s'|"\t\u00e9"|"1"|`+
		`!!str 1|!!float 1|!!binary aGk=|!Ref 12|a#b|http://x/?a=b|[]|{}|[a, 1, {b: no}]|{y: [n], 1.0: ''}`, "|")
	keys   = strings.Split(`a|b|c|name|y|N|off|"on"|'y'|1|010|0x10|1.50|1e3|123456789.5|1_0|2001-02-03|a b|a.b/c|!!str no|.inf`, "|")
	blocks = []string{"|", "|-", "|+", ">", ">-", ">+", "|2"}
)

func (a *author) pick(choices []string) string { return rapid.SampledFrom(choices).Draw(a.T, "choice") }

// value returns what follows a colon or a dash, to the end of its last line.
func (a *author) value(margin string, depth int) string {
	inner := margin + "  "
	switch form := rapid.IntRange(0, min(3+4*depth, 7)).Draw(a.T, "form"); {
	case form == 1:
		return fmt.Sprintf(" %s\n%s# text\n\n%[2]s  more: x\n%[2]slast\n%s", a.pick(blocks), inner, a.pick([]string{"", "\n"}))
	case form == 2:
		return " folded\n" + inner + "line # comment\n"
	case form == 3 && len(a.anchors) > 0:
		return " *" + a.pick(a.anchors) + "\n"
	case form == 4:
		return "\n" + inner + "-" + a.value(inner, depth-1) + inner + "-" + a.value(inner, depth-1)
	case form > 4:
		body := a.entries(inner, depth-1)
		name := fmt.Sprint("m", len(a.anchors))
		a.anchors, a.maps = append(a.anchors, name), append(a.maps, name)
		return " &" + name + "\n" + body
	}
	name := fmt.Sprint("s", len(a.anchors))
	a.anchors = append(a.anchors, name)
	return " &" + name + " " + a.pick(scalars) + "\n"
}

func (a *author) entries(margin string, depth int) (text string) {
	for range rapid.IntRange(1, 4).Draw(a.T, "entries") {
		if len(a.maps) > 0 && rapid.Bool().Draw(a.T, "merge") {
			text += fmt.Sprintf("%s<<: "+a.pick([]string{"*%s", "[*%s, *" + a.pick(a.maps) + "]"})+"\n", margin, a.pick(a.maps))
		} else {
			text += margin + a.pick(keys) + ":" + a.value(margin, depth)
		}
	}
	return text
}

// Helm sends what sigs.k8s.io/yaml makes of a manifest, so any other reading would show as drift.
func TestManifestsReadAsHelmSendsThem(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		for range 20 {
			text := "apiVersion: v1\nkind: Thing\nmetadata: {name: x}\nspec:\n" + (&author{T: t}).entries("  ", 3)
			sent, err := sigsyaml.YAMLToJSON([]byte(text))
			if err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			want, _ := document.FromJSON(sent)
			if got, err := Parse("f", text); err != nil || !document.Equal(got[0].Node, want) {
				t.Fatalf("%s\nreads as %v, %v\nbut Helm sends %s", text, got, err, want)
			}
		}
	})
}

func TestManifestLimits(t *testing.T) {
	aliased := "---\napiVersion: v1\nkind: Thing\nmetadata: {name: x}\na: &a [" + strings.Repeat("0,",
		1000) + "]\nb: [" + strings.Repeat("*a,", 1000) + "]\n"
	for name, text := range map[string]string{
		"one dense document":        "[" + strings.Repeat("0,", document.MaxValues) + "0]",
		"many documents":            strings.Repeat("---a\n", 3_000_000),
		"aliases in many documents": strings.Repeat(aliased, 100),
	} {
		if _, err := Parse("f", text); err == nil || !strings.Contains(err.Error(), "more than the limit of") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
