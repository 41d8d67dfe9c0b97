package expr

import (
	"regexp"
	"strings"

	"hull.dev/hull/internal/data/document"
)

func regexFunctions() []function {
	return []function{
		{names: "regexMatch", takes: "text text", run: viaSprig("mustRegexMatch")},
		{names: "regexFind", takes: "text text", run: viaSprig("mustRegexFind")},
		{names: "regexFindAll", takes: "text text int?", run: regexList("mustRegexFindAll")},
		{names: "regexSplit", takes: "text text int?", run: regexList("mustRegexSplit")},
		{names: "regexReplaceAll", takes: "text text text", run: regexReplaceAll},
		{names: "regexQuoteMeta", takes: "text", run: viaSprig("regexQuoteMeta")},
	}
}

func regexList(name string) body {
	return func(c call) (*document.Node, error) {
		return callSprig(name, c.text(1), c.text(0), boundedCount(c.intOr(2, -1)))
	}
}

// regexReplaceAll goes over the text twice: first to learn how long the result can get.
func regexReplaceAll(c call) (*document.Node, error) {
	pattern, err := regexp.Compile(c.text(1))
	if err != nil {
		return nil, withoutInput(err)
	}
	text, replacement := c.text(0), c.text(2)
	matches := 0
	kept := len(pattern.ReplaceAllStringFunc(text, func(string) string {
		matches++
		return ""
	}))
	if err := checkText(kept, matches, len(replacement)); err != nil {
		return nil, err
	}
	// Each $1 expands to no more than its whole match.
	if err := checkText(kept, strings.Count(replacement, "$"), len(text)-kept); err != nil {
		return nil, err
	}
	return document.NewString(pattern.ReplaceAllString(text, replacement)), nil
}
