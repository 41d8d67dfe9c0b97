package document

import (
	"bytes"
	"strings"
)

// appendBlock is the fast path for writing YAML, without which the library's encoder would take most of a render's time.
// It lays out a map or a list exactly as the encoder would, starting in the middle of a line.
// It returns false for what it does not handle, such as a string of several lines.
func (n *Node) appendBlock(out []byte, indent int) (_ []byte, simple bool) {
	for i := range n.children() {
		if i > 0 {
			out = appendIndent(out, indent)
		}
		if n.Kind == Map {
			out, simple = appendField(out, n.Fields[i], indent)
		} else {
			out, simple = appendAfterSpace(append(out, '-'), n.Items[i], indent)
		}
		if !simple {
			break
		}
	}
	return out, simple
}

func appendField(out []byte, f Field, indent int) (_ []byte, simple bool) {
	// The encoder writes a key of over 128 bytes as "? key", so long ones are left to it. See
	// https://github.com/yaml/go-yaml/blob/v3.0.6/emitterc.go#L1027.
	const longestKey = 100
	out, simple = appendScalar(out, NewString(f.Key))
	if !simple || len(f.Key) > longestKey {
		return out, false
	}
	out = append(out, ':')
	if f.Value.children() == 0 {
		return appendAfterSpace(out, f.Value, indent)
	}
	return f.Value.appendBlock(appendIndent(append(out, '\n'), indent+2), indent+2)
}

// appendAfterSpace writes a value that starts on the current line.
func appendAfterSpace(out []byte, value *Node, indent int) (_ []byte, simple bool) {
	out = append(out, ' ')
	if value.children() > 0 {
		return value.appendBlock(out, indent+2)
	}
	out, simple = appendScalar(out, value)
	return append(out, '\n'), simple
}

func appendIndent(out []byte, indent int) []byte {
	for range indent {
		out = append(out, ' ')
	}
	return out
}

// appendScalar writes a scalar, or an empty list or map. It returns false if that takes more than one line.
func appendScalar(out []byte, n *Node) (_ []byte, simple bool) {
	switch {
	case isWrittenAsIs(n):
		return append(out, n.Text...), true
	case strings.ContainsAny(n.GetText(), "\n\r\u0085\u2028\u2029"):
		return out, false
	}
	line := bytes.TrimSuffix(n.encoded(), []byte("\n"))
	return append(out, line...), !bytes.Contains(line, []byte("\n"))
}

// isWrittenAsIs reports whether the YAML of n is just its text, so that the encoder is not needed.
func isWrittenAsIs(n *Node) bool {
	switch {
	case n.Is(String):
		return isPlainString(n.Text)
	case n.Is(Number):
		return isDigits(n.Text) && n.Text[0] != '0'
	}
	return n.Is(Bool)
}

// isPlainString reports whether text is a word that every dialect reads as a string without quotes.
func isPlainString(text string) bool { return isWord(text) && !needsQuotes(text) }

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// isWord reports whether text is a letter followed by letters, digits and any of _-./: but does not end in a colon.
func isWord(text string) bool {
	if text == "" || !isLetter(text[0]) {
		return false
	}
	for _, c := range []byte(text[1:]) {
		if !isLetter(c) && !isDigitOrWordSign(c) {
			return false
		}
	}
	return text[len(text)-1] != ':'
}

func isLetter(c byte) bool {
	lower := c | 0x20
	return 'a' <= lower && lower <= 'z'
}

func isDigitOrWordSign(c byte) bool {
	inRange := '-' <= c && c <= ':' // In ASCII, that is - . / the digits and the colon.
	return inRange || c == '_'
}
