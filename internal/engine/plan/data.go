package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
)

// Set is a StatefulSet that leaves, with its claims. The release neither makes those nor has them on record.
type Set struct {
	object.Object
	Claims []object.Object
	// Unlisted says that the caller may not list claims, so that there may be some.
	Unlisted bool
}

func (s Set) marksKeep() bool { return slices.ContainsFunc(s.Claims, object.Object.Kept) }

func bystander(claim object.Object, reason string) *Step {
	return &Step{Action: Keep, Ref: claim.Ref(), Views: drift.Views{Running: claim}, Bystander: true, Reason: reason}
}

// parting returns the claims that leave the release with this plan, and stay.
func (p Plan) parting() []object.Ref {
	var claims []object.Ref
	for _, step := range p {
		if step.parts {
			claims = append(claims, step.Ref)
		}
	}
	return claims
}

// Remembering returns the holdings with each Secret that was held before tied to the claims that the plan leaves
// behind, and to those that it was tied to. A Secret that is still in the package may be theirs, and leave later.
func (p Plan) Remembering(holdings, before []release.Holding) []release.Holding {
	holdings, parting := slices.Clone(holdings), p.parting()
	for i, held := range holdings {
		if held.ID().GroupKind != object.Secret {
			continue
		}
		if j := slices.IndexFunc(before, func(old release.Holding) bool { return old.Ref == held.Ref }); j >= 0 {
			holdings[i].KeptFor = slices.DeleteFunc(union(held.KeptFor, before[j].KeptFor, parting), func(claim object.Ref) bool {
				step := p.Find(claim.ID())
				return step != nil && step.Package.Exists()
			})
		}
	}
	return holdings
}

func union(lists ...[]object.Ref) (all []object.Ref) {
	for _, ref := range slices.Concat(lists...) {
		if !slices.Contains(all, ref) {
			all = append(all, ref)
		}
	}
	return all
}

// spareData keeps what the data that stays may need: the volume of a claim, the
// Secrets that would have gone with it, and whatever holds an object marked keep.
func (s Situation) spareData(steps Plan) Plan {
	if len(steps.Only(Delete, Keep, Disown))+len(s.Sets)+len(s.HookClaims) == 0 {
		return steps
	}
	steps = steps.with(func(step *Step) *Step { return s.spareContainer(step, steps) })
	steps = append(steps, s.setClaims(steps)...)
	for _, claim := range s.HookClaims {
		steps = append(steps, bystander(claim, "a hook that has left the package made it"))
	}

	var staying Plan
	steps = steps.with(func(step *Step) *Step {
		if step.Ref.ID().GroupKind != object.PersistentVolumeClaim || !stays(step.Ref, step.Running, steps) {
			return step
		}
		claim := *step
		// The Secrets that an earlier revision had when it left a claim are on record for that one.
		claim.parts = !step.Package.Exists() && (step.State.Exists() || step.Bystander || s.Rewrite || s.Action == release.Uninstall)
		staying = append(staying, &claim)
		return &claim
	})
	parting := steps.parting()
	return steps.with(func(step *Step) *Step {
		switch {
		case step.TakesClaims && slices.ContainsFunc(s.Sets, func(set Set) bool { return set.ID() == step.Ref.ID() && set.marksKeep() }):
			sparing := *step
			sparing.TakesClaims = false
			return &sparing
		case step.Action != Delete && step.Action != Keep:
			return step
		case object.PersistentVolume.Is(step.Running) && step.Action == Delete:
			return s.spareVolume(step, staying, steps)
		case object.Secret.Is(step.Running) && !goesWithNamespace(step.Ref, steps):
			return s.spareSecret(step, parting, steps)
		}
		return step
	})
}

func (s Situation) spareContainer(step *Step, steps Plan) *Step {
	isNamespace, isCRD := object.Namespace.Is(step.Running), object.CRD.Is(step.Running)
	if step.Action != Delete || !isNamespace && !isCRD {
		return step
	}
	for _, set := range s.Sets {
		if isNamespace && set.Namespace() == step.Ref.Name && set.marksKeep() {
			return step.as(Keep, fmt.Sprintf("the claims of %s would go with it", set.Ref()))
		}
	}
	for _, inner := range steps {
		lasts := inner.Package.Exists() || s.marksKeep(inner.Views) || inner.Action == Disown && inner.Running.Exists()
		if step.contains(inner) && lasts {
			return step.as(Keep, fmt.Sprintf("%s would go with it", inner.Ref))
		}
	}
	return step
}

// setClaims lists the claims that outlive their StatefulSets.
func (s Situation) setClaims(steps Plan) Plan {
	var listed Plan
	for _, set := range s.Sets {
		claims := set.Claims
		if set.Unlisted {
			name := fmt.Sprintf("%s-%s-0", set.Get("spec", "volumeClaimTemplates").At(0).GetText("metadata", "name"), set.Name())
			claims = []object.Object{claimRef(set.Namespace(), name).Object()}
		}
		own := steps.Find(set.ID())
		for _, claim := range claims {
			taken := s.DeleteData && !set.marksKeep() && claim.OwnedBy(set.Object) && (own == nil || own.Action == Delete)
			if taken || !stays(claim.Ref(), claim, steps) || steps.Find(claim.ID()) != nil {
				continue
			}
			reason := fmt.Sprintf("it holds the data of %s", set.Ref())
			inUse := own != nil && own.Action == Disown
			if s.DeleteData && !claim.Kept() && !inUse {
				reason += "; this deletes it: " + s.Target.In(claim.Namespace()).Line("kubectl", "delete", "pvc", claim.Name())
			}
			listed = append(listed, bystander(claim, reason))
		}
	}
	return listed
}

func claimRef(namespace, name string) object.Ref {
	return object.Ref{APIVersion: "v1", Kind: object.PersistentVolumeClaim.Kind, Namespace: namespace, Name: name}
}

// stays reports whether a claim outlives the plan.
func stays(claim object.Ref, running object.Object, steps Plan) bool {
	step := steps.Find(claim.ID())
	return !running.Terminating() && (step == nil || step.Action != Delete) && !goesWithNamespace(claim, steps)
}

func goesWithNamespace(ref object.Ref, steps Plan) bool {
	namespace := steps.Find(object.ID{GroupKind: object.Namespace, Name: ref.Namespace})
	return namespace != nil && namespace.Action == Delete
}

func (s Situation) spareVolume(step *Step, staying, steps Plan) *Step {
	volume := step.Running
	for _, claim := range staying {
		if manifest := cmp.Or(claim.Running, claim.Package); boundTo(volume, manifest) || canBind(volume, manifest) {
			return step.as(Keep, fmt.Sprintf("it is the volume of %s, which stays", claim.Ref))
		}
	}
	// The claim may be anyone's.
	claim := claimRef(volume.GetText("spec", "claimRef", "namespace"), volume.GetText("spec", "claimRef", "name"))
	v, known := s.Views[claim.ID()]
	if v.Running.Exists() && stays(claim, v.Running, steps) || v.Unreadable != nil {
		return step.as(Keep, fmt.Sprintf("it is the volume of %s, which stays", claim))
	}
	known = known || slices.ContainsFunc(s.Sets, func(set Set) bool {
		return len(object.ClaimsOf(set.Object, []object.Object{claim.Object()})) > 0
	})
	if volume.GetText("status", "phase") == "Bound" && !known && !goesWithNamespace(claim, steps) {
		return step.as(Keep, fmt.Sprintf("it is the volume of %s, which stays", claim))
	}
	return step
}

func boundTo(volume, claim object.Object) bool {
	bound := volume.Get("spec", "claimRef")
	named := bound.GetText("name") == claim.Name() && bound.GetText("namespace") == claim.Namespace()
	return object.PersistentVolumeClaim.Is(claim) && (named || claim.GetText("spec", "volumeName") == volume.Name())
}

// canBind covers the seconds before the controller binds two that were made for each other.
func canBind(volume, claim object.Object) bool {
	free := volume.Get("spec", "claimRef") == nil && claim.GetText("spec", "volumeName") == ""
	return free && volume.GetText("spec", "storageClassName") == claim.GetText("spec", "storageClassName")
}

// spareSecret ties a Secret to the claims that stay, and so keeps it. One that is kept for another
// reason is tied too, since that reason may be gone when a later release takes the Secret back.
func (s Situation) spareSecret(step *Step, parting []object.Ref, steps Plan) *Step {
	claims := slices.DeleteFunc(slices.Clone(step.held.KeptFor), func(claim object.Ref) bool {
		return !stays(claim, s.Views[claim.ID()].Running, steps)
	})
	claims = union(claims, parting)
	// Kubernetes deletes a token with its account, and no data needs one.
	if len(claims) == 0 || step.Running.GetText("type") == "kubernetes.io/service-account-token" {
		return step
	}
	kept := step.as(Keep, step.Reason)
	kept.held.KeptFor = claims
	if step.Action == Keep {
		return kept
	}
	kept.Reason = fmt.Sprintf("the data in %s may need it", claims[0])
	if s.DeleteData && s.Action == release.Uninstall && !s.Outdated {
		kept.Reason += "; once that is gone: " + s.Target.In(step.Ref.Namespace).Line("kubectl", "delete", "secret", step.Ref.Name)
	}
	return kept
}

// existing leaves out the claims that are known to be gone.
func (s Situation) existing(claims []object.Ref) []object.Ref {
	var found []object.Ref
	for _, claim := range claims {
		if v := s.Views[claim.ID()]; v.Running.Exists() || v.Unreadable != nil {
			found = append(found, claim)
		}
	}
	return found
}

// KeptForAnnotation names, on a Secret, the claims that it was kept for. It outlives the record that said so.
const KeptForAnnotation = "hull.dev/kept-for"

// KeptFor returns the annotation for a Secret that the step keeps for some claims, or "".
func (s *Step) KeptFor() string {
	var names []string
	for _, claim := range s.held.KeptFor {
		names = append(names, claim.Namespace+"/"+claim.Name)
	}
	return strings.Join(names, ",")
}

// Recall returns a holding that is also tied to the claims which its running object was once kept for.
func Recall(held release.Holding, running object.Object) release.Holding {
	for text := range strings.SplitSeq(running.Annotation(KeptForAnnotation), ",") {
		if namespace, name, found := strings.Cut(text, "/"); found && name != "" {
			held.KeptFor = union(held.KeptFor, []object.Ref{claimRef(namespace, name)})
		}
	}
	return held
}
