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

// respellings rewrite the parts of a path of jq or JSONPath, in this order.
var respellings = sync.OnceValue(func() (rules []respelling) {
	for _, rule := range [][2]string{
		{`^\{(.*)\}$`, "$1"},
		{`\[\?\(?@\.([\w.-]+) *== *['"]?([^'"()\]]*)['"]?\)?\]`, "[$1=$2]"},
		{`\.?\[['"]([^'"]*)['"]\]`, ".$1"},
		{`\."([^"]*)"`, ".$1"},
		{`\[\]`, "[*]"},
		{`^\$?\.\.`, "*."},
		{`^\.?\[`, "$$["},
		{`^(\$?\.|\$)$`, "*"},
		{`^\$?\.`, ""},
		{`\.\[`, "["},
		{`\\\.`, "."},
	} {
		rules = append(rules, respelling{regexp.MustCompile(rule[0]), rule[1]})
	}
	return rules
})

type respelling struct {
	from *regexp.Regexp
	to   string
}

func mayBeForeign(pattern string) bool {
	return strings.ContainsAny(pattern[:1], ".$/{[") || strings.ContainsAny(pattern, `'"?\`) ||
		strings.Contains(pattern, "[]") || strings.Contains(pattern, ".[")
}

// Spellings returns how to read a pattern: as a path of jq, JSONPath or JSON
// Pointer if it looks like one, and last as it stands, since a key may start with a dot.
func Spellings(pattern string) []string {
	if !mayBeForeign(pattern) {
		return []string{pattern}
	}
	if pointer, ok := strings.CutPrefix(pattern, "/"); ok {
		var indexed, keyed strings.Builder
		for step := range strings.SplitSeq(pointer, "/") {
			step = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
			keyed.WriteString("." + step)
			if _, err := strconv.Atoi(step); err == nil || step == "*" {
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

// checkSpelling refuses the queries of other tools that no pattern can stand for.
func checkSpelling(pattern string) error {
	if queries().MatchString(Spellings(pattern)[0]) {
		return fmt.Errorf("the pattern %q is a query; write a path, "+
			"such as spec.containers[name=web].image, spec.containers[*].image or *.image", pattern)
	}
	return nil
}
