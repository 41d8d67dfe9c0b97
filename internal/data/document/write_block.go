package document

import (
	"bytes"
	"strings"
)

// appendBlock lays a map or a list out as the encoder would, from the middle of a line on. It gives up
// on a text of several lines. Most manifests have none, and the encoder would take most of a render's time.
func (n *Node) appendBlock(out []byte, indent int) (_ []byte, simple bool) {
	simple = len(n.Entries())+len(n.Elements()) > 0
	for i := 0; simple && i < len(n.Fields)+len(n.Items); i++ {
		if i > 0 {
			out = appendIndent(out, indent)
		}
		value := n.At(i)
		if n.Kind == Map {
			const longestKey = 100 // The encoder has another form for those of over 128 bytes.
			if out, simple = appendScalar(out, NewString(n.Fields[i].Key)); !simple || len(n.Fields[i].Key) > longestKey {
				return out, false
			}
			out, value = append(out, ':'), n.Fields[i].Value
		} else {
			out = append(out, '-')
		}
		switch {
		case len(value.Entries())+len(value.Elements()) == 0:
			out, simple = appendScalar(append(out, ' '), value)
			out = append(out, '\n')
		case n.Kind == Map:
			out, simple = value.appendBlock(appendIndent(append(out, '\n'), indent+2), indent+2)
		default:
			out, simple = value.appendBlock(append(out, ' '), indent+2)
		}
	}
	return out, simple
}

func appendIndent(out []byte, indent int) []byte {
	for range indent {
		out = append(out, ' ')
	}
	return out
}

// appendScalar leaves to the encoder whatever is not a plain word or number.
func appendScalar(out []byte, n *Node) ([]byte, bool) {
	switch {
	case n.Is(Number) && isDigits(n.Text) && n.Text[0] != '0', n.Is(Bool), n.Is(String) && isWord(n.Text) && !needsQuotes(n.Text):
		return append(out, n.Text...), true
	case strings.ContainsAny(n.GetText(), "\n\r\u0085\u2028\u2029"):
		return out, false
	}
	line := bytes.TrimSuffix(n.encoded(), []byte("\n"))
	return append(out, line...), !bytes.Contains(line, []byte("\n"))
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isWord(text string) bool {
	for i, c := range []byte(text) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || c != '_' && (c < '-' || c > ':')) { // That range has - . / : and the digits.
			return false
		}
	}
	return text != "" && !strings.HasSuffix(text, ":")
}
