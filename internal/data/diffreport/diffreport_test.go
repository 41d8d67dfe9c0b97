package diffreport

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sys/markup"
)

func TestReports(t *testing.T) {
	long := `"` + strings.Repeat("x", 80) + `"`
	hooks := "{apiVersion: v1, kind: List, items: [{kind: MutatingWebhookConfiguration, webhooks: [%s]}]}"
	for _, c := range []struct {
		name, old, new string
		options        compare.Options
		form           Form
		want           string
	}{
		{"an index is no step", "a: [1]", "a: [2]", compare.Options{Ignore: []string{"a.*", "a.0"}}, Text, "~ a[0]: 1 → 2"},
		{
			"equal lists stay equal", "[{id: 1}]", "[{id: 1.0}]", compare.Options{Key: compare.Fields{"id"}, Unchanged: true},
			Text, "= $[id=1].id 0 changes",
		},
		{"JSON laid out anew", "a: '[" + long + "]'", "a: '[ " + long + "]'", compare.Options{}, Text, "~ a: (json, layout only)"},
		{"JSON with a number respelt", "a: '[1," + long + "]'", "a: '[1.0," + long + "]'", compare.Options{}, Text, "~ a: (json) @@"},
		{"fence", "a: x", "a: '````'", compare.Options{}, Markdown, "`````diff ! a:"},
		{"webhooks in an unopened List", fmt.Sprintf(hooks, "{name: a}, {name: b}"), fmt.Sprintf(hooks, "{name: b}, {name: a}"),
			compare.Options{WholeLists: true}, Patch, `[ { "op": "replace", "path": "/items/0/webhooks",`},
		{"a retyped item that was ignored", "[{a: 1}]", "[2]", compare.Options{Ignore: []string{"*.a"}}, Patch, `[ { "op": "replace", "path": "/0",`},
	} {
		got, err := report(parse(t, c.old), parse(t, c.new), c.options, c.form)
		if err != nil || !strings.HasPrefix(strings.Join(strings.Fields(got), " "), c.want) {
			t.Errorf("%s: got %s%v, want it to start with %s", c.name, got, err, c.want)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	got, _ := report(shuffled("env", 0, 0), shuffled("env", 0, 5000), compare.Options{}, Markdown)
	note := fmt.Sprintf("\n%d changes left out", 5000-strings.Count(got, "\n+ "))
	if len(got) > markup.CommentLimit || !strings.Contains(got, note) {
		t.Errorf("%d bytes, ending in %s", len(got), got[max(len(got)-200, 0):])
	}
}

// shuffled returns a list of n named items, whose names and values depend on the first.
func shuffled(list string, first, n int) documents {
	var items documents
	for _, i := range rand.New(rand.NewPCG(uint64(first), 0)).Perm(n) {
		items = append(items, members{}.with("name", number(first+i)).with(fmt.Sprint("v", first), number(i)).node())
	}
	return documents{members{}.with(list, document.NewList(items...)).node()}
}

// BenchmarkLongList removes half of the items, changes the others and adds as many.
func BenchmarkLongList(b *testing.B) {
	for list, options := range map[string]compare.Options{"unkeyed": {}, "keyed": {Key: compare.Fields{"name"}}, "env": {Key: compare.Fields{"name"}}} {
		for _, n := range []int{10_000, 100_000} {
			old, new := shuffled(list, 0, n), shuffled(list, n/2, n+1)
			for _, form := range Forms {
				b.Run(fmt.Sprint(list, "/", form, "/", n), func(b *testing.B) {
					for b.ReportAllocs(); b.Loop(); {
						if _, err := report(old, new, options, form); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
			b.Run(fmt.Sprint(list, "/apply/", n), func(b *testing.B) {
				changes := AsJSON(compare.Report{Sections: compare.Documents(old, new, options)})
				for b.ReportAllocs(); b.Loop(); {
					if _, err := compare.Patch(old, changes); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
