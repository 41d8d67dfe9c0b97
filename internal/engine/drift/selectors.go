package drift

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// ignoreAnnotation lists the paths of its object whose running values are left alone.
const ignoreAnnotation = "hull.dev/ignore-drift"

// Selectors choose fields of objects, for --ignore, --only and --fail-on. Each is a path pattern, such as
// spec.replicas. It applies to every object, unless "Kind/name:" or "Kind/namespace/name:" stands before it.
type Selectors []selector

type selector struct {
	objects
	pattern string
}

// objects is Kind[.group][/[namespace/]name], in lower case. All but the group are globs, and an empty part stands for any.
type objects struct {
	kind, group, namespace, name string
}

func parseObjects(text string) (o objects) {
	kind, place, _ := strings.Cut(strings.ToLower(text), "/")
	o.kind, o.group, _ = strings.Cut(kind, ".")
	o.group = apiVersion().ReplaceAllString(o.group, "")
	if namespace, name, found := strings.Cut(place, "/"); found {
		o.namespace = namespace
		place = name
	}
	o.name = cmp.Or(place, "*")
	return o
}

// apiVersion finds the v1 of deployments.v1.apps. An object is the same in every version.
var apiVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^v\d+((alpha|beta)\d+)?(\.|$)`) })

// groupName gives Kubernetes' own nameless group a name.
func groupName(group string) string { return cmp.Or(group, "core") }

func (s selector) String() string {
	if s.kind == "" {
		return s.pattern
	}
	return path.Join(strings.TrimSuffix(s.kind+"."+s.group, "."), s.namespace, s.name) + ":" + s.pattern
}

// path returns the pattern in hull's own spelling, without the suffix that selects only a list's order.
func (s selector) path() string {
	return diff.Spellings(strings.TrimSuffix(s.pattern, diff.OrderSuffix))[0]
}

// shortNames are kubectl's.
var shortNames = map[string]string{
	"cj": "cronjob", "cm": "configmap", "crd": "customresourcedefinition", "deploy": "deployment", "ds": "daemonset",
	"hpa": "horizontalpodautoscaler", "ing": "ingress", "netpol": "networkpolicy", "ns": "namespace", "pdb": "poddisruptionbudget",
	"po": "pod", "pv": "persistentvolume", "pvc": "persistentvolumeclaim", "quota": "resourcequota", "rs": "replicaset",
	"sa": "serviceaccount", "sc": "storageclass", "sts": "statefulset", "svc": "service",
}

// coversKind takes a kind as kubectl does: in any case, in the plural, or by its short name.
func (s objects) coversKind(kind string) bool {
	kind = strings.ToLower(kind)
	if matches(cmp.Or(shortNames[s.kind], s.kind, "*"), kind) {
		return true
	}
	return slices.Contains([]string{kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, s.kind)
}

// covers reports whether an object is one of these. As in kubectl, the start of a group stands for the whole.
func (s objects) covers(id object.ID) bool {
	if s.kind == "" {
		return true
	}
	inGroup := s.group == "" || strings.HasPrefix(groupName(id.Group)+".", s.group+".")
	named := matches(cmp.Or(s.namespace, "*"), id.Namespace) && matches(s.name, strings.ToLower(id.Name))
	if !inGroup || !named {
		return false
	}
	return s.coversKind(id.Kind)
}

// scoped cuts a selector into its objects and its pattern. A name may hold colons, as in ClusterRole/system:view.
var scoped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z*][A-Za-z0-9*]*(?:(?:\.[a-z0-9.-]+)?/[^\[\\]+)?):(.*)$`)
})

// wholeObject finds a selector with no path. A group then needs a kind in capitals, since metadata.labels.example.com/name is a path.
var wholeObject = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[A-Za-z*][A-Za-z0-9*]*|[A-Z][A-Za-z0-9]*\.[a-z0-9.-]+)(?:/[^\[\\:/]+){1,2}$`)
})

// ParseSelectors reads comma-separated lists of selectors.
func ParseSelectors(lists ...string) (Selectors, error) {
	patterns, err := diff.ParsePatterns(lists...)
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	selectors := make(Selectors, len(patterns))
	for i, pattern := range patterns {
		if wholeObject().MatchString(pattern) {
			pattern += ":*"
		}
		selectors[i] = selector{pattern: pattern}
		if parts := scoped().FindStringSubmatch(pattern); parts != nil {
			selectors[i] = selector{parseObjects(parts[1]), strings.TrimSpace(parts[2])}
		}
		if selectors[i].pattern == "" {
			return nil, fmt.Errorf("%q names no path; for every field, write %s*", pattern, pattern)
		}
	}
	return selectors, nil
}

// Strings returns the selectors as ParseSelectors reads them.
func (s Selectors) Strings() []string {
	var texts []string
	for _, sel := range s {
		texts = append(texts, sel.String())
	}
	return texts
}

// Patterns returns the patterns that apply to an object.
func (s Selectors) Patterns(id object.ID) diff.Patterns {
	var patterns diff.Patterns
	for _, sel := range s {
		if sel.covers(id) {
			patterns = append(patterns, sel.pattern)
		}
	}
	return patterns
}

// ignored returns the patterns that apply to a manifest, including those of its own annotation.
// The running object's annotation never counts, or an edit could hide itself.
func (s Selectors) ignored(o object.Object) diff.Patterns {
	if optsOut(o) {
		return diff.Patterns{"*"}
	}
	// CheckAnnotation has refused a broken one before it was applied.
	annotated, _ := annotatedPatterns(o)
	return slices.Concat(s.Patterns(o.ID()), annotated)
}

// optsOut reports whether a manifest tells Flux not to look for its drift.
func optsOut(o object.Object) bool {
	const key = "helm.toolkit.fluxcd.io/driftDetection"
	return o.Annotation(key) == "disabled" || o.Label(key) == "disabled"
}

// Covers reports whether a selector applies to an object.
func (s Selectors) Covers(ref object.Ref) bool { return len(s.Patterns(ref.ID())) > 0 }

// Names reports whether a selector gives the object's own kind and name, with no wildcard.
func (s Selectors) Names(id object.ID) bool {
	return slices.ContainsFunc(s, func(sel selector) bool {
		isLiteral := sel.kind != "" && !strings.ContainsAny(sel.kind+sel.name, "*?[")
		return isLiteral && sel.covers(id)
	})
}

// Among returns the selectors that cover one of the objects.
func (s Selectors) Among(ids []object.ID) Selectors {
	return slices.DeleteFunc(slices.Clone(s), func(sel selector) bool { return !slices.ContainsFunc(ids, sel.covers) })
}

func annotatedPatterns(o object.Object) (diff.Patterns, error) {
	return diff.ParsePatterns(slices.Collect(strings.Lines(o.Annotation(ignoreAnnotation)))...)
}

// CheckAnnotation refuses a manifest whose ignore annotation does not parse.
func CheckAnnotation(o object.Object) error {
	if _, err := annotatedPatterns(o); err != nil {
		return document.Errorf(o.Get("metadata", "annotations", ignoreAnnotation).Position(), "%s: %w", ignoreAnnotation, err)
	}
	return nil
}
