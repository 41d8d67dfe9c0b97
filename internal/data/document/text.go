package document

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns a file as it was saved into UTF-8 with LF line ends. It takes
// UTF-8, and UTF-16 behind a byte order mark.
func Decode(file string, data []byte) ([]byte, error) {
	decoder := transform.Chain(textunicode.BOMOverride(transform.Nop), encoding.UTF8Validator)
	text, _, err := transform.Bytes(decoder, data)
	// UTF-16 without a byte order mark can be valid UTF-8, but its NUL bytes give it away.
	valid, _, hasNUL := bytes.Cut(text, []byte{0})
	if err != nil || hasNUL {
		return nil, Errorf(Position{file, lineAt(valid, len(valid))},
			"not UTF-8 text, nor UTF-16 with a byte order mark; save the file as UTF-8")
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), nil
}

// IsBlank reports whether a file holds only white space and byte order marks.
func IsBlank(data []byte) bool {
	text, err := Decode("", data)
	invisible := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }
	return err == nil && len(bytes.TrimFunc(text, invisible)) == 0
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// Printable escapes the control characters in text, so that it stays on one
// line and cannot steer a terminal.
func Printable(text string) string {
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n', r == '\r', r == '\t':
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		case isControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// isControl reports whether r is a control character, or a mark that changes the direction of text.
func isControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.Is(unicode.Bidi_Control, r)
}
