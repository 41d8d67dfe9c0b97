package document

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readBlock is the fast path for the simplest YAML, which is most of what programs write: one document of block maps
// and lists, in ASCII, with each scalar on one line. For anything else, and for any error, it returns false, and the
// caller uses the YAML library, which takes five times as long. Property tests check that the two agree.
func readBlock(text []byte, dialect Dialect, origin *Origin) (_ *Node, simple bool) {
	if !isPlainASCII(text) {
		return nil, false
	}
	r := blockReader{rest: string(text), dialect: dialect, origin: origin}
	r.advance()
	if r.line == "---" && r.indent == 0 {
		r.advance()
	}
	root := r.block(0)
	if root == nil || r.indent != atEnd {
		return nil, false
	}
	scalars, known := scalarDialect(root, dialect)
	if !known {
		return nil, false
	}
	for _, n := range r.unquoted {
		n.Kind, n.Text = resolvePlain(n.Text, scalars)
	}
	return root, true
}

// isPlainASCII reports whether text has only printable ASCII and line feeds.
func isPlainASCII(text []byte) bool {
	for _, c := range text {
		printable := ' ' <= c && c <= '~'
		if !printable && c != '\n' {
			return false
		}
	}
	return true
}

// scalarDialect returns the dialect for the unquoted scalars of root, which are all still strings.
// It returns false if apiVersion or kind might be no string, since only the library can then tell.
func scalarDialect(root *Node, dialect Dialect) (_ Dialect, known bool) {
	if dialect == Applied {
		return Kubectl, true
	}
	if dialect != ByDocument {
		return dialect, true
	}
	apiVersion, kind := root.Get("apiVersion"), root.Get("kind")
	if apiVersion == nil || kind == nil {
		return Core, true
	}
	return Kubectl, isPlainString(apiVersion.Text) && isPlainString(kind.Text)
}

// atEnd is the indent after the last line.
const atEnd = -1

// blockReader reads YAML line by line. Its methods return nil for whatever the fast path does not handle.
type blockReader struct {
	dialect Dialect
	origin  *Origin
	// line is the unread part of the current line, which starts at the column indent. rest is the lines after it.
	line, rest string
	indent     int
	// number is that of the current line.
	number int32
	// unquoted are the scalars that get their kind at the end, once the document's dialect is known.
	unquoted []*Node
	// fields is a stack of the entries of all open maps, so that each map's slice is allocated once.
	fields []Field
}

// advance moves to the next line that is neither blank nor a comment.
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

// skipTo makes text, which starts at column, the current line, without the spaces around it.
func (r *blockReader) skipTo(text string, column int) {
	line := strings.TrimLeft(text, " ")
	r.line, r.indent = strings.TrimRight(line, " "), column+len(text)-len(line)
}

func (r *blockReader) atItem() bool { return strings.HasPrefix(r.line, "- ") }

func (r *blockReader) node(kind Kind, text string) *Node {
	return &Node{Kind: kind, Text: text, Line: r.number, Origin: r.origin}
}

// block reads the map or the list that starts on the current line.
func (r *blockReader) block(depth int) *Node {
	switch {
	case depth >= MaxDepth/2 || r.indent == atEnd: // Documents near the depth limit are left to the library's exact count.
		return nil
	case r.atItem():
		return r.list(depth)
	}
	return r.mapping(depth)
}

func (r *blockReader) mapping(depth int) *Node {
	n := r.node(Map, "")
	indent := r.indent
	start := len(r.fields)
	for r.indent == indent {
		key, text, isEntry := splitEntry(r.line)
		if !isEntry {
			return nil
		}
		if r.dialect == Applied {
			key = appliedKey(&yaml.Node{Value: key})
		}
		line := r.number
		value := r.scalar(text)
		if text == "" && r.atNestedBlock(indent) {
			value = r.block(depth + 1)
		}
		if value == nil {
			return nil
		}
		value.Line = line
		r.fields = append(r.fields, Field{key, value})
	}
	fields, err := Options{}.sortFields(slices.Clone(r.fields[start:]))
	if err != nil || r.indent > indent {
		return nil
	}
	r.fields = r.fields[:start]
	n.Fields = fields
	return n
}

// atNestedBlock reports whether the current line starts the value of a key at keyIndent. YAML lets a list go without indent.
func (r *blockReader) atNestedBlock(keyIndent int) bool {
	if r.indent == keyIndent {
		return r.atItem()
	}
	return r.indent > keyIndent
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
		if item == nil || r.indent > indent {
			return nil
		}
		n.Items = append(n.Items, item)
	}
	return n
}

// splitEntry splits "key: value" or "key:", if the key is a simple word.
func splitEntry(line string) (key, value string, found bool) {
	// The library refuses keys of over 1,024 characters, so long ones are left to it. See
	// https://github.com/yaml/go-yaml/blob/v3.0.6/scannerc.go#L896.
	const longestKey = 200
	key, value, found = strings.Cut(line, ":")
	colonEndsKey := value == "" || value[0] == ' '
	if !found || !colonEndsKey {
		return "", "", false
	}
	return key, strings.TrimLeft(value, " "), len(key) <= longestKey && isWord(key)
}

// scalar makes a node of text, which is the rest of the current line, and moves to the next line.
func (r *blockReader) scalar(text string) *Node {
	defer r.advance()
	switch {
	case text == "":
		return r.node(Null, "")
	case text == "{}":
		return r.node(Map, "")
	case text == "[]":
		return r.node(List, "")
	case isSimplyQuoted(text):
		return r.node(String, text[1:len(text)-1])
	case hasSyntax(text):
		return nil
	}
	n := r.node(String, text)
	r.unquoted = append(r.unquoted, n)
	return n
}

// isSimplyQuoted reports whether text, which is not empty, is in quotes and has no escapes.
func isSimplyQuoted(text string) bool {
	quote, last := text[0], len(text)-1
	if quote != '"' && quote != '\'' {
		return false
	}
	closed := last > 0 && text[last] == quote
	return closed && !strings.ContainsAny(text[1:last], text[:1]+`\`)
}

// hasSyntax reports whether YAML might read text, which is not empty, as more than one unquoted scalar.
func hasSyntax(text string) bool {
	switch {
	case strings.ContainsAny(text[:1], "?:,[]{}#&*!|>'\"%@`<"): // An indicator, such as that of an anchor or a block of text.
		return true
	case text == "-", strings.HasPrefix(text, "- "): // A list.
		return true
	case strings.HasSuffix(text, ":"), strings.Contains(text, ": "): // A map.
		return true
	}
	return strings.Contains(text, " #") // A comment.
}
