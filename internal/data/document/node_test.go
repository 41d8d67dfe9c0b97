package document_test

import (
	"fmt"
	"math"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func fromJSON(t *testing.T, text string) *document.Node {
	t.Helper()
	n, err := document.FromJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestNumbersCompareByExactValue(t *testing.T) {
	for _, test := range []struct {
		a, b  string
		equal bool
	}{
		{"1", "1.0", true},
		{"100", "1e2", true},
		{"0.5", "+.50", true},
		{"0", "-0.0e5", true},
		{"31", "0x1F", true},
		{"30", "0x1E", true},
		{"10e999999998", "1e999999999", true},
		{".nan", ".nan", true},
		{"9007199254740993", "9007199254740992", false},
		{"0.1", "0.10000000000000000001", false},
		{".inf", "-.inf", false},
	} {
		if document.Equal(document.NewNumber(test.a), document.NewNumber(test.b)) != test.equal {
			t.Errorf("%s and %s: want equal %t", test.a, test.b, test.equal)
		}
	}
}

func TestIntAndFloat(t *testing.T) {
	for spelling, want := range map[string]string{
		"1e3": "1000 true", "-2.0": "-2 true", "0.0": "0 true", "0o17": "15 true", "9223372036854775807": "9223372036854775807 true",
	} {
		if got := fmt.Sprint(document.NewNumber(spelling).Int()); got != want {
			t.Errorf("%s: got %s, want %s", spelling, got, want)
		}
	}
	for spelling, want := range map[string]float64{"1.5": 1.5, "9223372036854775808": 1 << 63, "1e999999999": math.Inf(1),
		"-.inf": math.Inf(-1)} {
		n := document.NewNumber(spelling)
		_, whole := n.Int()
		if got, _ := n.Float(); whole || got != want {
			t.Errorf("%s: got %g, an int64: %t", spelling, got, whole)
		}
	}
}

func TestAbsentIsNotNull(t *testing.T) {
	var absent *document.Node
	if document.Equal(absent, document.NewNull()) || absent.Is(document.Null) || absent.IsScalar() || !absent.IsZero() {
		t.Error("absent passes for a value")
	}
	if absent.Get("a", "b") != nil || absent.At(0) != nil || absent.GetText("a") != "" || absent.Position() != (document.Position{}) {
		t.Error("absent has content")
	}
}

func TestEditsLeaveTheOriginal(t *testing.T) {
	const original = `{"a":{"b":1},"c":2}`
	n, x := fromJSON(t, original), document.NewString("x")
	for want, got := range map[string]*document.Node{
		`{"a":{"b":1},"b":"x","c":2}`: n.With("b", x),
		`{"a":{"b":1}}`:               n.With("c", nil),
		`{"a":{"b":"x"},"c":2}`:       n.WithAt([]string{"a", "b"}, x),
		`{"a":{"b":1},"c":{"d":"x"}}`: n.WithAt([]string{"c", "d"}, x),
		`{"a":{},"c":2}`:              n.WithAt([]string{"a", "b"}, nil),
		original:                      n.WithAt([]string{"x", "y"}, nil),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if n.String() != original {
		t.Errorf("the original became %s", n)
	}
}

func TestPrinting(t *testing.T) {
	n := fromJSON(t, `{"b": [1.10, {}, "no", "12:30"], "a": "<x>\ny\n", "c": "\u001b\u009b\u202e\u2028"}`)
	for got, want := range map[string]string{
		string(n.JSON()):                       `{"a":"<x>\ny\n","b":[1.10,{},"no","12:30"],"c":"\u001b\u009b\u202e\u2028"}`,
		string(n.Get("b").IndentedJSON()):      "[\n  1.10,\n  {},\n  \"no\",\n  \"12:30\"\n]",
		string(n.With("c", nil).YAML()):        "a: |\n  <x>\n  y\nb:\n  - 1.10\n  - {}\n  - \"no\"\n  - \"12:30\"\n",
		document.Printable("é\n\x1b[2J\u202e"): `é\n\u001b[2J\u202e`,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
