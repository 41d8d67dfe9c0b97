package risk

import (
	"fmt"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// newestKnown is the minor version of the Kubernetes whose Go types hull is built with. A test holds it to go.mod.
const newestKnown = 37

// lifetime has the minor versions in which a kind's API version came and went. removed is 0 if no end is planned.
type lifetime struct {
	introduced, removed int
}

func (l lifetime) hasEnded(minor int) bool { return l.removed != 0 && minor >= l.removed }

func (l lifetime) includes(minor int) bool { return minor >= l.introduced && !l.hasEnded(minor) }

// beyondScheme has the kinds that client-go has no type for, mostly since they have left k8s.io/api.
// See https://kubernetes.io/docs/reference/using-api/deprecation-guide/
var beyondScheme = map[runtimeschema.GroupVersionKind]lifetime{
	{Group: "extensions", Version: "v1beta1", Kind: "PodSecurityPolicy"}:                  {removed: 16},
	{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}:                      {removed: 25},
	{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}:           {removed: 25},
	{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}:           {removed: 26},
	{Group: "apiextensions.k8s.io", Version: "v1beta1", Kind: "CustomResourceDefinition"}: {removed: 22},
	{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}:      {introduced: 16},
	{Group: "apiregistration.k8s.io", Version: "v1beta1", Kind: "APIService"}:             {removed: 22},
	{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}:                  {introduced: 10},
}

// lifetimeOf asks the kind's Go type, whose methods are what the API server itself goes by.
func lifetimeOf(gvk runtimeschema.GroupVersionKind) (l lifetime, known bool) {
	if l, listed := beyondScheme[gvk]; listed {
		return l, true
	}
	typed, _ := scheme.Scheme.New(gvk) // A kind with no type has neither method.
	if t, has := typed.(interface{ APILifecycleIntroduced() (int, int) }); has {
		_, l.introduced = t.APILifecycleIntroduced()
		known = true
	}
	if t, has := typed.(interface{ APILifecycleRemoved() (int, int) }); has {
		_, l.removed = t.APILifecycleRemoved()
	}
	return l, known
}

// replacementFor returns the most stable API version that has the kind in that Kubernetes, or "". It does not
// ask APILifecycleReplacement, which some kinds lack, and which for others names a version that has gone too.
func replacementFor(ref object.Ref, minor int) string {
	group := ref.ID().Group
	candidates := append(scheme.Scheme.PrioritizedVersionsForGroup(group), runtimeschema.GroupVersion{Group: group, Version: "v1"})
	slices.SortFunc(candidates, func(a, b runtimeschema.GroupVersion) int {
		return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
	})
	for _, candidate := range candidates {
		l, known := lifetimeOf(candidate.WithKind(ref.Kind))
		isUsable := known && !strings.Contains(candidate.Version, "alpha")
		if isUsable && l.includes(minor) {
			return candidate.String()
		}
	}
	return ""
}

// IsBuiltin reports whether an object's API group is, or once was, one of Kubernetes' own. No operator can bring such a kind.
func IsBuiltin(ref object.Ref) bool {
	gvk := runtimeschema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	_, listed := beyondScheme[gvk]
	return listed || scheme.Scheme.IsGroupRegistered(gvk.Group)
}

// NotServed is the risk of an object whose API version the cluster lacks. instead is one that it has for the kind, or "".
func NotServed(ref object.Ref, instead string) Risk {
	return removedAPI(ref, "this cluster does not serve", instead)
}

func removedAPI(ref object.Ref, clause, instead string) Risk {
	predicate := "uses " + ref.APIVersion + ", which " + clause
	if instead != "" {
		predicate += "; use " + instead
	}
	found := about(RemovedAPI, ref, predicate)
	found.Suggestion = document.Printable(instead)
	return found
}

// RemovedAPIs finds the objects whose API version is not served by a CRD among them or, unless kubeVersion is empty, by that Kubernetes.
func RemovedAPIs(objects []object.Object, kubeVersion string) Report {
	report := Report{Risks: unservedByOwnCRD(objects)}
	if kubeVersion == "" {
		return report
	}
	target, err := utilversion.ParseGeneric(kubeVersion)
	if err != nil || target.Major() != 1 {
		message := fmt.Sprintf("No API was checked, since hull knows no Kubernetes %s.", document.Printable(kubeVersion))
		report.Unchecked = []Unchecked{{Kind: RemovedAPI, Message: message}}
		return report
	}

	minor := int(target.Minor())
	var unknown []string
	for _, ref := range object.Refs(object.Distinct(slices.Clone(objects))) {
		gvk := runtimeschema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
		l, known := lifetimeOf(gvk)
		isPrerelease := strings.Contains(gvk.Version, "alpha") || strings.Contains(gvk.Version, "beta")
		isForeseen := known && minor <= newestKnown
		switch {
		case l.hasEnded(minor):
			clause := fmt.Sprintf("Kubernetes does not serve from 1.%d on", l.removed)
			report.Risks = append(report.Risks, removedAPI(ref, clause, replacementFor(ref, minor)))
		case minor < l.introduced:
			clause := fmt.Sprintf("Kubernetes does not serve before 1.%d", l.introduced)
			report.Risks = append(report.Risks, removedAPI(ref, clause, replacementFor(ref, minor)))
		case isForeseen, !isPrerelease:
		case IsBuiltin(ref):
			unknown = append(unknown, document.Printable(ref.Kind+" in "+ref.APIVersion))
		}
	}
	if unknown != nil {
		message := fmt.Sprintf("hull does not know whether Kubernetes 1.%d serves %s.", minor, some(unknown))
		report.Unchecked = []Unchecked{{Kind: RemovedAPI, Message: message}}
	}
	return report
}

// unservedByOwnCRD finds the custom resources that the package's own CRD leaves behind. No dry run shows those.
func unservedByOwnCRD(objects []object.Object) []Risk {
	crds := map[object.GroupKind]object.Object{}
	for _, o := range objects {
		if object.CRD.Is(o) && len(servedVersions(o)) > 0 {
			crds[object.Defines(o)] = o
		}
	}
	var risks []Risk
	for _, o := range objects {
		crd, isDefined := crds[o.ID().GroupKind]
		group, name := object.SplitAPIVersion(o.APIVersion())
		if served := servedVersions(crd); isDefined && !slices.Contains(served, name) {
			best := slices.MaxFunc(served, version.CompareKubeAwareVersionStrings)
			risks = append(risks, removedAPI(o.Ref(), "the package's CRD does not serve", group+"/"+best))
		}
	}
	return risks
}
