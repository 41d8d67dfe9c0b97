package risk

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// anyHost is the host of a route that names none.
const anyHost = "*"

// newHosts finds the routes for a host that the release did not serve. A host that
// only moves to another route, as from an Ingress to an HTTPRoute, is not new.
func (s Situation) newHosts() []opening {
	var served, leaving []string
	for _, c := range s.Changes {
		served = append(served, without(hostsOf(c.Old), []string{anyHost})...)
		if c.deletes() {
			leaving = append(leaving, hostsOf(c.Old)...)
		}
	}

	var openings []opening
	for _, c := range s.where(Change.writes) {
		// Another route's wildcard leads to another backend, so only those of this route count, or of its predecessors.
		own := slices.Concat(hostsOf(c.Old), leaving)
		hosts := slices.DeleteFunc(without(hostsOf(c.New), served), func(host string) bool {
			return slices.ContainsFunc(own, func(pattern string) bool { return matchesHost(pattern, host) })
		})
		switch {
		case slices.Contains(hosts, anyHost):
			openings = append(openings, opening{c.ref(), "routes requests for any host"})
		case len(hosts) > 0:
			openings = append(openings, opening{c.ref(), "serves " + named("new host", s.shown(c.New, hosts...))})
		}
	}
	return openings
}

func matchesHost(pattern, host string) bool {
	if suffix, isWildcard := strings.CutPrefix(pattern, "*"); isWildcard {
		return strings.HasSuffix(host, suffix)
	}
	return pattern == host
}

// hostsOf returns the hosts for which an object leads traffic into the cluster. It is nil for any other object.
func hostsOf(o object.Object) []string {
	spec := o.Get("spec")
	switch id := o.ID(); id.Group {
	case "networking.k8s.io":
		if id.Kind == "Ingress" {
			return ingressHosts(spec)
		}
	case "gateway.networking.k8s.io":
		if strings.HasSuffix(id.Kind, "Route") && hasGateway(spec) {
			return orAnyHost(textsAt(spec.Get("hostnames")))
		}
	case "route.openshift.io":
		return []string{cmp.Or(spec.GetText("host"), "that OpenShift gives "+id.Name)}
	case "traefik.io", "traefik.containo.us":
		if strings.HasPrefix(id.Kind, "IngressRoute") {
			return traefikHosts(spec)
		}
	case "networking.istio.io":
		// With no gateway but the mesh, a VirtualService routes only inside the cluster.
		gateways := without(textsAt(spec.Get("gateways")), []string{"mesh"})
		if id.Kind == "VirtualService" && len(gateways) > 0 {
			return textsAt(spec.Get("hosts"))
		}
	}
	return nil
}

func orAnyHost(hosts []string) []string {
	if len(hosts) == 0 {
		return []string{anyHost}
	}
	return hosts
}

func ingressHosts(spec *document.Node) []string {
	var hosts []string
	for _, rule := range spec.Get("rules").Elements() {
		hosts = append(hosts, cmp.Or(rule.GetText("host"), anyHost))
	}
	if !cmp.Or(spec.Get("defaultBackend"), spec.Get("backend")).IsZero() {
		hosts = append(hosts, anyHost)
	}
	return hosts
}

// hasGateway is false for a route whose parents are Services, which belongs to a mesh.
func hasGateway(spec *document.Node) bool {
	return slices.ContainsFunc(spec.Get("parentRefs").Elements(), func(parent *document.Node) bool {
		return parent.GetText("kind") != "Service"
	})
}

// traefikMatcher finds the arguments of Host(`a`) and its relatives in a rule.
var traefikMatcher = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("Host\\w*\\(((?:\\s*[`\"][^`\"]*[`\"]\\s*,?)+)\\)")
})

func traefikHosts(spec *document.Node) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune("`\", \t\n", r) }
	var hosts []string
	for _, route := range spec.Get("routes").Elements() {
		var ofRoute []string
		for _, call := range traefikMatcher().FindAllStringSubmatch(route.GetText("match"), -1) {
			ofRoute = append(ofRoute, strings.FieldsFunc(call[1], isSeparator)...)
		}
		hosts = append(hosts, orAnyHost(ofRoute)...)
	}
	return hosts
}
