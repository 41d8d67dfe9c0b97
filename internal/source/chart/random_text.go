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
	// A date or a time counts as one word, since two different ones often have a part in common.
	word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`T?\d+[-:/]\d\d[-:/]\d\d+|[\pL\pN]+`) })
	// A token is a run of letters and digits, or any one other character.
	token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]+|.`) })
)

// decodedText returns a scalar's text, decoded if it is readable text in base64.
func decodedText(n *document.Node) string {
	const minLength = 9 // A short word is too often valid base64 by accident.
	decoded, err := base64.StdEncoding.DecodeString(n.GetText())
	if err != nil || len(decoded) < minLength {
		return n.GetText()
	}
	if text := string(decoded); !strings.ContainsFunc(text, isUnprintable) {
		return text
	}
	return n.GetText()
}

func isUnprintable(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	return r < ' ' || r > '~'
}

// sameButForRandom reports whether a recorded text differs from three renders only where those differ
// from each other. This keeps a real change from hiding in a text that also has a random part,
// such as a new host in db://user:RANDOM@host.
func sameButForRandom(now, a, b, recorded string) bool {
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
	wordsA, wordsB, recordedWords := wordsOf(inA), wordsOf(inB), wordsOf(inRecord)
	for w := range wordsOf(lines) {
		// Random text with symbols has words of one character, which three renders may share by accident.
		if len(w) == 1 && len(lines) == 1 {
			continue
		}
		inEveryRender := wordsA[w] && wordsB[w]
		if inEveryRender && !recordedWords[w] {
			return false
		}
	}
	return true
}

func wordsOf(lines []string) map[string]bool {
	words := map[string]bool{}
	for _, w := range word().FindAllString(strings.Join(lines, "\n"), -1) {
		words[w] = true
	}
	return words
}

// sameEnds reports whether a recorded line has the text that three renders have before and after their random part.
func sameEnds(now, a, b, recorded string) bool {
	if now == a && now == b {
		return now == recorded
	}
	var tokens [4][]string
	for i, line := range []string{now, a, b, recorded} {
		tokens[i] = token().FindAllString(line, -1)
	}
	if !sameStart(tokens[0], tokens[1], tokens[2], tokens[3]) {
		return false
	}
	for _, line := range tokens {
		slices.Reverse(line)
	}
	return sameStart(tokens[0], tokens[1], tokens[2], tokens[3])
}

// sameStart reports whether the recorded tokens start with those that all three renders start with.
func sameStart(now, a, b, recorded []string) bool {
	shared := min(commonPrefixLength(now, a), commonPrefixLength(now, b))
	if shared <= 1 { // A lone symbol may be shared by accident.
		return true
	}
	return commonPrefixLength(now, recorded) >= shared
}

func commonPrefixLength(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
