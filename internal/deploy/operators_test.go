package deploy

import (
	"fmt"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/ready"
)

func TestIsAwaited(t *testing.T) {
	const (
		works   = `{"conditions": [{"type": "Synced", "status": "True"}]}`
		broken  = `{"conditions": [{"type": "Synced", "status": "False"}]}`
		shipped = "bitnami.com"
	)
	at := func(group, uid string, generation int, status string) object.Object {
		n, err := document.FromJSON(fmt.Appendf(nil, `{"apiVersion": "%s/v1", "kind": "SealedSecret",
			"metadata": {"name": "a", "uid": %q, "generation": %d}, "status": %s}`, group, uid, generation, status))
		if err != nil {
			t.Fatal(err)
		}
		return object.Object{Node: n}
	}
	own, err := ready.NewRules([]ready.Rule{{APIVersion: shipped + "/v1", Kind: "SealedSecret", Current: "true"}})
	if err != nil {
		t.Fatal(err)
	}
	for about, c := range map[string]struct {
		before, written object.Object
		rules           ready.Rules
		want            bool
	}{
		"created":               {written: at(shipped, "a", 1, "{}"), want: true},
		"a new spec":            {before: at(shipped, "a", 1, works), written: at(shipped, "a", 2, works), want: true},
		"replaced, once failed": {before: at(shipped, "a", 1, broken), written: at(shipped, "b", 1, "{}"), want: true},
		"not written":           {before: at(shipped, "a", 1, "{}")},
		"only a label":          {before: at(shipped, "a", 1, "{}"), written: at(shipped, "a", 1, "{}")},
		"failed before":         {before: at(shipped, "a", 1, broken), written: at(shipped, "a", 2, broken)},
		"only a guess":          {written: at("example.test", "a", 1, broken)},
		"the user's own rule":   {written: at(shipped, "a", 1, "{}"), rules: own},
	} {
		if got := isAwaited(c.before, c.written, c.rules); got != c.want {
			t.Errorf("%s: got %t", about, got)
		}
	}
}
