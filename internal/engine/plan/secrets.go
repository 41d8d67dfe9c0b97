package plan

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// When hull keeps a PVC, it also keeps the release's Secrets, since one of them
// may hold the password of that data. Each such Secret is tied to the PVC, in
// the KeptFor of its inventory entry. The first run after the last of its PVCs
// is gone deletes it.

// KeptForAnnotation names, on a Secret, the PVCs that it is tied to. An uninstall writes it, since it deletes the inventory.
const KeptForAnnotation = "hull.dev/kept-for"

// protectSecret ties a dropped Secret to the PVCs that stay, and keeps it if there are any.
//
// A Secret that is kept for another reason is tied too. That reason may be gone
// when a later release takes the Secret back, while the PVC is still there.
func (s Situation) protectSecret(step *Step, leftBehind []object.Ref, steps Plan) *Step {
	tiedBefore := slices.DeleteFunc(slices.Clone(step.entry.KeptFor), func(pvc object.Ref) bool {
		return !steps.leavesPVC(pvc, s.Views[pvc.ID()].Running)
	})
	pvcs := union(tiedBefore, leftBehind)
	// Kubernetes deletes a token with its ServiceAccount, and no data needs one.
	if len(pvcs) == 0 || step.Running.GetText("type") == "kubernetes.io/service-account-token" {
		return step
	}
	reason := step.Reason
	if step.Action != Keep {
		reason = s.reasonToKeepSecret(step.Ref, pvcs[0])
	}
	tied := step.withAction(Keep, reason)
	tied.entry.KeptFor = pvcs
	return tied
}

func (s Situation) reasonToKeepSecret(secret, pvc object.Ref) string {
	reason := fmt.Sprintf("the data in %s may need it", pvc)
	// The user wanted everything gone, and after an uninstall no later run will delete the Secret.
	purges := s.DeleteData && s.Action == release.Uninstall
	if purges && !s.Outdated {
		reason += "; once that is gone: " + s.Target.In(secret.Namespace).Line("kubectl", "delete", "secret", secret.Name)
	}
	return reason
}

// withoutGonePVCs leaves out the PVCs that are known to be gone.
func (s Situation) withoutGonePVCs(pvcs []object.Ref) []object.Ref {
	var left []object.Ref
	for _, pvc := range pvcs {
		if mayExist(s.Views[pvc.ID()]) {
			left = append(left, pvc)
		}
	}
	return left
}

// TieSecretsToPVCs returns the inventory with its Secrets tied to the PVCs that the plan leaves behind, and to those that
// they were tied to before. This covers the Secrets that are still in the package, which a later revision may drop.
//
// A Secret that is new in this revision cannot hold an old password, so it is not tied.
// A PVC that is back in the package is untied.
func (p Plan) TieSecretsToPVCs(inventory, before []release.InventoryEntry) []release.InventoryEntry {
	backInPackage := func(pvc object.Ref) bool {
		step := p.Find(pvc.ID())
		return step != nil && step.Package.Exists()
	}
	leftBehind := p.pvcsLeftBehind()
	inventory = slices.Clone(inventory)
	for i, entry := range inventory {
		if entry.ID().GroupKind != object.Secret {
			continue
		}
		if j := slices.IndexFunc(before, func(old release.InventoryEntry) bool { return old.Ref == entry.Ref }); j >= 0 {
			inventory[i].KeptFor = slices.DeleteFunc(union(entry.KeptFor, before[j].KeptFor, leftBehind), backInPackage)
		}
	}
	return inventory
}

// KeptFor returns the value of [KeptForAnnotation] for the step's Secret, or "" if it is tied to no PVC.
func (s *Step) KeptFor() string {
	var names []string
	for _, pvc := range s.entry.KeptFor {
		names = append(names, pvc.Namespace+"/"+pvc.Name)
	}
	return strings.Join(names, ",")
}

// WithAnnotatedPVCs returns the inventory entry, tied also to the PVCs that the running Secret names in its [KeptForAnnotation].
func WithAnnotatedPVCs(entry release.InventoryEntry, running object.Object) release.InventoryEntry {
	for text := range strings.SplitSeq(running.Annotation(KeptForAnnotation), ",") {
		if namespace, name, _ := strings.Cut(text, "/"); name != "" {
			entry.KeptFor = union(entry.KeptFor, []object.Ref{pvcRef(namespace, name)})
		}
	}
	return entry
}

// union returns each reference once, in the order in which they first appear.
func union(lists ...[]object.Ref) []object.Ref {
	var all []object.Ref
	for _, ref := range slices.Concat(lists...) {
		if !slices.Contains(all, ref) {
			all = append(all, ref)
		}
	}
	return all
}
