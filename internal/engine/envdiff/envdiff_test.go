package envdiff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
)

func TestAliases(t *testing.T) {
	a := Aliases{}.With("shop", "shop-b")
	for pair, want := range map[[2]string]bool{
		{"db.shop.svc", "db.shop-b.svc"}: true, {"shop.shop.svc", "shop.shop-b.svc"}: true, {"shop-b/shop", "shop-b/shop-b"}: true,
		{"system:serviceaccount:shop:web", "system:serviceaccount:shop-b:web"}: true,
		{"db.shop-b.svc", "db.shop.svc"}:                                       false,
		{"workshop", "workshop-b"}:                                             false, {"web:shop", "web:shop-b"}: false,
		{"shop:80", "shop-b:81"}: false, {"shop", ""}: false,
	} {
		if got := a.Same(pair[0], pair[1]); got != want {
			t.Errorf("%q: got %v", pair, got)
		}
	}
}

// A template gives two texts that are the same. With one more character in one of them, they are not.
func TestAliasesHideNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"NS", "NS", "a", "a-b", "b", "svc"}
	for range 2000 {
		parts := make([]string, 1+random.IntN(6))
		for i := range parts {
			parts[i] = words[random.IntN(len(words))]
		}
		template := strings.Join(parts, []string{".", "-", "/"}[random.IntN(3)])
		from, to := strings.ReplaceAll(template, "NS", "a"), strings.ReplaceAll(template, "NS", "a-b")
		a, cut := Aliases{}.With("a", "a-b"), random.IntN(len(to)+1)
		if !a.Same(from, to) || a.Same(from, to[:cut]+"!"+to[cut:]) {
			t.Fatalf("wrong about %q and %q", from, to)
		}
	}
}

func TestPairReleases(t *testing.T) {
	from := []Name{{"staging", "web"}, {"staging", "db-staging"}, {"a", "twin"}, {"b", "twin"}, {"staging", "debug"}}
	to := []Name{{"b", "twin"}, {"c", "twin"}, {"prod", "db-prod"}, {"live", "web"}}
	want := []Pair{{0, 3}, {1, 2}, {2, 1}, {3, 0}, {4, -1}}
	if got := PairReleases(from, to, nil); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func side(t *testing.T, namespace, values, manifest string) *Side {
	t.Helper()
	parse := func(text string) *document.Node {
		n, err := document.FromJSON([]byte(strings.ReplaceAll(text, "NS", namespace)))
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	o := object.Object{Node: parse(`{"apiVersion": "v1", "metadata": {"name": "web-NS", "namespace": "NS"}, ` + manifest + `}`)}
	content := &release.Content{Objects: []object.Object{o}, Given: parse(values), Values: parse(values)}
	return &Side{Deployed: Deployed{Name: "web", Namespace: namespace}, Content: content, Views: []drift.Views{drift.Unchanged(o, nil)}}
}

func TestCompare(t *testing.T) {
	pod := func(container string) string {
		return `"kind": "Pod", "spec": {"containers": [{"name": "main", ` + container + `}]}`
	}
	secret := func(text string) string { return `"kind": "Secret", "stringData": {"conf": "` + text + `"}` }
	const both = "*** (before) *** (after)"
	for name, c := range map[string]struct {
		from, to [2]string
		want     []string
	}{
		"the namespace in a name, an item and a value": {
			from: [2]string{`{"db": "db.NS"}`, pod(`"env": [{"name": "NS", "value": "db.NS"}]`)},
		},
		"an image in a variable": {
			from: [2]string{"{}", pod(`"env": [{"name": "WORKER_IMAGE", "value": "worker:1-NS"}]`)},
			want: []string{"spec.containers[name=main].env[name=WORKER_IMAGE].value worker:1-staging worker:1-prod"},
		},
		"an image in a flag": {
			from: [2]string{"{}", pod(`"args": ["--image=NS/worker"]`)},
			want: []string{"spec.containers[name=main].args.0 --image=staging/worker --image=prod/worker"},
		},
		"a password that is the namespace": {from: [2]string{"{}", secret("NS")}, want: []string{"data.conf " + both}},
		"a value in a part of a Secret": {
			[2]string{`{"word": "plum"}`, secret("a=plum")}, [2]string{`{"word": "pear"}`, secret("a=pear")},
			[]string{"word " + both, "data.conf " + both},
		},
		"a value that may have been hashed": {
			[2]string{`{"seed": "plum-orchard-7", "size": "small"}`, secret("1f")},
			[2]string{`{"seed": "pear-orchard-8", "size": "large"}`, secret("2e")},
			[]string{"seed " + both, "size small large", "data.conf " + both},
		},
		"a key in a Secret": {
			[2]string{`{"roles": {"K9f8e7d6c5b4a3": true}}`, secret("K9f8e7d6c5b4a3: true")}, [2]string{`{"roles": {"x": true}}`, secret("x")},
			[]string{"roles.*** true ", "roles.x  true", "data.conf " + both},
		},
	} {
		if c.to[0] == "" {
			c.to = c.from
		}
		r := Compare(side(t, "staging", c.from[0], c.from[1]), side(t, "prod", c.to[0], c.to[1]), nil, &mask.Masker{})
		fields := r.Values
		for _, resource := range r.Resources {
			fields = append(fields, resource.Fields...)
		}
		text := func(n *document.Node) string {
			if n == nil {
				return ""
			}
			return n.Text
		}
		var got []string
		for _, f := range fields {
			got = append(got, fmt.Sprint(f.Path, " ", text(f.From), " ", text(f.To)))
		}
		if !slices.Equal(got, c.want) || (r.Status == Same) != (c.want == nil) {
			t.Errorf("%s: got %s, %q, want %q", name, r.Status, got, c.want)
		}
	}
}

func TestGivenValuesThatNestDeeply(t *testing.T) {
	path := slices.Repeat([]string{"a"}, 64)
	content := func(text string) *release.Content {
		values := document.NewMap().WithAt(path, document.NewString(text))
		return &release.Content{Values: values, Given: values}
	}
	from, to := GivenValues(content("old"), content("new"))
	if from.GetText(path...) != "old" || to.GetText(path...) != "new" {
		t.Errorf("got %s and %s", from, to)
	}
}
