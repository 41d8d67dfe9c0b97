package markup

import (
	"strings"
	"unicode"
)

// ShellWord quotes text, where it has to, so that a POSIX shell reads it as one word.
func ShellWord(text string) string {
	if text != "" && !strings.ContainsFunc(text, needsQuoting) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func needsQuoting(r rune) bool {
	if r >= unicode.MaxASCII {
		return true
	}
	isAlphanumeric := unicode.IsLetter(r) || unicode.IsDigit(r)
	return !isAlphanumeric && !strings.ContainsRune("-_./:=,@", r)
}
