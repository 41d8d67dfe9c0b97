package inspect

import (
	"context"
	"fmt"
	"path"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/source/effect"
)

// ValueRisks finds the values that are dead or unused, and words them. It needs no cluster, but for the lookups of the templates.
func ValueRisks(ctx context.Context, q effect.Question) (found risk.Report) {
	answer, err := effect.Check(ctx, q)
	if err != nil {
		return NoValueChecked(err)
	}
	version := document.Printable(q.New.Package().Version)
	for _, f := range answer.Dead {
		found.Risks = append(found.Risks, valueRisk(risk.DeadValue, f, deadValueMessage(f, version)))
	}
	for _, f := range answer.Unused {
		found.Risks = append(found.Risks, valueRisk(risk.UnusedValue, f, unusedValueMessage(f)))
	}
	for _, gap := range answer.MaybeDead {
		found.Unchecked = append(found.Unchecked, uncheckedValues(risk.DeadValue, gap))
	}
	for _, gap := range answer.MaybeUnused {
		found.Unchecked = append(found.Unchecked, uncheckedValues(risk.UnusedValue, gap))
	}
	return found
}

// NoValueChecked is the report of a check that could not be made at all.
func NoValueChecked(why error) risk.Report {
	return risk.NoneChecked("No value was checked: "+why.Error(), risk.DeadValue, risk.UnusedValue)
}

// subjectOf names a value, with its line if it is in a file.
// Helm's record and a helmfile's inline values have no lines that the user could open.
func subjectOf(f effect.Finding) string {
	if f.At.Line == 0 || path.Ext(f.At.File) == "" {
		return f.Key
	}
	return fmt.Sprintf("%s (%s)", f.Key, f.At)
}

func valueRisk(kind risk.Kind, f effect.Finding, message string) risk.Risk {
	return risk.Risk{Kind: kind, Message: document.Printable(message), Value: f.Key, Suggestion: f.Suggestion}
}

func deadValueMessage(f effect.Finding, version string) string {
	lost := fmt.Sprintf("%s no longer has an effect in version %s.", subjectOf(f), version)
	switch {
	case f.Gate != nil:
		return fmt.Sprintf("%s It needs %s set to %s now.", lost, f.Gate.Key(), f.Gate.Value.Text)
	case f.Opposite:
		return fmt.Sprintf("%s Set %s to the opposite instead.", lost, f.Suggestion)
	case f.Suggestion != "":
		return fmt.Sprintf("%s Set %s instead.", lost, f.Suggestion)
	case f.Declared:
		return lost + " The key is still there, so another value may now override it or switch it off."
	}
	return lost
}

func unusedValueMessage(f effect.Finding) string {
	switch {
	case f.Replaced:
		return fmt.Sprintf("%s can be removed, since %s has replaced it, and is set too.", subjectOf(f), f.Suggestion)
	case f.Suggestion != "":
		return fmt.Sprintf("%s is an unknown key, and has no effect. Did you mean %s?", subjectOf(f), f.Suggestion)
	}
	return subjectOf(f) + " is an unknown key, and has no effect."
}

func uncheckedValues(kind risk.Kind, gap effect.Gap) risk.Unchecked {
	const named = 10 // JSON has them all.
	keys := strings.Join(gap.Keys[:min(named, len(gap.Keys))], ", ")
	if more := len(gap.Keys) - named; more > 0 {
		keys += fmt.Sprintf(" and %d more", more)
	}
	message := fmt.Sprintf("%s could not be checked, since %v.", keys, gap.Why)
	return risk.Unchecked{Kind: kind, Message: document.Printable(message), Values: gap.Keys}
}
