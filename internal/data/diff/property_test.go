package diff

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

// edited returns a relative of n, since two unrelated trees differ at the root.
func edited(t *rapid.T, n *document.Node) *document.Node {
	other := documenttest.Tree(1)
	if rapid.IntRange(0, 7).Draw(t, "fate") == 7 {
		return other.Draw(t, "replacement")
	}
	var fields []document.Field
	for _, f := range n.Fields {
		fields = append(fields, document.Field{Key: f.Key, Value: edited(t, f.Value)})
	}
	var items []*document.Node
	for _, item := range n.Items {
		if rapid.Bool().Draw(t, "insert") {
			items = append(items, other.Draw(t, "item"))
		}
		if !rapid.Bool().Draw(t, "drop") {
			items = append(items, edited(t, item))
		}
	}
	switch n.Kind {
	case document.Map:
		from := rapid.IntRange(0, len(fields)).Draw(t, "dropped")
		return document.NewMap(append(fields[from:], documenttest.MapOf(other).Draw(t, "fields").Fields...)...)
	case document.List:
		return document.NewList(items...)
	}
	return n
}

func TestTreeEqualsItsCopy(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		tree := documenttest.Tree(3).Draw(t, "tree")
		same, err := document.FromJSON(tree.JSON())
		if changes := Compare(tree, same, Options{Match: byName}); err != nil || len(changes) > 0 {
			t.Fatal(spell(changes...), err)
		}
	})
}

func TestPatchLeadsToNew(t *testing.T) {
	documenttest.Check(t, func(t *rapid.T) {
		old := documenttest.MapOf(documenttest.Tree(3)).Draw(t, "old")
		new, before := edited(t, old), old.String()
		changes := Compare(old, new, Options{Unchanged: rapid.Bool().Draw(t, "unchanged")})
		got := Patch(old, rapid.Permutation(changes).Draw(t, "changes"))
		if !document.Equal(got, new) || old.String() != before {
			t.Fatalf("got %s, want %s", got, new)
		}
		for _, c := range changes {
			if c.Path.InOld(old) != c.Old || c.Path.InNew(new) != c.New {
				t.Fatalf("the path of %s leads elsewhere", spell(c))
			}
		}
	})
}

func TestPatchKeyedLists(t *testing.T) {
	item := rapid.Custom(func(t *rapid.T) *document.Node {
		name := rapid.StringMatching("[a-f]").Draw(t, "name")
		return document.NewMap().With("name", document.NewString(name)).With("v", document.NewBool(rapid.Bool().Draw(t, "v")))
	})
	lists := rapid.Map(rapid.SliceOfNDistinct(item, 0, 6, func(n *document.Node) string { return n.GetText("name") }),
		func(items []*document.Node) *document.Node {
			return document.NewMap().With("containers", document.NewList(items...)).With("initContainers", document.NewList(items...))
		})
	documenttest.Check(t, func(t *rapid.T) {
		old, new, options := lists.Draw(t, "old"), lists.Draw(t, "new"), Options{Match: byName}
		got := Patch(old, Compare(old, new, options))
		if len(Compare(got, new, options)) > 0 || !document.Equal(got.Get("initContainers"), new.Get("initContainers")) {
			t.Fatalf("got %s, want %s", got, new)
		}
	})
}

func TestSubsequenceIsALongest(t *testing.T) {
	letters := rapid.SliceOfN(rapid.StringMatching("[a-c]"), 0, 40)
	documenttest.Check(t, func(t *rapid.T) {
		old, new := letters.Draw(t, "old"), letters.Draw(t, "new")
		longest := make([]int, len(new)+1)
		for _, letter := range old {
			above := slices.Clone(longest)
			for j := range new {
				if longest[j+1] = max(longest[j], above[j+1]); letter == new[j] {
					longest[j+1] = above[j] + 1
				}
			}
		}
		for _, pairs := range [][]Pair{commonSubsequence(old, new), myers(old, new)} {
			if !linesUp(pairs, old, new) || len(pairs) != longest[len(new)] {
				t.Fatalf("got %v, want %d pairs", pairs, longest[len(new)])
			}
		}
	})
}

func TestSubsequenceOfLongRepetitiveLists(t *testing.T) {
	old := noise(1, 20_000, 3)
	new := slices.Clone(old)
	const removed = 1000
	for i := range removed {
		new = slices.Delete(new, 15*i, 15*i+1)
	}
	if pairs := commonSubsequence(old, new); !linesUp(pairs, old, new) || len(pairs) < len(new)-removed/10 {
		t.Errorf("%d of %d items are lined up", len(pairs), len(new))
	}
}

func linesUp(pairs []Pair, old, new []string) bool {
	for i, p := range pairs {
		if old[p.Old] != new[p.New] || i > 0 && (p.Old <= pairs[i-1].Old || p.New <= pairs[i-1].New) {
			return false
		}
	}
	return true
}
