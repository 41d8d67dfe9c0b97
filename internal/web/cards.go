package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"time"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/report"
)

var functions = template.FuncMap{
	"link": linkTo, "cards": cardsOf, "counts": countsOf, "label": labelOf, "lines": linesBetween, "anchor": anchorOf,
	"uncomparedField": report.UncomparedField, "uncomparedFile": report.UncomparedFile,
	"text": document.Printable, "styleHash": styleHash,
	"style": func() template.CSS { return template.CSS(style()) },
	"iso":   func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"plural": func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	},
}

// style stands in each page, so that a file and the sign-in page need no request for it.
func style() string {
	css, _ := files.ReadFile("templates/style.css")
	return string(css)
}

func styleHash() string {
	sum := sha256.Sum256([]byte(style()))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func anchorOf(parts ...string) string {
	return fmt.Sprintf("a%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))[:11]
}

func labelOf(class drift.Class) string {
	return cmp.Or(map[drift.Class]string{drift.ClassDrift: "drifted", drift.ClassPending: "pending"}[class],
		strings.ReplaceAll(string(class), "-", " "))
}

// card is one finding as a page shows it.
type card struct {
	drift.Finding
	Anchor, Label string
	// Old and New name the two sides of Lines.
	Old, New string
	Lines    []line
	// Undo is a command, and Accept an entry for a policy.
	Undo, Accept string
}

// line is one of a diff. Its Sign is "-", "+" or " ".
type line struct {
	Sign, Text string
}

// maxLines bounds what one value adds to a page.
const maxLines = 400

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
		if strings.HasPrefix(l, "-") || strings.HasPrefix(l, "+") || strings.HasPrefix(l, " ") {
			lines = append(lines, line{l[:1], l[1:]})
		} else if diff.MultiLine(old) || diff.MultiLine(next) { // Only a text has lines to number.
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
			c.New, c.Lines = "package", linesBetween(f.State, f.Package)
		case drift.ClassDrift, drift.ClassMissing, drift.ClassAdded:
			c.Undo, c.Accept = r.UndoLine(f), policyEntry(r, f)
		}
		cards = append(cards, c)
	}
	return cards
}

// changeCards are those of the differences between two revisions.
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

// policyEntry ends in a week, so that a pasted one does not stay for ever. It is empty if it would accept more than the finding.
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
