package risk

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Network policies only add up: a pod that any of them selects gets the traffic that one of them allows. So a policy
// lays more open by going only if no other selects its pods. Peers are not compared one by one, since labels
// do not say who is behind them.

var networkPolicies = object.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}

// direction is ingress or egress, with the keys under which a policy has it.
type direction struct {
	name, policyType, peers string
}

var directions = []direction{{"ingress", "Ingress", "from"}, {"egress", "Egress", "to"}}

const everyPort = "*"

func (s Situation) looserNetworkPolicies() []opening {
	policies := s.ofKind(networkPolicies)
	var openings []opening
	for _, c := range policies {
		if !c.Old.Exists() {
			continue
		}
		oldPods, pods := s.workloadsUnder(c.Old)
		if len(oldPods) > 0 && len(pods) == 0 { // It goes with its pods.
			continue
		}
		var before, after []object.Object
		for _, other := range policies {
			if standsFor(other.Old, c.Old, oldPods) {
				before = append(before, other.Old)
			}
			// A policy that keeps its name is taken to mean the same pods, unless the release's own tell otherwise.
			isItself := other.New.ID() == c.Old.ID() && len(pods) == 0
			if isItself || standsFor(other.New, c.Old, pods) {
				after = append(after, other.New)
			}
		}
		openings = append(openings, loosened(c, before, after)...)
	}
	return openings
}

// loosened compares the policies that select the pods of one, before the change and after it.
func loosened(c Change, before, after []object.Object) []opening {
	var openings []opening
	var unlimited []string
	for _, d := range directions {
		if !d.isLimitedBy(c.Old) {
			continue
		}
		wasOpen, wasLimited := d.ports(before...)
		if slices.Contains(wasOpen, everyPort) { // It held nothing back.
			continue
		}
		if !slices.ContainsFunc(after, d.isLimitedBy) {
			unlimited = append(unlimited, d.name)
		}
		for _, policy := range after {
			open, _ := d.ports(policy)
			if phrase := d.opens(without(open, wasOpen), wasOpen, wasLimited); phrase != "" {
				openings = append(openings, opening{policy.Ref(), phrase})
			}
		}
	}
	switch {
	case unlimited == nil:
		return openings
	case c.deletes():
		return append(openings, opening{c.ref(), "is deleted, and no longer limits its pods' " + series(unlimited)})
	}
	return append(openings, opening{c.ref(), "no longer limits its pods' " + series(unlimited)})
}

// opens words the ports that are now open to anyone. One more beside others that were so is no plain loosening: it may be a new name.
func (d direction) opens(ports, wasOpen, wasLimited []string) string {
	if slices.Contains(ports, everyPort) {
		return "now allows all " + d.name
	}
	if len(wasOpen) > 0 {
		ports = without(ports, without(ports, wasLimited))
	}
	if len(ports) == 0 {
		return ""
	}
	return "now allows " + d.name + " " + d.peers + " anywhere on " + named("port", ports)
}

// isLimitedBy applies the default of policyTypes: always ingress, and egress if there are rules for it.
func (d direction) isLimitedBy(policy object.Object) bool {
	if types := textsAt(policy.Get("spec", "policyTypes")); len(types) > 0 {
		return slices.Contains(types, d.policyType)
	}
	return d.name == "ingress" || !policy.Get("spec", d.name).IsZero()
}

// ports returns those that the policies open to anyone, and those that they open to some peers.
func (d direction) ports(policies ...object.Object) (open, limited []string) {
	for _, policy := range policies {
		if !d.isLimitedBy(policy) {
			continue
		}
		for _, rule := range policy.Get("spec", d.name).Elements() {
			ports := textsAt(rule.Get("ports"), "port")
			if rule.Get("ports").IsZero() {
				ports = []string{everyPort}
			}
			peers := rule.Get(d.peers).Elements()
			if len(peers) == 0 || slices.ContainsFunc(peers, isAnyAddress) {
				open = append(open, ports...)
			} else {
				limited = append(limited, ports...)
			}
		}
	}
	return open, limited
}

func isAnyAddress(peer *document.Node) bool {
	return strings.HasSuffix(peer.GetText("ipBlock", "cidr"), "/0") && peer.Get("ipBlock", "except").IsZero()
}

// workloadsUnder returns the release's workloads that a policy was for, in their old form and in their new.
// It returns none for a policy that selects every pod, since that is for others' too.
func (s Situation) workloadsUnder(policy object.Object) (old, new []object.Object) {
	if podSelector(policy).Empty() {
		return nil, nil
	}
	for _, c := range s.Changes {
		wasSelected := selects(policy, c.Old)
		if wasSelected {
			old = append(old, c.Old)
		}
		stays := wasSelected && c.New.Exists()
		if stays || selects(policy, c.New) {
			new = append(new, c.New)
		}
	}
	return old, new
}

// standsFor reports whether a policy selects all that another did. workloads are those of the release among that.
func standsFor(policy, other object.Object, workloads []object.Object) bool {
	if !policy.Exists() || policy.Namespace() != other.Namespace() {
		return false
	}
	if len(workloads) > 0 {
		return !slices.ContainsFunc(workloads, func(o object.Object) bool { return !selects(policy, o) })
	}
	selector := podSelector(policy)
	return selector.Empty() || selector.String() == podSelector(other).String()
}

func selects(policy, workload object.Object) bool {
	if podSpec(workload) == nil || workload.Namespace() != policy.Namespace() {
		return false
	}
	template := cmp.Or(workload.Get("spec", "jobTemplate", "spec", "template"), workload.Get("spec", "template"), workload.Node)
	set := labels.Set{}
	for _, f := range template.Get("metadata", "labels").Entries() {
		set[f.Key] = f.Value.Text
	}
	return podSelector(policy).Matches(set)
}

// podSelector selects nothing if it is invalid.
func podSelector(policy object.Object) labels.Selector {
	var parsed metav1.LabelSelector
	if err := decode(policy.Get("spec", "podSelector"), &parsed); err != nil {
		return labels.Nothing()
	}
	selector, err := metav1.LabelSelectorAsSelector(&parsed)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// droppedCustomPolicies finds the policies of Cilium, Calico and the like that go with none to take their place.
func (s Situation) droppedCustomPolicies() []opening {
	policies := s.where(func(c Change) bool { return strings.HasSuffix(c.ref().Kind, "NetworkPolicy") })
	if slices.ContainsFunc(policies, Change.creates) {
		return nil
	}
	var openings []opening
	for _, c := range policies {
		if c.deletes() && !networkPolicies.Is(c.Old) {
			openings = append(openings, opening{c.ref(), "is deleted, and no longer limits traffic"})
		}
	}
	return openings
}
