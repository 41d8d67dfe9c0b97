package redact

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"hull.dev/hull/internal/data/document"
)

// Marks are texts that are secret wherever they stand, in each form that a template is likely to give them.
type Marks []string

// NewMarks returns the marks for some secrets.
func NewMarks(secrets ...string) Marks {
	const shortestLine = 8 // A template that indents a certificate leaves only its lines as they were.
	var marks Marks
	for _, secret := range secrets {
		quoted := document.NewString(secret).JSON()
		marks = append(marks, secret, strings.TrimSpace(secret), url.QueryEscape(secret), string(quoted[1:len(quoted)-1]),
			strings.ReplaceAll(secret, "'", "''"), base64.StdEncoding.EncodeToString([]byte(secret)))
		escaped, _ := jsonv1.Marshal(secret) // As Helm's toJson writes <, > and &.
		marks = append(marks, string(escaped[1:len(escaped)-1]), html.EscapeString(secret))
		if number, err := strconv.ParseFloat(secret, 64); err == nil { // Helm prints 48151623 as 4.8151623e+07.
			marks = append(marks, fmt.Sprint(number))
		}
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine {
				marks = append(marks, line)
			}
		}
	}
	slices.Sort(marks)
	return slices.DeleteFunc(slices.Compact(marks), func(mark string) bool { return mark == "" })
}

// In reports whether a value holds a secret, plain or inside base64.
func (m Marks) In(n *document.Node) bool {
	if len(m) == 0 {
		return false
	}
	for inner := range n.All() {
		if (inner.Is(document.String) || inner.Is(document.Number)) && m.inText(inner.Text) {
			return true
		}
	}
	return false
}

// inText looks for a short secret only as the whole text, or "1" would be everywhere.
func (m Marks) inText(text string) bool {
	if slices.ContainsFunc(m, func(mark string) bool { return text == mark || len(mark) >= shortest && strings.Contains(text, mark) }) {
		return true
	}
	outsideBase64 := func(r rune) bool { return !strings.ContainsRune(base64Digits, r) }
	return slices.ContainsFunc(strings.FieldsFunc(text, outsideBase64), func(word string) bool {
		decoded, err := base64.RawStdEncoding.DecodeString(word)
		return err == nil && len(decoded) >= shortest && m.inText(string(decoded))
	})
}

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// Hide returns a value in which each scalar that holds a secret is masked.
func (m Marks) Hide(n *document.Node) *document.Node {
	if len(m) == 0 {
		return n
	}
	return n.MapScalars(func(scalar *document.Node) *document.Node {
		if m.In(scalar) {
			return scalar.WithText(mask)
		}
		return scalar
	})
}

// Mark notes secrets for messages, and for Marks.
func (r *Redactor) Mark(secrets ...string) {
	marks := NewMarks(secrets...)
	r.Add(marks...)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.marks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.marks, marks))))
}

// Marks returns all that were noted.
func (r *Redactor) Marks() Marks {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.marks
}
