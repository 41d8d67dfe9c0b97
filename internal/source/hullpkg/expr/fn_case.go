package expr

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"hull.dev/hull/internal/data/document"
)

func caseFunctions() []function {
	return []function{
		{names: "upper", takes: "text", run: viaSprig("upper")},
		{names: "lower", takes: "text", run: viaSprig("lower")},
		{names: "title", takes: "text", run: viaSprig("title")},
		{names: "untitle", takes: "text", run: viaSprig("untitle")},
		{names: "swapcase", takes: "text", run: viaSprig("swapcase")},
		{names: "camelcase", takes: "text", run: camelCase},
		{names: "kebabcase", takes: "text", run: viaSprig("kebabcase")},
		{names: "snakecase", takes: "text", run: viaSprig("snakecase")},
		{names: "initials", takes: "text", run: initials},
	}
}

func camelCase(c call) (*document.Node, error) {
	pascal, err := callSprig("camelcase", c.text(0))
	if err != nil || pascal.Text == "" {
		return pascal, err
	}
	first, size := utf8.DecodeRuneInString(pascal.Text)
	return document.NewString(string(unicode.ToLower(first)) + pascal.Text[size:]), nil
}

// initials is not Sprig's, which takes the first byte of a word for its first letter.
func initials(c call) (*document.Node, error) {
	var out strings.Builder
	for word := range strings.FieldsSeq(c.text(0)) {
		first, _ := utf8.DecodeRuneInString(word)
		out.WriteRune(first)
	}
	return document.NewString(out.String()), nil
}
