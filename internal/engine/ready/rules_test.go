package ready

import (
	"reflect"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func parseRules(text string) (Rules, error) {
	documents, err := document.ParseYAML("p.yaml", []byte(text), document.Options{})
	if err != nil {
		return Rules{}, err
	}
	return ParseRules(documents[0])
}

func mustParseRules(t *testing.T, text string) Rules {
	t.Helper()
	rules, err := parseRules(text)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// judgeOven judges an Oven with those fields by one rule.
func judgeOven(t *testing.T, rule Rule, fields string) Health {
	t.Helper()
	rule.APIVersion, rule.Kind = "example.test/v1", "Oven"
	rules, err := NewRules([]Rule{rule})
	if err != nil {
		t.Fatal(err)
	}
	return rules.Required(parse(t, "apiVersion: example.test/v1, kind: Oven, "+fields), Started)
}

func TestBadRulesAreRefusedWithTheirLine(t *testing.T) {
	const oven = "- apiVersion: example.test/v1\n  kind: Oven\n"
	for text, want := range map[string]string{
		"kind: Oven":                 "p.yaml:1: health holds a list",
		"- Oven":                     "p.yaml:1: a rule is a map",
		"- {kind: Oven, current: a}": "p.yaml:1: a rule needs an apiVersion",
		"- {apiVersion: example.test, current: a}": "p.yaml:1: a rule needs an apiVersion with a group and a version",
		oven:                    "p.yaml:1: a rule needs current",
		oven + "  current: ' '": "p.yaml:3: a rule needs current",
		oven + "  healthy: a":   `p.yaml:3: a rule has no field "healthy"`,
		"- {apiVersion: v1, kind: Pod/web, current: a}":                                `p.yaml:1: "Pod/web" cannot be a kind`,
		oven + "  current: a.b.lower()":                                                "p.yaml:3: current: CEL has no function lower",
		oven + "  current: [a]":                                                        "p.yaml:3: current must be one text",
		oven + "  current: status.a =":                                                 "p.yaml:3: current: not valid CEL at character 10",
		oven + "  current: a\n  failed: |\n    a &&\n    )":                            "p.yaml:4: failed: not valid CEL at character 1 of its line 2",
		oven + "  current: " + strings.Repeat("a || ", 3000) + "a":                     "p.yaml:3: current: not valid CEL: expression code point size exceeds limit",
		oven + "  current: a\n- {apiVersion: example.test/v2, kind: Oven, current: b}": "p.yaml:4: this is a second rule for Oven, after the rule at p.yaml:1",
	} {
		if _, err := parseRules(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.100q gives %v, want %s", text, err, want)
		}
	}
}

func TestRulesComeBackAsTheyWereWritten(t *testing.T) {
	parsed := mustParseRules(t, "[{apiVersion: a.test/v1, kind: A, inProgress: a, failed: b, current: c}, {apiVersion: v1, current: true}]")
	want := []Rule{{"a.test/v1", "A", "a", "b", "c"}, {APIVersion: "v1", Current: "true"}}
	again, err := NewRules(parsed.List())
	if err != nil || !reflect.DeepEqual(again.List(), want) {
		t.Errorf("got %v, %v", again.List(), err)
	}
	if _, err := NewRules(append(want, Rule{APIVersion: "b.test/v1"})); err == nil || !strings.HasPrefix(err.Error(), "health[2]: ") {
		t.Errorf("a bad rule gives %v", err)
	}
}

func TestARuleForAKindComesBeforeOneForItsGroup(t *testing.T) {
	rules := mustParseRules(t, "[{apiVersion: a.test/v1, current: 'false'}, {apiVersion: a.test/v1, kind: A, current: 'true'}]")
	for text, want := range map[string]State{
		"apiVersion: a.test/v1, kind: A": Ready, "apiVersion: a.test/v2, kind: B": Progressing, "apiVersion: b.a.test/v1, kind: B": Ready,
	} {
		if got := rules.Required(parse(t, text), Started); got.State != want {
			t.Errorf("%s: got %s, want %s", text, got.State, want)
		}
	}
}

func TestExpressionsAreTriedInFluxsOrder(t *testing.T) {
	rule := Rule{InProgress: "status.busy", Failed: "status.broken", Current: "status.hot"}
	for fields, want := range map[string]State{
		"status: {busy: true, broken: true, hot: true}":                            Progressing,
		"status: {busy: false, broken: true, hot: true}":                           Failed,
		"status: {hot: true}":                                                      Ready,
		"status: {hot: false}":                                                     Progressing,
		"metadata: {generation: 2}, status: {observedGeneration: 1, broken: true}": Progressing,
		"metadata: {generation: 2}, status: {observedGeneration: 2, hot: true}":    Ready,
		"metadata: {generation: 2}, status: {observedGeneration: '1', hot: true}":  Ready,
	} {
		if got := judgeOven(t, rule, fields); got.State != want {
			t.Errorf("%s: got %s, want %s", fields, got.State, want)
		}
	}
}

func TestExpressions(t *testing.T) {
	const fields = "data: {a: b}, status: {whole: 200, part: 199.5, word: Hot, none: null, empty: [], items: [{type: A}, {type: B, up: true}]}"
	for text, want := range map[string]State{
		"status.whole >= 199.5 && status.part < 200 && status.whole == 200.0 && status.whole in [200.0]": Ready,
		"data.a == 'b'": Ready,
		"status.word.lowerAscii().replace('h', 'p').matches('^pot$')":                 Ready,
		"sets.contains(status.items.map(i, i.type), ['B'])":                           Ready,
		"status.items.map(i, i.type).join(',') == 'A,B' && base64.encode(b'a') != ''": Ready,
		"status.?absent.orValue(1) == 1 && !has(status.none)":                         Ready,
		"status.items.exists(i, i.up)":                                                Ready,
		"status.absent == 1 || status.whole == 200":                                   Ready,

		"status.absent != 1":          Progressing,
		"!(status.absent == 1)":       Progressing,
		"spec.size > 0":               Progressing,
		"!has(spec.size)":             Progressing,
		"status.none > 0":             Progressing,
		"status.none.all(n, true)":    Progressing,
		"status.word.inner == 1":      Progressing,
		"status.empty[0].up":          Progressing,
		"status['absent'].size() > 0": Progressing,
		"status.items.all(i, i.up)":   Progressing,

		"status.word > 1": Unknown,
		"status.word":     Unknown,
		"1 / 0 == 1":      Unknown,
	} {
		got := judgeOven(t, Rule{Current: text}, fields)
		if got.State != want {
			t.Errorf("%s: got %s (%s), want %s", text, got.State, got.Message, want)
		}
		if want == Unknown && !strings.HasPrefix(got.Message, "the rule for Oven cannot be evaluated: current: ") {
			t.Errorf("%s: the message is %q", text, got.Message)
		}
	}
}

func TestAMisspeltFieldIsNamed(t *testing.T) {
	got := judgeOven(t, Rule{Current: "status.degres > 1"}, "status: {degrees: 2, message: warm}")
	if want := "warm; current is not true in the rule for Oven: no such key: degres"; got.Message != want {
		t.Errorf("got %q, want %q", got.Message, want)
	}
}

func TestAnErrorInFailedIsNotPassedOver(t *testing.T) {
	if got := judgeOven(t, Rule{Failed: "status.word > 1", Current: "true"}, "status: {word: a}"); got.State != Unknown {
		t.Errorf("got %+v", got)
	}
}

func TestCostIsLimited(t *testing.T) {
	fields := "status: {text: " + strings.Repeat("a", 100_000) + ", items: [" + strings.Repeat("1, ", 200) + "]}"
	for name, text := range map[string]string{
		"nested loops":          "status.items.all(a, status.items.all(b, status.items.all(c, a == c)))",
		"a string that doubles": "[status.text]" + strings.Repeat(".map(s, s + s)", 40) + ".size() == 1",
		"a list that doubles":   strings.Repeat("[[status, status]].all(status, ", 40) + "status == status" + strings.Repeat(")", 40),
		"a huge replacement":    "status.text.replace('a', status.text) != ''",
		"a huge join":           "status.text.split('').join(status.text) != ''",
	} {
		got := judgeOven(t, Rule{Current: text + " || true"}, fields)
		if got.State != Unknown || !strings.HasSuffix(got.Message, errTooCostly.Error()) {
			t.Errorf("%s: got %s: %s", name, got.State, got.Message)
		}
	}
	const ordinary = "status.text.matches('^a+$') && status.items.filter(i, i > 0).map(i, i + 1).all(i, i in [1, 2])"
	if got := judgeOven(t, Rule{Current: ordinary}, fields); got.State != Ready {
		t.Errorf("an ordinary rule on a large object gives %s: %s", got.State, got.Message)
	}
}
