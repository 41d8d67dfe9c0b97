package document

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readBlock reads the simplest YAML, which is most of what programs write: one document of block maps and lists, in
// ASCII, with each scalar on one line. It gives up on anything else, and on every fault. The parser, which
// takes five times as long, then has its turn. Property tests hold the two together.
func readBlock(text []byte, dialect Dialect, origin *Origin) (_ *Node, simple bool) {
	if slices.ContainsFunc(text, func(c byte) bool { return c > '~' || c < ' ' && c != '\n' }) {
		return nil, false
	}
	r := blockReader{rest: string(text), dialect: dialect, origin: origin}
	if r.advance(); r.line == "---" && r.indent == 0 {
		r.advance()
	}
	root := r.block(0)
	if root == nil || r.indent != atEnd {
		return nil, false
	}
	apiVersion, kind := root.Get("apiVersion"), root.Get("kind")
	switch isText := func(n *Node) bool { return isWord(n.Text) && !needsQuotes(n.Text) }; {
	case dialect == Applied:
		dialect = Kubectl
	case dialect != ByDocument:
	case apiVersion == nil || kind == nil:
		dialect = Core
	case isText(apiVersion) && isText(kind):
		dialect = Kubectl
	default:
		return nil, false
	}
	for _, n := range r.unquoted {
		n.Kind, n.Text = resolvePlain(n.Text, dialect)
	}
	return root, true
}

// atEnd is the indent after the last line.
const atEnd = -1

// blockReader's methods return nil where it gives up.
type blockReader struct {
	dialect Dialect
	origin  *Origin
	// line is what is left of the present one, from the column indent on.
	line, rest string
	indent     int
	number     int32
	// unquoted scalars get their meaning at the end, when the document's dialect is known.
	unquoted []*Node
	fields   []Field
}

// advance passes over blank lines and comments.
func (r *blockReader) advance() {
	for r.rest != "" {
		var whole string
		whole, r.rest, _ = strings.Cut(r.rest, "\n")
		r.number++
		r.skipTo(whole, 0)
		if r.line != "" && r.line[0] != '#' {
			return
		}
	}
	r.line, r.indent = "", atEnd
}

func (r *blockReader) skipTo(text string, column int) {
	line := strings.TrimLeft(text, " ")
	r.line, r.indent = strings.TrimRight(line, " "), column+len(text)-len(line)
}

func (r *blockReader) atItem() bool { return strings.HasPrefix(r.line, "- ") }

func (r *blockReader) node(kind Kind, text string) *Node {
	return &Node{Kind: kind, Text: text, Line: r.number, Origin: r.origin}
}

func (r *blockReader) block(depth int) *Node {
	switch {
	case depth >= MaxDepth/2 || r.indent == atEnd:
		return nil
	case r.atItem():
		return r.list(depth)
	}
	n, indent, start := r.node(Map, ""), r.indent, len(r.fields)
	for r.indent == indent {
		key, text, isEntry := splitEntry(r.line)
		if !isEntry {
			return nil
		} else if r.dialect == Applied {
			key = appliedKey(&yaml.Node{Value: key})
		}
		line := r.number
		value := r.scalar(text)
		if text == "" && (r.indent > indent || r.indent == indent && r.atItem()) {
			value = r.block(depth + 1)
		}
		if value == nil {
			return nil
		}
		value.Line, r.fields = line, append(r.fields, Field{key, value})
	}
	fields, repeated := Options{}.sortFields(slices.Clone(r.fields[start:]))
	if n.Fields, r.fields = fields, r.fields[:start]; repeated != nil || r.indent > indent {
		return nil
	}
	return n
}

func (r *blockReader) list(depth int) *Node {
	n, indent := r.node(List, ""), r.indent
	for r.indent == indent && r.atItem() {
		var item *Node
		r.skipTo(r.line[1:], indent+1)
		if _, _, isEntry := splitEntry(r.line); isEntry {
			item = r.block(depth + 1)
		} else {
			item = r.scalar(r.line)
		}
		if n.Items = append(n.Items, item); item == nil || r.indent > indent {
			return nil
		}
	}
	return n
}

func splitEntry(line string) (key, value string, found bool) {
	const longestKey = 200 // The parser takes none of over 1,024 bytes.
	key, value, found = strings.Cut(line, ":")
	return key, strings.TrimLeft(value, " "), found && isWord(key) && len(key) <= longestKey && (value == "" || value[0] == ' ')
}

// scalar reads the rest of the line, and goes on to the next.
func (r *blockReader) scalar(text string) *Node {
	defer r.advance()
	switch last := len(text) - 1; {
	case text == "":
		return r.node(Null, "")
	case text == "{}":
		return r.node(Map, "")
	case text == "[]":
		return r.node(List, "")
	case last > 0 && (text[0] == '"' || text[0] == '\'') && text[last] == text[0] && !strings.ContainsAny(text[1:last], text[:1]+`\`):
		return r.node(String, text[1:last])
	case strings.ContainsAny(text[:1], "?:,[]{}#&*!|>'\"%@`<"), text == "-", strings.HasPrefix(text, "- "),
		text[last] == ':', strings.Contains(text, ": "), strings.Contains(text, " #"):
		return nil
	}
	r.unquoted = append(r.unquoted, r.node(String, text))
	return r.unquoted[len(r.unquoted)-1]
}
