package expr

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"hull.dev/hull/internal/data/document"
)

func textFunctions() []function {
	return []function{
		{names: "trim", takes: "text", run: viaSprig("trim")},
		{names: "trimPrefix", takes: "text text", run: viaSprig("trimPrefix")},
		{names: "trimSuffix", takes: "text text", run: viaSprig("trimSuffix")},
		{names: "nospace", takes: "text", run: noSpace},
		{names: "replace", takes: "text text text", run: checked(replaceFits, viaSprig("replace"))},
		{names: "trunc", takes: "text int", run: truncate},
		{names: "substr", takes: "text int int", run: substring},
		{names: "repeat", takes: "text int", run: checked(repeatFits, viaSprig("repeat"))},
		{names: "indent", takes: "text int", run: checked(indentFits, viaSprig("indent"))},
		{names: "nindent", takes: "text int", run: checked(indentFits, viaSprig("nindent"))},
		{names: "wrap", takes: "text int", run: viaSprig("wrap")},
		{names: "wrapWith", takes: "text int text", run: wrapWith},
		{names: "cat", takes: "text text...", run: func(c call) (*document.Node, error) { return joinTexts(c.args, " ") }},
		{names: "printf sprintf", takes: "text text...", run: printf},
		{names: "contains", takes: "text text", run: viaSprig("contains")},
		{names: "hasPrefix", takes: "text text", run: viaSprig("hasPrefix")},
		{names: "hasSuffix", takes: "text text", run: viaSprig("hasSuffix")},
		{names: "split", takes: "text text", run: split},
		{names: "splitn", takes: "text text int", run: split},
		{names: "quote", takes: "text", run: viaSprig("quote")},
		{names: "squote", takes: "text", run: viaSprig("squote")},
	}
}

var errNegativeCount = errors.New("the count must not be negative")

func replaceFits(c call) error {
	return checkText(len(c.text(0)), strings.Count(c.text(0), c.text(1)), len(c.text(2))-len(c.text(1)))
}

func repeatFits(c call) error {
	if c.int(1) < 0 {
		return errNegativeCount
	}
	return checkText(0, c.int(1), len(c.text(0)))
}

func indentFits(c call) error {
	if c.int(1) < 0 {
		return errNegativeCount
	}
	return checkText(len(c.text(0)), c.int(1), 1+strings.Count(c.text(0), "\n"))
}

// noSpace is not Sprig's, which garbles everything outside ASCII.
func noSpace(c call) (*document.Node, error) {
	return document.NewString(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, c.text(0))), nil
}

func truncate(c call) (*document.Node, error) {
	text := c.text(0)
	return document.NewString(wholeCharacters(text, 0, min(max(c.int(1), 0), len(text)))), nil
}

func substring(c call) (*document.Node, error) {
	text := c.text(0)
	from := max(c.int(1), 0)
	to := c.int(2)
	if to >= 0 && from > to {
		return nil, errors.New("the start lies after the end")
	}
	if to < 0 || to > len(text) {
		to = len(text)
	}
	return document.NewString(wholeCharacters(text, min(from, to), to)), nil
}

// wholeCharacters counts bytes, as Sprig and the limits of Kubernetes do, but
// leaves out a character that Sprig would cut in half.
func wholeCharacters(text string, from, to int) string {
	for from < to && !utf8.RuneStart(text[from]) {
		from++
	}
	if to == len(text) {
		return text[from:]
	}
	for to > from && !utf8.RuneStart(text[to]) {
		to--
	}
	return text[from:to]
}

// wrapWith has Sprig mark the breaks with a byte that UTF-8 never uses. That
// tells the size beforehand, and lets a break move out of a character.
func wrapWith(c call) (*document.Node, error) {
	const mark = "\xff"
	marked, err := callSprig("wrapWith", c.int(1), mark, strings.ToValidUTF8(c.text(0), "\uFFFD"))
	if err != nil {
		return nil, err
	}
	separator := c.text(2)
	if separator == "" {
		separator = "\n"
	}
	if err := checkText(len(c.text(0)), strings.Count(marked.Text, mark), len(separator)); err != nil {
		return nil, err
	}
	var out strings.Builder
	breakDue := false
	for _, b := range []byte(marked.Text) {
		if b == mark[0] {
			breakDue = true
			continue
		}
		if breakDue && utf8.RuneStart(b) {
			out.WriteString(separator)
			breakDue = false
		}
		out.WriteByte(b)
	}
	return document.NewString(out.String()), nil
}

func split(c call) (*document.Node, error) {
	pieces := min(boundedCount(c.intOr(2, -1)), 1+strings.Count(c.text(0), c.text(1)))
	return stringList(strings.SplitN(c.text(0), c.text(1), pieces))
}

// boundedCount turns "all" and huge counts into one that just exceeds the limit.
func boundedCount(n int) int {
	if n < 0 || n > maxValues {
		return maxValues + 1
	}
	return n
}

func stringList(texts []string) (*document.Node, error) {
	if len(texts) > maxValues {
		return nil, errTooManyValues
	}
	return listOf(texts, document.NewString), nil
}

func joinTexts(items []*document.Node, separator string) (*document.Node, error) {
	texts := make([]string, len(items))
	size := 0
	for i, item := range items {
		if !item.IsScalar() {
			return nil, fmt.Errorf("each item %w", mustBe("text", item))
		}
		texts[i] = item.Text
		size += len(item.Text)
	}
	if err := checkText(size, len(items)-1, len(separator)); err != nil {
		return nil, err
	}
	return document.NewString(strings.Join(texts, separator)), nil
}
