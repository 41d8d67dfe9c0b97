package risk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// gravest are the resources that a message names first, since each leads to further rights.
var gravest = []string{"every resource", "secrets", "pods/exec", "clusterrolebindings", "clusterroles", "rolebindings", "roles"}

// describeRules words rules that have one verb and one resource each, as in "get/list on secrets and pods".
func describeRules(rules []rbacv1.PolicyRule) string {
	if isAdmin(rules) {
		return "everything"
	}
	verbs := map[string][]string{}
	for _, rule := range rules {
		resource := resourceOf(rule)
		verbs[resource] = append(verbs[resource], rule.Verbs...)
	}
	resources := slices.SortedFunc(maps.Keys(verbs), func(a, b string) int { return cmp.Or(gravity(b)-gravity(a), cmp.Compare(a, b)) })
	const most = 12
	shown := resources[:min(most, len(resources))]

	var order []string
	byVerbs := map[string][]string{}
	for _, resource := range shown {
		key := strings.Join(distinct(verbs[resource]), "/")
		if slices.Contains(verbs[resource], "*") {
			key = "every verb"
		}
		if byVerbs[key] == nil {
			order = append(order, key)
		}
		byVerbs[key] = append(byVerbs[key], resource)
	}
	var phrases []string
	for _, key := range order {
		phrases = append(phrases, key+" on "+series(byVerbs[key]))
	}
	if rest := len(resources) - len(shown); rest > 0 {
		phrases = append(phrases, fmt.Sprintf("and more on %s", counted(rest, "other resource")))
	}
	return strings.Join(phrases, ", ")
}

func resourceOf(rule rbacv1.PolicyRule) string {
	resource := strings.Join(slices.Concat(rule.Resources, rule.NonResourceURLs), "")
	switch group := strings.Join(rule.APIGroups, ""); {
	case resource == "*" && len(rule.Resources) == 0:
		return "every URL"
	case resource == "*" && group == "*":
		return "every resource"
	case resource == "*":
		return "every resource of " + cmp.Or(group, "the core API")
	case len(rule.ResourceNames) > 0:
		return "named " + resource
	}
	return resource
}

func gravity(resource string) int {
	if i := slices.Index(gravest, resource); i >= 0 {
		return len(gravest) - i
	}
	return 0
}
