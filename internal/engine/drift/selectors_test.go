package drift

import (
	"slices"
	"testing"

	"hull.dev/hull/internal/data/object"
)

func TestASelectorCanNameANamespaceAndAGroup(t *testing.T) {
	id := object.Ref{APIVersion: "gateway.networking.k8s.io/v1", Kind: "Gateway", Namespace: "shop", Name: "door"}.ID()
	for text, want := range map[string]bool{
		"Gateway/door": true, "Gateway/shop/door": true, "gateways/sh*/door:spec": true, "*/shop/*": true,
		"Gateway.gateway.networking.k8s.io/shop/door": true, "Gateway.v1.gateway/door:spec": true, "Gateway.v1/door:spec": true,
		"Gateway/test/door": false, "Gateway/test/door:spec": false, "Gateway.networking.istio.io/door": false, "Gateway.core/door": false,
	} {
		selectors := must(ParseSelectors(text))
		if got := len(selectors.Patterns(id)) > 0 && selectors[0].kind != ""; got != want {
			t.Errorf("%s: got %t", text, got)
		}
		// A saved plan keeps them as text.
		if again := must(ParseSelectors(selectors.Strings()...)); !slices.Equal(again, selectors) {
			t.Errorf("%s is read back as %v", text, again)
		}
	}
}

func TestAnOfferedSelectorIsForOneFinding(t *testing.T) {
	thing := func(group, spec string) object.Object {
		return parse("{apiVersion: " + group + "/v1, kind: Thing, metadata: {name: x, namespace: shop}, spec: {" + spec + "}}")
	}
	found := Compare([]Views{
		{
			State:   thing("a.test", `"a,b": 1, "c:d": 1, "e*": 1, ef: 1, g.h: 1, g: {h: 1}`),
			Running: thing("a.test", `"a,b": 2, "c:d": 2, "e*": 2, ef: 2, g.h: 2, g: {h: 2}`),
		},
		{State: thing("b.test", "")},
	}, Options{})
	var got []string
	for _, f := range found.Flat() {
		got = append(got, found.SelectorOf(f))
	}
	want := []string{"Thing.a.test/x:spec.a*b", "Thing.a.test/x:spec.c*d", "", "Thing.a.test/x:spec.ef", "", "", "Thing.b.test/x:*"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
