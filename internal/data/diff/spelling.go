package diff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// respellings rewrite a path of jq or JSONPath as a pattern. They apply in this order, and each shows what it matches.
var respellings = sync.OnceValue(func() (rules []respelling) {
	for _, rule := range [][2]string{
		{`^\{(.*)\}$`, "$1"}, // {.spec}
		{`\[\?\(?@\.([\w.-]+) *== *['"]?([^'"()\]]*)['"]?\)?\]`, "[$1=$2]"}, // [?(@.name=="web")]
		{`\.?\[['"]([^'"]*)['"]\]`, ".$1"},                                  // ["key"]
		{`\."([^"]*)"`, ".$1"},                                              // ."key"
		{`\[\]`, "[*]"},                                                     // items[]
		{`^\$?\.\.`, "*."},                                                  // $..image
		{`^\.?\[`, "$$["},                                                   // .[0]
		{`^(\$?\.|\$)$`, "*"},                                               // $
		{`^\$?\.`, ""},                                                      // $.spec
		{`\.\[`, "["},                                                       // items.[0]
		{`\\\.`, "."},                                                       // app\.kubernetes\.io
	} {
		rules = append(rules, respelling{regexp.MustCompile(rule[0]), rule[1]})
	}
	return rules
})

type respelling struct {
	from *regexp.Regexp
	to   string
}

// mayBeForeign reports whether a pattern could be a path of jq, JSONPath or JSON Pointer.
func mayBeForeign(pattern string) bool {
	hasForeignStart := strings.ContainsAny(pattern[:1], ".$/{[")
	if hasForeignStart || strings.ContainsAny(pattern, `'"?\`) {
		return true
	}
	return strings.Contains(pattern, "[]") || strings.Contains(pattern, ".[")
}

// Spellings returns the possible readings of a pattern, the likeliest first. One that looks like a path of jq,
// JSONPath or JSON Pointer is translated. The pattern itself always comes last, since a key may start with a dot.
func Spellings(pattern string) []string {
	if !mayBeForeign(pattern) {
		return []string{pattern}
	}
	if pointer, ok := strings.CutPrefix(pattern, "/"); ok {
		// A pointer does not say whether /0 is an index or a key, so both are tried.
		var indexed, keyed strings.Builder
		for step := range strings.SplitSeq(pointer, "/") {
			step = pointerUnescapes.Replace(step)
			keyed.WriteString("." + step)
			if mayBeIndex(step) {
				indexed.WriteString("[" + step + "]")
			} else {
				indexed.WriteString("." + step)
			}
		}
		return slices.Compact([]string{Spellings(indexed.String())[0], keyed.String()[1:], pattern})
	}
	own := pattern
	for _, rule := range respellings() {
		own = rule.from.ReplaceAllString(own, rule.to)
	}
	return slices.Compact([]string{cmp.Or(own, pattern), pattern})
}

func mayBeIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil || step == "*"
}

// respelled returns every reading of every pattern.
func (p Patterns) respelled() Patterns {
	if !slices.ContainsFunc(p, mayBeForeign) {
		return p
	}
	var all Patterns
	for _, pattern := range p {
		all = append(all, Spellings(pattern)...)
	}
	return all
}

var queries = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[\?|select\(|[\] ]\||\[-?\d*:-?\d*\]|\[-\d+\]|\[\d+,|\w\.\.\w|\*\*\.`)
})

// checkSpelling refuses the queries of other tools that have no equivalent pattern, such as filters and slices.
func checkSpelling(pattern string) error {
	if queries().MatchString(Spellings(pattern)[0]) {
		return fmt.Errorf("the pattern %q is a query; write a path, "+
			"such as spec.containers[name=web].image, spec.containers[*].image or *.image", pattern)
	}
	return nil
}
