package web

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/report"
)

// functions are what the templates can call.
var functions = template.FuncMap{
	"link": linkTo, "cards": cardsOf, "counts": countsOf, "label": labelOf, "lines": linesBetween, "anchor": anchorOf,
	"envTable": report.EnvTable, "envSummary": report.EnvSummary, "envCards": envCards,
	"uncomparedField": report.UncomparedField, "uncomparedFile": report.UncomparedFile,
	"text": document.Printable, "spell": report.Spell, "styleHash": styleHash,
	"style": func() template.CSS { return template.CSS(style()) },
	"iso":   func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"plural": func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	},
}

// style returns the CSS. Each page embeds it, so that a saved file and the sign-in page need no further request.
func style() string {
	css, _ := files.ReadFile("templates/style.css")
	return string(css)
}

// styleHash lets the content security policy allow that one style element.
func styleHash() string {
	sum := sha256.Sum256([]byte(style()))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// anchorOf returns an element id that stays the same when the page is rendered again, so that links to it keep working.
func anchorOf(parts ...string) string {
	return fmt.Sprintf("a%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))[:11]
}

func labelOf(class drift.Class) string {
	switch class {
	case drift.ClassDrift:
		return "drifted"
	case drift.ClassPending:
		return "pending"
	}
	return strings.ReplaceAll(string(class), "-", " ")
}
