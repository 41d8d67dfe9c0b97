package diff

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

// noise returns n texts, drawn from so many distinct ones.
func noise(seed uint64, n, distinct int) []string {
	random, texts := rand.New(rand.NewPCG(seed, 0)), make([]string, n)
	for i := range texts {
		texts[i] = strconv.Itoa(random.IntN(distinct))
	}
	return texts
}

// bySize reports the time for one item, which should hardly depend on the size.
func bySize(b *testing.B, name string, prepare func(n int) func()) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
			b.ReportAllocs()
			for run := prepare(n); b.Loop(); {
				run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/item")
		})
	}
}

func BenchmarkShuffledList(b *testing.B) {
	list := func(seed uint64, n int) *document.Node {
		var items []*document.Node
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(n) {
			items = append(items, document.NewMap().With("name", document.NewString(strconv.Itoa(i))))
		}
		return document.NewList(items...)
	}
	for name, match := range map[string]Matcher{"by key": byName, "by content": nil} {
		bySize(b, name, func(n int) func() {
			old, new := list(1, n), list(2, n+1)
			return func() { Compare(old, new, Options{Match: match}) }
		})
	}
}

func BenchmarkLines(b *testing.B) {
	bySize(b, "nothing in common", func(n int) func() {
		old, new := strings.Join(noise(1, n, n), "a\n"), strings.Join(noise(2, n, n), "b\n")
		return func() { Lines(old, new) }
	})
	bySize(b, "few distinct lines", func(n int) func() {
		old, new := strings.Join(noise(1, n, 4), "\n"), strings.Join(noise(2, n, 4), "\n")
		return func() { Lines(old, new) }
	})
}
