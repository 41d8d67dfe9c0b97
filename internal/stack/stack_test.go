package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/sandbox/sourcetest"
	"hull.dev/hull/internal/stack/helmfile"
)

// runnerFor reads a stack with one file for each text, which is that file's list of releases. Each release gets a chart.
func runnerFor(t *testing.T, selectors string, files ...string) *Runner {
	t.Helper()
	written := sourcetest.Files{}
	for i, releases := range files {
		written[fmt.Sprintf("helmfile.d/%d.yaml", i)] = "releases: [" + releases + "]\n" +
			"values: [{never: {enabled: false}}]\ndefaultInherit: chart\ntemplates: {chart: {chart: ./chart}}"
	}
	t.Chdir(written.Write(t))
	machine := &helmfile.Machine{}
	stack, err := helmfile.Load(t.Context(), helmfile.Options{Machine: machine, Selectors: strings.Fields(selectors)})
	if err != nil {
		t.Fatal(err)
	}
	return &Runner{Stack: stack, Machine: machine}
}

func chosenBy(t *testing.T, s *Runner) []*helmfile.Release {
	t.Helper()
	chosen, err := s.Chosen()
	if err != nil {
		t.Fatal(err)
	}
	return chosen
}

func names(releases []*helmfile.Release) string {
	var all []string
	for _, r := range releases {
		all = append(all, r.Name)
	}
	return strings.Join(all, " ")
}

const chain = "{name: web, needs: [db]}, {name: other}, {name: db, needs: [operator]}, {name: operator}"

func TestChosen(t *testing.T) {
	for name, c := range map[string]struct {
		files     []string
		selectors string
		needs     Needs
		want      string
	}{
		"all":                        {[]string{chain}, "", SkipNeeds, "web other db operator"},
		"a selector":                 {[]string{chain}, "name=web", SkipNeeds, "web"},
		"with direct needs":          {[]string{chain}, "name=web", DirectNeeds, "web db"},
		"with those of two releases": {[]string{chain}, "name=web name=db", DirectNeeds, "web db operator"},
		"with all needs":             {[]string{chain}, "name=web", AllNeeds, "web db operator"},
		"a need that is disabled":    {[]string{"{name: web, needs: [db]}, {name: db, condition: never.enabled}"}, "name=web", AllNeeds, "web"},
		"a need in an earlier file":  {[]string{"{name: db}", "{name: web, needs: [db]}"}, "name=web", AllNeeds, "web"},
		"one name in two namespaces": {[]string{"{name: db, namespace: a}, {name: db, namespace: b}"}, "", SkipNeeds, "db db"},
		"a twin that is disabled":    {[]string{"{name: db}, {name: db, condition: never.enabled}"}, "", SkipNeeds, "db"},
		"a bad need, not selected":   {[]string{"{name: web}, {name: db, needs: [absent]}"}, "name=web", SkipNeeds, "web"},
	} {
		t.Run(name, func(t *testing.T) {
			s := runnerFor(t, c.selectors, c.files...)
			s.Needs = c.needs
			if got := names(chosenBy(t, s)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestChosenRefuses(t *testing.T) {
	for want, c := range map[string]struct {
		selectors string
		files     []string
	}{
		"no release meets the selector":                                             {"name=absent", []string{chain}},
		"helmfile.d/1.yaml:1: release a: it is also defined at helmfile.d/0.yaml:1": {"", []string{"{name: a}", "{name: a}"}},
		"release a: it needs shop/b, which neither this file nor an earlier one":    {"", []string{"{name: a, needs: [shop/b]}, {name: b}"}},
		"release a: it needs later, which neither":                                  {"", []string{"{name: a, needs: [later]}", "{name: later}"}},
		"release self: its needs form a cycle":                                      {"", []string{"{name: self, needs: [self]}"}},
		"release a: its needs form a cycle":                                         {"name=a", []string{"{name: a, needs: [b]}, {name: b, needs: [a]}"}},
	} {
		s := runnerFor(t, c.selectors, c.files...)
		s.Needs = AllNeeds
		if _, err := s.Chosen(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

func TestSchedule(t *testing.T) {
	for name, c := range map[string]struct {
		files     []string
		selectors string
		direction direction
		// want has each release in order, and in brackets those that it waits for.
		want string
	}{
		"an install":                  {[]string{chain}, "", needsFirst, "other() operator() db(operator) web(operator db)"},
		"an uninstall":                {[]string{chain}, "", needsLast, "web() db(web) other() operator(web db)"},
		"through one that's left out": {[]string{chain}, "name!=db", needsFirst, "other() operator() web(operator)"},
		"file by file":                {[]string{"{name: b, needs: [a]}, {name: a}", "{name: c}"}, "", needsFirst, "a() b(a) c(a b)"},
		"by depth, as in helmfile": {
			[]string{"{name: c, needs: [a, b]}, {name: d, needs: [a]}, {name: a}, {name: b}"}, "", needsFirst, "a() b() c(a b) d(a)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			order := newSchedule(chosenBy(t, runnerFor(t, c.selectors, c.files...)), c.direction)
			var all []string
			for i, r := range order.releases {
				var before []*helmfile.Release
				for _, j := range order.before(i) {
					before = append(before, order.releases[j])
				}
				all = append(all, r.Name+"("+names(before)+")")
			}
			if got := strings.Join(all, " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAFailureBlocksOnlyWhatWaitsForIt(t *testing.T) {
	order := newSchedule(chosenBy(t, runnerFor(t, "", chain, "{name: later}")), needsFirst)
	var ran []string // One release runs at a time.
	errs := order.run(t.Context(), 1, func(_ int, r *helmfile.Release) error {
		ran = append(ran, r.Name)
		if r.Name == "db" {
			return errors.New("failed")
		}
		return nil
	})
	slices.Sort(ran)
	if want := []string{"db", "operator", "other"}; !slices.Equal(ran, want) {
		t.Errorf("%v ran, want %v", ran, want)
	}
	for i, r := range order.releases {
		blocked, isBlocked := errors.AsType[*BlockedError](errs[i])
		if isBlocked == slices.Contains(ran, r.Name) || isBlocked && blocked.By != "db" {
			t.Errorf("%s has the error %v", r.Name, errs[i])
		}
	}
}

func TestAnInterruptionStartsNoMoreReleases(t *testing.T) {
	order := newSchedule(chosenBy(t, runnerFor(t, "", "{name: a}, {name: b, needs: [a]}")), needsFirst)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	errs := order.run(ctx, 2, func(int, *helmfile.Release) error {
		cancel()
		return nil
	})
	if errs[0] != nil || !errors.Is(errs[1], context.Canceled) {
		t.Errorf("got the errors %v", errs)
	}
}
