package document

import (
	"fmt"
	"unicode/utf8"
)

// JSON returns compact JSON with sorted keys. Only quotes, backslashes and
// control characters are escaped. Absent is null, and the numbers that JSON
// lacks are strings.
func (n *Node) JSON() []byte { return n.appendJSON(nil, "") }

// IndentedJSON is JSON with one member or item to a line, and no final line break.
func (n *Node) IndentedJSON() []byte { return n.appendJSON(nil, "\n") }

// MarshalJSON lets a struct hold a tree.
func (n *Node) MarshalJSON() ([]byte, error) { return n.JSON(), nil }

// String returns compact JSON.
func (n *Node) String() string { return string(n.JSON()) }

// appendJSON starts each line with margin; an empty margin means compact.
func (n *Node) appendJSON(out []byte, margin string) []byte {
	switch {
	case n == nil || n.Kind == Null:
		return append(out, "null"...)
	case n.Kind == Bool:
		return append(out, n.Text...)
	case n.Kind == Number && isFinite(n.Text):
		return append(out, decimal(n.Text)...)
	case n.IsScalar():
		return appendQuoted(out, n.Text)
	}

	brackets := "[]"
	if n.Kind == Map {
		brackets = "{}"
	}
	if n.IsZero() {
		return append(out, brackets...)
	}
	inner, colon := "", ":"
	if margin != "" {
		inner = margin + "  "
		colon = ": "
	}
	separator := brackets[0]
	for _, item := range n.Items {
		out = item.appendJSON(append(append(out, separator), inner...), inner)
		separator = ','
	}
	for _, f := range n.Fields {
		out = appendQuoted(append(append(out, separator), inner...), f.Key)
		out = f.Value.appendJSON(append(out, colon...), inner)
		separator = ','
	}
	return append(append(out, margin...), brackets[1])
}

// appendQuoted writes a JSON string, and escapes more than JSON libraries do. DEL, the C1 controls and
// direction marks would otherwise reach a terminal.
//
// The API server also parses the JSON of a server-side apply as YAML, which folds Unicode's line breaks and refuses
// non-characters. See https://github.com/kubernetes/apiserver/blob/v0.37.2/pkg/endpoints/handlers/patch.go#L684.
func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r >= ' ' && r <= '~':
			out = append(out, byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\r':
			out = append(out, `\r`...)
		case r == '\t':
			out = append(out, `\t`...)
		case isControl(r), r == '\u2028', r == '\u2029', r == '\ufffe', r == '\uffff':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}
