package render

import "strings"

// A yamlMasker knows just enough YAML to tell a comment from a # in a scalar.
// The parser cannot be asked, since it can only read the text once it is masked.
type yamlMasker struct {
	*masker
	lineStart int
	// flow counts the open [ and {.
	flow int
	// indents are the columns of the open block maps and lists.
	indents []int
	// key is the column at which the next : would have its key, or -1.
	key int
	// lastPlain is the plain scalar before this one.
	lastPlain string
}

// maskYAML masks the expressions of a template, and leaves its comments alone.
func maskYAML(file, source string) (*mask, error) {
	m := yamlMasker{masker: newMasker(file, source), key: -1}
	for m.skipSpace(); !m.done(); m.skipSpace() {
		m.token()
	}
	return m.finish()
}

func (m *yamlMasker) token() {
	c := m.source[m.pos]
	if m.flow == 0 && c != '#' {
		for m.indent() > m.column() {
			m.indents = m.indents[:len(m.indents)-1]
		}
	}
	switch {
	case c == '#':
		m.skipUntil("\n")
	case m.atDocumentMarker():
		m.pos += len("---")
		m.indents = nil
	case m.isIndicator(c):
		m.indicator(c)
	case c == ']' || c == '}':
		m.pos++
		m.flow = max(m.flow-1, 0)
	case c == ',':
		m.pos++
	case c == '|' || c == '>':
		m.blockScalar()
	default:
		if m.key < 0 {
			m.key = m.column()
		}
		m.node(c)
	}
}

// isIndicator reports whether c, the next byte, starts a list item, a key or a value. Otherwise it starts a plain scalar, as in -1.
func (m *yamlMasker) isIndicator(c byte) bool {
	switch c {
	case '-':
		return m.blankAt(1)
	case '?', ':':
		return m.blankAt(1) || m.flow > 0
	}
	return false
}

// indicator moves over one, and notes the indent of the block that it opens.
func (m *yamlMasker) indicator(c byte) {
	column := m.column()
	if c == ':' && m.key >= 0 {
		column = m.key
	}
	m.pos++
	if m.flow > 0 {
		return
	}
	m.key = -1
	if column > m.indent() {
		m.indents = append(m.indents, column)
	}
}

func (m *yamlMasker) node(c byte) {
	switch c {
	case '[', '{':
		m.pos++
		m.flow++
	case '&', '*':
		m.pos++
		m.skipUntil(" \t\n,]}:?")
	case '!':
		m.skipUntil(" \t\n")
	case '\'', '"':
		m.quotedScalar(c)
	default:
		m.plainScalar()
	}
}

// quotedScalar reads the escape for a single quote as two scalars in a row, which comes to the same.
func (m *yamlMasker) quotedScalar(quote byte) {
	for m.pos++; !m.done() && m.source[m.pos] != quote; m.step() {
		if quote == '"' && m.atEscape() {
			m.pos++
		}
	}
	m.pos = min(m.pos+1, len(m.source))
}

// atEscape reports whether an escape comes next whose second byte could be mistaken for a closing quote or another escape.
func (m *yamlMasker) atEscape() bool { return m.at(`\"`) || m.at(`\\`) }

func (m *yamlMasker) plainScalar() {
	if m.lastPlain == "$as" {
		m.hideBooleanName()
	}
	start := m.pos
	escapes := 0
	defer func() { m.lastPlain = m.source[start:m.pos] }()
	for !m.done() {
		switch c := m.source[m.pos]; {
		case c == ':' && m.blankAt(1):
			return
		case m.blankAt(0):
			m.skipSpace()
			if m.endsPlainScalar() {
				return
			}
		case c == '}' && escapes > 0: // The end of $${HOME} must not close a flow map.
			escapes--
			m.hide(1, piece{text: "}"})
		case m.flow > 0 && strings.IndexByte(",?[]{}", c) >= 0:
			return
		default:
			if m.at("$${") {
				escapes++
			}
			m.advance()
		}
	}
}

// endsPlainScalar reports whether what follows some white space is no longer part of a plain scalar.
func (m *yamlMasker) endsPlainScalar() bool {
	if m.at("#") || m.atDocumentMarker() {
		return true
	}
	return m.flow == 0 && m.column() <= m.indent()
}

// hideBooleanName keeps the name in "$as: n" from being read as false.
func (m *yamlMasker) hideBooleanName() {
	for _, name := range []string{"y", "Y", "n", "N", "on", "no", "off", "yes"} {
		if m.at(name) {
			m.hide(len(name), piece{text: name})
			return
		}
	}
}

func (m *yamlMasker) blockScalar() {
	start := m.pos
	m.skipUntil(" \t\n#")
	// Unless the header gives it, the indent is the most that is seen up to the first text.
	indent, most := 0, max(m.indent()+1, 1)
	if digit := strings.Trim(m.source[start:m.pos], "|>+-"); len(digit) == 1 {
		indent = max(m.indent(), 0) + int(digit[0]-'0')
	}
	m.skipUntil("\n")
	for !m.done() {
		m.step()
		for m.at(" ") {
			m.pos++
		}
		most = max(most, m.column())
		if m.at("\n") {
			continue
		}
		if indent == 0 {
			indent = most
		}
		if m.column() < indent {
			return
		}
		for !m.done() && m.source[m.pos] != '\n' {
			m.advance()
		}
	}
}

// step is advance, and notes where lines start.
func (m *yamlMasker) step() {
	if m.source[m.pos] == '\n' {
		m.lineStart = m.pos + 1
		if m.flow == 0 {
			m.key = -1
		}
	}
	m.advance()
}

func (m *yamlMasker) skipSpace() {
	for !m.done() && m.blankAt(0) {
		m.step()
	}
}

func (m *yamlMasker) skipUntil(stops string) {
	for !m.done() && strings.IndexByte(stops, m.source[m.pos]) < 0 {
		m.pos++
	}
}

func (m *yamlMasker) column() int { return m.pos - m.lineStart }

func (m *yamlMasker) indent() int {
	if len(m.indents) == 0 {
		return -1
	}
	return m.indents[len(m.indents)-1]
}

func (m *yamlMasker) blankAt(offset int) bool {
	i := m.pos + offset
	if i >= len(m.source) {
		return true
	}
	switch m.source[i] {
	case ' ', '\n', '\t':
		return true
	}
	return false
}

func (m *yamlMasker) atDocumentMarker() bool {
	if m.column() != 0 || !m.blankAt(3) {
		return false
	}
	return m.at("---") || m.at("...")
}
