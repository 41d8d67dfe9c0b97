package effect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values"
)

// use is one way in which a template reads a value. In its text, @ stands for the value and # for a name of the field.
type use struct {
	template, byDefault, given string
}

var uses = []use{
	{`#: {{ @ | quote }}`, `"small"`, `"large"`},
	{`#: "registry.example/app:{{ @ }}"`, `"1.2.3"`, `"1.4.0"`},
	{`#: "{{ @ }}"`, `1`, `3`},
	{`#: "{{ @ }}"`, `8080`, `9090`},
	{`#: {{ @ | b64enc | quote }}`, `"a"`, `"hunter"`},
	{`{{ if @ }}#: "on"{{ end }}`, `false`, `true`},
	{`{{ if @ }}#: "on"{{ end }}`, `true`, `false`},
	{`{{ if @ }}#: "set"{{ end }}`, `""`, `"anything"`},
	{`#: "{{ if eq @ "cluster" }}3{{ else }}1{{ end }}"`, `"cluster"`, `"standalone"`},
	{`#: {{ join "," @ | quote }}`, `["a"]`, `["b", "c"]`},
	{"#: |\n    level = info\n    name = {{ @ }}", `"app"`, `"shop"`},
}

// fate is what the new version does to a key.
type fate int

const (
	kept fate = iota
	// adopted keys stay, and get the user's value as their default.
	adopted
	renamed
	moved
	dropped
	// hidden keys stay in the defaults and in the template, but behind a new switch.
	hidden
	fates
)

// knob is one value of a generated chart.
type knob struct {
	use
	field        string
	keys, toKeys []string
	fate         fate
	// isOff puts it under a feature that is off, and repeats has the user give its default.
	isOff, repeats bool
}

func generateKnobs(random *rand.Rand) (knobs []knob) {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for i := range 4 + random.IntN(12) {
		k := knob{use: uses[random.IntN(len(uses))], field: fmt.Sprint("field", i), fate: fate(random.IntN(int(fates)))}
		k.isOff, k.repeats = random.IntN(6) == 0, random.IntN(6) == 0
		name := pick("size", "mode", "level", "host") + string(rune('A'+i))
		k.keys = append([]string{pick("web", "db"), pick("pod", "service")}[:random.IntN(3)], name)
		k.toKeys = k.keys
		switch k.fate {
		case renamed: // The new name has nothing of the old.
			k.toKeys = append(slices.Clone(k.keys[:len(k.keys)-1]), fmt.Sprint("other", random.Uint32()))
		case moved:
			k.toKeys = []string{pick("web", "db", "cache"), pick("spec", "options"), name}
		}
		knobs = append(knobs, k)
	}
	return knobs
}

// generateChart returns the files of one version. Its first lines are traps: a random value, and perhaps a checksum over all values.
func generateChart(t *testing.T, knobs []knob, isNew, withChecksum bool) map[string]string {
	defaults := document.NewMap().With("feature", document.NewBool(false))
	if isNew {
		defaults = defaults.With("enabled", document.NewBool(false))
	}
	lines := []string{"apiVersion: v1", "kind: ConfigMap", "metadata: {name: app}", "data:", "  drawn: {{ randAlphaNum 8 | quote }}"}
	if withChecksum {
		lines = append(lines, "  checksum: {{ toJson .Values | sha256sum | quote }}")
	}
	for _, k := range knobs {
		keys, byDefault, fate := k.keys, k.byDefault, kept
		if isNew {
			keys, fate = k.toKeys, k.fate
		}
		line := strings.NewReplacer("@", ".Values."+strings.Join(keys, "."), "#", k.field).Replace(k.template)
		switch {
		case fate == dropped:
			continue
		case fate == hidden && !k.isOff:
			line = "{{ if .Values.enabled }}" + line + "{{ end }}"
		case k.isOff:
			line = "{{ if .Values.feature }}" + line + "{{ end }}"
		case fate == adopted:
			byDefault = k.given
		}
		defaults = defaults.WithAt(keys, parse(t, byDefault))
		lines = append(lines, "  "+line)
	}
	return map[string]string{"values.yaml": string(defaults.YAML()), "templates/all.yaml": strings.Join(lines, "\n") + "\n"}
}

// Every key that is renamed, moved, dropped or hidden is found, with its successor, and nothing else is.
func TestGeneratedCharts(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		knobs, withChecksum := generateKnobs(random), random.IntN(3) == 0
		given := document.NewMap()
		var want []string
		for _, k := range knobs {
			if k.repeats {
				given = given.WithAt(k.keys, parse(t, k.byDefault))
				continue
			}
			given = given.WithAt(k.keys, parse(t, k.given))
			key := values.Entry{Keys: k.keys}.Key()
			switch {
			case k.isOff:
			case k.fate == renamed, k.fate == moved:
				want = append(want, "dead "+key+" → "+values.Entry{Keys: k.toKeys}.Key())
			case k.fate == hidden:
				want = append(want, "dead "+key+", needs enabled")
			case k.fate == dropped:
				want = append(want, "dead "+key)
			}
		}
		old, next := generateChart(t, knobs, false, withChecksum), generateChart(t, knobs, true, withChecksum)
		got := describe(ask(t, question(t, old, next, string(given.YAML()))))
		// A key under the feature that is off may rightly be called unknown, once the new version has lost it.
		got = slices.DeleteFunc(got, func(line string) bool {
			return slices.ContainsFunc(knobs, func(k knob) bool {
				isLost := k.isOff && slices.Contains([]fate{renamed, moved, dropped}, k.fate)
				return isLost && strings.HasPrefix(line, "unused "+values.Entry{Keys: k.keys}.Key())
			})
		})
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("seed %d:\n got %q\nwant %q\nvalues:\n%s\nnew version:\n%s", seed, got, want, given.YAML(), next["templates/all.yaml"])
		}
	}
}
