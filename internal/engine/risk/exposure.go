package risk

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/object"
)

// An opening is one way in which an object lays more open, in words that follow its name.
type opening struct {
	ref    object.Ref
	phrase string
}

// exposed returns one risk for each object that lays more open than before.
func (s Situation) exposed() Report {
	granted, unchecked := s.widerRBAC()
	isWorkload := func(c Change) bool { return podSpec(cmp.Or(c.New, c.Old)) != nil }
	openings := slices.Concat(
		despiteRenames(s.ofKind(object.Service), s.serviceOpenings),
		s.newHosts(),
		s.looserNetworkPolicies(),
		s.droppedCustomPolicies(),
		granted,
		despiteRenames(s.where(isWorkload), s.podOpenings),
	)

	var refs []object.Ref
	phrases := map[object.Ref][]string{}
	for _, o := range openings {
		if phrases[o.ref] == nil {
			refs = append(refs, o.ref)
		}
		if !slices.Contains(phrases[o.ref], o.phrase) {
			phrases[o.ref] = append(phrases[o.ref], o.phrase)
		}
	}
	report := Report{Unchecked: unchecked}
	for _, ref := range refs {
		report.Risks = append(report.Risks, about(Exposure, ref, series(phrases[ref])))
	}
	return report
}

// despiteRenames applies a rule to each object that is written. A new object may only be the new name of one that goes.
// So it is compared with whichever of those explains the most, and each of them explains one new object at most.
func despiteRenames(changes []Change, rule func(Change) []string) []opening {
	leaving := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !c.deletes() })
	var openings []opening
	for _, c := range changes {
		if !c.writes() {
			continue
		}
		phrases, predecessor := rule(c), -1
		for i, gone := range leaving {
			if !c.creates() || len(phrases) == 0 {
				break
			}
			if asRenamed := rule(Change{Old: gone.Old, New: c.New}); len(asRenamed) < len(phrases) {
				phrases, predecessor = asRenamed, i
			}
		}
		if predecessor >= 0 {
			leaving = slices.Delete(leaving, predecessor, predecessor+1)
		}
		for _, phrase := range phrases {
			openings = append(openings, opening{c.ref(), phrase})
		}
	}
	return openings
}

// loses reports whether the write takes a safeguard away. One that only the running object has is someone else's, and stays.
func (c Change) loses(has func(object.Object) bool) bool {
	hadIt := has(c.Old) && has(cmp.Or(c.Recorded, c.Old))
	return hadIt && !has(c.New)
}
