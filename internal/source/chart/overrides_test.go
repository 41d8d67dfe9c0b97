package chart

import (
	"math/rand/v2"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values"
)

// What hull takes a flag to set, to mask it or to trace it, is what Helm folds it into.
func TestGrammarAgreesWithHelm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := []string{"user", "password", "db.password", `a\.b.c`, "hosts[0]", "hosts[1]", "env[0].name", "n.0"}
	texts := []string{"x", "7", "1.10", "true", "", `a\,b`, "a=b", "{p,q}", "{p}", "b{c"}
	for range 2000 {
		var parts []string
		for _, i := range random.Perm(len(keys))[:1+random.IntN(4)] {
			parts = append(parts, keys[i]+"="+texts[random.IntN(len(texts))])
		}
		flag := []string{values.Set, values.SetString}[random.IntN(2)]
		overrides := []values.Override{{Flag: flag, Arg: strings.Join(parts, ",")}}
		folded, err := mergeOverrides(overrides)
		if err != nil {
			continue
		}
		want, _ := document.FromNative(folded)
		if got, err := grammar.Apply(nil, overrides); err != nil || !document.Equal(got, want) {
			t.Fatalf("--%s %s: got %s, %v; want %s", flag, overrides[0].Arg, got, err, want)
		}
	}
}
