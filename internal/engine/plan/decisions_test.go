package plan

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
)

func TestSharedCRDs(t *testing.T) {
	with := func(manager string, fields ...string) object.Object {
		return parse(t, fmt.Sprintf("CustomResourceDefinition/a "+crdBody, manager, strings.Join(fields, ": {}, ")))
	}
	a, ab, abc := with("hull", "a"), with("hull", "a", "b"), with("hull", "a", "b", "c")
	for _, c := range []struct {
		name string
		Situation
		state, running, wanted object.Object
		want                   string
	}{
		{"newer", Situation{}, a, a, ab, "update: "},
		{"as it should be", Situation{}, a, ab, ab, "none: "},
		{"another release is ahead", Situation{}, a, abc, ab, "none: the cluster's has the field c, which the package's lacks"},
		{"another release is half way", Situation{}, a, ab, abc, "update: "},
		{"changed by hand", Situation{}, a, with("kubectl", "a", "b"), abc, "none: someone else has changed it"},
		{"a downgrade", Situation{Downgrade: true}, a, a, ab, "none: the package is older than the deployed one"},
		{"a rollback", Situation{Action: release.Rollback}, a, a, ab, "none: "},
		{"a chart's first install", Situation{Chart: true}, object.Object{}, a, ab, "none: "},
		{"a chart that has not changed it", Situation{Chart: true}, ab, a, ab, "none: "},
	} {
		c.CRDs = []object.Object{c.wanted}
		steps, err := decide(c.Situation, a.ID(), drift.Views{State: c.state, Running: c.running})
		if got := string(steps[0].Action) + ": " + steps[0].Reason; err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

const crdBody = `metadata: {managedFields: [{manager: %s, operation: Apply, fieldsV1: {"f:spec": {"f:versions": {}}}}]}, ` +
	`spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {%s: {}}}}}]}`

func TestExpiredJob(t *testing.T) {
	job := parse(t, "Job/seed spec: {ttlSecondsAfterFinished: 0}")
	for sameRevision, want := range map[bool]string{true: "none seed", false: "create seed"} {
		steps, _ := decide(Situation{Objects: []object.Object{job}, sameRevision: sameRevision}, job.ID(), drift.Views{State: job})
		if actions(steps) != want {
			t.Errorf("got %s, want %s", actions(steps), want)
		}
	}
}

func TestHooks(t *testing.T) {
	const keep = " metadata: {annotations: {helm.sh/resource-policy: keep}}"
	login := []object.Object{parse(t, "Secret/login")}
	for _, c := range []struct {
		HookSituation
		text, want, cleanup string
	}{
		{HookSituation{}, "Job/migrate", "replace migrate", "delete migrate"},
		{HookSituation{}, "Job/migrate" + keep, "replace migrate", ""},
		{HookSituation{}, "Secret/login", "update login", "delete login"},
		{HookSituation{}, "Secret/login immutable: true", "replace login", "delete login"},
		{HookSituation{}, "Secret/login" + keep, "update login", ""},
		{HookSituation{}, "PersistentVolumeClaim/data", "update data", ""},
		{HookSituation{Regular: login}, "Secret/login", "update login", ""},
		{HookSituation{Test: true, Others: login}, "Secret/login", "none login", ""},
		{HookSituation{Test: true}, "Pod/probe" + keep, "replace probe", ""},
	} {
		o := parse(t, c.text)
		c.Owner, c.Objects, c.Views = web, []object.Object{o}, map[object.ID]drift.Views{o.ID(): {Running: o}}
		p, err := MakeHook(c.HookSituation)
		if cleanup := actions(p.Cleanup(c.Objects)); err != nil || actions(p.Plan) != c.want || cleanup != c.cleanup {
			t.Errorf("%s: got %q and %q, %v; want %q and %q", c.text, actions(p.Plan), cleanup, err, c.want, c.cleanup)
		}
	}
}

func step(t *testing.T, action Action, text string) *Step {
	o := parse(t, text)
	s := &Step{Action: action, Ref: o.Ref(), Views: drift.Views{Package: o, Running: o}}
	switch action {
	case Create:
		s.Running = object.Object{}
	case Delete:
		s.Package = object.Object{}
	}
	return s
}

func TestRemedies(t *testing.T) {
	const port, webhook = " spec: {ports: [{nodePort: 30080}]}", "ValidatingWebhookConfiguration/own webhooks: [{name: a.example}]"
	claim, service := step(t, Create, "PersistentVolumeClaim/data"), step(t, Create, "Service/new"+port)
	migration, down := []object.Object{parse(t, "Job/migrate")}, ServerError{WebhookDown, `failed calling webhook "a.example"`}
	for _, c := range []struct {
		name string
		RunAhead
		step *Step
		ServerError
		want Remedy
	}{
		{"nothing else happens", RunAhead{Steps: Plan{step(t, Update, "ConfigMap/c")}}, claim, ServerError{Cause: Denied}, NoRemedy},
		{"a limit is raised", RunAhead{Steps: Plan{step(t, Update, "LimitRange/l")}}, claim, ServerError{Cause: Denied}, RetryInStage},
		{"a limit stays", RunAhead{Steps: Plan{step(t, None, "LimitRange/l")}}, claim, ServerError{Cause: Denied}, NoRemedy},
		{"a quota is raised", RunAhead{Steps: Plan{step(t, Update, "ResourceQuota/q")}}, claim, ServerError{Cause: OverQuota}, RetryInStage},
		{
			"a namespace comes", RunAhead{Steps: Plan{step(t, Create, "Namespace/prod")}}, claim,
			ServerError{Denied, `namespaces "prod" not found`}, RetryInStage,
		},
		{"a hook runs", RunAhead{HookPods: migration}, claim, ServerError{Cause: Immutable}, RetryInStage},
		{"no hook mends a manifest", RunAhead{HookPods: migration}, claim, ServerError{Cause: Malformed}, NoRemedy},
		{"a port is freed", RunAhead{Steps: Plan{step(t, Delete, "Service/old"+port)}}, service, ServerError{Cause: Allocated}, RetryInStage},
		{"a port is held", RunAhead{Steps: Plan{step(t, Update, "Service/old"+port)}}, service, ServerError{Cause: Allocated}, NoRemedy},
		{"its own webhook is down", RunAhead{Steps: Plan{step(t, None, webhook)}}, claim, down, RetryAtEnd},
		{"its own webhook is leaving", RunAhead{Steps: Plan{step(t, Delete, webhook)}}, claim, down, RetryInStage},
		{"another's webhook is down", RunAhead{}, claim, down, NoRemedy},
	} {
		if got := c.Remedy(c.step, c.ServerError); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestOnlyWhatBlocksGoesEarly(t *testing.T) {
	pod := func(spec string) string { return " spec: {template: {spec: {" + spec + "}}}" }
	disk, port := "volumes: [{persistentVolumeClaim: {claimName: data}}]", "containers: [{ports: [{hostPort: 80}]}]"
	leaving := Plan{step(t, Delete, "Deployment/disk"+pod(disk)), step(t, Delete, "Deployment/port"+pod(port)), step(t, Delete, "Service/s")}
	for why, want := range map[string]string{
		"ImagePullBackOff":                   "",
		"forbidden: exceeded quota: pods":    "delete disk, delete port",
		"Multi-Attach error for volume":      "delete disk",
		"node(s) didn't have free ports for": "delete port",
	} {
		if got := actions(leaving.Blocking(parse(t, "Deployment/new"+pod(disk+", "+port)), why)); got != want {
			t.Errorf("%s: got %q, want %q", why, got, want)
		}
	}
}

func TestRollbackPrunesUnlessAWorkloadIsStuck(t *testing.T) {
	steps := Plan{step(t, Update, "PersistentVolumeClaim/data"), step(t, Update, "Deployment/web"), step(t, Delete, "ConfigMap/new")}
	for i, want := range []string{"keep data, update web, delete new", "update data, keep web, keep new"} {
		if got := actions(steps.Skipping(map[object.ID]string{steps[i].Ref.ID(): "no"})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUndo(t *testing.T) {
	owned := func(data string, managers map[string]string) object.Object {
		var entries []string
		for manager, key := range managers {
			entries = append(entries, fmt.Sprintf(`{manager: %s, operation: Update, fieldsV1: {"f:data": {"f:%s": {}}}}`, manager, key))
		}
		return parse(t, fmt.Sprintf("ConfigMap/c data: {%s}, metadata: {managedFields: [%s]}", data, strings.Join(entries, ",")))
	}
	before, job := owned("a: old", map[string]string{"hull": "a"}), parse(t, "Job/migrate")
	for _, c := range []struct {
		name              string
		before, now       object.Object
		touched, programs bool
		want              string
	}{
		{"written", before, owned("a: new", map[string]string{"hull": "a"}), true, false, `update {"a":"old"}`},
		{"deleted", before, object.Object{}, true, false, `create {"a":"old"}`},
		{
			"a controller's field", before, owned("a: new, b: x", map[string]string{"hull": "a", "operator": "b"}), true, false,
			`update {"a":"old","b":"x"}`,
		},
		{"a person's field", before, owned("a: old, b: x", map[string]string{"hull": "a", "kubectl": "b"}), true, false, "none"},
		{"a hook's field", before, owned("a: old, b: x", map[string]string{"hull": "a", "kubectl": "b"}), false, true, `update {"a":"old"}`},
		{"a hook's edit", before, owned("a: off", map[string]string{"python": "a"}), false, true, `update {"a":"old"}`},
		{"not the run's doing", before, owned("a: off", map[string]string{"kubectl": "a"}), false, false, "none"},
		{"taken by another release", before, other.Mark(before), true, false, "disown"},
		{"an earlier run of a hook", job, object.Object{}, true, true, "none"},
	} {
		id := c.before.ID()
		s := UndoSituation{
			Situation: holding(t, Situation{}), Before: []object.Object{c.before}, HookPodsRan: c.programs,
			Touched: map[object.ID]bool{id: c.touched}, HookObjects: object.Index([]object.Object{job}),
		}
		s.Views[id] = drift.Views{Running: c.now, Type: schema.Builtin("v1", "ConfigMap")}
		steps, err := Undo(s)
		got := string(steps[0].Action)
		if steps[0].Writes() {
			got += " " + string(steps[0].Package.Get("data").JSON())
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
