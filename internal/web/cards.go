package web

import (
	"strings"
	"time"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/report"
)

// card is one finding as a page shows it.
type card struct {
	drift.Finding
	Anchor, Label string
	// Old and New name the two sides of Lines.
	Old, New string
	Lines    []line
	// Undo is the command that undoes the finding, and Accept the policy entry that accepts it. Either may be empty.
	Undo, Accept string
}

// line is one line of a diff. Its Sign is "-", "+" or " ".
type line struct {
	Sign, Text string
}

// maxLines bounds what one value adds to a page.
const maxLines = 400

// linesBetween returns the line diff of two values. A nil value is absent.
func linesBetween(old, next *document.Node) (lines []line) {
	text := func(n *document.Node) string {
		switch {
		case n == nil:
			return ""
		case diff.MultiLine(n):
			return n.Text
		case n.IsScalar():
			return report.Spell(n) + "\n"
		}
		return string(n.YAML())
	}
	for _, l := range diff.Lines(text(old), text(next)) {
		if len(lines) == maxLines {
			return append(lines, line{" ", "… (hull drift has the rest)"})
		}
		if hasSign := strings.IndexAny(l, "-+ ") == 0; hasSign {
			lines = append(lines, line{l[:1], l[1:]})
		} else if diff.MultiLine(old) || diff.MultiLine(next) { // Line numbers mean something only in a multi-line string.
			lines = append(lines, line{" ", l})
		}
	}
	return lines
}

func cardsOf(r drift.Release) (cards []card) {
	for _, f := range r.Flat() {
		c := card{Finding: f, Label: labelOf(f.Class), Old: "state", New: "running", Lines: linesBetween(f.State, f.Running)}
		c.Anchor = anchorOf(r.Context, r.Namespace, r.Name, f.Namespace, f.String(), f.Path, string(f.Class))
		switch f.Class {
		case drift.ClassPending:
			c.New = "package"
			c.Lines = linesBetween(f.State, f.Package)
		case drift.ClassDrift, drift.ClassMissing, drift.ClassAdded:
			c.Undo = r.UndoLine(f)
			c.Accept = policyEntry(r, f)
		case drift.ClassRestart: // An entry for it would accept all of the workload's drift.
			c.Undo = r.UndoLine(f)
		}
		cards = append(cards, c)
	}
	return cards
}

// changeCards returns the cards for the differences between two revisions.
func changeCards(changes []drift.Finding) (cards []card) {
	labels := map[drift.Class]string{drift.ClassPending: "changed", drift.ClassOrphan: "removed", drift.ClassToCreate: "added"}
	for _, f := range changes {
		cards = append(cards, card{
			Finding: f, Anchor: anchorOf("change", f.Namespace, f.String(), f.Path), Label: labels[f.Class],
			Old: "before", New: "after", Lines: linesBetween(f.State, f.Package),
		})
	}
	return cards
}

// envCards returns the cards for how a release differs between two places.
func envCards(found envdiff.Report, r envdiff.Release) (cards []card) {
	add := func(ref object.Ref, label string, f envdiff.Field, editedIn ...string) {
		c := card{Label: label, Old: found.From, New: found.To, Lines: linesBetween(f.From, f.To)}
		c.Finding = drift.Finding{Ref: ref, Class: drift.ClassPending, Path: f.Path}
		c.Anchor = anchorOf(r.Name, ref.Namespace, ref.String(), f.Path)
		if f.FromEdit != nil {
			editedIn = append(editedIn, found.From)
		}
		if f.ToEdit != nil {
			editedIn = append(editedIn, found.To)
		}
		if len(editedIn) > 0 {
			c.Class, c.Detail = drift.ClassDrift, "A hand edit in "+strings.Join(editedIn, " and in ")+"."
		}
		cards = append(cards, c)
	}
	for _, f := range r.Values {
		add(object.Ref{}, "differs", f)
	}
	for _, resource := range r.Resources {
		has, lacks := found.From, found.To
		if resource.Status == envdiff.OnlyTo {
			has, lacks = lacks, has
		}
		switch {
		case resource.Deleted:
			add(resource.Ref, "only in "+has, envdiff.Field{}, lacks)
		case resource.Status != envdiff.Differs:
			add(resource.Ref, "only in "+has, envdiff.Field{})
		}
		for _, f := range resource.Fields {
			add(resource.Ref, "differs", f)
		}
	}
	return cards
}

// policyEntry returns a policy entry that accepts a finding, or "" if it would accept more than that finding.
// The entry expires in a week, so that one which is pasted and forgotten does not stay for ever.
func policyEntry(r drift.Release, f drift.Finding) string {
	pattern := r.PatternOf(f)
	if f.Path != "" && pattern == "" {
		return ""
	}
	var fields []string
	for _, field := range [][2]string{
		{"namespace", r.Namespace}, {"release", r.Name}, {"object", r.ObjectOf(f.Ref)}, {"path", pattern},
		{"reason", "SAY WHY"}, {"until", time.Now().UTC().AddDate(0, 0, 7).Format(time.DateOnly)},
	} {
		if field[1] != "" {
			fields = append(fields, field[0]+": "+document.NewString(field[1]).String())
		}
	}
	return "- {" + strings.Join(fields, ", ") + "}"
}
