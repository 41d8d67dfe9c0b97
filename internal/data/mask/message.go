package mask

import (
	"slices"
	"strconv"
	"strings"
)

// Text returns a message, a warning or a line of a log without its secrets.
func (m *Masker) Text(message string) string {
	if m.ShowSecrets {
		return message
	}
	k, done := m.read()
	defer done()
	secrets := slices.Concat(k.secretsIn(message, inMessage, inMessages), k.quoted(message), k.derivedItemKeys(message))
	return without(message, secrets)
}

// quoted finds the secrets that make up a whole quoted string, which is how the API server prints a value that it refuses.
func (k *knowledge) quoted(message string) (found []span) {
	start := 0
	parts := strings.Split(message, `"`)
	for i, part := range parts {
		text, err := strconv.Unquote(`"` + part + `"`)
		if err != nil {
			text = part
		}
		isEnclosed := i > 0 && i < len(parts)-1
		if isEnclosed && k.isKnownSecret(text) {
			found = append(found, span{start, start + len(part)})
		}
		start += len(part) + 1
	}
	return found
}

// Error returns an error that reads as err without its secrets, and still unwraps to it.
func (m *Masker) Error(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{m.Text(err.Error()), err}
}

type maskedError struct {
	message string
	cause   error
}

func (e maskedError) Error() string { return e.message }

func (e maskedError) Unwrap() error { return e.cause }

// LearnPieces learns each word of an error message that is part of a text from [Masker.LearnTexts].
// A template may cut up a secret and then fail on a piece of it. There is no render then to show what was derived.
func (m *Masker) LearnPieces(message string) {
	const shortestPiece = 5
	m.learn(func(k *knowledge) {
		all := lettersOf(strings.Join(k.decrypted, ""))
		for _, word := range tokensOf(message) {
			piece := lettersOf(word)
			isPiece := len(piece) >= shortestPiece && strings.Contains(all, piece)
			if isPiece && !isSecretName(word) {
				k.add(word, inMessages)
			}
		}
	})
}

// lettersOf keeps letters and digits, in lower case.
func lettersOf(text string) string {
	return lower(strings.Join(strings.FieldsFunc(text, isPunctuation), ""))
}

// tokensOf cuts a text where a secret is likely to begin or end.
func tokensOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`,:;=@()[]{}<>", r) })
}
