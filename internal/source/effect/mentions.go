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
	// fields are the words that follow a dot, and quoted those in quotes, as for index or hasKey.
	fields, quoted map[string]bool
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
		pairs: map[[2]string]bool{}, fields: map[string]bool{}, quoted: map[string]bool{},
		whole: map[string]bool{}, spread: map[string]bool{}, chains: map[string]bool{},
	}
	for _, text := range texts {
		if !bytes.Contains(text, []byte("{{")) && !bytes.Contains(text, []byte("alues.")) { // Such as a CRD, or a picture.
			continue
		}
		for line := range bytes.Lines(text) {
			m.addLine(line)
		}
	}
	return m
}

func (m mentions) addLine(line []byte) {
	chains := chainPattern().FindAll(line, -1)
	if len(chains) == 0 {
		return
	}
	for _, word := range quotedPattern().FindAll(line, -1) {
		m.quoted[string(bytes.Trim(word, `"`))] = true
	}
	spreads := spreadPattern().Match(line)
	for _, chain := range chains {
		words := strings.FieldsFunc(string(chain), func(r rune) bool { return r == '.' || r == ')' })
		if root := slices.Index(words, "Values"); root >= 0 {
			words = append([]string{rootName}, words[root+1:]...)
		}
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
	if m.pairs[[2]string{parent, key}] {
		return true
	}
	isNamed := func(word string) bool { return m.fields[word] || m.quoted[word] }
	if parent == rootName { // A checksum over all the values must not make every key known.
		return m.whole[rootName] && isNamed(key)
	}
	// If the templates spell few of a map's keys, they must take it as it is. A map that nobody spells comes from a loop over its parent.
	unnamed := slices.DeleteFunc(slices.Clone(siblings), func(f document.Field) bool { return isNamed(f.Key) })
	if m.spread[parent] || 2*len(unnamed) >= len(siblings) {
		return true
	}
	// With "with", a variable or a loop, a template spells the key without its parent.
	isPassedOn := m.whole[parent] || !m.fields[parent]
	return isPassedOn && isNamed(key)
}
