package stack

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
)

func TestIsSureToFail(t *testing.T) {
	notServed := fmt.Errorf("plan: %w", &kube.NotServedError{Kind: "Certificate"})
	webhook := &apply.Refusal{Err: apierrors.NewInternalError(errors.New("failed calling webhook")), ServerError: plan.ServerError{Cause: plan.Denied}}
	invalid := &apply.Refusal{Err: apierrors.NewInvalid(schema.GroupKind{}, "a", nil), ServerError: plan.ServerError{Cause: plan.Denied}}
	immutable := &apply.Refusal{Err: errors.New("field is immutable"), ServerError: plan.ServerError{Cause: plan.Immutable}}
	for name, c := range map[string]struct {
		step step
		want bool
	}{
		"no error":                         {step{}, false},
		"a kind that nothing brings":       {step{err: notServed}, true},
		"a kind that a need may bring":     {step{err: notServed, follows: true}, false},
		"a webhook that a need may answer": {step{err: webhook, follows: true}, false},
		"an invalid object":                {step{err: invalid, follows: true}, true},
		"an immutable field":               {step{err: immutable, follows: true}, true},
		"a broken template":                {step{err: errors.New("line 3"), follows: true}, true},
	} {
		if got := isSureToFail(&c.step); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhatAStepNeeds(t *testing.T) {
	changed := plan.Preview{Changed: true}
	helms := changed
	helms.ManagedBy.Foreign = true
	for name, c := range map[string]struct {
		step                      step
		workflow, hooks, adoption bool
	}{
		"absent already":           {step: step{follows: true}},
		"no change":                {step: step{planned: &deploy.Planned{NothingToDo: true}}},
		"no change, after another": {step: step{planned: &deploy.Planned{NothingToDo: true}, follows: true}, workflow: true},
		"no change, but not ready": {step: step{planned: &deploy.Planned{}}, workflow: true},
		"a change":                 {step: step{planned: &deploy.Planned{Preview: changed}}, workflow: true, hooks: true},
		"not planned yet":          {step: step{err: &kube.NotServedError{}, follows: true}, workflow: true, hooks: true},
		"Helm's":                   {step: step{planned: &deploy.Planned{Preview: helms}}, workflow: true, hooks: true, adoption: true},
		"Helm's, and taken over":   {step: step{planned: &deploy.Planned{Preview: helms, Outdated: true}}, workflow: true},
	} {
		workflow := !needsNothing(&c.step)
		hooks := (&Runner{Command: Apply}).runsHooks(&c.step)
		if adoption := needsAdoption(&c.step); workflow != c.workflow || hooks != c.hooks || adoption != c.adoption {
			t.Errorf("%s: got workflow %v, hooks %v and adoption %v", name, workflow, hooks, adoption)
		}
	}
}

func TestOptions(t *testing.T) {
	for fields, want := range map[string]string{
		"":                           "wait true, undo true, 5m0s, cascade ",
		"wait: false":                "wait false, undo true, 5m0s, cascade ",
		"wait: false, atomic: true":  "wait true, undo true, 5m0s, cascade ",
		"atomic: false, timeout: 60": "wait true, undo false, 1m0s, cascade ",
		"timeout: 0":                 "wait true, undo true, 5m0s, cascade ",

		"cascade: orphan, deleteWait: false, deleteTimeout: 1":                   "wait true, undo true, 5m0s, cascade ",
		"cascade: orphan, deleteWait: false, deleteTimeout: 1, installed: false": "wait false, undo true, 1s, cascade Orphan",
		"cascade: sideways": "cascade is background, foreground or orphan",
	} {
		s := runnerFor(t, "", "{name: a, "+fields+"}")
		s.Options.Timeout = 5 * time.Minute
		o, err := s.options(s.Files[0].Releases[0])
		got := fmt.Sprintf("wait %v, undo %v, %s, cascade %s", o.Wait, !o.NoAtomic, o.Timeout, o.Cascade)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", fields, got, want)
		}
	}
}

func TestOnlySyncedLabelsAreRecorded(t *testing.T) {
	s := runnerFor(t, "", "{name: a, labels: {team: shop}}, {name: b, labels: {team: shop, owner: me}, syncReleaseLabels: true}")
	want := map[string]string{nameLabel: noLabel, identityLabel: noLabel}
	if got := s.labelsOf(s.Files[0].Releases[0]); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	want["team"] = "shop"
	if got := s.labelsOf(s.Files[0].Releases[1]); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestProgramPath(t *testing.T) {
	for _, c := range []struct{ dir, program, want string }{
		{"sub", "", ""},
		{"sub", "kustomize", "kustomize"},
		{"sub", "/bin/cat", "/bin/cat"},
		{"sub", "./run.sh", "./sub/run.sh"},
		{".", "./run.sh", "./run.sh"},
		{"/repo", "bin/run.sh", "/repo/bin/run.sh"},
	} {
		if got := programPath(c.dir, c.program); got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.program, c.dir, got, c.want)
		}
	}
}
