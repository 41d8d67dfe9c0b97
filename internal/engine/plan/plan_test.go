package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
)

var (
	web   = object.Owner{Tool: object.Hull, Namespace: "prod", Name: "web"}
	other = object.Owner{Tool: object.Hull, Namespace: "test", Name: "web"}
	helm  = object.Owner{Tool: object.Helm, Namespace: "prod", Name: "web"}

	bare   = named("v1", "ConfigMap").SetText("1", "data", "a")
	ours   = web.Mark(bare)
	edited = ours.SetText("2", "data", "a")
	crd    = named("apiextensions.k8s.io/v1", "CustomResourceDefinition").SetText("a.example", "spec", "group")

	errDenied = errors.New("denied")
)

func named(apiVersion, kind string) object.Object {
	return object.Ref{APIVersion: apiVersion, Kind: kind, Name: "a"}.Object()
}

func withUID(o object.Object, uid string) object.Object { return o.SetText(uid, "metadata", "uid") }

func kept(o object.Object) object.Object {
	return o.SetText("keep", "metadata", "annotations", "helm.sh/resource-policy")
}

// deployed is an object that was applied as state, and is now as running.
func deployed(state, running object.Object) drift.Views {
	return drift.Views{State: state, Accepted: withUID(state, "1"), Running: withUID(running, "1")}
}

func decide(s Situation, id object.ID, views drift.Views) (Plan, error) {
	s.Owner, s.Drift.Tool, s.Views = web, object.Hull, map[object.ID]drift.Views{id: views}
	return Make(s)
}

func TestWrites(t *testing.T) {
	one := []object.Object{ours}
	plain, taking, shared := Situation{Objects: one}, Situation{Objects: one, TakeOwnership: true},
		Situation{CRDs: []object.Object{crd}, Rewrite: true}
	for _, c := range []struct {
		name string
		Situation
		views drift.Views
		want  string
	}{
		{"new", plain, drift.Views{}, "create"},
		{"deleted by hand", plain, drift.Views{State: ours}, "create"},
		{"as it should be", plain, deployed(ours, ours), "none"},
		{"after a run that broke off", Situation{Objects: one, Rewrite: true}, deployed(ours, ours), "update"},
		{"package changed", plain, deployed(edited, edited), "update"},
		{"edited by hand", plain, deployed(ours, edited), "update"},
		{"marks stripped", plain, deployed(ours, bare), "update"},
		{"left by a failed run", plain, drift.Views{Running: ours}, "update"},
		{"made by hand", plain, drift.Views{Running: bare}, "ConfigMap/a already exists, and belongs to no release"},
		{
			"taken by a namesake", plain, deployed(ours, other.Mark(bare)),
			"ConfigMap/a already exists, and belongs to the hull release web in namespace test",
		},
		{
			"Helm's", plain, drift.Views{Running: helm.Mark(bare)},
			"ConfigMap/a already exists, and belongs to the helm release web in namespace prod",
		},
		{"taken over", taking, drift.Views{Running: helm.Mark(bare)}, "update, adopts"},
		{"nothing to take over", taking, deployed(ours, ours), "none"},
		{"unreadable", plain, drift.Views{Unreadable: errDenied}, "ConfigMap/a cannot be read: denied"},
		{
			"terminating", plain, deployed(ours, ours.SetText("now", "metadata", "deletionTimestamp")),
			"ConfigMap/a is being deleted; run this again once it is gone",
		},
		{"shared CRD", shared, drift.Views{Running: other.Mark(crd)}, "none"},
	} {
		steps, err := decide(c.Situation, slices.Concat(c.Objects, c.CRDs)[0].ID(), c.views)
		got := fmt.Sprint(err)
		if len(steps) > 0 {
			if got = string(steps[0].Action); steps[0].Adopts {
				got += ", adopts"
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRemovals(t *testing.T) {
	const data = "keep: it may hold data, and --delete-data was not given"
	claim, namespace := web.Mark(named("v1", "PersistentVolumeClaim")), web.Mark(named("v1", "Namespace"))
	for _, c := range []struct {
		views                drift.Views
		borrowed, deleteData bool
		want                 string
	}{
		{views: deployed(ours, ours), want: "delete: "},
		{views: deployed(ours, bare), want: "delete: "},
		{views: drift.Views{State: ours}, want: ""},
		{views: drift.Views{State: ours, Unreadable: errDenied}, want: "keep: it cannot be read: denied"},
		{views: deployed(ours, other.Mark(bare)), want: "disown: it now belongs to the hull release web in namespace test"},
		{views: drift.Views{State: ours, Accepted: withUID(ours, "1"), Running: withUID(bare, "2")}, want: "disown: someone else created it"},
		{views: drift.Views{State: ours, Running: withUID(bare, "2")}, want: "disown: someone else created it"},
		{views: deployed(ours, ours), borrowed: true, want: "disown: it was there before the release"},
		{views: deployed(kept(ours), ours), want: "keep: its resource policy is keep"},
		{views: deployed(claim, kept(claim)), deleteData: true, want: "keep: its resource policy is keep"},
		{views: deployed(claim, claim), want: data},
		{views: deployed(namespace, namespace), want: data},
		{views: deployed(crd, crd), want: data},
		{views: deployed(claim, claim), deleteData: true, want: "delete: "},
	} {
		holding := release.InventoryEntry{Ref: c.views.State.Ref(), Borrowed: c.borrowed}
		steps, err := decide(Situation{Inventory: []release.InventoryEntry{holding}, DeleteData: c.deleteData}, holding.ID(), c.views)
		got := ""
		for _, step := range steps {
			got += string(step.Action) + ": " + step.Reason
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.views.Running, got, err, c.want)
		}
		if stays := len(steps.InventoryAfter()) > 0; stays != strings.HasPrefix(c.want, "keep") || steps.Idle() == (c.want == "delete: ") {
			t.Errorf("%s: stays on record %v, idle %v", c.want, stays, steps.Idle())
		}
	}
}

func TestNewVersionIsTheSameObject(t *testing.T) {
	v1, v2 := web.Mark(named("autoscaling/v1", "HorizontalPodAutoscaler")), web.Mark(named("autoscaling/v2", "HorizontalPodAutoscaler"))
	steps, err := decide(Situation{Objects: []object.Object{v2}, Inventory: []release.InventoryEntry{{Ref: v1.Ref()}}}, v1.ID(), deployed(v1, v1))
	if err != nil || len(steps) != 1 || steps[0].Action != Update {
		t.Errorf("got %v, %v; want one update", steps, err)
	}
}

func TestBorrowedUntilDeployed(t *testing.T) {
	one := []object.Object{ours}
	own, borrowed := []release.InventoryEntry{{Ref: ours.Ref()}}, []release.InventoryEntry{{Ref: ours.Ref(), Borrowed: true}}
	for _, c := range []struct {
		name string
		Situation
		views         drift.Views
		during, after []release.InventoryEntry
	}{
		{"created", Situation{Objects: one, CRDs: []object.Object{crd}}, drift.Views{}, own, own},
		{"adopted", Situation{Objects: one, TakeOwnership: true}, drift.Views{Running: bare}, borrowed, own},
		{"adopted by a run that failed", Situation{Objects: one, Inventory: borrowed}, drift.Views{Running: ours}, borrowed, own},
		{"created by a run that failed", Situation{Objects: one, Inventory: own}, drift.Views{Running: ours}, own, own},
		{"dropped", Situation{Inventory: borrowed}, drift.Views{Running: ours}, borrowed, nil},
		{"dropped while unreadable", Situation{Inventory: borrowed}, drift.Views{Unreadable: errDenied}, borrowed, borrowed},
	} {
		steps, err := decide(c.Situation, ours.ID(), c.views)
		if during, after := steps.InventoryDuring(c.Inventory), steps.InventoryAfter(); err != nil ||
			!reflect.DeepEqual(during, c.during) || !reflect.DeepEqual(after, c.after) {
			t.Errorf("%s: during %#v, after %#v, error %v", c.name, during, after, err)
		}
	}
}

func TestStages(t *testing.T) {
	var steps Plan
	for _, kind := range []string{
		"apiregistration.k8s.io/v1 APIService", "a.example/v1 Secret", "apps/v1 Deployment", "rbac.authorization.k8s.io/v1 RoleBinding",
		"admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", "v1 Service", "rbac.authorization.k8s.io/v1 Role", "batch/v1 Job",
		"v1 ConfigMap", "v1 Namespace", "apiextensions.k8s.io/v1 CustomResourceDefinition",
	} {
		apiVersion, kind, _ := strings.Cut(kind, " ")
		steps = append(steps, &Step{Ref: named(apiVersion, kind).Ref()})
	}
	var got [][]string
	for i, stage := range steps.Stages() {
		got = append(got, nil)
		for _, step := range stage {
			got[i] = append(got[i], step.Ref.Kind)
		}
	}
	want := "[[Namespace CustomResourceDefinition] [Role] [ConfigMap] [RoleBinding Service] [Deployment Job] [Secret] [APIService ValidatingWebhookConfiguration]]"
	if fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
}
