package document_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
	sigsyaml "sigs.k8s.io/yaml"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

// failer is what rapid's T and testing's have in common.
type failer interface{ Fatalf(string, ...any) }

func checkReadsBack(t failer, want *document.Node, text []byte, parse parser) {
	for _, dialect := range []document.Dialect{document.Core, document.Kubectl} {
		documents, err := parse("f", text, document.Options{Dialect: dialect})
		if err == nil && len(documents) == 0 {
			documents = append(documents, document.NewNull())
		}
		if err != nil || len(documents) != 1 || !document.Equal(documents[0], want) {
			t.Fatalf("%s, written as %q, reads in dialect %d as %v, %v", want, text, dialect, documents, err)
		}
	}
}

// asKubectlReads goes through the library that kubectl and Helm read with.
func asKubectlReads(text []byte) (*document.Node, error) {
	json, err := sigsyaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	return document.FromJSON(json)
}

func TestYAMLReadsBack(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		for _, n := range rapid.SliceOfN(documenttest.Tree(3), 10, 10).Draw(t, "trees") {
			checkReadsBack(t, n, n.YAML(), document.ParseYAML)
			if got, err := asKubectlReads(n.YAML()); err != nil || !document.Equal(got, n) {
				t.Fatalf("%s, written as %q, reads in kubectl as %s, %v", n, n.YAML(), got, err)
			}
		}
	})
}

func TestJSONReadsBack(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		n := documenttest.MapOf(documenttest.Tree(3)).Draw(t, "tree")
		for _, text := range [][]byte{n.JSON(), n.IndentedJSON()} {
			checkReadsBack(t, n, text, document.ParseJSON)
			checkReadsBack(t, n, text, document.ParseYAML)
			if got, err := asKubectlReads(text); err != nil || !document.Equal(got, n) {
				t.Fatalf("%q reads in kubectl as %s, %v", text, got, err)
			}
		}
	})
}

func TestNativeReadsBack(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		n := documenttest.Tree(3).Draw(t, "tree")
		if got, err := document.FromNative(n.Native()); err != nil || !document.Equal(got, n) {
			t.Fatalf("%s came back as %s, %v", n, got, err)
		}
	})
}

func TestFingerprintAgreesWithEqual(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		trees := rapid.SliceOfN(documenttest.Tree(1), 20, 20).Draw(t, "trees")
		for _, a := range trees {
			for _, b := range trees {
				if bytes.Equal(a.AppendFingerprint(nil), b.AppendFingerprint(nil)) != document.Equal(a, b) {
					t.Fatalf("they disagree about %s and %s", a, b)
				}
			}
		}
	})
}

func TestKubectlDialectIsKubectls(t *testing.T) {
	piece := rapid.SampledFrom(strings.Fields(`0 1 7 9 00 _ . - + e E e+ e- 0x 0X 0o 0O 0b 0B a F p : ~ y N on Off YES true Null inf nan
		9223372036854775807 9223372036854775808 18446744073709551616 999 2001-02-03`))
	scalars := rapid.Map(rapid.SliceOfN(piece, 1, 5), func(pieces []string) string { return strings.Join(pieces, "") })
	documenttest.Check(t, func(t *rapid.T) {
		for _, scalar := range rapid.SliceOfN(scalars, 50, 50).Draw(t, "scalars") {
			text := []byte("a: " + scalar)
			theirs, err := asKubectlReads(text)
			if err != nil {
				continue // No YAML, or a number that JSON lacks.
			}
			ours, err := document.ParseYAML("f", text, document.Options{Dialect: document.Kubectl})
			if err != nil {
				t.Fatalf("%s: %v", scalar, err)
			}
			// Ours keeps the digits that their float64 rounds away.
			got, want := ours[0].Get("a"), theirs.Get("a")
			_, exact := want.Int()
			gotFloat, isNumber := got.Float()
			wantFloat, _ := want.Float()
			rounded := isNumber && want.Is(document.Number) && gotFloat == wantFloat && (!exact || strings.ContainsAny(scalar, ".eE"))
			if !document.Equal(got, want) && !rounded {
				t.Fatalf("%s: got %s, but kubectl reads %s", scalar, got, want)
			}
		}
	})
}

// fuzzParser demands an error with a place, or documents that can be written and read again.
func fuzzParser(f *testing.F, parse parser, write func(*document.Node) []byte, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := parse("f", data, document.Options{})
		if placed, ok := errors.AsType[*document.Error](err); err != nil && (!ok || placed.At.File != "f" || placed.At.Line < 1) {
			t.Fatalf("an error without its place: %v", err)
		}
		for _, n := range documents {
			again, err := parse("f", write(document.NewList(n)), document.Options{})
			if err != nil && strings.Contains(err.Error(), "nested deeper") {
				return // The list was one level too many.
			}
			if err != nil || !document.Equal(again[0].At(0), n) {
				t.Fatalf("%s reads back as %v, %v", n, again, err)
			}
		}
	})
}

func FuzzYAML(f *testing.F) {
	fuzzParser(f, document.ParseYAML, (*document.Node).YAML,
		"a: &x {b: [1, 0x1F, no]}\nc: {<<: *x}\n---\n- !Ref |+\n  text\n\n- !!int 1\n", "? a\n: >-\n  b\n", "\xff\xfea\x00:\x00", "a:\n\tb")
}

func FuzzJSON(f *testing.F) {
	fuzzParser(f, document.ParseJSON, (*document.Node).JSON, `{"a": [1.0e5, null, true, "\ud83d\u0000"]} 2`, `[1,]`, `{"a"`)
}
