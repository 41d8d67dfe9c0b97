package deploy

import (
	"maps"
	"slices"
	"testing"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/source"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

func TestRollbackTarget(t *testing.T) {
	old, current := superseded, deployed
	for about, c := range map[string]struct {
		history     *History
		asked, want int
	}{
		"the one before":                       {historyWith(old, old, current), 0, 2},
		"the one that is named":                {historyWith(old, old, current), 1, 1},
		"the deployed one, after a broken run": {historyWith(old, current, brokenUpgrade), 0, 2},
		"the rollback that did not finish":     {historyWith(old, current, brokenRollback), 0, 3},
		"none, with no earlier one":            {historyWith(current), 0, 0},
		"none, for an unknown number":          {historyWith(current), 9, 0},
	} {
		got, err := rollbackTarget(c.history, c.asked)
		if (err != nil) != (c.want == 0) || err == nil && got.Number != c.want {
			t.Errorf("%s: got %v, %v; want revision %d", about, got, err, c.want)
		}
	}
}

func TestSameInputs(t *testing.T) {
	contentOf := func(set string) release.Content {
		overrides := []values.Override{{Flag: values.Set, Arg: set}}
		given, err := values.Own.Apply(nil, overrides)
		check(t, err)
		return release.Content{Inputs: release.Inputs{Overrides: overrides}, Given: given}
	}
	for other, want := range map[string]bool{"b=2,a=1": true, "a=1,b=3": false, "a=1,b=2,c=null": false} {
		if got := sameInputs(contentOf("a=1,b=2"), contentOf(other), values.Own); got != want {
			t.Errorf("--set %s: got %v", other, got)
		}
	}
}

func TestOnlyAnEarlierVersionOfOnePackageIsOlder(t *testing.T) {
	deployed := release.Package{Name: "web", Version: "1.10.0"}
	for pkg, want := range map[release.Package]bool{
		{Name: "web", Version: "1.9.0"}: true, {Name: "web", Version: "1.10.0"}: false,
		{Name: "api", Version: "1.0.0"}: false, {Name: "web", Version: "latest"}: false,
	} {
		if got := isOlder(pkg, deployed); got != want {
			t.Errorf("%v: got %v", pkg, got)
		}
	}
}

func TestCheckSource(t *testing.T) {
	chart := release.Revision{Number: 1, Package: release.Package{Name: "web", Chart: true}}
	manifests := packageSource{pkg: release.Package{Manifests: true}}
	postRendered := release.Content{Inputs: release.Inputs{PostRenderer: "sign"}}
	for about, c := range map[string]struct {
		deployed release.Record
		request  Request
		want     string
	}{
		"a first install of manifests":      {release.Record{}, Request{Source: manifests}, ""},
		"manifests in place of a chart":     {release.Record{Revision: chart}, Request{Source: manifests}, "plain manifests"},
		"the same, asked for":               {release.Record{Revision: chart}, Request{Source: manifests, ToManifests: true}, ""},
		"manifests that helmfile wrapped":   {release.Record{Revision: chart}, Request{Source: manifests, Wrapped: true}, ""},
		"a post-renderer that is forgotten": {release.Record{Content: postRendered}, Request{}, "post-renderer sign"},
		"one that is dropped on purpose":    {release.Record{Content: postRendered}, Request{Values: inspect.Values{PostRenderer: new("")}}, ""},
	} {
		wantError(t, about, checkSource(&c.deployed, c.request), c.want)
	}
}

// packageSource is a source of which only the package is asked.
type packageSource struct {
	source.Source
	pkg release.Package
}

func (s packageSource) Package() release.Package { return s.pkg }

func TestHookTimeout(t *testing.T) {
	for about, c := range map[string]struct {
		own       float64
		cap, want time.Duration
	}{
		"the run's":            {0, 0, 5 * time.Minute},
		"its own, even longer": {600, 0, 10 * time.Minute},
		"its own, capped":      {600, time.Minute, time.Minute},
		"under the cap":        {30, time.Minute, 30 * time.Second},
	} {
		got := hookTimeout(release.Hook{TimeoutSeconds: c.own}, Options{Timeout: 5 * time.Minute, HookTimeout: c.cap})
		if got != c.want {
			t.Errorf("%s: got %s", about, got)
		}
	}
}

func TestAutoscalersAfterTheChange(t *testing.T) {
	hpa := func(name string) object.Object { return named("autoscaling/v2", "HorizontalPodAutoscaler", name) }
	running := object.Index([]object.Object{hpa("dropped"), hpa("staying"), hpa("someone-elses")})
	after := autoscalersAfter(running, entriesFor(hpa("dropped"), hpa("staying")), []object.Object{hpa("staying"), hpa("new"), configMap("a")})
	wantNames(t, "after", object.Refs(slices.Collect(maps.Values(after))), "staying someone-elses new")
}

func TestHeadIsStale(t *testing.T) {
	labelled := release.Release{Labels: map[string]string{"team": "a"}}
	for about, c := range map[string]struct {
		head    release.Release
		options Options
		want    bool
	}{
		"nothing is new":        {labelled, Options{}, false},
		"the same label":        {labelled, Options{Labels: map[string]string{"team": "a"}}, false},
		"another label":         {labelled, Options{Labels: map[string]string{"team": "b"}}, true},
		"other needs":           {labelled, Options{Order: &release.StackOrder{Needs: []string{"prod/db"}}}, true},
		"a dead run's lock":     {release.Release{Lock: &release.Lock{}}, Options{}, true},
		"an upgrade is refused": {release.Release{Refused: &release.RefusedUpgrade{}}, Options{}, true},
	} {
		if got := headIsStale(&c.head, c.options); got != c.want {
			t.Errorf("%s: got %v", about, got)
		}
	}
}

func TestRequestForARequiredRelease(t *testing.T) {
	parent := Request{
		Target:  inspect.Target{Namespace: "prod", Name: "web"},
		Options: Options{Wait: true, Description: "by hand", Labels: map[string]string{"team": "a"}},
	}
	db := source.Requirement{Name: "db", Values: document.NewMap().With("password", document.NewString("hunter2-hunter2"))}
	request, err := requestFor(parent, db, []string{"hunter2-hunter2", "another-secret"})
	check(t, err)
	// Stored records have this description, so it can never change.
	if request.Description != "required by web" || request.Labels != nil || !request.Wait || request.Namespace != "prod" {
		t.Errorf("got %+v", request)
	}
	if secrets := request.Values.Overrides[0].Secrets; !slices.Equal(secrets, []string{"hunter2-hunter2"}) {
		t.Errorf("its secrets are %q", secrets)
	}

	_, err = requestFor(request, source.Requirement{Name: "web", Values: document.NewMap()}, nil)
	wantError(t, "a cycle", err, "db requires web")
}

func TestARequiredReleaseIsItsParentsUntilSomeoneElseChangesIt(t *testing.T) {
	marked := release.Revision{Status: release.Deployed, Description: requiredMark("web")}
	if !hasMark(historyWith(superseded, marked).Release, requiredMark("web")) {
		t.Error("the parent's own revision is not its own")
	}
	if hasMark(historyWith(marked).Release, requiredMark("api")) {
		t.Error("another parent's revision is its own")
	}
	if hasMark(historyWith(marked, brokenUpgrade).Release, requiredMark("web")) {
		t.Error("a release that someone has since tried to upgrade is its own")
	}
}

func TestLeftOverToKeep(t *testing.T) {
	failed := brokenUpgrade
	failed.Time = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	created := func(name, at string) *plan.Step {
		return stepFor(plan.Delete, configMap(name).SetText("2026-05-01T"+at+"Z", "metadata", "creationTimestamp"))
	}
	steps := plan.Plan{created("older", "11:00:00"), created("newer", "12:00:01")}
	h := historyWith(deployed, failed)

	got := leftOverToKeep(steps, h, drift.Options{})
	if want := map[object.ID]string{configMap("older").ID(): "it was there before that revision"}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	only, err := drift.ParseSelectors("ConfigMap/older")
	check(t, err)
	if got := leftOverToKeep(steps, h, drift.Options{Only: only}); len(got) > 0 {
		t.Errorf("though it is named: %v", got)
	}
}
