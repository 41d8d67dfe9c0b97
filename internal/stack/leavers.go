package stack

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack/helmfile"
)

// orderOf is what a release records of its place in the stack. A prune needs that once the release has left the file.
func (s *Runner) orderOf(r *helmfile.Release) *release.StackOrder {
	order := &release.StackOrder{}
	if s.Identity.Name == "" {
		return order
	}
	order.File = slices.Index(s.Files, r.File)
	for needed := range allNeedsOf(r, index(s.releases())) {
		order.Needs = append(order.Needs, needed.Namespace+"/"+needed.Name)
	}
	slices.Sort(order.Needs)
	return order
}

func (s *Runner) releases() (all []*helmfile.Release) {
	for _, file := range s.Files {
		all = append(all, file.Releases...)
	}
	return all
}

// needs reports whether one release has recorded that it needs another. A need with no namespace may be in any.
func needs(r, other *release.Release) bool {
	return r != other && slices.ContainsFunc(r.Order.Needs, func(need string) bool {
		return need == other.Namespace+"/"+other.Name || strings.TrimPrefix(need, "/") == other.Name
	})
}

// inPruneOrder puts each release before those that it needs, and a later file's before an earlier one's.
// Where the records do not say, the one that was installed last goes first.
func inPruneOrder(leavers []leaver) (ordered []leaver) {
	installed := func(l leaver) string { return l.head.Secret.GetText("metadata", "creationTimestamp") }
	rest := slices.SortedStableFunc(slices.Values(leavers), func(a, b leaver) int {
		return cmp.Or(cmp.Compare(b.head.Order.File, a.head.Order.File), cmp.Compare(installed(b), installed(a)))
	})
	unneeded := func(l leaver) bool {
		return !slices.ContainsFunc(rest, func(other leaver) bool { return needs(other.head, l.head) })
	}
	for len(rest) > 0 {
		next := max(slices.IndexFunc(rest, unneeded), 0) // Records of different days may form a cycle.
		ordered = append(ordered, rest[next])
		rest = slices.Delete(rest, next, next+1)
	}
	return ordered
}

// waitsFor reports whether a release has to stay for as long as another does.
func (l leaver) waitsFor(other leaver) bool {
	return needs(other.head, l.head) || other.head.Order.File > l.head.Order.File
}
