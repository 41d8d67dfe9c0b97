package expr

import (
	"errors"
	"fmt"
	"strings"
)

const spaces = " \t\r\n"

// scanner cuts the source into words on demand, since what a character means
// depends on where it is: a comma is part of a word outside f(a, b).
type scanner struct {
	source string
	at     int
	// inCommaForm is set between the parentheses of f(a, b).
	inCommaForm bool
}

func (s *scanner) rest() string { return s.source[s.at:] }

func (s *scanner) skipSpaces() { s.at = len(s.source) - len(strings.TrimLeft(s.rest(), spaces)) }

func (s *scanner) sees(prefix string) bool { return strings.HasPrefix(s.rest(), prefix) }

// take skips spaces, and then the prefix if it is there.
func (s *scanner) take(prefix string) bool {
	s.skipSpaces()
	if !s.sees(prefix) {
		return false
	}
	s.at += len(prefix)
	return true
}

func (s *scanner) seesQuote() bool { return s.sees("'") || s.sees(`"`) }

func (s *scanner) isSpaceAt(i int) bool {
	if i < 0 || i >= len(s.source) {
		return false
	}
	return strings.IndexByte(spaces, s.source[i]) >= 0
}

// isBoundaryAt reports whether an operand may end before index i.
func (s *scanner) isBoundaryAt(i int) bool {
	if i == len(s.source) {
		return true
	}
	switch s.source[i] {
	case ')', '|':
		return true
	case ',':
		return s.inCommaForm
	}
	return s.isSpaceAt(i)
}

// peekWord returns the unquoted word that comes next, which may be empty.
func (s *scanner) peekWord() string {
	end := s.at
	for !s.isBoundaryAt(end) && s.source[end] != '(' {
		if c := s.source[end]; c != '\'' && c != '"' {
			end++
			continue
		}
		// A quotation mark ends the word, unless it opens a key as in values['a.b'].
		opensKey := end > s.at && s.source[end-1] == '['
		length := quotedLength(s.source[end:])
		if !opensKey || length < 0 {
			break
		}
		end += length
	}
	return s.source[s.at:end]
}

func (s *scanner) word() string {
	word := s.peekWord()
	s.at += len(word)
	return word
}

// peekOperator skips spaces and returns the binary operator that comes next, if any.
func (s *scanner) peekOperator() string {
	s.skipSpaces()
	if s.sees("||") {
		return "||"
	}
	if word := s.peekWord(); precedence(word) > 0 {
		return word
	}
	return ""
}

func (s *scanner) takeOperator(operator string) error {
	end := s.at + len(operator)
	spaceAfter := s.isSpaceAt(end) || end == len(s.source) // At the end, the missing operand is the better error.
	if !s.isSpaceAt(s.at-1) || !spaceAfter {
		return fmt.Errorf("%s needs a space on each side", operator)
	}
	s.at = end
	return nil
}

// seesOperand skips spaces and reports whether an argument comes next.
func (s *scanner) seesOperand() bool { return s.peekOperator() == "" && !s.isBoundaryAt(s.at) }

func (s *scanner) quoted() (string, error) {
	length := quotedLength(s.rest())
	if length < 0 {
		return "", errors.New("a quoted string is not closed")
	}
	text := unquote(s.rest()[:length])
	s.at += length
	return text, nil
}

func (s *scanner) unexpected() error {
	if s.rest() == "" {
		return errors.New("the expression ends too soon")
	}
	if s.seesQuote() {
		return errors.New("unexpected quotation mark")
	}
	word := s.peekWord()
	if word == "" {
		word = s.rest()[:1]
	}
	return fmt.Errorf("unexpected %q%s", word, operatorHint(word))
}

// operatorHint explains a word such as a==b.
func operatorHint(word string) string {
	for _, operator := range []string{"==", "!=", "<=", ">=", "<", ">", "&&"} {
		if strings.Contains(word, operator) {
			return "; " + operator + " needs an operand and a space on each side"
		}
	}
	return ""
}

// quotedLength measures the string that text starts with, quotes included. It
// returns -1 if the string is not closed.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == text[0]:
			return i + 1
		case text[i] == '\\' && text[0] == '"':
			i++
		}
	}
	return -1
}

var escapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`)

func unquote(quoted string) string {
	text := quoted[1 : len(quoted)-1]
	if quoted[0] == '\'' {
		return text
	}
	return escapes.Replace(text)
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
