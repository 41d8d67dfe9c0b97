package apply

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apischema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/schema"
)

func TestReplicasUnderAnAutoscaler(t *testing.T) {
	deployment := func(replicas int) object.Object {
		return parse(t, fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: %d}}", replicas))
	}
	for _, c := range []struct {
		about                  string
		tool                   object.Tool
		state, wanted, running int
		want                   string
	}{
		{"are left to it", object.Hull, 2, 3, 7, ""},
		{"are repeated for an installer that would meet a conflict", object.Helm, 2, 2, 7, "7"},
		{"go to zero when the manifest says so", object.Hull, 2, 0, 7, "0"},
		{"come back from zero", object.Hull, 0, 2, 0, "2"},
	} {
		applier := &Applier{Owner: object.Owner{Tool: c.tool, Namespace: "apps", Name: "web"}}
		w := applier.prepare(&plan.Step{Action: plan.Update, Views: drift.Views{
			State: deployment(c.state), Package: deployment(c.wanted), Running: deployment(c.running),
			Type: schema.Builtin("apps/v1", "Deployment"), Autoscaler: object.Ref{Kind: "HorizontalPodAutoscaler"}.Object(),
		}})
		if got := w.body.GetText("spec", "replicas"); got != c.want {
			t.Errorf("replicas %s: the write has %q, want %q", c.about, got, c.want)
		}
		if owner, _ := w.body.Owner(); owner != applier.Owner {
			t.Errorf("the write is marked as %s", owner)
		}
	}
}

func TestRefusalNamesTheTemplateLine(t *testing.T) {
	service := parse(t, "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n    - port: 80\n    - port: 99999\n")
	fault := field.Invalid(field.NewPath("spec", "ports").Index(1).Child("port"), 99999, "too high")
	refusal := &Refusal{
		Step: &plan.Step{Ref: service.Ref(), Views: drift.Views{Package: service}},
		Err:  apierrors.NewInvalid(apischema.GroupKind{Kind: "Service"}, "web", field.ErrorList{fault}),
	}
	if got := refusal.Error(); !strings.HasPrefix(got, "web.yaml:7: Service/web: spec.ports[1].port") {
		t.Errorf("got %q", got)
	}
}
