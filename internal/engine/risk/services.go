package risk

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
)

const loadBalancer = "LoadBalancer"

// reach orders the types of Service. The others reach no further than the cluster.
var reach = map[string]int{"NodePort": 1, loadBalancer: 2}

// internalMarks are the annotations, each with its value, by which the large clouds keep a load balancer off the internet.
var internalMarks = map[string]string{
	"networking.gke.io/load-balancer-type":                    "internal",
	"cloud.google.com/load-balancer-type":                     "internal",
	"service.beta.kubernetes.io/aws-load-balancer-scheme":     "internal",
	"service.beta.kubernetes.io/aws-load-balancer-internal":   "true",
	"service.beta.kubernetes.io/azure-load-balancer-internal": "true",
	"service.beta.kubernetes.io/oci-load-balancer-internal":   "true",
}

func serviceType(service object.Object) string {
	return cmp.Or(service.GetText("spec", "type"), "ClusterIP")
}

func (s Situation) serviceOpenings(c Change) []string {
	var phrases []string
	was, becomes := serviceType(c.Old), serviceType(c.New)
	switch {
	case reach[becomes] > reach[was] && c.creates():
		phrases = append(phrases, "is a new Service of type "+becomes)
	case reach[becomes] > reach[was]:
		phrases = append(phrases, "changes its type from "+was+" to "+becomes)
	case reach[becomes] > 0:
		if ports := newPorts(c); len(ports) > 0 {
			phrases = append(phrases, "opens "+named("port", s.shown(c.New, ports...))+" outside the cluster")
		}
	}
	if was == loadBalancer && becomes == loadBalancer {
		phrases = append(phrases, s.loadBalancerOpenings(c)...)
	}
	ips := without(textsAt(c.New.Get("spec", "externalIPs")), textsAt(c.Old.Get("spec", "externalIPs")))
	if len(ips) > 0 {
		phrases = append(phrases, "gets "+named("external IP", s.shown(c.New, ips...)))
	}
	return phrases
}

// newPorts returns the ports of which both name and number are new. Any other has only been renamed or moved.
func newPorts(c Change) []string {
	names, numbers := textsAt(c.Old.Get("spec", "ports"), "name"), textsAt(c.Old.Get("spec", "ports"), "port")
	var added []string
	for _, port := range c.New.Get("spec", "ports").Elements() {
		name, number := port.GetText("name"), port.Get("port")
		if name == "" || number == nil { // A port with no name is the only one.
			continue
		}
		if !slices.Contains(names, name) && !slices.Contains(numbers, number.Text) {
			added = append(added, number.Text)
		}
	}
	return added
}

func (s Situation) loadBalancerOpenings(c Change) []string {
	var phrases []string
	if c.loses(isInternal) {
		phrases = append(phrases, "loses the annotation that keeps its load balancer internal")
	}
	isLimited := func(service object.Object) bool { return len(sourceRanges(service)) > 0 }
	if c.loses(isLimited) {
		return append(phrases, "loses its loadBalancerSourceRanges")
	}
	if !isLimited(c.Old) || mask.HoldsStandIn(c.New.Get("spec", "loadBalancerSourceRanges")) {
		return phrases
	}
	wider := slices.DeleteFunc(sourceRanges(c.New), func(cidr string) bool { return isWithin(cidr, sourceRanges(c.Old)) })
	if len(wider) > 0 {
		phrases = append(phrases, "widens its loadBalancerSourceRanges to "+some(s.shown(c.New, wider...)))
	}
	return phrases
}

func isInternal(service object.Object) bool {
	for key, value := range internalMarks {
		if strings.EqualFold(service.Annotation(key), value) {
			return true
		}
	}
	return false
}

// sourceRanges returns the field or, as Kubernetes does, the annotation that came before it.
func sourceRanges(service object.Object) []string {
	ranges := strings.Join(textsAt(service.Get("spec", "loadBalancerSourceRanges")), ",")
	ranges = cmp.Or(ranges, service.Annotation("service.beta.kubernetes.io/load-balancer-source-ranges"))
	return strings.Fields(strings.ReplaceAll(ranges, ",", " "))
}

// isWithin reports whether one of the ranges has every address of cidr.
func isWithin(cidr string, ranges []string) bool {
	inner, _ := netip.ParsePrefix(cidr) // One that is invalid overlaps nothing.
	return slices.ContainsFunc(ranges, func(text string) bool {
		outer, _ := netip.ParsePrefix(text)
		contains := outer.Overlaps(inner) && outer.Bits() <= inner.Bits()
		return contains || text == cidr
	})
}
