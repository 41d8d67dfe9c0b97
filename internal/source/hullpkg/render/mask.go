package render

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/expr"
)

// A piece of a scalar is literal text, or the source of an expression.
type piece struct {
	text         string
	isExpression bool
	line         int
}

// A mask is a template in which a plain word replaces each expression, so
// that a YAML parser can read it.
type mask struct {
	text []byte
	// A placeholder is the marker, an index into hidden, and Z. The marker contains
	// a hash of the template, so the template itself cannot contain the marker.
	marker string
	hidden []piece
	// folds has one entry for each line break inside an expression: the line of the masked text that hides it.
	folds []int
}

// line turns a line of the masked text into one of the template.
func (m *mask) line(masked int) int {
	folded, _ := slices.BinarySearch(m.folds, masked)
	return masked + folded
}

// pieces splits a scalar of the masked text into its literal text and its expressions.
func (m *mask) pieces(scalar string) []piece {
	var pieces []piece
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			pieces = append(pieces, piece{text: literal.String()})
			literal.Reset()
		}
	}
	for {
		before, after, found := strings.Cut(scalar, m.marker)
		literal.WriteString(before)
		if !found {
			flush()
			return pieces
		}
		var digits string
		digits, scalar, _ = strings.Cut(after, "Z")
		index, _ := strconv.Atoi(digits)
		if p := m.hidden[index]; p.isExpression {
			flush()
			pieces = append(pieces, p)
		} else {
			literal.WriteString(p.text)
		}
	}
}

// A masker copies a text and replaces its expressions on the way.
type masker struct {
	mask
	file, source string
	// pos is the next byte to read, and copied the first that is not yet in text.
	pos, copied int
	// breaks counts the line breaks before copied.
	breaks int
	err    error
}

func newMasker(file, source string) *masker {
	sum := sha256.Sum256([]byte(source))
	return &masker{mask: mask{marker: "Z" + hex.EncodeToString(sum[:12])}, file: file, source: source}
}

// maskText masks text that is not YAML, and so has no comments.
func maskText(file, source string) (*mask, error) {
	m := newMasker(file, source)
	for !m.done() {
		m.advance()
	}
	return m.finish()
}

func (m *masker) finish() (*mask, error) {
	m.text = append(m.text, m.source[m.copied:]...)
	return &m.mask, m.err
}

func (m *masker) done() bool { return m.pos >= len(m.source) }

func (m *masker) at(prefix string) bool { return strings.HasPrefix(m.source[m.pos:], prefix) }

// advance moves over one byte, one $${ or one expression.
func (m *masker) advance() {
	switch {
	case m.source[m.pos] != '$':
		m.pos++
	case len(m.hidden) > document.MaxValues:
		m.fail("the file holds more than the limit of %d expressions", document.MaxValues)
	case m.at("$${"):
		m.hide(len("$${"), piece{text: "${"})
	case m.at("${"):
		rest := m.source[m.pos+len("${"):]
		if end := expr.End(rest); end >= 0 {
			m.hide(len("${")+end+len("}"), piece{text: rest[:end], isExpression: true})
			return
		}
		m.fail("this ${ is not closed, or a quote inside it is not; write $${ for a literal ${")
	default:
		m.pos++
	}
}

func (m *masker) fail(format string, args ...any) {
	m.err = document.Errorf(document.Position{File: m.file, Line: 1 + strings.Count(m.source[:m.pos], "\n")}, format, args...)
	m.pos = len(m.source)
}

// hide replaces the next bytes with a placeholder for p.
func (m *masker) hide(length int, p piece) {
	skipped := m.source[m.copied:m.pos]
	m.breaks += strings.Count(skipped, "\n")
	p.line = m.breaks + 1

	maskedLine := p.line - len(m.folds)
	for range strings.Count(p.text, "\n") {
		m.folds = append(m.folds, maskedLine)
		m.breaks++
	}
	m.text = append(append(m.text, skipped...), m.marker...)
	m.text = append(strconv.AppendInt(m.text, int64(len(m.hidden)), 10), 'Z')
	m.hidden = append(m.hidden, p)
	m.pos += length
	m.copied = m.pos
}
