package expr

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func checkProperty(t *testing.T, property func(*rapid.T)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

func mustParse(t *rapid.T, source string) term {
	e, err := Parse(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	if end := End(source + "} }"); end != len(source) {
		t.Fatalf("%s ends at %d", source, end)
	}
	return e.inText
}

func doubleQuoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

var awkwardText = rapid.StringOf(rapid.RuneFrom([]rune("an\\\"'{}$|(), \n!=é")))

func TestStringsSurviveQuoting(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		text := awkwardText.Draw(t, "text")
		if got := mustParse(t, doubleQuoted(text)); !reflect.DeepEqual(got, stringLiteral(text)) {
			t.Fatalf("got %v", got)
		}
	})
}

func TestCallFormsAgree(t *testing.T) {
	operand := rapid.OneOf(rapid.Map(awkwardText, doubleQuoted),
		rapid.SampledFrom([]string{"1", "-2.5", "null", "values.a[0]", "values['a, b']", "(a | len)", "len(values.a)", "(1 < 2)"}))
	checkProperty(t, func(t *rapid.T) {
		x, a := operand.Draw(t, "x"), operand.Draw(t, "a")
		b := rapid.OneOf(operand, rapid.SampledFrom([]string{"word", "$item", "a/b"})).Draw(t, "b")
		want := mustParse(t, fmt.Sprintf("replace %s %s %s", x, a, b))
		for _, form := range []string{"%s | replace %s %s", "%s | replace(%s, %s)", "replace(%s,%s,%s)", "\n%s\n|\treplace %s  %s "} {
			if source := fmt.Sprintf(form, x, a, b); !reflect.DeepEqual(mustParse(t, source), want) {
				t.Fatalf("%s parses differently", source)
			}
		}
	})
}

// drawOperators writes one tree twice: with the fewest parentheses, and with all of them.
func drawOperators(t *rapid.T, depth, least int) (bare, grouped string) {
	operators := []string{"||", "&&", "==", "<=", "!", "|"}
	levels := []int{1, 2, 3, 3, 4, 5}
	choice := rapid.IntRange(0, len(operators)).Draw(t, "operator")
	if depth == 0 || choice == len(operators) {
		leaf := rapid.SampledFrom([]string{"1", "'a'", "values.a", "add 1 2"}).Draw(t, "leaf")
		return leaf, "(" + leaf + ")"
	}
	operator, level := operators[choice], levels[choice]
	bare, grouped = drawOperators(t, depth-1, level)
	switch operator {
	case "!":
		bare, grouped = "!"+bare, "!"+grouped
	case "|":
		bare, grouped = bare+" | default 1", grouped+" | default 1"
	default:
		right, groupedRight := drawOperators(t, depth-1, level+1)
		bare, grouped = bare+" "+operator+" "+right, grouped+" "+operator+" "+groupedRight
	}
	if level < least {
		bare = "(" + bare + ")"
	}
	return bare, "(" + grouped + ")"
}

func TestPrecedence(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		bare, grouped := drawOperators(t, 5, 1)
		if !reflect.DeepEqual(mustParse(t, bare), mustParse(t, grouped)) {
			t.Fatalf("%s is not %s", bare, grouped)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"", "values.users[0]['name']", `"a\"\n" | replace(a, 'b') | quote`, "!(count < 2) && name || $item.a",
		"add 1 mul(2, 3)", "(values.users | first).name", "printf '%[1]5.2f' 1", "a[", "list(,", "'", "1 ||", "list !values.a !(1)",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		e, err := Parse(source)
		if err != nil || strings.Contains(source, "gen") || strings.Contains(source, "tpl") {
			return
		}
		if _, err := Parse(" " + source + " "); err != nil || e.String() != source {
			t.Fatalf("spaces around %q matter: %v", source, err)
		}
		scope, _ := newTestScope(t, testValues)
		if result, err := e.Eval(scope, true); result != nil && err != nil {
			t.Fatalf("both %s and %v", result, err)
		}
	})
}
