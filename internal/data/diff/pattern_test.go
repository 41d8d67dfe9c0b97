package diff

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func TestParsePatterns(t *testing.T) {
	got, err := ParsePatterns("a, ports[port=53,protocol=UDP].name,", "b")
	if want := (Patterns{"a", "ports[port=53,protocol=UDP].name", "b"}); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := ParsePatterns("a,b[c"); err == nil || err.Error() != `the pattern "b[c" has a [ without a ]` {
		t.Errorf("got error %v", err)
	}
}

func TestMatch(t *testing.T) {
	api := Item(Pair{Old: 2, New: 0, ID: []document.Field{{Key: "name", Value: document.NewString("api")}}})
	for _, c := range []struct {
		path         Path
		hits, misses []string
	}{
		{
			Path{Field("spec"), Field("containers"), api, Field("image")},
			[]string{
				"spec", "spec.containers", "spec.containers[name=api]", "spec.containers[2].image", "spec.containers.2.image", "*", "*.image", "*.spec",
				"spec.*.image", "spec.containers[*].image", "spec.containers[name=a*]", "s*c.*.im*", "*.containers[name=api]",
			},
			[]string{
				"spe", "image", "containers", "spec.containers[0]", "spec.containers[name=ap]", "s*image", "spec.*image", "*.mage",
				"*.image.tag",
			},
		},
		{
			Fields("labels", "app.kubernetes.io/name"),
			[]string{"labels.app.kubernetes.io/name", "labels.app*", "labels.*/name", "*.app.*"},
			[]string{"labels.app", "*.app", "labels.app.kubernetes", "labels.app.kube", "*.io/name", "labels*name"},
		},
		{
			Path{api, Field("price")},
			[]string{
				"$", "$[name=api].price", "$[2]", "$[*].price", "*.price", "price", ".[].price", "/2/price", "$..price",
				`$[?(@.name=="api")].price`,
			},
			[]string{"$[0]", "/0/price"},
		},
		{Fields("a", "b", "c", "d"), []string{"$", "a.*.*.d", "*.c.d"}, []string{"a.*.d", "a.b.c.d.*"}},
		{nil, []string{"$"}, []string{"a", "*.a"}},
	} {
		for i, pattern := range slices.Concat(c.hits, c.misses) {
			if got := (Patterns{pattern}).Match(c.path); got != (i < len(c.hits)) {
				t.Errorf("%s against %s: got %v", pattern, c.path, got)
			}
		}
	}
}

func TestPatternsReachInsideValues(t *testing.T) {
	for _, c := range []struct{ pattern, old, new, want string }{
		{"a.b", `{}`, `a: {b: 1, c: 2}`, `+a {'c':2}`},
		{"a.b.c", `a: {b: {c: 1}}`, `{}`, ``},
		{"a.x", `{}`, `a: {b: {}}`, `+a {'b':{}}`},
		{"*.image", `{}`, `a: [{name: x, image: i}]`, `+a [{'name':'x'}]`},
		{"a[name=x]", `a: [{name: x}, {name: z}]`, `{}`, `-a [{'name':'z'}]`},
		{"a.b", `a: 1`, `a: {b: 1, c: 2}`, `~a 1 {'c':2}`},
		{"a.b", `a: null`, `a: {b: 1}`, `-a null`},
	} {
		change, patterns, got := Compare(parse(t, c.old), parse(t, c.new), Options{})[0], Patterns{c.pattern}, ""
		if left, kept := patterns.Cut(change, byName); kept {
			got = spell(left)
		}
		if hits := patterns.Hits(change, byName); got != c.want || hits != (got != spell(change)) {
			t.Errorf("%s in %s: got %s, hit %v; want %s", c.pattern, spell(change), got, hits, c.want)
		}
	}
}

// For patterns and keys without dots and brackets of their own, a regular expression says the same.
func FuzzPattern(f *testing.F) {
	f.Add("*.b*,a[x=1,y].c", "a.bc.d")
	f.Add("a.**.*d*", "a.b.d")
	f.Add("*.", "a.")
	f.Fuzz(func(t *testing.T, list, dotted string) {
		patterns, err := ParsePatterns(list)
		if err != nil {
			return
		}
		if again, err := ParsePatterns(strings.Join(patterns, ",")); err != nil || !slices.Equal(again, patterns) {
			t.Fatalf("%q reads back as %q, %v", patterns, again, err)
		}
		got := patterns.Match(Fields(strings.Split(dotted, ".")...))
		if strings.Contains(dotted, "[") || strings.ContainsFunc(list+dotted, func(r rune) bool { return r < ' ' || r > '~' }) {
			return
		}
		want := slices.ContainsFunc(patterns, func(pattern string) bool {
			rest, anywhere := strings.CutPrefix(pattern, "*.")
			source := strings.ReplaceAll(regexp.QuoteMeta(rest), `\*`, `[^.]*`) + `($|\.)`
			if anywhere {
				source = `([^.]*\.)*` + source
			}
			return regexp.MustCompile("^" + source).MatchString(dotted)
		})
		if got != want {
			t.Fatalf("%q against %q: got %v", patterns, dotted, got)
		}
	})
}

func TestAPatternForAnOrderSelectsNothingInside(t *testing.T) {
	order := Patterns{"env" + OrderSuffix}
	inside := Change{Path: Path{Field("env"), Item(Pair{}), Field("value")}}
	if !order.MatchChange(Change{Path: Fields("env"), Order: true}) || order.MatchChange(inside) {
		t.Error("it does not select just the order")
	}
}

func TestKeyStarts(t *testing.T) {
	root, _ := document.FromJSON([]byte(`{"labels": {"app": "a", "app.kubernetes.io/name": "a", "team.example/a": "a", "row[0]": 1}}`))
	starts := KeyStarts{}
	starts.Add(root)
	selects := func(p Patterns) bool { return p.Selects(root, nil) }
	for pattern, warns := range map[string]bool{
		"labels": false, "labels.app": false, "labels.team*": false, "labels.te": false, "labels.absent": false,
		"labels.team": true, "labels.t*m": true, "*.team": true, "/labels/team": true, "labels.app.kubernetes": true, "labels.row": true,
	} {
		if warning := starts.Check(pattern, selects); (warning != nil) != warns {
			t.Errorf("%s: got %v", pattern, warning)
		}
	}
}
