package source

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// minPasswordLength keeps a random value of a few characters from being found by accident.
const minPasswordLength = 4

// presentIn returns those of the random values that a text contains.
func presentIn(text string, random map[string]string) map[string]string {
	present := maps.Clone(random)
	maps.DeleteFunc(present, func(_, value string) bool { return len(value) < minPasswordLength || !strings.Contains(text, value) })
	return present
}

// containsAny reports whether a text contains one of the random values, under any number of base64 encodings.
func containsAny(text string, random map[string]string) bool {
	return slices.ContainsFunc(base64Layers(text), func(layer string) bool { return len(presentIn(layer, random)) > 0 })
}

// base64Layers returns a text as it is, and after each base64 decoding that it allows.
func base64Layers(text string) []string {
	texts := []string{text}
	for text != "" {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			break
		}
		text = string(decoded)
		texts = append(texts, text)
	}
	return texts
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func decode(text string) string {
	data, _ := base64.StdEncoding.DecodeString(text)
	return string(data)
}

// oldPasswordsIn returns what the existing text has in place of each random value of the rendered one.
// A single password may have any length. Several count only if the two texts line up exactly.
func oldPasswordsIn(rendered, existing string, random map[string]string) map[string]string {
	passwords := map[string]string{}
	replayed := rendered
	for key, value := range random {
		before, after, _ := strings.Cut(rendered, value)
		old, found := between(existing, before, after)
		if found && isOnePassword(value, old, before+after) {
			return map[string]string{key: old}
		}
		if len(existing) == len(rendered) {
			passwords[key] = existing[len(before) : len(before)+len(value)]
			replayed = strings.ReplaceAll(replayed, value, passwords[key])
		}
	}
	if replayed != existing {
		return nil
	}
	return passwords
}

// cutDifference cuts a text around the stretch in which other versions differ from it.
// It widens the stretch to whole words, since the ends of two random values may agree by accident.
func cutDifference(text string, others ...string) (before, differing, after string) {
	prefix, suffix := len(text), len(text)
	for _, other := range others {
		prefix = min(prefix, len(other))
		suffix = min(suffix, len(other))
		for text[:prefix] != other[:prefix] {
			prefix--
		}
		for text[len(text)-suffix:] != other[len(other)-suffix:] {
			suffix--
		}
	}
	inWord := func(r rune) bool { return !isPunctuation(r) || r == '%' } // A URL escapes a password's symbols with %.
	before = strings.TrimRightFunc(text[:prefix], inWord)
	after = strings.TrimLeftFunc(text[max(len(text)-suffix, prefix):], inWord)
	after = strings.TrimLeft(after, "=") // The padding of base64 belongs to the word.
	return before, text[len(before) : len(text)-len(after)], after
}

// between returns the part of a text that lies between before and after. A database may have
// moved, so for the password of a URL such as postgres://app:PASSWORD@host only the start has to match.
func between(text, before, after string) (string, bool) {
	rest, ok := strings.CutPrefix(text, before)
	if !ok {
		return "", false
	}
	if middle, ok := strings.CutSuffix(rest, after); ok {
		return middle, middle != ""
	}
	isURLPassword := strings.HasPrefix(after, "@") && schemeAndUser().MatchString(before)
	if !isURLPassword || strings.Count(rest, "@") != 1 {
		return "", false
	}
	middle, _, _ := strings.Cut(rest, "@")
	return middle, middle != ""
}

var schemeAndUser = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w+:]+://[^\s:/@]*:$`) })

// isOnePassword reports whether old, which was found in the place of a random value, is surely
// just a password. It could also span more, such as the line of another user.
func isOnePassword(random, old, textAround string) bool {
	if textAround == "" {
		return true
	}
	sameShape := len(old) == len(random) && strings.Count(old, "\n") == strings.Count(random, "\n")
	return sameShape || !strings.ContainsFunc(random+old, isPunctuation)
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
