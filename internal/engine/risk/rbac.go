package risk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// RBAC is compared by what each subject may do, whichever roles and bindings say so.

var (
	serviceAccounts = object.GroupKind{Kind: "ServiceAccount"}
	everything      = rbacv1.PolicyRule{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}
	// usualRoles are the ClusterRoles of every cluster. Each allows all that those before it do.
	usualRoles = []string{"view", "edit", "admin", "cluster-admin"}
	// publicGroups have every user, or every pod.
	publicGroups = []string{"system:authenticated", "system:unauthenticated", "system:serviceaccounts", "system:anonymous"}
)

// grant is one role that one binding gives to one subject.
type grant struct {
	binding, role, subject object.Ref
	rules                  []rbacv1.PolicyRule
	// opaque says that the role's rules are not known.
	opaque bool
}

func (g grant) isClusterWide() bool { return g.binding.Kind == clusterRoleBindings.Kind }

// reaches reports whether the grant holds wherever the other does.
func (g grant) reaches(other grant) bool {
	if g.isClusterWide() || other.isClusterWide() {
		return g.isClusterWide()
	}
	return g.binding.Namespace == other.binding.Namespace
}

// outranks reports whether the grant's role allows all that the other's does, as far as their names tell.
func (g grant) outranks(other grant) bool {
	if g.role == other.role {
		return g.opaque || other.opaque
	}
	if g.role.Kind != object.ClusterRole.Kind || other.role.Kind != object.ClusterRole.Kind {
		return false
	}
	rank := slices.Index(usualRoles, other.role.Name)
	return rank >= 0 && slices.Index(usualRoles, g.role.Name) > rank
}

func roleOf(binding object.Object) object.Ref {
	role := object.Ref{APIVersion: rbacGroup + "/v1", Kind: binding.GetText("roleRef", "kind"), Name: binding.GetText("roleRef", "name")}
	if role.Kind == roles.Kind {
		role.Namespace = binding.Namespace()
	}
	return role
}

func rulesOf(role object.Object) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	_ = decode(role.Get("rules"), &rules) // The server refuses a role that does not decode.
	return rules
}

// uncovered returns what the rules allow beyond those that are held, with one verb and one resource to a rule.
func uncovered(held, rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	_, beyond := validation.Covers(held, rules)
	return beyond
}

func isAdmin(rules []rbacv1.PolicyRule) bool {
	return len(uncovered(rules, []rbacv1.PolicyRule{everything})) == 0
}

// changesRBAC reports whether a role or a binding is written.
func (s Situation) changesRBAC() bool {
	return slices.ContainsFunc(s.ofKind(roles, object.ClusterRole, roleBindings, clusterRoleBindings), Change.writes)
}

// wantedRoles names the roles outside the release that its bindings give, before the change or after it.
func (s Situation) wantedRoles() []object.Ref {
	if !s.changesRBAC() {
		return nil
	}
	var own, bound []object.Ref
	for _, c := range s.ofKind(roles, object.ClusterRole) {
		own = append(own, c.ref())
	}
	for _, g := range slices.Concat(s.grants(oldSide), s.grants(newSide)) {
		if !slices.Contains(bound, g.role) {
			bound = append(bound, g.role)
		}
	}
	return without(bound, own)
}

func oldSide(c Change) object.Object { return c.Old }

func newSide(c Change) object.Object { return c.New }

// grants returns what the release's bindings give, on one side of the change.
func (s Situation) grants(side func(Change) object.Object) []grant {
	known := map[object.ID]object.Object{}
	maps.Copy(known, s.Related)
	for _, c := range s.ofKind(roles, object.ClusterRole) {
		known[c.ref().ID()] = side(c)
		if side(c).Get("aggregationRule") != nil { // A controller writes its rules.
			known[c.ref().ID()] = object.Object{}
		}
	}

	var grants []grant
	for _, c := range s.ofKind(roleBindings, clusterRoleBindings) {
		binding := side(c)
		g := grant{binding: binding.Ref(), role: roleOf(binding)}
		role := known[g.role.ID()]
		g.rules, g.opaque = rulesOf(role), !role.Exists()
		if g.role.Kind == object.ClusterRole.Kind && g.role.Name == "cluster-admin" {
			g.rules, g.opaque = []rbacv1.PolicyRule{everything, {Verbs: []string{"*"}, NonResourceURLs: []string{"*"}}}, false
		}
		for _, subject := range binding.Get("subjects").Elements() {
			g.subject = subjectOf(subject, binding)
			grants = append(grants, g)
		}
	}
	return grants
}

func subjectOf(subject *document.Node, binding object.Object) object.Ref {
	ref := object.Ref{Kind: subject.GetText("kind"), Name: subject.GetText("name")}
	if ref.Kind == serviceAccounts.Kind {
		ref.Namespace = cmp.Or(subject.GetText("namespace"), binding.Namespace())
	}
	return ref
}

// heldBefore returns the old grants that may cover a new one. A new ServiceAccount may be the new name of one that goes.
func (s Situation) heldBefore(g grant, old []grant) []grant {
	accounts := s.ofKind(serviceAccounts)
	is := func(subject object.Ref, what func(Change) bool) bool {
		return slices.ContainsFunc(accounts, func(c Change) bool {
			isIt := subject.Kind == serviceAccounts.Kind && c.ref().Name == subject.Name
			return isIt && what(c)
		})
	}
	isNew := is(g.subject, Change.creates)
	return slices.DeleteFunc(slices.Clone(old), func(held grant) bool {
		renamed := isNew && is(held.subject, Change.deletes)
		isSubjects := renamed || held.subject == g.subject
		return !isSubjects || !held.reaches(g)
	})
}

// widerRBAC finds the subjects that may do more than before. It blames the role if the subject had that already, and else the binding.
func (s Situation) widerRBAC() (openings []opening, unchecked []Unchecked) {
	if !s.changesRBAC() {
		return nil, nil
	}
	old, next := s.grants(oldSide), s.grants(newSide)
	gains := map[object.ID][]rbacv1.PolicyRule{} // By role or binding.
	subjects := map[object.ID][]object.Ref{}     // By binding.
	for _, g := range next {
		held := s.heldBefore(g, old)
		beyond, isWider := g.beyond(held)
		if !isWider || s.isUsualForInstall(g) {
			continue
		}
		if i := slices.IndexFunc(held, func(h grant) bool { return h.isUnknownAndDropped(next) }); i >= 0 {
			message := fmt.Sprintf("%s is not compared with %s, whose rules are not known.", g.role, held[i].role)
			unchecked = append(unchecked, Unchecked{Kind: Exposure, Message: message})
			continue
		}
		blamed := g.role.ID()
		if !slices.ContainsFunc(held, func(h grant) bool { return h.role == g.role }) {
			blamed = g.binding.ID()
			subjects[blamed] = append(subjects[blamed], g.subject)
		}
		gains[blamed] = append(gains[blamed], beyond...)
	}

	for _, c := range s.ofKind(roles, object.ClusterRole, roleBindings, clusterRoleBindings) {
		ref := c.ref()
		isBound := slices.ContainsFunc(next, func(g grant) bool { return g.role.ID() == ref.ID() })
		if !isBound {
			gains[ref.ID()] = append(gains[ref.ID()], s.gainsOfUnbound(c)...)
		}
		switch {
		case subjects[ref.ID()] != nil:
			openings = append(openings, opening{ref, s.gives(c.New, subjects[ref.ID()], gains[ref.ID()])})
		case len(gains[ref.ID()]) > 0:
			openings = append(openings, opening{ref, "now allows " + describeRules(gains[ref.ID()])})
		}
	}
	return openings, slices.CompactFunc(unchecked, func(a, b Unchecked) bool { return a.Message == b.Message })
}

// beyond returns what the grant allows and none of the others did. That is nil for a role whose rules are not known.
func (g grant) beyond(held []grant) (rules []rbacv1.PolicyRule, isWider bool) {
	var heldRules []rbacv1.PolicyRule
	for _, h := range held {
		if h.outranks(g) {
			return nil, false
		}
		heldRules = append(heldRules, h.rules...)
	}
	if g.opaque {
		return nil, !isAdmin(heldRules)
	}
	rules = uncovered(heldRules, g.rules)
	return rules, len(rules) > 0
}

// isUnknownAndDropped reports whether a subject gives up a role that may have allowed anything.
func (g grant) isUnknownAndDropped(next []grant) bool {
	stays := slices.ContainsFunc(next, func(other grant) bool { return other.role == g.role && other.subject == g.subject })
	if stays || !g.opaque {
		return false
	}
	return !slices.ContainsFunc(next, func(other grant) bool { return other.subject == g.subject && other.outranks(g) })
}

// isUsualForInstall is true for the rights that nearly every package gives its own pods.
func (s Situation) isUsualForInstall(g grant) bool {
	isSweeping := isAdmin(g.rules) || slices.Contains(publicGroups, g.subject.Name)
	return s.Install && !isSweeping
}

// gainsOfUnbound is for a role that the release does not bind. Others may have bound one that
// exists, and a new one takes effect if a label adds it to a role such as view.
func (s Situation) gainsOfUnbound(c Change) []rbacv1.PolicyRule {
	if s.Install || !c.writes() {
		return nil
	}
	targets := aggregatedTo(c.New)
	gainsTarget := len(without(targets, aggregatedTo(c.Old))) > 0
	if c.creates() && !gainsTarget {
		return nil
	}
	var held []rbacv1.PolicyRule
	if !gainsTarget {
		held = rulesOf(c.Old)
	}
	for _, other := range s.ofKind(object.ClusterRole) {
		if len(targets) > 0 && len(without(targets, aggregatedTo(other.Old))) == 0 {
			held = append(held, rulesOf(other.Old)...)
		}
	}
	return uncovered(held, rulesOf(c.New))
}

func aggregatedTo(role object.Object) []string {
	var labels []string
	for _, f := range role.Get("metadata", "labels").Entries() {
		if strings.Contains(f.Key, "aggregate-to-") && f.Value.Text == "true" {
			labels = append(labels, f.Key)
		}
	}
	return labels
}

func (s Situation) gives(binding object.Object, subjects []object.Ref, rules []rbacv1.PolicyRule) string {
	var names []string
	for _, subject := range subjects {
		names = append(names, subject.Kind+"/"+s.shown(binding, subject.Name)[0])
	}
	phrase := fmt.Sprintf("gives %s to %s", roleOf(binding), some(names))
	if len(rules) == 0 {
		return phrase
	}
	return phrase + ", which allows " + describeRules(rules)
}
