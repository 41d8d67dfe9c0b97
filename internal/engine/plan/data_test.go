package plan

import (
	"cmp"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
)

// parse reads an object of release web in namespace prod, written as "Kind/name" and the rest in YAML.
func parse(t *testing.T, text string) object.Object {
	t.Helper()
	ref, rest, _ := strings.Cut(text, " ")
	kind, name, _ := strings.Cut(ref, "/")
	documents, err := document.ParseYAML("test", []byte("{"+rest+"}"), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	versions := map[string]string{
		"StatefulSet": "apps/v1", "Deployment": "apps/v1", "Job": "batch/v1", "HorizontalPodAutoscaler": "autoscaling/v2",
		"CustomResourceDefinition": "apiextensions.k8s.io/v1", "ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
		"Queue": "a.example/v1",
	}
	o := object.Object{Node: documents[0]}.SetText(cmp.Or(versions[kind], "v1"), "apiVersion").SetText(kind,
		"kind").SetText(name, "metadata", "name")
	if !schema.ClusterScoped(o.APIVersion(), kind) {
		o = o.SetText("prod", "metadata", "namespace")
	}
	return web.Mark(o)
}

// holding is a situation in which the deployed revision has the objects, and they run as it says.
func holding(t *testing.T, s Situation, texts ...string) Situation {
	s.Owner, s.Drift.Tool, s.Views = web, object.Hull, map[object.ID]drift.Views{}
	for _, text := range texts {
		o := parse(t, text)
		s.Inventory, s.Views[o.ID()] = append(s.Inventory, release.InventoryEntry{Ref: o.Ref()}), deployed(o, o)
	}
	return s
}

func actions(steps Plan) string {
	var words []string
	for _, step := range steps {
		words = append(words, string(step.Action)+" "+step.Ref.Name)
	}
	return strings.Join(words, ", ")
}

func TestData(t *testing.T) {
	const (
		secret = "Secret/login"
		claim  = "PersistentVolumeClaim/data spec: {storageClassName: nfs}"
		bound  = "PersistentVolume/disk spec: {claimRef: {namespace: prod, name: data}}, status: {phase: Bound}"
		set    = "StatefulSet/db spec: {volumeClaimTemplates: [{metadata: {name: data}}]}"
		keep   = " metadata: {annotations: {helm.sh/resource-policy: ' Keep '}}"
	)
	free := DroppedStatefulSet{Object: parse(t, set), PVCs: []object.Object{parse(t, "PersistentVolumeClaim/data-db-0")}}
	owned := DroppedStatefulSet{Object: free.Object, PVCs: []object.Object{
		parse(t, "PersistentVolumeClaim/data-db-0 metadata: {ownerReferences: [{kind: StatefulSet, name: db}]}"),
	}}
	marked := DroppedStatefulSet{Object: free.Object, PVCs: []object.Object{kept(owned.PVCs[0])}}
	purge := Situation{DeleteData: true, DropsRecord: true}
	for _, c := range []struct {
		name string
		Situation
		held []string
		want string
	}{
		{"no claim", Situation{}, []string{secret, "PersistentVolume/disk"}, "delete login, delete disk"},
		{"a claim", Situation{}, []string{claim, secret, bound, "ConfigMap/c"}, "keep data, keep login, keep disk, delete c"},
		{"not bound yet", Situation{}, []string{claim, "PersistentVolume/disk spec: {storageClassName: nfs}"}, "keep data, keep disk"},
		{"another class", Situation{}, []string{claim, "PersistentVolume/disk"}, "keep data, delete disk"},
		{"someone else's claim", purge, []string{bound}, "keep disk"},
		{"a claim that is still wanted", Situation{Objects: []object.Object{parse(t, claim)}}, []string{claim, secret, bound},
			"none data, delete login, keep disk"},
		{"a token", Situation{}, []string{claim, "Secret/token type: kubernetes.io/service-account-token"}, "keep data, delete token"},
		{"deleting data", purge, []string{claim, secret, bound}, "delete data, delete login, delete disk"},
		{"deleting data, but marked", purge, []string{"PersistentVolumeClaim/data" + keep, secret, bound}, "keep data, keep login, keep disk"},
		{"a namespace with a marked object", purge, []string{"Namespace/prod", secret + keep}, "keep prod, keep login"},
		{"the record's namespace", Situation{DeleteData: true}, []string{"Namespace/prod"}, "keep prod"},
		{"a set", Situation{DroppedStatefulSets: []DroppedStatefulSet{owned}}, []string{set, secret}, "delete db, keep login, keep data-db-0"},
		{"a set with no claim", Situation{DroppedStatefulSets: []DroppedStatefulSet{{Object: free.Object}}}, []string{set, secret}, "delete db, delete login"},
		{"a set's claims unseen", Situation{DroppedStatefulSets: []DroppedStatefulSet{{Object: free.Object, Unlisted: true}}}, []string{secret}, "keep login, keep data-db-0"},
		{"deleting a set's data", Situation{DeleteData: true, DroppedStatefulSets: []DroppedStatefulSet{free}}, []string{set, secret}, "delete db, keep login, keep data-db-0"},
		{"a set that takes its claims", Situation{DeleteData: true, DroppedStatefulSets: []DroppedStatefulSet{owned}}, []string{set, secret}, "delete db, delete login"},
		{
			"a set's marked claim", Situation{DeleteData: true, DroppedStatefulSets: []DroppedStatefulSet{marked}}, []string{set, secret},
			"delete db, keep login, keep data-db-0",
		},
		{"a hook's claim", Situation{HookPVCs: free.PVCs}, []string{secret}, "keep login, keep data-db-0"},
		{"turned into a hook", Situation{Hooks: []object.Object{parse(t, secret)}}, []string{secret}, ""},
		{"any policy at uninstall", Situation{Action: release.Uninstall},
			[]string{secret + " metadata: {annotations: {helm.sh/resource-policy: other}}"}, "keep login"},
	} {
		if steps, err := Make(holding(t, c.Situation, c.held...)); err != nil || actions(steps) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, actions(steps), err, c.want)
		}
	}
}

func TestSecretStaysAsLongAsItsClaim(t *testing.T) {
	s := holding(t, Situation{}, "PersistentVolumeClaim/data", "Secret/login")
	claim := s.Inventory[0].ID()
	steps, _ := Make(s)

	// At the next upgrade the claim is old news, and another Secret leaves.
	s = holding(t, Situation{}, "Secret/later", "Secret/login")
	s.Inventory, s.Views[claim] = append(s.Inventory[:1], steps.InventoryAfter()...), drift.Views{Running: steps[0].Running}
	if steps, _ = Make(s); actions(steps) != "delete later, keep data, keep login" {
		t.Errorf("while the claim is there: %s", actions(steps))
	}
	s.Views[claim] = drift.Views{}
	if steps, _ = Make(s); actions(steps) != "delete later, delete login" {
		t.Errorf("once it is gone: %s", actions(steps))
	}
}

func TestSecretThatLeavesAfterItsClaim(t *testing.T) {
	s := holding(t, Situation{Objects: []object.Object{parse(t, "Secret/login")}}, "PersistentVolumeClaim/data", "Secret/login")
	steps, _ := Make(s)
	claim := s.Inventory[0].ID()
	s.Objects, s.Inventory = nil, steps.TieSecretsToPVCs(steps.InventoryAfter(), s.Inventory)
	s.Views[claim] = drift.Views{Running: s.Views[claim].Running}
	if steps, _ = Make(s); actions(steps) != "keep login, keep data" {
		t.Errorf("got %s", actions(steps))
	}
}

func TestSecretKeptForAnotherReasonIsTiedToItsClaim(t *testing.T) {
	uninstall := Situation{Action: release.Uninstall, DropsRecord: true}
	marked := holding(t, uninstall, "Secret/login metadata: {annotations: {helm.sh/resource-policy: keep}}", "PersistentVolumeClaim/data")
	outdated := holding(t, uninstall, "Secret/login", "PersistentVolumeClaim/data")
	outdated.Outdated, outdated.Inventory[0].Hook = true, true
	for reason, s := range map[string]Situation{keptByPolicy: marked, "a hook made it": outdated} {
		steps, err := Make(s)
		if err != nil {
			t.Fatal(err)
		}
		if secret := steps.Find(s.Inventory[0].ID()); secret.KeptFor() != "prod/data" || !strings.HasPrefix(secret.Reason, reason) {
			t.Errorf("where %s, it is kept for %q, since %s", reason, secret.KeptFor(), secret.Reason)
		}
	}
}

func TestUndoKeepsTheVolumeOfAnOlderClaim(t *testing.T) {
	claim := parse(t, "PersistentVolumeClaim/data")
	s := holding(t, Situation{}, "PersistentVolume/disk spec: {claimRef: {namespace: prod, name: data}}, status: {phase: Bound}")
	s.Views[claim.ID()] = drift.Views{Running: claim}
	if steps, _ := Undo(UndoSituation{Situation: s, Before: []object.Object{claim}}); actions(steps) != "none data, keep disk" {
		t.Errorf("got %s", actions(steps))
	}
}
