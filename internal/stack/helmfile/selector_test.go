package helmfile

import (
	"strings"
	"testing"
)

func TestSelects(t *testing.T) {
	labels := map[string]string{"tier": "web", "team": "shop"}
	for selectors, want := range map[string]bool{
		"":                    true,
		"tier=web":            true,
		"tier=db":             false,
		"tier!=db":            true,
		"tier!=web":           false,
		"absent!=x":           true,
		"absent=x":            false,
		"tier=web,team=shop":  true,
		"tier=web,team!=shop": false,
		"tier=db team=shop":   true,
		"team=shop tier=db":   true,
	} {
		if got, err := selects(strings.Fields(selectors), labels); got != want || err != nil {
			t.Errorf("%q: got %v and %v, want %v", selectors, got, err, want)
		}
	}
	for _, malformed := range []string{"", "tier", "tier=", "=web", "!=web", "tier==web", "tier=web,", "tier = web"} {
		_, err := selects([]string{"tier=web", malformed}, labels)
		checkError(t, err, "is not a valid selector")
	}
}

func TestCompatible(t *testing.T) {
	for _, c := range []struct {
		some, others string
		want         bool
	}{
		{"a=1", "a=1", true},
		{"a=1", "a=2", false},
		{"a=1", "b=2", true},
		{"a=1", "a!=1", false},
		{"a!=1", "a=2", true},
		{"a!=1", "a!=2", true},
		{"a=1,b=1", "a=1,b=2", false},
		{"a=1 a=2", "a=3 a=2", true},
	} {
		if got := compatible(strings.Fields(c.some), strings.Fields(c.others)); got != c.want {
			t.Errorf("%q and %q: got %v", c.some, c.others, got)
		}
	}
}

func TestSelectorsOfChildren(t *testing.T) {
	const releases = "releases: [{name: web, chart: ./app, labels: {tier: front}}, {name: db, chart: repo/postgres, namespace: data}]"
	for name, c := range map[string]struct {
		child, flag string
		explicit    bool
		want        string
	}{
		"by a label":                    {child: "a.yaml", flag: "tier=front", want: "web"},
		"by the name of a chart":        {child: "a.yaml", flag: "chart=postgres", want: "db"},
		"by namespace":                  {child: "a.yaml", flag: "namespace!=data", want: "web"},
		"its own":                       {child: "{path: a.yaml, selectors: [name=db]}", want: "db"},
		"its own replace the flag":      {child: "{path: a.yaml, selectors: [name=db]}", flag: "tier=front", want: "db"},
		"an empty list takes all":       {child: "{path: a.yaml, selectors: []}", flag: "name=web", want: "web db"},
		"a contradiction skips it":      {child: "{path: a.yaml, selectors: [name=db]}", flag: "name=web", want: ""},
		"explicit, and not inherited":   {child: "a.yaml", flag: "name=web", explicit: true, want: "web db"},
		"explicit, and so it inherits ": {child: "{path: a.yaml, selectorsInherited: true}", flag: "name=web", explicit: true, want: "web"},
	} {
		t.Run(name, func(t *testing.T) {
			options := Options{Machine: newMachine(), Selectors: strings.Fields(c.flag)}
			options.Variables.ExplicitSelectors = c.explicit
			stack := mustRead(t, files{"helmfile.yaml": "helmfiles: [" + c.child + "]", "a.yaml": releases}, options)
			got := show(stack, func(r *Release) string {
				if !r.Selected {
					return ""
				}
				return r.Name
			})
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
