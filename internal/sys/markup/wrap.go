package markup

import (
	"strings"
	"unicode/utf8"
)

// Wrap breaks a text at spaces into lines of at most width characters. A longer word gets a line of its own, and stays whole.
func Wrap(text string, width int) []string {
	var lines []string
	words := strings.Split(text, " ")
	start, used := 0, 0
	for i, word := range words {
		length := utf8.RuneCountInString(word)
		if i > start && used+length > width {
			lines = append(lines, strings.Join(words[start:i], " "))
			start, used = i, 0
		}
		used += length + 1
	}
	return append(lines, strings.Join(words[start:], " "))
}
