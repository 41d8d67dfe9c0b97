package expr

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func TestEnd(t *testing.T) {
	for text, want := range map[string]int{
		`a}b}`: 1, `'}'}`: 3, `"\"}"}`: 5, `'\'}`: 3, `"'"}`: 3, `f {}}`: 4, `}`: 0,
		``: -1, `a`: -1, `'}`: -1, `{}`: -1, `"\`: -1,
	} {
		if got := End(text); got != want {
			t.Errorf("End(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestStartsWithRoot(t *testing.T) {
	for text, want := range map[string]bool{
		"values.a": true, "release.name == 'x'": true, "package['a']": true, " capabilities.x": true, "$item": true, "$value.a": true,
		"values": false, "valuesX.a": false, "released.a": false, "$items": false, "": false, "a.values.b": false,
	} {
		if got := StartsWithRoot(text); got != want {
			t.Errorf("StartsWithRoot(%q) = %v", text, got)
		}
	}
}

func TestTruthy(t *testing.T) {
	for list, want := range map[string]bool{
		`[null, false, 0, 0.0, "", [], {}, "false", "False", "FALSE", "no", "No", "NO", "0"]`: false,
		`[true, -1, 0.1, " ", "oFF", "nO", "0.0", "null", [0], {a: null}]`:                    true,
	} {
		for _, n := range parseYAML(t, list).Items {
			if Truthy(n) != want {
				t.Errorf("Truthy(%s) = %v", n, !want)
			}
		}
	}
}

func TestText(t *testing.T) {
	items := parseYAML(t, `[null, 1.10, true, a, [], {}]`).Items
	for i, want := range []string{"", "1.10", "true", "a"} {
		if got, err := Text(items[i]); got != want || err != nil {
			t.Errorf("Text(%s) = %q, %v", items[i], got, err)
		}
	}
	for _, n := range items[4:] {
		if _, err := Text(n); err == nil {
			t.Errorf("Text(%s) gave no error", n)
		}
	}
}

func TestPaths(t *testing.T) {
	checkWithValues(t, `
		values.users.0.name => "ada"
		values.users[1].name => "bo"
		values['labels']["a.b/c"] => "dotted"
		values.labels.0 => "zero"
		values.größe => 5
		labels.app => "till"
		labels['a b'] => null
		release.name => "shop"
		package.version => "0.3.0"
		capabilities.apiVersions | has 'apps/v1' => true
		release => {"name":"shop"}
		values | hasKey tag => true
		values.absent.a[0] => null
		values.nothing.a => null
		values.ports[3] => null
		values.ports[-1] => null
		values.ports[99999999999999999999] => null
		values.ports.name => null
		(values.users | last).name => "bo"
		first(values.users)['uid'] => 7
		values.name.first => error: cannot read values.name.first: values.name is a string
		ports[0].a => error: values.ports[0] is a number
		values. => error: is not a path
		values.ports[count] => error: brackets hold a number or a quoted key
		HOME:-x => error: $${ is a literal
	`)
}

func TestLiteralsAndBareWords(t *testing.T) {
	checkWithValues(t, `
		list 1 -2 1.50 true false null nil => [1,-2,1.50,true,false,null,null]
		list '1' "true" 'values.name' '${x}' 'a | b' => ["1","true","values.name","${x}","a | b"]
		'a\n' => "a\\n"
		"a\n\t\"\\n\d" => "a\n\t\"\\n\\d"
		list name values release 1.2.3 500m 1e3 a,b /x $1 $item >=1 - !x now => ["name","values","release","1.2.3","500m","1e3","a,b","/x","$1","$item",">=1","-","!x","now"]
		list values.count release.name values['count'] (count) => [3,"shop",3,3]
		list(count, values.count, (count), count | add 1) => ["count",3,3,4]
		values.ports | join , => "443,80,80"
		list => error: no value or loop variable list
		list() => []
		now | kindOf => "string"
		uuidv4 | len => 36
		'open => error: not closed
		list 'a'b => error: unexpected "b"
		list 'a', 'b' => error: unexpected ","
		$item => error: no loop variable $item
	`)
	scope, _ := newTestScope(t, "{now: later, uuidv4: 4}")
	checkTable(t, scope, `
		now => "later"
		uuidv4 | add 1 => 5
		uuidv4() | len => 36
	`)
}

func TestLoopVariables(t *testing.T) {
	scope, _ := newTestScope(t, "{item: value, door: value, other: 1}")
	inner := scope.With("$item", parseYAML(t, "[a]")).With("$index", document.NewInt(0)).
		With("door", parseYAML(t, "{n: 1}")).With("door", parseYAML(t, "{n: 2, open: false}")).
		With("package", parseYAML(t, "{version: mine}")).With("gap", nil)
	checkTable(t, inner, `
		$item[0] => "a"
		item => "value"
		list $index item door.n $door.n doors door/x gap => [0,"item",2,2,"doors","door/x",null]
		2 == door.n => true
		and !door.open !values.absent => true
		package.version => "mine"
		list door.n/x => error: is not a path
	`)
	checkTable(t, scope, `door => "value"`)
}

func TestCalls(t *testing.T) {
	checkWithValues(t, `
		'a' | replace a b => "b"
		replace a a b => "b"
		'a'|replace( a , b )|upper => "B"
		replace(a, a, b) => "b"
		add (1 | add 2) mul(2, add 1 1) => 7
		list(1 == 1, (list a,b)) => [true,["a,b"]]
		values values.users.1 => ["bo"]
		add (1, 2) => error: no space before its parenthesis
		shoutt 'a' => error: unknown function "shoutt"
		false && (1 | shoutt) => error: unknown function "shoutt"
		true | ternary 1 shoutt() => error: unknown function "shoutt"
		'a' | mustUpper => error: unknown function
		'a' | upper 1 => error: upper takes 1 argument, counting the subject, and has 2
		'a' | round 1 2 => error: takes 1 to 2 arguments
		dig values.labels a => error: takes at least 3 arguments
		dict a => error: an even number
		1 | => error: must follow |
		(1 => error: not closed
		add(1, => error: ends too soon
		add(1,) => error: unexpected ")"
		1) => error: unexpected ")"
		values.count + 1 => error: unexpected "+"
	`)
}

func TestOperators(t *testing.T) {
	checkWithValues(t, `
		true || false && false => true
		(true || false) && false => false
		!values.ports | empty => true
		!0 == true => true
		!!'a' => true
		! (1 == 2) => true
		1 < 2 && 2 <= 2 && 3 > 2 && 3 >= 3 && 1 != 2 => true
		values.ports | len > 2 => true
		1 == 1.0 => true
		1 == '1' => false
		values.hex == 30 => true
		values.hex > 29.5 => true
		values.absent == null => true
		values.ports == list 443 80 80.0 => true
		9007199254740993 > 9007199254740992 => true
		'10' < '9' => true
		'a' && 'b' => true
		0 || 'no' => false
		true || (fail x) => true
		false && (fail x) => false
		count == 3 && name => true
		1 < '2' => error: two numbers or two strings, not a number and a string
		null < 1 => error: not null and a number
		values.name == live => error: write 'live' or values.live
		3 == count | add 0 => error: ambiguous
		values.count==3 => error: a space on each side
		values.count ==3 => error: a space on each side
		'a'== 'a' => error: a space on each side
		1 ==(1) => error: a space on each side
		true||false => error: a space on each side
		values.ports | len>1 => error: a space on each side
		1 == => error: ends too soon
		== 1 => error: unexpected "=="
	`)
}

func TestQuoteDependsOnItsPlace(t *testing.T) {
	scope, _ := newTestScope(t, testValues)
	for source, want := range map[string][2]string{
		`values.tag | quote`:    {`1.10`, `"1.10"`},
		`squote(values.absent)`: {``, `''`},
		`"a\"\n" | quote`:       {"a\"\n", `"a\"\n"`},
		`1 | quote | trim`:      {`"1"`, `"1"`},
		`1 | squote | quote`:    {`'1'`, `"'1'"`},
		`0 | default (quote 1)`: {`"1"`, `"1"`},
	} {
		e, err := Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		for i, whole := range []bool{true, false} {
			if got, err := e.Eval(scope, whole); err != nil || !document.Equal(got, document.NewString(want[i])) {
				t.Errorf("%s, whole %v: got %s, %v; want %s", e, whole, got, err, want[i])
			}
		}
	}
}

func TestValuesPassThroughUntouched(t *testing.T) {
	scope, _ := newTestScope(t, testValues)
	for _, source := range []string{
		"tag | default 1", "0 | default values.tag", "tag | required", "tag | omitempty", "coalesce 0 values.tag",
		"ternary 1 values.tag 0", "values | get tag", "values | dig tag 0", "list values.tag | uniq | sortNumeric | first",
		"(dict a 1 | merge (values | pick tag)).tag",
	} {
		if got, err := evaluate(source, scope); got != scope.roots.Values.Get("tag") {
			t.Errorf("%s gave another node: %s, %v", source, got, err)
		}
	}
	if got, _ := evaluate("('a: 1' | fromYaml).a", scope); got.Position() != (document.Position{}) {
		t.Errorf("parsed text has the position %v", got.Position())
	}
}

func TestHostIsToldOfReadsAndSizes(t *testing.T) {
	scope, host := newTestScope(t, testValues)
	checkTable(t, scope.With("user", parseYAML(t, "name: x")), `
		cat values.users[0].name (labels.gone) (nothing) release.name $user.name (1 | default values.tag) => "ada   shop x 1"
	`)
	if want := []string{"users[0].name", "labels.gone?", "nothing", "$user.name"}; !slices.Equal(host.reads, want) {
		t.Errorf("reads = %q, want %q", host.reads, want)
	}
	host.spent = 0
	checkTable(t, scope, `list (until 3) (repeat a 10) | first => [0,1,2]`)
	if want := 3 + 10 + 5 + 3; host.spent != want {
		t.Errorf("spent %d, want %d", host.spent, want)
	}
	host.budget = 100
	for _, source := range []string{"until 101", `fromJson '["` + strings.Repeat("a", 100) + `"]'`} {
		host.spent = 0
		if _, err := evaluate(source, scope); !errors.Is(err, errOverBudget) {
			t.Errorf("%s: got %v, want the host's error", source, err)
		}
	}
}

func TestUnguarded(t *testing.T) {
	for source, want := range map[string][]string{
		"printf '%s%s' values.a.b (c) | trim": {"a.b", "c"},
		"values.a | upper | default values.b": {"b"},
		"(values.a | first).name":             {"a"},
		"values.a | omitempty":                nil,
		"values.a && values.a.b == 1":         nil,
		"ternary values.a values.a.b 1":       nil,
		"cat release.name word (now)":         nil,
	} {
		e, err := Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := e.Unguarded(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	for name, source := range map[string]string{
		"path":       "values.labels.app",
		"pipeline":   "printf '%s-%s' release.name values.name | lower | trunc 63 | trimSuffix '-'",
		"arithmetic": "values.count | default 1 | add 2 > 4",
	} {
		b.Run(name, func(b *testing.B) {
			scope, host := newTestScope(b, testValues)
			e, err := Parse(source)
			for b.Loop() {
				if host.reads = host.reads[:0]; err != nil {
					b.Fatal(err)
				}
				_, err = e.Eval(scope, true)
			}
		})
	}
}
