package chart

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
)

var (
	pemBlock = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)-----BEGIN .*?-----END `) })
	// A date or a time is one word, since the parts of different ones may well agree.
	word  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`T?\d+[-:/]\d\d[-:/]\d\d+|[\pL\pN]+`) })
	token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]+|.`) })
)

// plain returns a scalar's text, decoded if it is text in base64.
func plain(n *document.Node) string {
	decoded, err := base64.StdEncoding.DecodeString(n.GetText())
	unprintable := func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }
	if text := string(decoded); err == nil && len(text) > 8 && !strings.ContainsFunc(text, unprintable) {
		return text
	}
	return n.GetText()
}

// sameButForChance keeps a real change from hiding in a text that also has a
// random part: what all three renders agree on must be in the record too.
func sameButForChance(now, a, b, recorded string) bool {
	linesOf := func(text string) []string { return strings.Split(pemBlock().ReplaceAllString(text, ""), "\n") }
	lines, inA, inB, inRecord := linesOf(now), linesOf(a), linesOf(b), linesOf(recorded)
	if len(lines) != len(inRecord) {
		return false
	}
	if len(lines) == len(inA) && len(lines) == len(inB) {
		for i, line := range lines {
			if !sameEnds(line, inA[i], inB[i], inRecord[i]) {
				return false
			}
		}
	}
	wordsOf := func(lines []string) map[string]bool {
		words := map[string]bool{}
		for _, w := range word().FindAllString(strings.Join(lines, "\n"), -1) {
			words[w] = true
		}
		return words
	}
	wordsA, wordsB, recordedWords := wordsOf(inA), wordsOf(inB), wordsOf(inRecord)
	for w := range wordsOf(lines) {
		// Single characters come up by chance in random text with symbols.
		if wordsA[w] && wordsB[w] && !recordedWords[w] && (len(w) > 1 || len(lines) > 1) {
			return false
		}
	}
	return true
}

// sameEnds reports whether a recorded line has what stands before and after the random part of three renders.
func sameEnds(now, a, b, recorded string) bool {
	if now == a && now == b {
		return now == recorded
	}
	lines := [4][]string{}
	for i, line := range []string{now, a, b, recorded} {
		lines[i] = token().FindAllString(line, -1)
	}
	for range 2 { // From the start, and then from the end.
		n := 0
		for n < min(len(lines[0]), len(lines[1]), len(lines[2])) && lines[0][n] == lines[1][n] && lines[0][n] == lines[2][n] {
			n++
		}
		// A lone symbol may be shared by chance.
		if n > 1 && !slices.Equal(lines[0][:n], lines[3][:min(n, len(lines[3]))]) {
			return false
		}
		for _, tokens := range lines {
			slices.Reverse(tokens)
		}
	}
	return true
}
