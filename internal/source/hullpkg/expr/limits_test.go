package expr

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func TestLimits(t *testing.T) {
	scope, _ := newTestScope(t, testValues)
	checkTable(t, scope.With("mb", document.NewString(strings.Repeat("a", 1<<20))), `
		repeat ab 9223372036854775807 => error: limit of 16 MiB
		nindent "a\nb" 9223372036854775807 => error: limit of 16 MiB
		replace mb '' mb => error: limit of 16 MiB
		regexReplaceAll mb a mb => error: limit of 16 MiB
		regexReplaceAll mb '.+' (repeat '$0' 100000) => error: limit of 16 MiB
		wrapWith mb 1 mb => error: limit of 16 MiB
		until 65536 | join mb => error: limit of 16 MiB
		printf (repeat '%[1]s' 100000) mb => error: limit of 16 MiB
		repeat mb 16 | b64enc => error: limit of 16 MiB
		printf '%99999999999999999999d' 1 => error: limit of 4096
		printf '%.5000f' 1 => error: limit of 4096
		split mb '' => error: limit of 1000000 values
		until 65536 | len => 65536
		until 65537 => error: limit of 65536
		seq 0 65536 => error: limit of 65536
		untilStep -9223372036854775808 9223372036854775807 1 => error: limit of 65536
		add values.huge => error: limit of 400 digits
		values.huge > 1 => error: limit of 400 digits
		mul '1e300' '1e300' => error: limit of 400 digits
		round 1 999999999 => error: limit of 400 digits
		Files.Glob (repeat '{,}' 40) => error: limit of 4 {a,b} groups
		randBytes 65537 => error: between 0 and 65536
		bcrypt a 15 => error: between 4 and 14
		genPrivateKey rsa 8193 => error: between 1024 and 8192
		genCA a 36501 => error: between 1 and 36500
	`)
}

func TestSharedSubtreesAreNotExpanded(t *testing.T) {
	doubled := func() *document.Node {
		tree := document.NewInt(1)
		for range 60 {
			tree = document.NewMap(document.Field{Key: "a", Value: tree}, document.Field{Key: "b", Value: tree})
		}
		return tree
	}
	scope, _ := newTestScope(t, testValues)
	scope = scope.With("x", doubled()).With("y", doubled()).With("xs", document.NewList(doubled()))
	for _, source := range []string{
		"toJson x", "toRawJson x", "toYaml x", "x == y", "merge x y", "uniq xs", "has xs y", "without xs y", "list x", "set x c y",
	} {
		checkTable(t, scope, source+" => error: exceed the limit")
	}
}

func TestExpressionSizeIsLimited(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("(", 1<<20), strings.Repeat("!", 1<<10) + "a", strings.Repeat("list(", 1<<10),
		"1" + strings.Repeat(" | abs", maxTerms), "1" + strings.Repeat(" && 1", maxTerms),
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.20s…: got %v", source, err)
		}
	}
	checkWithValues(t, strings.Repeat("(", maxNesting)+"1"+strings.Repeat(")", maxNesting)+" => 1")
}

// Every function meets each mix of awkward arguments. None may panic, and no error may show a value.
func TestErrorsKeepSecrets(t *testing.T) {
	scope, _ := newTestScope(t, `{a: "%z(hunter2:\t[", b: {hunter2: hunter2, userinfo: "%hunter2"}, c: [hunter2]}`)
	pool := []string{"values.a", "values.b", "values.c", "-1", "null"}
	for _, name := range slices.Sorted(maps.Keys(functions())) {
		if name == "fail" || name == "required" || strings.HasPrefix(name, "must") {
			continue
		}
		f := functions()[name]
		for _, subject := range pool {
			for _, other := range pool {
				args := slices.Repeat([]string{other}, len(f.parameters))
				copy(args, []string{subject})
				source := name + "(" + strings.Join(args, ", ") + ")"
				if _, err := evaluate(source, scope); err != nil && strings.Contains(err.Error(), "hunter2") {
					t.Errorf("%s: %v", source, err)
				}
			}
		}
	}
}
