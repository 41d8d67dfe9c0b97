package stack

import (
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

func TestFirstMoved(t *testing.T) {
	of := func(action plan.Action, kind, namespace, name string) plan.Resource {
		return plan.Resource{Action: action, Ref: object.Ref{Kind: kind, Namespace: namespace, Name: name}}
	}
	created := of(plan.Create, "ConfigMap", "shop", "a")
	for name, c := range map[string]struct {
		old, next plan.Resource
		want      bool
	}{
		"made anew in the release's namespace": {of(plan.Delete, "ConfigMap", "old", "a"), created, true},
		"under a generated name":               {of(plan.Delete, "ConfigMap", "old", "b"), created, true},
		"kept, and made a second time":         {of(plan.Keep, "ConfigMap", "old", "a"), created, true},
		"kept, beside another name":            {of(plan.Keep, "ConfigMap", "old", "b"), created, false},
		"another kind":                         {of(plan.Delete, "Secret", "old", "a"), created, false},
		"renamed within the namespace":         {of(plan.Delete, "ConfigMap", "shop", "b"), created, false},
		"it stays":                             {of(plan.Update, "ConfigMap", "old", "a"), created, false},
		"only deleted":                         {of(plan.Delete, "ConfigMap", "old", "a"), of(plan.Update, "ConfigMap", "shop", "a"), false},
		"in no namespace":                      {of(plan.Delete, "ClusterRole", "", "a"), of(plan.Create, "ClusterRole", "", "b"), false},
	} {
		got := firstMoved([]plan.Resource{c.next, c.old}, "shop")
		if (got != nil) != c.want || got != nil && got.Ref != c.old.Ref {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestFlagsForBoth(t *testing.T) {
	r := runnerFor(t, "", "{name: web, namespace: shop, kubeContext: east one}").Files[0].Releases[0]
	for alternative, want := range map[helmfile.Place]string{
		{Context: "east one", Namespace: "old"}: "-l name=web -n shop",
		{Context: "west", Namespace: "shop"}:    "-l name=web --kube-context 'east one'",
		{}:                                      "-l name=web --kube-context 'east one' -n shop",
	} {
		r.Alternative = alternative
		if got := flagsForBoth(r, "shop"); got != want {
			t.Errorf("%+v: got %q, want %q", alternative, got, want)
		}
	}
}
