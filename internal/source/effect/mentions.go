package effect

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
)

// rootName is what templates call the top of the values: .Values in a chart, and values in a package.
const rootName = "values"

// mentions is what templates say about keys. It comes from their text, and not from parsing them, since it only has to be generous.
type mentions struct {
	// pairs has {image, tag} for .Values.image.tag.
	pairs map[[2]string]bool
	// fields are all the words that follow a dot.
	fields map[string]bool
	// loose are the words that a template names without their parent: after a bare dot or a variable, or in quotes, as for index.
	loose map[string]bool
	// whole are the words that end a chain, as image does in "with .Values.image".
	whole map[string]bool
	// spread are those that are printed or looped over whole, as in "toYaml .Values.labels".
	spread map[string]bool
	// chains are the paths that start at the top of the values.
	chains map[string]bool
}

// A chain may go through parentheses, as in (.Values.image).tag.
var (
	chainPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\bvalues)?(?:\)*\.[A-Za-z_][\w-]*)+`) })
	quotedPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[\w./-]+"`) })
	spreadPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:range|each|toYaml|toJson|toToml|merge)`) })
)

func mentionsIn(texts [][]byte) mentions {
	m := mentions{
		pairs: map[[2]string]bool{}, fields: map[string]bool{}, loose: map[string]bool{},
		whole: map[string]bool{}, spread: map[string]bool{}, chains: map[string]bool{},
	}
	for _, text := range texts {
		if !bytes.Contains(text, []byte("{{")) && !bytes.Contains(text, []byte("alues.")) { // Such as a CRD, or a picture.
			continue
		}
		// A chart may hold megabytes of dashboards, on long lines and between backquotes. Patterns are slow on those.
		const longest = 500
		for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '`' }) {
			if len(line) <= longest || bytes.Contains(line, []byte("alues.")) {
				m.addLine(line)
			}
		}
	}
	return m
}

func (m mentions) addLine(line []byte) {
	if !bytes.Contains(line, []byte(".")) {
		return
	}
	chains := chainPattern().FindAll(line, -1)
	if len(chains) == 0 {
		return
	}
	for _, word := range quotedPattern().FindAll(line, -1) {
		m.loose[string(bytes.Trim(word, `"`))] = true
	}
	spreads := spreadPattern().Match(line)
	for _, chain := range chains {
		words := strings.FieldsFunc(string(chain), func(r rune) bool { return r == '.' || r == ')' })
		if root := slices.Index(words, "Values"); root >= 0 {
			words = append([]string{rootName}, words[root+1:]...)
		}
		m.loose[words[0]] = true
		for i, word := range words {
			m.fields[word] = true
			if i > 0 {
				m.pairs[[2]string{words[i-1], word}] = true
			}
		}
		last := words[len(words)-1]
		m.whole[last] = true
		m.spread[last] = m.spread[last] || spreads
		if words[0] == rootName && len(words) > 1 {
			m.chains[strings.Join(words[1:], ".")] = true
		}
	}
}

// couldRead reports whether a template could read a key that a map's defaults, its siblings, do not have.
func (m mentions) couldRead(parent, key string, siblings []document.Field) bool {
	// With "with", a variable or a loop, a template spells a key without its parent.
	isPassedOn := m.whole[parent] || !m.fields[parent]
	isNamed := func(key string) bool {
		isNamedAlone := isPassedOn && m.loose[key]
		return isNamedAlone || m.pairs[[2]string{parent, key}]
	}
	if isNamed(key) {
		return true
	}
	if parent == rootName { // A checksum over all the values must not make every key known.
		return false
	}
	// If the templates spell most of a map's keys, it has a fixed form. If they spell few, they must take it as it is.
	const many = 4
	named := len(slices.DeleteFunc(slices.Clone(siblings), func(f document.Field) bool { return !isNamed(f.Key) }))
	if named >= many && 4*named >= 3*len(siblings) {
		return false
	}
	return m.spread[parent] || 2*named <= len(siblings)
}
